"""Race vocable on a long job: many documents, of text that does not repeat. Linux only.

    python benchmarks/documents.py --case NAME MODEL CORPUS [--case ...] [--runs 3] [--peers REGEX]

CORPUS has one document a line. Each figure is the best of --runs new processes, and ends with the library's own flat
result. `steady` is a third pass on one core, when a word cache has all that it can hold. `file` starts from the path.
Ids are compared on one document in ten.
"""

import argparse
import os

import peers
from measuring import read_lines, timed
from racing import print_standings, race

MODES = ("all cores", "one core", "steady", "file")


def one_pass(library, model, corpus, mode):
    """Return MB/s by mode, and for the first mode a hash of some documents' ids."""
    if mode == "one core":
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    tok, size = peers.calls(library, model), os.path.getsize(corpus) / 1e6
    tok.batch(["start any threads"] * 2)
    if mode == "file":
        return {mode: size / timed(tok.file or (lambda path: tok.batch(read_lines(path))), corpus)[0]}, None
    documents = read_lines(corpus)
    speeds = {mode: size / timed(tok.batch, documents)[0]}
    if mode == "all cores":
        return speeds, [hash(tuple(tok.encode(document))) for document in documents[::10]]
    tok.batch(documents)
    return speeds | {"steady": size / timed(tok.batch, documents)[0]}, None


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--case", nargs=3, action="append", required=True, metavar=("NAME", "MODEL", "CORPUS"))
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--peers", default="", help="the others run only the first pass, as the slow ones take minutes")
    options = parser.parse_args()
    passes = ("all cores", "one core", "file") * options.runs
    print_standings({case[0]: race(*case, one_pass, passes, MODES, options.peers) for case in options.case}, MODES)


if __name__ == "__main__":
    main()
