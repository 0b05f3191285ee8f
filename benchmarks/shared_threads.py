"""Measure how calls on one shared tokenizer scale with threads. Run it on a free-threaded Python, and on a plain one.

    python benchmarks/shared_threads.py MODEL CORPUS

Each thread makes one call a line, on its own share of the lines. Each figure is the best of --runs.
"""

import argparse
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from threading import Barrier

from measuring import megabytes, print_table, read_lines

import vocable


def encode(tok, lines, _):
    for line in lines:
        tok.encode(line)


def tokenize(tok, lines, _):
    for line in lines:
        tok.tokenize(line)


def decode(tok, _, rows):
    for ids in rows:
        tok.decode(ids)


def stream(tok, _, rows):
    own = tok.stream()
    for ids in rows:
        for token_id in ids:
            own.push(token_id)


def measure(job, tok, lines, threads, runs):
    marks = []
    barrier = Barrier(threads, lambda: marks.append(time.perf_counter()))

    def work(number):
        own = [line.encode().decode() for line in lines[number::threads]]  # as if this thread had read them
        rows = list(map(tok.encode, own))
        barrier.wait()
        for _ in range(runs):
            job(tok, own, rows)
            barrier.wait()

    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(work, range(threads)))
    return megabytes(lines) / min(end - start for start, end in pairwise(marks))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("corpus")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--runs", type=int, default=7)
    options = parser.parse_args()
    tok, lines = vocable.load(options.model), read_lines(options.corpus)

    def row(job):
        one, many = (measure(job, tok, lines, threads, options.runs) for threads in (1, options.threads))
        return [job.__name__, f"{one:.0f}", f"{many:.0f}", f"{many / one:.2f}×"]

    header = ["call", "1 thread, MB/s", f"{options.threads} threads, MB/s", "gain"]
    print_table(header, map(row, (encode, tokenize, decode, stream)))
    print(f"\nPython {sys.version.split()[0]}, GIL {'on' if getattr(sys, '_is_gil_enabled', lambda: 1)() else 'off'}")


if __name__ == "__main__":
    main()
