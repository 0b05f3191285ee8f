"""Held-out tokens of byte-level BPE with each option, over those with the default options.

Every tenth block of 50 lines is held out. The last column is the share of the superword vocabulary that the
training text never uses: tokens that are only steps to longer ones.
"""

import argparse
from pathlib import Path

import numpy as np

import vocable


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("texts", nargs="+", type=Path)
    parser.add_argument("--sizes", nargs="+", type=int, default=[8000, 32000])
    args = parser.parse_args()
    choices = [{}, {"pattern": "gpt2"}, {"superwords": 0.1}, {"superwords": 0.4}]
    print("text", "size", *choices[1:], "steps", sep=" | ")
    for path in args.texts:
        lines = path.read_text(encoding="utf-8").split("\n")
        seen, unseen = ([line for n, line in enumerate(lines) if (n // 50 % 10 == 9) == held] for held in (False, True))
        for size in args.sizes:
            trained = [vocable.train(iter(seen), kind="bytelevel", vocab_size=size, **options) for options in choices]
            plain, *others = (len(tok.encode_batch(unseen).ids) for tok in trained)
            steps = np.setdiff1d(np.arange(256, size), trained[-1].encode_batch(seen).ids)
            print(path.name, size, *(f"{count / plain:.2f}" for count in others), f"{len(steps) / size:.1%}", sep=" | ")


if __name__ == "__main__":
    main()
