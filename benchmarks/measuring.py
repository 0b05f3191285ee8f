"""Measuring in a new process, so that no cache is warm and no peer's memory is counted."""

import gc
import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path


def fresh(function, *arguments):
    """Return `function(*arguments)`, called in a new interpreter."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def timed(function, *arguments, **options):
    """Return the seconds that one call takes with the garbage collector off, and its result."""
    gc.disable()
    start = time.perf_counter()
    result = function(*arguments, **options)
    seconds = time.perf_counter() - start
    gc.enable()
    return seconds, result


def read_lines(path):
    return Path(path).read_text(encoding="utf-8").removesuffix("\n").split("\n")


def megabytes(texts):
    return sum(len(text.encode()) for text in texts) / 1e6


def resident_megabytes(field="VmRSS"):
    """Now, or with "VmHWM" at the peak. Linux only."""
    fields = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return int(fields[field].split()[0]) / 1024


def print_table(header, rows):
    """As Markdown, a row at a time."""
    print("| " + " | ".join(header) + " |\n|" + "---|" * len(header), flush=True)
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
