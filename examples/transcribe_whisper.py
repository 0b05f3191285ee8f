"""Transcribe up to 30 seconds with Whisper. vocable builds the prompt, and turns the ids into subtitles.

python examples/transcribe_whisper.py speech.wav --language zh
"""

import argparse

import torch
from audio import SAMPLE_RATE, read_wav
from transformers import WhisperFeatureExtractor, WhisperForConditionalGeneration

from vocable.compat.whisper import get_tokenizer

MODEL = "openai/whisper-tiny"
MOST_TOKENS = 224


@torch.no_grad()
def recognize(samples, tokenizer):
    """Return the ids that greedy search gives, prompt included."""
    model = WhisperForConditionalGeneration.from_pretrained(MODEL)
    extract = WhisperFeatureExtractor.from_pretrained(MODEL)
    heard = model.model.encoder(extract(samples.numpy(), sampling_rate=SAMPLE_RATE, return_tensors="pt").input_features)
    ids = [*tokenizer.sot_sequence, tokenizer.timestamp_begin]
    never = [*tokenizer.non_speech_tokens, *range(tokenizer.sot, tokenizer.timestamp_begin)]
    while ids[-1] != tokenizer.eot and len(ids) < MOST_TOKENS:
        state = model.model.decoder(torch.tensor([ids]), encoder_hidden_states=heard.last_hidden_state, use_cache=False)
        scores = model.proj_out(state.last_hidden_state[0, -1]).index_fill(0, torch.tensor(never), -torch.inf)
        # Whisper's rule: a timestamp comes next if all of them together are likelier than any one other token.
        first = tokenizer.timestamp_begin
        if scores[first:].logsumexp(0) > scores[:first].max():
            scores[:first] = -torch.inf
        ids.append(int(scores.argmax()))
    return ids


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("wav", help="16 kHz, 16 bits, mono")
    parser.add_argument("--language", default="en")
    args = parser.parse_args()
    tokenizer = get_tokenizer(multilingual=True, language=args.language)
    transcript = tokenizer.unwrapped.transcript(recognize(read_wav(args.wav), tokenizer))
    print(transcript.to_srt(), end="")


if __name__ == "__main__":
    main()
