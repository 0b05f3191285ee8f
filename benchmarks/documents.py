"""Long texts against gigatoken, and a batch on one core against all cores.

    python benchmarks/documents.py tokenizer.json CORPUS [--runs 3]

The documents are the corpus, repeated as often as needed.
"""

import argparse
import os
import statistics
from concurrent.futures import ThreadPoolExecutor

import peers
from measuring import fresh, megabytes, print_table, read_lines, timed


def texts_of(corpus, count, size):
    data = "\n".join(read_lines(corpus)).encode()
    data *= count * size // len(data) + 1
    return [data[i * size : (i + 1) * size].decode(errors="ignore") for i in range(count)]


def document_speed(library, model, corpus, count, size, as_lists):
    texts, tok = texts_of(corpus, count, size), peers.calls(library, model)
    tok.batch(["start any threads"] * 2)
    return megabytes(texts) / (timed(list, map(tok.encode, texts)) if as_lists else timed(tok.batch, texts))[0]


def scaling(model, corpus, cores, copies, rounds):
    """Each batch has a new tokenizer, so no cache is warm. Those of a round run back to back, under the same noise.

    The ceiling is what the cores give to whole jobs that share nothing. Virtual cores may be halves of one real core.
    """
    import vocable

    lines, spec = read_lines(corpus) * copies, vocable.load(model).spec

    def seconds(threads, jobs=1):
        tokenizers = [vocable.Tokenizer(spec) for _ in range(jobs)]
        with ThreadPoolExecutor(jobs) as pool:
            return timed(lambda: list(pool.map(lambda tok: tok.encode_batch(lines, threads=threads), tokenizers)))[0]

    times = [(seconds(1), seconds(cores), seconds(1, cores) / cores) for _ in range(rounds)]
    ratios, ceilings = [one / shared for one, shared, _ in times], [one / apart for one, _, apart in times]
    return [
        f"{ratio:.2f}×" for ratio in (statistics.median(ratios), min(ratios), max(ratios), statistics.median(ceilings))
    ]


def compared(label, runs, first, second):
    a, b = map(max, zip(*((fresh(*first), fresh(*second)) for _ in range(runs)), strict=True))
    return label, f"{a:.0f}", f"{b:.0f}", f"{a / b:.2f}×"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("corpus")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    inputs, cores = (options.model, options.corpus), os.cpu_count()
    shapes = [
        (f"{name}, {'as lists' if as_lists else 'as a batch'}", (*shape, as_lists))
        for name, shape in {"one 100 MB document": (1, 10**8), "10,000 documents of 10 KB": (10**4, 10**4)}.items()
        for as_lists in (False, True)
    ]
    print_table(
        ["MB/s", "vocable", "gigatoken", "ratio"],
        (
            compared(
                label, options.runs, *((document_speed, name, *inputs, *shape) for name in ("vocable", "gigatoken"))
            )
            for label, shape in shapes
        ),
    )
    print()
    print_table(
        [f"{cores} cores / 1 core", "median", "least", "most", "ceiling"],
        (
            [label, *scaling(*inputs, cores, copies, 5 * options.runs)]
            for label, copies in (("the corpus in one batch", 1), ("the corpus five times over", 5))
        ),
    )


if __name__ == "__main__":
    main()
