"""Start-up time and memory, and text that never repeats, against each format's own library. Linux only.

python benchmarks/footprint.py --case NAME MODEL CORPUS [--case ...] [--runs 5]
"""

import argparse
import pickle
import random
import string
import subprocess
import sys
import time

import peers
from measuring import fresh, megabytes, print_table, read_lines, resident_megabytes, timed


def import_seconds():
    code = "import time; start = time.perf_counter(); import vocable; print(time.perf_counter() - start)"
    return float(subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout)


def start_up(library, model, corpus):
    """Return ms for the first load and encode, imports included; ms for a second; and MB after the corpus."""
    times = []
    for _ in range(2):
        tok, start = None, time.perf_counter()
        tok = peers.calls(library, model)
        tok.encode("The first line.")
        times.append(1e3 * (time.perf_counter() - start))
    with open(corpus, encoding="utf-8") as lines:
        for line in lines:
            tok.encode(line)
    return *times, resident_megabytes()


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
    starts = [[fresh(start_up, library, model, corpus) for library in both] for _ in range(runs)]
    ours, theirs = ([min(run[side][i] for run in starts) for i in range(3)] for side in (0, 1))
    speeds = [fresh(fresh_words_speed, library, model, corpus) for library in both]
    pairs = [f"{a:.0f} / {b:.0f}" for a, b in [*zip(ours, theirs, strict=True), speeds]]
    return f"{name} / {both[1]}", *pairs, f"{fresh(unpickling_share, model):.2f}×"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--case", nargs=3, action="append", required=True, metavar=("NAME", "MODEL", "CORPUS"))
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    print(f"import vocable: {1e3 * min(import_seconds() for _ in range(options.runs)):.1f} ms\n")
    header = ["vocable / library", "first load, ms", "next load, ms", "resident MB", "random words, MB/s"]
    print_table([*header, "unpickle / load"], (row(*case, options.runs) for case in options.case))


if __name__ == "__main__":
    main()
