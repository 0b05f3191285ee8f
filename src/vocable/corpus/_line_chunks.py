"""From a file's bytes to chunks of whole UTF-8 lines: decompressing, transcoding and cutting."""

import codecs
import json
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import BinaryIO, NamedTuple

from vocable import _core, limits
from vocable._support.compression import decompressed, is_compressed
from vocable._support.files import file_error, marked_encoding
from vocable.errors import FormatError, UsageError, shown

HEAD_BYTES = 1 << 16  # what every guess about a file rests on
# Bytes that an encoding cannot read go on as invalid UTF-8, so that one later check finds them all, by line.
_MARK_BAD = "vocable.mark"
codecs.register_error(_MARK_BAD, lambda error: ("\udcff", error.end))


class Chunk(NamedTuple):
    """Whole lines; only a file's last may lack its LF. They are not yet known to be valid UTF-8."""

    data: bytes
    lines: range  # their numbers, from 1
    offset: int  # in bytes of the UTF-8 stream, byte order mark included


class Source:
    """An open file, read once from its start."""

    def __init__(self, file: BinaryIO, name: str, size: int) -> None:
        self.name, self._size = name, size
        self.position = 0  # bytes of the file read so far
        self.is_compressed = False
        self.encoding = "utf-8"
        self.is_verbatim = True  # whether each chunk is the file's own bytes at its offset
        self.text_start = 0  # past a byte order mark
        self.is_typed = file.isatty()
        self.head, self.pieces = self._peek(self._read(file))
        if is_compressed(self.head):
            self.is_compressed = True
            self._rewrite(lambda pieces: decompressed(pieces, size, where=name))

    def _read(self, file: BinaryIO) -> Iterator[bytes]:
        try:
            while piece := file.readline() if self.is_typed else file.read(self._size):
                self.position += len(piece)
                yield piece
        except OSError as error:
            raise file_error(error, self.name, action="read") from None

    def _peek(self, pieces: Iterator[bytes]) -> tuple[bytes, Iterator[bytes]]:
        taken, size = [], 0
        for piece in pieces:
            taken.append(piece)
            size += len(piece)
            if size >= HEAD_BYTES or self.is_typed:
                break
        return b"".join(taken)[:HEAD_BYTES], chain(taken, pieces)

    def chunks(self, encoding: str | None) -> Iterator[Chunk]:
        """Return the text in chunks, and leave its start in `head`. Reading raises LimitError for too long a line."""
        # A byte order mark outranks the caller. JSON's rule also knows UTF-16 that has none, if it starts with ASCII.
        self.encoding = (marked_encoding(self.head) or encoding or json.detect_encoding(self.head)).removesuffix("-sig")
        if encoding is None and self.encoding == "utf-8":
            self.encoding = _unmarked_utf16(self.head) or "utf-8"
        if self.encoding != "utf-8":
            self._rewrite(self._transcode)
        if b"\r" in self.head and b"\n" not in self.head:
            self._rewrite(_cr_to_lf)
        self.text_start = len(codecs.BOM_UTF8) if self.head.startswith(codecs.BOM_UTF8) else 0
        self.head = self.head[self.text_start :]
        return cut_lines(self.pieces, self.name, self.text_start)

    def _rewrite(self, rewrite: Callable[[Iterator[bytes]], Iterator[bytes]]) -> None:
        self.is_verbatim = False
        self.head, self.pieces = self._peek(rewrite(self.pieces))

    def _transcode(self, pieces: Iterator[bytes]) -> Iterator[bytes]:
        decoder = codecs.getincrementaldecoder(self.encoding)(_MARK_BAD)
        try:
            for piece in pieces:
                yield decoder.decode(piece).encode(errors="surrogatepass")
            yield decoder.decode(b"", final=True).encode(errors="surrogatepass")
        except UnicodeError as error:
            raise FormatError(f"{self.name}: cannot be read as {self.encoding}: {error}") from None


def cut_lines(pieces: Iterable[bytes], name: str, skip: int = 0) -> Iterator[Chunk]:
    """Yield for each piece the lines that end in it, past the first `skip` bytes. Raises LimitError for a long one."""
    line, offset = 1, skip
    held: list[bytes | memoryview] = []  # the start of an unfinished line
    held_size = 0
    for piece in pieces:
        if skip:
            piece, skip = piece[skip:], max(0, skip - len(piece))
        end = piece.rfind(b"\n") + 1
        held_size += piece.find(b"\n") if end else len(piece)
        limits.check(held_size, limits.LINE_BYTES, what="the line's size in bytes", where=f"{name}:{line}")
        if not end:
            held.append(piece)
            continue
        data, count = b"".join([*held, memoryview(piece)[:end]]), _core.count_line_ends(piece)
        held, held_size = [piece[end:]], len(piece) - end
        yield Chunk(data, range(line, line + count), offset)
        line, offset = line + count, offset + len(data)
    if held_size:
        yield Chunk(b"".join(held), range(line, line + 1), offset)


def codec_name(encoding: str) -> str:
    """Return Python's name for a text encoding. Raises UsageError if it has none.

    >>> codec_name("UTF8"), codec_name("CP936")
    ('utf-8', 'gbk')
    """
    try:
        "a".encode(encoding)
        return codecs.lookup(encoding).name.removesuffix("-sig")
    except (LookupError, ValueError, TypeError):
        raise UsageError(f"{shown(encoding)} is not an encoding. Try gb18030, big5, shift_jis or cp1252.") from None


def with_lf(data: bytes) -> bytes:
    """Return whole lines with each ending in LF alone.

    >>> with_lf(b"a\\r\\nb\\rc\\r\\r\\nd")
    b'a\\nb\\rc\\nd\\n'
    """
    if data and not data.endswith(b"\n"):
        data += b"\n"
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n")
        if b"\r\n" in data:  # a CRLF file that was converted twice
            data = b"\n".join(line.rstrip(b"\r") for line in data.split(b"\n"))
    return data


def encoding_fault(data: bytes, encoding: str) -> str | None:
    """Return why `data`, which was read as `encoding`, is not text; or None if it is."""
    if (valid := _core.valid_prefix(data)) == len(data):
        return None
    if encoding != "utf-8":
        return f"this line is not valid {encoding}. If the file has another encoding, name it with encoding=."
    return (
        f"the byte 0x{data[valid]:02X} is not valid UTF-8. If the file has another encoding, name it, "
        'as in encoding="gbk" (or gb18030, big5, shift_jis, cp1252, utf-16-le).'
    )


def _unmarked_utf16(head: bytes) -> str | None:
    """Return the UTF-16 in which `head` has line ends. The library sees only those that start with ASCII."""
    ends, name = max((head.decode(name, "replace").count("\n"), name) for name in ("utf-16-le", "utf-16-be"))
    is_utf8 = _core.valid_prefix(head) > len(head) - 4 and 2 * ends <= head.count(b"\n")  # with a stray NUL at most
    return name if ends and not is_utf8 else None


def _cr_to_lf(pieces: Iterator[bytes]) -> Iterator[bytes]:
    after_cr = False
    for piece in filter(None, pieces):
        yield (piece.removeprefix(b"\n") if after_cr else piece).replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        after_cr = piece.endswith(b"\r")
