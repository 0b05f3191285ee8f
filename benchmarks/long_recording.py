"""Time a transcript with subtitles, and forced alignment, on hours of speech.

    python benchmarks/long_recording.py transcript MODEL CORPUS [--hours 10]
    python benchmarks/long_recording.py align CORPUS [--hours 1] [--peer] [--mismatch]

The text is the corpus's, at 150 words a minute. For `align` it is English, and the scores are made up: 50 frames a
second of 32 columns, as wav2vec2's, with noise and one letter in 25 misheard. `--peer` also runs ctc-segmentation.
"""

import argparse
import multiprocessing
import re
import resource
import string
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle, islice
from pathlib import Path

import numpy as np

import vocable
from vocable import speech
from vocable.corpus import Corpus
from vocable.speech.words import word_pattern

WORDS_AN_HOUR = 9000
FRAME_SHIFT = 0.02
LETTERS = ["<blk>", "<s>", "</s>", "<unk>", "▁", "'", *string.ascii_uppercase]


def timed(work):
    start = time.process_time()
    return work(), time.process_time() - start


def lines_of(corpus, hours, wanted=""):
    words = 0
    for line in cycle(islice(filter(re.compile(wanted).match, Corpus(corpus)), 50_000)):
        if words >= hours * WORDS_AN_HOUR:
            return
        words += len(word_pattern().findall(line))
        yield line


def transcript(args):
    tok = vocable.load(args.model)
    ids = tok.encode(" ".join(lines_of(args.corpus, args.hours)))
    times = np.linspace(0, args.hours * 3600, len(ids))
    result, first = timed(lambda: tok.transcript(ids, times))
    srt, second = timed(result.to_srt)
    print(f"{len(ids):,} ids, {len(result.words):,} words, {srt.count(' --> '):,} cues")
    print(f"transcript {first:.2f} s, SRT {second:.2f} s, together {first + second:.2f} s")
    _, calls = timed(lambda: [tok.transcript(ids[:10], range(10)) for _ in range(1000)])
    print(f"a call on 10 ids, with {len(tok.special_ids):,} special tokens: {1000 * calls:.0f} µs")


def labels_of(line):
    return "▁".join(re.findall(r"[A-Z]+(?:'[A-Z]+)*", line.upper()))


def write_scores(path, lines, frames):
    """Write the scores of a model that hears `lines`, and return the frame at which each letter is heard."""
    draw = np.random.default_rng(0)
    said = np.array([LETTERS.index(letter) for letter in "▁".join(map(labels_of, lines))])
    at = np.sort(draw.choice(frames // 2, len(said), replace=False)) * 2
    heard = np.zeros(frames, int)
    heard[at] = np.where(draw.random(len(said)) < 0.04, draw.integers(6, 32, len(said)), said)
    scores = np.lib.format.open_memmap(path, "w+", np.float32, (frames, len(LETTERS)))
    for start in range(0, frames, 100_000):
        logits = 12 * np.eye(len(LETTERS))[heard[start : start + 100_000]]
        logits += draw.normal(0, 1.5, logits.shape)
        scores[start : start + 100_000] = logits - np.log(np.exp(logits).sum(axis=1, keepdims=True))
    return at[np.flatnonzero(np.r_[True, said[:-1] == LETTERS.index("▁")])]


def own_alignment(path, lines):
    tok = vocable.load("".join(f"{letter} {i}\n" for i, letter in enumerate(LETTERS)).encode())
    result, seconds = timed(lambda: speech.align(tok, path, " ".join(lines), frame_shift=FRAME_SHIFT, blank=0))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return [word.start if word.heard else None for word in result.words], seconds, peak


def peer_alignment(path, lines):
    import ctc_segmentation as peer

    config = peer.CtcSegmentationParameters(char_list=LETTERS, index_duration=FRAME_SHIFT)
    labels = [np.array([LETTERS.index(letter) for letter in labels_of(line) + "▁"]) for line in lines]
    truth, begins = peer.prepare_token_list(config, labels)
    timings, chances, _ = peer.ctc_segmentation(config, np.load(path), truth)
    return peer.determine_utterance_segments(config, begins, chances, timings, lines)


def align(args):
    lines = list(lines_of(args.corpus, args.hours, r"(?:[A-Za-z]+(?:'[a-z]+)?[,.?!]?(?: |$))+$"))
    frames = round(args.hours * 3600 / FRAME_SHIFT)
    with (
        tempfile.TemporaryDirectory() as scratch,
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh,
    ):
        fresh.submit(int).result()  # started while this process is small, as a child inherits its peak memory
        # Of each hundred lines, five in a row and five single ones are left out of the speech, and ten out of the text.
        said, written = (
            [n for n in range(len(lines)) if not (args.mismatch and ((n + shift) % 100 < 5 or (n + shift) % 20 == 9))]
            for shift in (0, 37)
        )
        spoken = write_scores(path := Path(scratch, "scores.npy"), [lines[n] for n in said], frames)
        places = [[(n, i) for n in own for i in range(len(lines[n].split()))] for own in (said, written)]
        truth, lines = dict(zip(places[0], spoken, strict=True)), [lines[n] for n in written]
        starts, seconds, peak = fresh.submit(own_alignment, path, lines).result()
        right = np.mean(
            [
                start is None
                if place not in truth
                else start is not None and abs(start / FRAME_SHIFT - truth[place]) < 2.5
                for place, start in zip(places[1], starts, strict=True)
            ]
        )
        print(f"{frames:,} frames, {len(starts):,} words, {right:.1%} of which are placed right, or rightly unheard")
        print(f"vocable {seconds:.2f} s, {peak:.0f} MB at most")
        if args.peer:
            _, theirs = timed(lambda: peer_alignment(path, lines))
            print(f"ctc-segmentation {theirs:.2f} s, which is {theirs / seconds:.1f} times as long")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(required=True)
    for run, names, hours in ((transcript, ["model", "corpus"], 10), (align, ["corpus"], 1)):
        command = commands.add_parser(run.__name__)
        for name in names:
            command.add_argument(name)
        command.add_argument("--hours", type=float, default=hours)
        command.set_defaults(run=run)
    command.add_argument("--peer", action="store_true")
    command.add_argument(
        "--mismatch", action="store_true", help="leave a tenth of the text and of the speech unmatched"
    )
    args = parser.parse_args()
    args.run(args)


if __name__ == "__main__":
    main()
