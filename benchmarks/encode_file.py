"""Time `vocable encode` of a large plain file to .npy against `encode_batch` of the same lines in memory.

python benchmarks/encode_file.py MODEL CORPUS [--megabytes 1000]

Exits 1 unless the command reaches 70% of the speed of `encode_batch` in under 300 MB.
"""

import sys
import time

from corpus_runs import arguments, repeated, run_command

import vocable

LEAST_SHARE, MOST_MEGABYTES = 0.7, 300
BATCH_BYTES = 64 << 20  # large enough to cost nothing, and small enough for the lines to fit in memory


def batch_seconds(model, path, jobs):
    """Return the time inside `encode_batch` for the whole file. Reading it and making the strings is not counted."""
    tokenizer, seconds = vocable.load(model), 0.0
    for block in vocable.corpus.Corpus(path, format="plain").blocks(BATCH_BYTES):
        texts = block.texts()
        start = time.perf_counter()
        tokenizer.encode_batch(texts, threads=jobs)
        seconds += time.perf_counter() - start
    return seconds


def main():
    options = arguments(__doc__, megabytes=1000)
    with repeated(options) as path:
        megabytes = path.stat().st_size / 1e6
        # The commands go first: a child's peak memory starts at its parent's.
        runs = [run_command("encode", options, path, "-o", path.with_suffix(".npy")) for _ in range(options.repeats)]
        batch = min(batch_seconds(options.model, path, options.jobs) for _ in range(options.repeats))
    command, peak = min(run.seconds for run in runs), max(run.megabytes for run in runs)
    print(f"{megabytes:,.0f} MB, best of {options.repeats}")
    print(f"encode_batch    {batch:7.2f} s {megabytes / batch:7.1f} MB/s")
    print(f"vocable encode  {command:7.2f} s {megabytes / command:7.1f} MB/s, peak {peak:.0f} MB")
    print(f"share of encode_batch's speed: {batch / command:.0%} (target {LEAST_SHARE:.0%}, in {MOST_MEGABYTES} MB)")
    return int(batch / command < LEAST_SHARE or peak >= MOST_MEGABYTES)


if __name__ == "__main__":
    sys.exit(main())
