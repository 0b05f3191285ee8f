"""Check that time grows in step with the length of a line, and that memory does not grow with calls.

    python benchmarks/growth.py MODEL [MODEL ...] [--calls 10000000]

Prints how many times longer a 10 MB line takes than a 1 MB one. The leak check needs Linux.
"""

import argparse
from pathlib import Path

from measuring import print_table, resident_megabytes, timed

import vocable

REPEATED = {"`ho`": "ho", "spaces": " ", "digits": "7", "one CJK character": "好"}


def seconds(tok, unit, size):
    line = unit * (size // len(unit.encode()))
    return min(timed(tok.encode_batch, [line], threads=1)[0] for _ in range(3))


def row(model):
    tok = vocable.load(model)
    pairs = [(seconds(tok, unit, 10**6), seconds(tok, unit, 10**7)) for unit in REPEATED.values()]
    return f"{tok.spec.family} ({Path(model).name})", *(f"{long / short:.0f}× ({long:.2f} s)" for short, long in pairs)


def leaked_megabytes(tok, calls):
    def run(count):
        for i in range(0, count, 3):
            text = f"call {i} of many, 第{i}次"
            tok.decode(tok.encode(text))
            tok.tokenize(text)
        return resident_megabytes()

    warm = run(calls // 10)
    return run(calls) - warm


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--calls", type=int, default=10_000_000)
    options = parser.parse_args()
    print_table(["10 MB / 1 MB", *REPEATED], map(row, options.models))
    if options.calls:
        grown = leaked_megabytes(vocable.load(options.models[0]), options.calls)
        print(f"\nresident memory after {options.calls:,} more calls: {grown:+.1f} MB")


if __name__ == "__main__":
    main()
