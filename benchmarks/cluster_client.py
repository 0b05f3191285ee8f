"""Encode more and more text on a Dask cluster on loopback, to see what the client does: to one file, and to parts.

    python benchmarks/cluster_client.py MODEL CORPUS

The scheduler and the workers are other processes, so the figures are the client's alone. Linux only.
"""

import argparse
import multiprocessing
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
from corpus_runs import arguments, repeated
from distributed import Client, LocalCluster
from measuring import print_table

import vocable
from vocable.corpus import Corpus, encode_corpus, encode_parts
from vocable.tokenizer import thread_count


def serve(pipe, workers):
    quiet = {"dashboard_address": None, "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"}}
    with (
        tempfile.TemporaryDirectory() as folder,
        LocalCluster(n_workers=workers, threads_per_worker=1, host="127.0.0.1", local_directory=folder, **quiet) as it,
    ):
        pipe.send(it.scheduler_address)
        pipe.recv()


@contextmanager
def cluster(workers):
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=serve, args=(theirs, workers))
    process.start()
    try:
        with Client(ours.recv()) as client:
            yield client
    finally:
        ours.send(None)
        process.join()


def measured(function, *values, **options):
    """Return the client's processor time, what it read from and wrote to files, and the time that passed."""

    def now():
        files = psutil.Process().io_counters()
        return time.process_time(), (files.read_chars + files.write_chars) / 1e6, time.perf_counter()

    before = now()
    function(*values, **options)
    return "{:.2f} s, {:,.1f} MB ({:.1f} s)".format(*(b - a for a, b in zip(before, now(), strict=True)))


def row(tok, client, options, share):
    with repeated(argparse.Namespace(**vars(options) | {"megabytes": options.megabytes * share})) as path:
        corpus, settings = Corpus(path, format="plain"), {"format": "npy", "client": client}
        one = measured(encode_corpus, tok, corpus, Path(path.parent, "ids.npy"), **settings)
        parts = [measured(encode_parts, tok, corpus, Path(path.parent, "parts"), **settings) for _ in range(2)]
        return f"{path.stat().st_size / 1e6:,.0f} MB", one, *parts


def main():
    options = arguments(__doc__, megabytes=400)
    tok = vocable.load(options.model)
    with cluster(thread_count(options.jobs)) as client:
        row(tok, client, options, 1 / 200)  # so that imports are not counted
        print("The client's processor time, and its reads and writes of files (the time that passed):\n")
        rows = (row(tok, client, options, share) for share in (1 / 16, 1 / 4, 1))
        print_table(["text", "to one file", "to parts", "to parts, again"], rows)


if __name__ == "__main__":
    main()
