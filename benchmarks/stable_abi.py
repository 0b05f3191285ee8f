"""Measure the least that Python's stable ABI would add to a call.

    python benchmarks/stable_abi.py MODEL CORPUS

That ABI hides what is inside a list and an int, so each id would take one function call to write and two to read.
This times those calls alone, on the corpus's ids, beside all of `encode` and `decode`. It leaves out that strings could
no longer be read and written in place. Each figure is the best of --runs, in the thread's own time. Needs Linux and cc.
"""

import argparse
import ctypes
import subprocess
import sysconfig
import tempfile
import time
import timeit
from collections import deque
from pathlib import Path

from measuring import print_table, read_lines

import vocable


def load_loops():
    with tempfile.TemporaryDirectory() as folder:
        source, library = Path(__file__).with_suffix(".c"), f"{folder}/loops.so"
        flags = ["-O3", "-DNDEBUG", "-shared", "-fPIC", "-fno-plt", f"-I{sysconfig.get_path('include')}"]
        subprocess.run(["cc", *flags, source, "-o", library], check=True)
        return ctypes.PyDLL(library)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("corpus")
    parser.add_argument("--runs", type=int, default=15)
    options = parser.parse_args()
    tok, lines, loops = vocable.load(options.model), read_lines(options.corpus), load_loops()
    rows = list(map(tok.encode, lines))
    given = ctypes.py_object(rows)

    def row(call, inputs, loop):
        assert loop(given, False) == loop(given, True)
        jobs = [lambda: deque(map(call, inputs), 0), lambda: loop(given, False), lambda: loop(given, True)]
        passes = [[timeit.timeit(job, timer=time.thread_time, number=1) for job in jobs] for _ in range(options.runs)]
        whole, plain, stable = (min(seconds) / len(lines) * 1e9 for seconds in zip(*passes, strict=True))
        return [call.__name__, f"{whole:.0f}", f"{stable - plain:.0f}", f"{(stable - plain) / whole:.0%}"]

    table = [row(tok.encode, lines, loops.make_lists), row(tok.decode, rows, loops.read_lists)]
    print_table(["call", "now, ns", "added, ns", "cost"], table)


if __name__ == "__main__":
    main()
