"""Start-up time and memory, and text that never repeats, against each format's own library. Linux only.

python benchmarks/footprint.py --case NAME MODEL CORPUS [--case ...] [--runs 5]
"""

import argparse
import pickle
import random
import string
import subprocess
import sys

import peers
from measuring import fresh, megabytes, print_table, read_lines, resident_megabytes, timed

# Each in an interpreter that has imported nothing else, as this script's own imports would be a head start.
START_UP = """
import sys, time
marks = [time.perf_counter()]
import {library}
for _ in range(2):
    tok = None
    marks.append(time.perf_counter())
    tok = {load}
    tok.encode("The first line.")
    marks.append(time.perf_counter())
print(marks[1] - marks[0], marks[2] - marks[1], marks[4] - marks[3])
"""
LOADS = {
    "vocable": "vocable.load(sys.argv[1])",
    "sentencepiece": "sentencepiece.SentencePieceProcessor(model_file=sys.argv[1])",
    "tokenizers": "tokenizers.Tokenizer.from_file(sys.argv[1]).compile()",
}


def start_up(library, model):
    """Return ms for the import, for the first load and encode, and for a second."""
    command = [sys.executable, "-c", START_UP.format(library=library, load=LOADS[library]), model]
    return [1e3 * float(seconds) for seconds in subprocess.check_output(command).split()]


def megabytes_after(library, model, corpus):
    tok = peers.calls(library, model)
    with open(corpus, encoding="utf-8") as lines:
        for line in lines:
            tok.encode(line)
    return resident_megabytes()


def unpickling_share(model):
    import vocable

    frozen = pickle.dumps(vocable.load(model))
    return timed(pickle.loads, frozen)[0] / timed(vocable.load, model)[0]


def fresh_words_speed(library, model, corpus):
    """Random words, drawn from the letters of the corpus as often as it has them."""
    rng, tok = random.Random(0), peers.calls(library, model)
    letters = [c for c in "".join(read_lines(corpus)[:2000]) if c.isalpha()] or string.ascii_lowercase
    lines = [" ".join("".join(rng.choices(letters, k=rng.randrange(6, 12))) for _ in range(12)) for _ in range(30_000)]
    return megabytes(lines) / timed(list, map(tok.encode, lines))[0]


def row(name, model, corpus, runs):
    both = ("vocable", peers.rivals(model)[0])
    starts = [[start_up(library, model) for library in both] for _ in range(runs)]
    ours, theirs = ([min(run[side][i] for run in starts) for i in range(3)] for side in (0, 1))
    others = [[fresh(f, library, model, corpus) for library in both] for f in (megabytes_after, fresh_words_speed)]
    pairs = [f"{a:.{a < 10:d}f} / {b:.{a < 10:d}f}" for a, b in [*zip(ours, theirs, strict=True), *others]]
    return f"{name} / {both[1]}", *pairs, f"{fresh(unpickling_share, model):.2f}×"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--case", nargs=3, action="append", required=True, metavar=("NAME", "MODEL", "CORPUS"))
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    header = ["vocable / library", "import, ms", "first load, ms", "next load, ms", "resident MB", "random words, MB/s"]
    print_table([*header, "unpickle / load"], (row(*case, options.runs) for case in options.case))


if __name__ == "__main__":
    main()
