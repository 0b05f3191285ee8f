"""Measure what each fast path is worth: the speed with all paths on, over the speed with that one off.

    python benchmarks/ablation.py --case NAME MODEL CORPUS [--case ...] [--runs 7]

CORPUS has one text a line. Each pass is one batch on one core, by a new encoder, so no cache is warm. Passes with the
path on and off alternate, and a cell is the median of their ratios. `shard_text` is measured on the corpus as one
text, on all cores. A path that needs another goes off with it. An empty cell is a path that the model does not take.
"""

import argparse
import statistics

from measuring import print_table, read_lines, timed

import vocable
from vocable._native import _core
from vocable.engine import compiler
from vocable.tokenizer import thread_count


def gain(spec, lines, path, runs):
    texts, threads = ([" ".join(lines)], thread_count(None)) if path == "shard_text" else (lines, 1)

    def one_pass(without):
        encoder = compiler.compile_spec(spec, without=without)[0]
        seconds, (rows, _) = timed(encoder.encode_batch, texts, threads, False, False, False)
        return seconds, hash(rows.to_bytes())

    pairs = [(one_pass([path]), one_pass([])) for _ in range(runs)]
    assert all(off[1] == on[1] for off, on in pairs), f"{path} changes the ids"
    return statistics.median(off[0] / on[0] for off, on in pairs)


def row(name, model, corpus, runs):
    spec, lines = vocable.load(model).spec, read_lines(corpus)
    taken = compiler.compile_spec(spec)[0].fast_paths()
    return [name, *(f"{gain(spec, lines, path, runs):.2f}" if path in taken else "" for path in _core.FAST_PATHS)]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--case", nargs=3, action="append", required=True, metavar=("NAME", "MODEL", "CORPUS"))
    parser.add_argument("--runs", type=int, default=7)
    options = parser.parse_args()
    print_table(["model, text", *_core.FAST_PATHS], (row(*case, options.runs) for case in options.case))


if __name__ == "__main__":
    main()
