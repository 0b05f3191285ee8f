"""What the benchmarks of whole commands share. They need a POSIX system."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from vocable.corpus import Corpus


class Run(NamedTuple):
    seconds: float
    megabytes: float  # peak resident memory


def arguments(description, *, megabytes):
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("corpus", help="any corpus; its texts are repeated up to the size")
    parser.add_argument("--megabytes", type=float, default=megabytes)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--jobs", type=int, help="cores; all by default")
    parser.add_argument("--scratch", help="a folder with room for the file and its ids")
    return parser.parse_args()


@contextmanager
def repeated(options):
    """Yield a temporary plain file of at least `options.megabytes`, made of the corpus's texts over and over."""
    corpus, size = Corpus(options.corpus), options.megabytes * 1e6
    with tempfile.TemporaryDirectory(dir=options.scratch) as folder:
        path = Path(folder, "corpus.txt")
        with path.open("wb") as file:
            while file.tell() < size:
                for block in corpus.blocks():
                    if file.tell() < size:
                        file.write(block.data)
                if not file.tell():
                    sys.exit(f"{options.corpus} is empty")
            file.flush()
            os.fsync(file.fileno())  # or the first command would wait for it
        yield path


def run_command(command, options, path, *more):
    """Run a command on the model and a plain file."""
    jobs = ["--jobs", str(options.jobs)] if options.jobs else []
    return run_vocable(command, options.model, path, "--input-format", "plain", *jobs, *more)


def run_vocable(*arguments):
    """Run vocable to its end, start-up included."""
    line = [sys.executable, "-m", "vocable", *arguments]
    start = time.perf_counter()
    with subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        messages = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(messages)
    return Run(time.perf_counter() - start, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6)
