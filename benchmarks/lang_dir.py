"""Time `vocable lang` on a large word list, and show its peak memory.

    python benchmarks/lang_dir.py MODEL CORPUS [--words 500000]

The list is the corpus's words (in Chinese, its runs of up to four characters). If those are too few, pairs
of them are joined into more.
"""

import argparse
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from vocable.corpus import Corpus
from vocable.speech.words import word_pattern


def word_list(corpus, count):
    words = {}
    for text in Corpus(corpus):
        for field in text.split():
            parts = word_pattern().findall(field)
            runs = ("".join(parts[at : at + size]) for size in (1, 2, 3, 4) for at in range(len(parts)))
            words |= dict.fromkeys(run for run in runs if "\0" not in run)
        if len(words) >= count:
            return list(words)[:count], count
    real, draw = list(words), random.Random(0)
    if len(real) ** 2 < 4 * count:
        raise SystemExit(f"{corpus} has only {len(real):,} words, too few to make {count:,}")
    while len(words) < count:
        words["".join(draw.choices(real, k=2))] = None
    return list(words), len(real)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("corpus")
    parser.add_argument("--words", type=int, default=500_000)
    args = parser.parse_args()
    words, real = word_list(args.corpus, args.words)
    print(f"{len(words):,} words, of which {real:,} are the corpus's own")
    with tempfile.TemporaryDirectory() as scratch:
        listed, folder = Path(scratch, "list.txt"), Path(scratch, "lang")
        listed.write_text("\n".join(words), encoding="utf-8")
        for label, option in (("tables, lexicons and text FSTs", "--no-fst"), ("with the binary FSTs too", "--fst")):
            command = [sys.executable, "-m", "vocable", "lang", args.model, "--words", listed, "-o", folder, option]
            start = time.perf_counter()
            done = subprocess.run(command, capture_output=True, text=True)
            seconds = time.perf_counter() - start
            if done.returncode:
                raise SystemExit(done.stderr)
            usage = resource.getrusage(resource.RUSAGE_CHILDREN)
            megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
            arcs = (folder / "L_disambig.fst.txt").read_bytes().count(b"\n") - 1
            print(f"{label:32} {seconds:6.2f} s  {megabytes:6.0f} MB at most  {arcs:,} arcs")


if __name__ == "__main__":
    main()
