"""Measure what hotwords are worth to real recognizers, on synthetic speech.

    python benchmarks/hotword_recall.py [--only whisper|wav2vec2]

Needs torch, transformers, soxr and piper-tts. Piper's en_US-ljspeech-medium reads sentences that hold 100 rare place
names, two to a sentence, and sentences with none. The hotwords are those names and 20 that are never spoken. Recall is
the share of spoken names that come out; a false alarm is a hotword that comes out where it was not spoken. The graph
over ids has the one sequence that a name has inside a sentence, and pays by the token; HotwordGraph pays by the
character. So each is tried with several boosts. The names and sentences are model-written.
"""

import argparse
import re
import sys
from collections import Counter
from itertools import cycle
from pathlib import Path

import numpy as np
import soxr
import torch
from huggingface_hub import hf_hub_download
from id_graph import IdGraph
from measuring import print_table
from piper import PiperVoice, SynthesisConfig
from transformers import WhisperFeatureExtractor, WhisperForConditionalGeneration, logging
from transformers.modeling_outputs import BaseModelOutput

import vocable
from vocable.compat.transformers import HotwordLogitsProcessor
from vocable.speech import CtcDecoder, HotwordGraph

sys.path.insert(0, str(Path(__file__).parent.parent / "examples"))
import hotword_search

PLACES = """
Aberdaron Achiltibuie Alnmouth Ambleside Appledore Ardrossan Arisaig Auchterarder Aviemore Ballachulish Bamburgh
Banchory Beddgelert Blairgowrie Boscastle Braemar Bridlington Brixham Buncrana Burnaby Callander Carnoustie Castlerock
Chalfont Chesterton Cirencester Clitheroe Clonakilty Clovelly Coniston Cromarty Cullompton Dalwhinnie Dingwall Dornoch
Drumnadrochit Dulverton Dunblane Dunkeld Dunvegan Easingwold Ellesmere Enniskerry Fakenham Findhorn Framlingham
Galashiels Glenelg Godalming Grasmere Haltwhistle Harlech Hathersage Helmsley Hunstanton Ilfracombe Inveraray Jedburgh
Kenmare Kettlewell Killorglin Kinlochleven Kinsale Kirriemuir Knaresborough Lavenham Ledbury Letterkenny Lisdoonvarna
Lochinver Lossiemouth Lostwithiel Lymington Mallaig Malmesbury Marazion Masham Mevagissey Minehead Mullingar Nailsworth
Newtonmore Okehampton Oswestry Padstow Penistone Pitlochry Plockton Polperro Portree Portumna Ramsbottom Rothbury
Salcombe Saxmundham Sedbergh Sherborne Skibbereen Southwold Stornoway Strathpeffer Tadcaster Tavistock Tenterden
Tewkesbury Tintagel Tobermory Todmorden Tomintoul Ullapool Uppingham Uttoxeter Ventnor Wadebridge Wallingford Wantage
Wetherby Winchcombe Wirksworth Youlgreave
"""
NAMES = PLACES.split()
FRAMES = [
    "We drove from {} to {} last week.",
    "The train for {} stops at {} first.",
    "She grew up in {} and now works in {}.",
    "Is it far from {} to {} by road?",
    "They sold the shop in {} and moved to {}.",
]
NO_NAMES = [("the coast", "the city"), ("the harbour", "the market"), ("the valley", "the airport"), ("town", "work")]


def sentences():
    spoken = [name for i, name in enumerate(NAMES) if i % 6 != 5]
    pairs = [*zip(spoken[:50], spoken[50:], strict=True), *NO_NAMES * len(FRAMES)]
    return [frame.format(*pair) for frame, pair in zip(cycle(FRAMES), pairs)]


def speak(texts):
    stem = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
    voice = PiperVoice.load(*(hf_hub_download("rhasspy/piper-voices", stem + end) for end in ("", ".json")))
    steady = SynthesisConfig(noise_scale=0.0, noise_w_scale=0.0)  # so that each run hears the same
    for text in texts:
        samples = np.concatenate([chunk.audio_float_array for chunk in voice.synthesize(text, steady)])
        yield soxr.resample(samples, voice.config.sample_rate, 16000).astype(np.float32)


def wav2vec2(recordings):
    tok, typed = vocable.load(hotword_search.MODEL), [name.lower() for name in NAMES]
    heard = list(hotword_search.log_probabilities(recordings))
    ways = {("no biasing", ""): None}
    ways |= {("HotwordGraph", boost): HotwordGraph(tok, typed, boost=boost) for boost in (1.5, 3, 5)}
    for way, graph in ways.items():
        found = CtcDecoder(tok, frame_shift=0.02, beam=16, hotwords=graph).decode_batch(heard)
        yield way, [result.text for result in found]


def by_ids(graph):
    """Return a logits processor for an IdGraph."""

    def process(input_ids, scores):
        scores = scores.clone()
        for row, ids in zip(scores, input_ids.tolist(), strict=True):
            state = graph.start
            for token_id in ids:
                state, _ = graph.step(state, token_id)
            matching, node = set(), state
            while node:
                matching, node = matching | node.children.keys(), node.fail
            row += graph.finish(state)
            row[list(matching)] += torch.tensor([graph.step(state, i)[1] - graph.finish(state) for i in matching])
        return scores

    return process


@torch.no_grad()
def whisper(recordings, name="openai/whisper-tiny"):
    tok, model = vocable.load(name), WhisperForConditionalGeneration.from_pretrained(name)
    extract, eos = WhisperFeatureExtractor.from_pretrained(name), tok.special_ids["<|endoftext|>"]
    heard = [
        model.model.encoder(extract(r, sampling_rate=16000, return_tensors="pt").input_features)[0] for r in recordings
    ]
    rows = tok.encode_batch([" " + name for name in NAMES])
    ways = {("no biasing", ""): []}
    ways |= {("one id sequence", boost): [by_ids(IdGraph(rows, boost))] for boost in (1.5, 3, 5)}
    for boost in (0.5, 1, 1.5, 3):
        ways["HotwordGraph", boost] = [HotwordLogitsProcessor(HotwordGraph(tok, NAMES, boost=boost), eos_token_id=eos)]
    for way, processors in ways.items():
        options = {"language": "en", "num_beams": 4, "max_new_tokens": 28, "logits_processor": processors}
        found = (model.generate(encoder_outputs=BaseModelOutput(states), **options)[0] for states in heard)
        yield way, [tok.decode(ids, skip_special=True) for ids in found]


def scored(references, hypotheses):
    def names(text):
        return Counter(word for word in re.findall(r"\w+", text.title()) if word in NAMES)

    pairs = [(names(said), names(heard)) for said, heard in zip(references, hypotheses, strict=True)]
    recall = sum((said & heard).total() for said, heard in pairs) / sum(said.total() for said, _ in pairs)
    return f"{recall:.0%}", sum((heard - said).total() for said, heard in pairs)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--only", choices=["whisper", "wav2vec2"])
    only, texts = parser.parse_args().only, sentences()
    logging.set_verbosity_error()
    recordings = list(speak(texts))
    models = [model for model in (wav2vec2, whisper) if only in (None, model.__name__)]
    rows = ([model.__name__, *way, *scored(texts, found)] for model in models for way, found in model(recordings))
    print_table(["model", "graph", "boost", "recall", "false alarms"], rows)


if __name__ == "__main__":
    main()
