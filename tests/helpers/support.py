"""Helpers that tests share."""

import functools
import re
import subprocess
import sys
from pathlib import Path

import pytest

import vocable

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"


def shared(relative):
    """Return a path under ../shared/data, or skip the test if it is not there."""
    path = SHARED / "data" / relative
    if not path.exists():
        pytest.skip(f"needs ../shared/data/{relative}")
    return path


@functools.cache
def _has_whisper():
    try:
        return bool(vocable.load("whisper"))
    except vocable.FileError:
        return False


def skip_without_whisper(example):
    """Skip the test if the code `example` loads Whisper's vocabulary, and the Hub cannot give it."""
    if re.search(r'load\("whisper"|vocable \w+ whisper', example) and not _has_whisper():
        pytest.skip("needs Whisper's vocabulary from the Hub")


def write(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def cli(*args, stdin=b"", **options):
    """Run the command in a new process and return (status, stdout, stderr). No outcome may show a traceback."""
    command = [sys.executable, "-m", "vocable", *map(str, args)]
    stdin = stdin.encode() if isinstance(stdin, str) else stdin
    done = subprocess.run(command, input=stdin, capture_output=True, timeout=300, **options)
    assert b"Traceback" not in done.stderr, done.stderr.decode()
    return done.returncode, done.stdout.decode(), done.stderr.decode()


def real_tokenizer():
    """Return the reference's Tokenizer class, or skip the test on a Python that it does not support."""
    if sys.version_info < (3, 11):
        pytest.skip("tokenizers 1.0 needs Python 3.11")
    import tokenizers

    return tokenizers.Tokenizer
