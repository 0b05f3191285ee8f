"""Reading the front of a binary file that may go on for gigabytes."""

import io
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

from vocable import limits
from vocable._io import inputs
from vocable._io.compression import decompress
from vocable.errors import FormatError
from vocable.formats.source_file import File

_PIECE_BYTES = 1 << 16


class Cursor:
    """A place in a file's unpacked bytes, which only moves forward. It reads at most `limits.MODEL_BYTES` in all.

    `read`, `seek` and `tell` are as a file's, for `tarfile`. Every method may raise FormatError or LimitError.
    """

    def __init__(self, stream: BinaryIO, *, is_packed: bool, where: str) -> None:
        self.where = where
        self._stream, self._is_packed = stream, is_packed
        stored = iter(lambda: stream.read(_PIECE_BYTES), b"")
        self._pieces = decompress(stored, _PIECE_BYTES, where=where) if is_packed else stored
        self._buffer, self._at = b"", 0
        self._end = 0  # where the buffer ends in the file
        self._skipped = 0

    def tell(self) -> int:
        """Return the place."""
        return self._end - len(self._buffer) + self._at

    def seek(self, place: int) -> None:
        """Move on to `place`. A compressed file has to be unpacked on the way; a plain one is not read."""
        if not self.tell() <= place < 1 << 60:
            raise FormatError(f"{self.where}: the file is damaged: a size before byte {self.tell():,} is impossible")
        self._skipped += place - self.tell()
        if self._is_packed:
            limits.check(place, limits.SPOOL_BYTES, what="the size to unpack, in bytes,", where=self.where)
            while self._end < place and (piece := next(self._pieces, b"")):
                self._buffer, self._end = piece, self._end + len(piece)
        elif place > self._end:
            self._stream.seek(min(place, self._stream.seek(0, io.SEEK_END)))
        self._end = max(self._end, place)
        self._at = len(self._buffer) - (self._end - place)

    def read(self, size: int) -> bytes:
        """Return the next `size` bytes, or fewer at the end of the file."""
        self._fill(size)
        data = self._buffer[self._at : self._at + size]
        self._at += len(data)
        return data

    def take(self, size: int) -> bytes:
        """Return the next `size` bytes."""
        if len(data := self.read(size)) < size:
            raise FormatError(f"{self.where}: the file is cut short or damaged: it ends at byte {self.tell():,}")
        return data

    def unpack(self, layout: str) -> tuple[Any, ...]:
        """Return the next values, in this `struct` layout."""
        return struct.unpack(layout, self.take(struct.calcsize(layout)))

    def strings(self, count: int, length_layout: str) -> list[bytes]:
        """Return the next `count` byte strings, each of which follows its length."""
        length = struct.Struct(length_layout)
        found: list[bytes] = []
        while len(found) < count:
            found.append(self.take(self.unpack(length_layout)[0]))
            # Those that lie whole in the buffer need no call: a large model has half a million.
            buffer, at, width, unpack = self._buffer, self._at, length.size, length.unpack_from
            size = len(buffer)
            for _ in range(count - len(found)):
                if (start := at + width) > size or (end := start + unpack(buffer, at)[0]) > size:
                    break
                found.append(buffer[start:end])
                at = end
            self._at = at
        return found

    def _fill(self, size: int) -> None:
        if size < 0:
            raise FormatError(f"{self.where}: the file is damaged: a size before byte {self.tell():,} is negative")
        if (wanted := self.tell() + size) <= self._end:
            return
        limits.check(wanted - self._skipped, limits.MODEL_BYTES, what="the size less weights", where=self.where)
        parts = [self._buffer[self._at :]]
        while self._end < wanted and (piece := next(self._pieces, b"")):
            parts.append(piece)
            self._end += len(piece)
        self._buffer, self._at = b"".join(parts), 0


@contextmanager
def open_cursor(file: File) -> Iterator[Cursor]:
    """Yield a Cursor at the start of `file`."""
    with file.open() as stream:
        if file.is_on_disk:
            inputs.add(file.where)
        yield Cursor(stream, is_packed=file.is_packed, where=file.where)
