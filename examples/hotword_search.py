"""Transcribe English with wav2vec2 and a beam search that favours some phrases.

python examples/hotword_search.py speech.wav hotwords.txt
"""

import argparse

import numpy as np
import torch
from audio import SAMPLE_RATE, read_wav
from transformers import Wav2Vec2FeatureExtractor, Wav2Vec2ForCTC

import vocable
from vocable.speech import CtcDecoder

MODEL = "facebook/wav2vec2-base-960h"


@torch.no_grad()
def log_probabilities(recordings):
    """Yield an array (frames, ids) for each recording's samples."""
    extract, model = Wav2Vec2FeatureExtractor.from_pretrained(MODEL), Wav2Vec2ForCTC.from_pretrained(MODEL)
    for samples in recordings:
        heard = extract(np.asarray(samples), sampling_rate=SAMPLE_RATE, return_tensors="pt").input_values
        yield model(heard).logits[0].log_softmax(-1).numpy()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("wav", help="16 kHz, 16 bits, mono")
    parser.add_argument("hotwords", help="one phrase a line, with an optional boost like :2.5")
    args = parser.parse_args()
    tok = vocable.load(MODEL)
    (log_probs,) = log_probabilities([read_wav(args.wav)])
    print(CtcDecoder(tok, frame_shift=0.02, beam=16, hotwords=args.hotwords).decode(log_probs).text)


if __name__ == "__main__":
    main()
