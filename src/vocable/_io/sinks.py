"""Streams that take all that they are given, or raise an error that names the output."""

import errno
import io
import os
import re
import select
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from vocable._io.compression import compress_bytes
from vocable._io.files import StrPath, make_file_error
from vocable.errors import VocableError, WrongTypeError, shown


@contextmanager
def wrap_os_errors(path: StrPath, action: str = "write") -> Iterator[None]:
    """Turn an OSError in the block into a FileError that names `path`. A closed pipe stays what it is."""
    try:
        yield
    except (VocableError, BrokenPipeError):
        raise
    except OSError as error:
        raise make_file_error(error, path, action=action) from None


def descriptor_of(path: StrPath) -> int | None:
    """Return the open descriptor of this process that `path` leads to, as /dev/stdout and /dev/fd/3 do."""
    path = os.fspath(path)
    for _ in range(40):  # as many links as Linux follows
        folder, name = os.path.split(path)
        if re.fullmatch(rf"(/dev|/proc/{os.getpid()}(/task/\d+)?)/fd/\d{{1,9}}", f"{os.path.realpath(folder)}/{name}"):
            return int(name)
        if not os.path.islink(path):
            break
        path = os.path.join(folder, os.readlink(path))
    return None


class Sink(io.RawIOBase):
    """Writes to a binary stream, which stays open. After a short write it goes on, and it waits for a full pipe.

    With a `compression` suffix, each write becomes one member of an archive.
    """

    def __init__(self, stream: Any, name: str | None = None, compression: str | None = None) -> None:
        if not hasattr(stream, "write") or isinstance(stream, io.TextIOBase):
            raise WrongTypeError(f"expected a path or a binary stream to write to, not {shown(stream)}")
        self._stream, self._compression = stream, compression
        self._name = name or str(getattr(stream, "name", "the stream"))
        self.size = 0  # bytes taken so far

    def write(self, data: Any) -> int:
        size = memoryview(data).nbytes
        rest = compress_bytes(data, self._compression) if self._compression else data
        with wrap_os_errors(self._name):
            while left := memoryview(rest).nbytes:
                done = self._stream.write(rest)
                if done is None and isinstance(self._stream, io.RawIOBase):  # non-blocking, and full
                    select.select([], [self._stream], [])
                elif done == 0:
                    raise OSError(errno.EIO, "it takes no more bytes")
                elif type(done) is int and done < left:
                    rest = memoryview(rest).cast("B")[done:]
                else:  # an object that is no real file may return anything
                    break
        self.size += size
        return size

    def writable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return isinstance(self._stream, io.IOBase) and self._stream.seekable() and not self._compression

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return int(self._stream.seek(offset, whence))

    def fileno(self) -> int:
        return int(self._stream.fileno())

    def isatty(self) -> bool:
        return bool(self._stream.isatty())
