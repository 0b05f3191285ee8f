"""Time `vocable audit` against `vocable encode` to .npy, on one large plain file.

python benchmarks/audit_file.py MODEL CORPUS [--megabytes 300]

Exits 1 if the audit takes more than four times as long.
"""

import sys

from corpus_runs import arguments, repeated, run_command

MOST_RATIO = 4


def main():
    options = arguments(__doc__, megabytes=300)
    with repeated(options) as path:
        print(f"{path.stat().st_size / 1e6:,.0f} MB, best of {options.repeats}")
        best = {}
        for command, output in (("encode", ["-o", path.with_suffix(".npy")]), ("audit", [])):
            best[command] = min(run_command(command, options, path, *output) for _ in range(options.repeats))
            print(f"vocable {command:7} {best[command].seconds:7.2f} s, peak {best[command].megabytes:.0f} MB")
    ratio = best["audit"].seconds / best["encode"].seconds
    print(f"audit / encode: {ratio:.2f} (target at most {MOST_RATIO})")
    return int(ratio > MOST_RATIO)


if __name__ == "__main__":
    sys.exit(main())
