"""gzip, xz, bzip2 and zstd, through xopen: detected by content when reading, and by name when writing."""

import io
import os
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

from vocable.errors import FormatError, VocableError

SUFFIXES = (".gz", ".xz", ".bz2", ".zst")


def is_compressed(head: bytes) -> bool:
    """Return whether the file that starts with `head` is an archive.

    >>> is_compressed(b"\\x1f\\x8b\\x08"), is_compressed(b"BZh is how bzip2 starts")
    (True, False)
    """
    # No archive starts with valid text, so reading a text file does not need to import xopen.
    if b"\0" not in head[:64] and "\ufffd" not in head[:64].decode(errors="replace")[:-1]:
        return False
    probe = io.BufferedReader(_PieceStream([head]))
    return _open_archive(probe) is not probe


def decompress(pieces: Iterable[bytes], size: int, *, where: str) -> Iterator[bytes]:
    """Yield the content of the archive in `pieces`, `size` bytes at a time. Raises FormatError if it is cut short."""
    try:
        with _open_archive(io.BufferedReader(_PieceStream(pieces))) as file:
            while piece := file.read(size):
                yield piece
    except (VocableError, MemoryError):
        raise
    except Exception as error:  # each codec has its own, and some are OSError or EOFError
        raise FormatError(f"{where}: the compressed file is cut short or damaged: {error}") from None


def suffix_of(path: str) -> str | None:
    """Return the one of SUFFIXES that `path` ends with, in any case."""
    suffix = os.path.splitext(path)[1].lower()
    return suffix if suffix in SUFFIXES else None


def bare_name(path: str) -> str:
    """Return the file's name in lower case, without a suffix for compression.

    >>> bare_name("data/Train.TSV.gz")
    'train.tsv'
    """
    name = os.path.basename(path).lower()
    return name.removesuffix(suffix_of(name) or "")


def compress_bytes(data: bytes, suffix: str) -> bytes:
    """Return the archive of `data` that `suffix` names. Several of these, end to end, are one valid file."""
    from xopen import xopen

    packed = io.BytesIO()
    with xopen(packed, "wb", 6 if suffix == ".gz" else None, threads=0, format=suffix[1:]) as file:
        file.write(data)
    return packed.getvalue()


def _open_archive(file: Any) -> BinaryIO:
    from xopen import xopen

    # pzstd starts with a skippable frame, which xopen does not take for zstd. With threads=0 it runs no program.
    return xopen(file, "rb", threads=0, format="zst" if file.peek()[1:4] == b"\x2a\x4d\x18" else None)


class _PieceStream(io.RawIOBase):
    """A file over pieces of bytes. It has no name, so that xopen goes by content."""

    def __init__(self, pieces: Iterable[bytes]) -> None:
        self._pieces, self._rest = iter(pieces), memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        filled = 0
        while filled < len(buffer) and (rest := self._rest or memoryview(next(self._pieces, b""))):
            part, self._rest = rest[: len(buffer) - filled], rest[len(buffer) - filled :]
            buffer[filled : filled + len(part)] = part
            filled += len(part)
        return filled
