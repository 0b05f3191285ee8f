"""Time each kind of training on a plain text file. dlib gets the first megabyte, at size 5000."""

import argparse
import time

import vocable
from vocable.corpus import Corpus

SIZES = {"char": None, "unigram": 8000, "bpe": 8000, "bbpe": 500, "bytelevel": 8000, "dlib": 5000}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--kinds", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    with open(args.corpus, "rb") as file:
        megabyte = file.read(1_000_000).decode(errors="ignore")
    print(f"{'kind':10}{'tokens':>8}{'seconds':>9}{'CPU s':>8}")
    for kind in args.kinds:
        runs = []
        for _ in range(args.runs):
            corpus = iter([megabyte]) if kind == "dlib" else Corpus(args.corpus, format="plain")
            wall, cpu = time.perf_counter(), time.process_time()
            tok = vocable.train(corpus, kind=kind, vocab_size=SIZES[kind], exact_size=False)
            runs.append((time.perf_counter() - wall, time.process_time() - cpu))
        print(f"{kind:10}{tok.vocab_size():8}{min(runs)[0]:9.3f}{min(runs)[1]:8.3f}", flush=True)


if __name__ == "__main__":
    main()
