"""Measure the peak RSS of `vocable train --memory`. Exit status 1 if it is over the cap.

Without a corpus, one is generated whose distinct words never stop growing: Latin words, and unspaced Chinese.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time

from vocable.counting.job import parse_size

# The peak of a child starts from its parent's, so the corpus is made in another process.
GENERATE = "--generate"


def generate(path: str, megabytes: int, chinese: float) -> None:
    import numpy as np

    rng = np.random.default_rng(0)

    def letters(count: int, alphabet: int, first: int) -> np.ndarray:
        return (first + alphabet * rng.random(count) ** 3).astype("uint32")

    with open(path, "wb") as file:
        while file.tell() < megabytes << 20:
            latin = letters(int(2**20 * (1 - chinese)), 26, ord("a"))
            latin[rng.random(len(latin)) < 0.15] = ord(" ")
            text = np.concatenate([latin, letters(int(2**20 * chinese / 3), 3000, 0x4E00)])
            text[rng.random(len(text)) < 0.015] = ord("\n")
            file.write(text.tobytes().decode("utf-32-le").encode() + b"\n")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="?", help="a plain text file")
    parser.add_argument("--megabytes", type=int, default=1024, help="of the generated corpus")
    parser.add_argument("--chinese", type=float, default=0.3, help="its share of unspaced Chinese")
    parser.add_argument("--memory", default="500M")
    parser.add_argument("--kinds", nargs="+", default=["bytelevel", "bpe", "unigram"])
    parser.add_argument("--vocab-size", default="16000")
    parser.add_argument("--superwords", help="for bytelevel, this share of the merges")
    parser.add_argument(GENERATE, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.generate:
        generate(args.generate, args.megabytes, args.chinese)
        return 0
    with tempfile.TemporaryDirectory() as folder:
        corpus, failed = args.corpus or os.path.join(folder, "corpus.txt"), False
        if not args.corpus:
            subprocess.run([sys.executable, *sys.argv, GENERATE, corpus], check=True)
        for kind in args.kinds:
            options = ["--kind", kind, "--vocab-size", args.vocab_size, "--memory", args.memory]
            options += ["--superwords", args.superwords] if args.superwords else []
            command = [sys.executable, "-m", "vocable", "train", corpus, "--input-format", "plain", *options]
            start = time.perf_counter()
            _, status, usage = os.wait4(subprocess.Popen([*command, "-o", os.path.join(folder, "out.json")]).pid, 0)
            peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
            failed |= status != 0 or peak > parse_size(args.memory)
            print(
                f"{kind}: {os.path.getsize(corpus) >> 20} MB in {time.perf_counter() - start:.1f} s, "
                f"peak {peak >> 20} MB under a cap of {args.memory}{', FAILED' if status else ''}",
                flush=True,
            )
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
