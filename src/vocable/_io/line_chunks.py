"""From a file's bytes to chunks of whole UTF-8 lines: decompressing, transcoding and cutting."""

import codecs
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import BinaryIO, NamedTuple

from vocable import limits
from vocable._io.compression import decompress, is_compressed
from vocable._io.files import choose_encoding, decode_pieces, refuse_nul
from vocable._io.sinks import wrap_os_errors
from vocable._native import _core
from vocable._util.options import option
from vocable.errors import FormatError

HEAD_BYTES = 1 << 16  # a file's format and encoding are detected from this many bytes
# Bytes that an encoding cannot read become invalid UTF-8, so that a later check can reject just their lines.
_MARK_BAD = "vocable.mark"
codecs.register_error(_MARK_BAD, lambda error: ("\udcff", error.end))
_OTHER_FILES = {
    rb"PK\x03\x04": "a zip archive or a spreadsheet. Unpack it, or save it as CSV",
    rb"(?s).{257}ustar(\0|  \0)": "a tar archive. Unpack it",
    rb"version https://git-lfs": "a git-lfs pointer, not the data. Run: git lfs pull",
    rb"(?s)RIFF....WAVE|fLaC[\0\x80]|OggS\0": "audio, not text",
}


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
            self._rewrite(lambda pieces: decompress(pieces, size, where=name))

    def _read(self, file: BinaryIO) -> Iterator[bytes]:
        with wrap_os_errors(self.name, "read"):
            while piece := file.readline() if self.is_typed else file.read(self._size):
                self.position += len(piece)
                yield piece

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
        self.encoding = choose_encoding(self.head, encoding)
        if refuses_nul := encoding is None and self.encoding == "utf-8":
            refuse_other_files(self.head, self.name, _OTHER_FILES)
            refuse_nul(self.head, self.name)
        if self.encoding != "utf-8":
            self._rewrite(self._transcode)
        if b"\r" in self.head and b"\n" not in self.head:
            self._rewrite(_convert_cr_to_lf)
        self.text_start = len(codecs.BOM_UTF8) if self.head.startswith(codecs.BOM_UTF8) else 0
        self.head = self.head[self.text_start :]
        return cut_lines(self.pieces, self.name, self.text_start, refuses_nul=refuses_nul)

    def _rewrite(self, rewrite: Callable[[Iterator[bytes]], Iterator[bytes]]) -> None:
        self.is_verbatim = False
        self.head, self.pieces = self._peek(rewrite(self.pieces))

    def _transcode(self, pieces: Iterator[bytes]) -> Iterator[bytes]:
        for text in decode_pieces(pieces, self.encoding, where=self.name, errors=_MARK_BAD):
            yield text.encode(errors="surrogatepass")


def cut_lines(pieces: Iterable[bytes], name: str, skip: int = 0, *, refuses_nul: bool) -> Iterator[Chunk]:
    """Yield for each piece the lines that end in it, past the first `skip` bytes. Raises LimitError for a long one."""
    line, offset = 1, skip
    held: list[bytes | memoryview] = []  # the start of an unfinished line
    held_size = 0
    for piece in pieces:
        if skip:
            piece, skip = piece[skip:], max(0, skip - len(piece))
        if refuses_nul:
            refuse_nul(piece, name, line)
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


def refuse_other_files(head: bytes, name: str, kinds: dict[bytes, str]) -> None:
    """Raise FormatError if `head` matches one of `kinds`, which maps a regex to a description of the file."""
    for magic, what in kinds.items():
        if re.match(magic, head):
            raise FormatError(f"{name}: this is {what}")


def find_encoding_fault(data: bytes, encoding: str) -> str | None:
    """Return why `data`, which was read as `encoding`, is not text; or None if it is."""
    if (valid := _core.valid_prefix(data)) == len(data):
        return None
    advice = "If the file has another encoding, name it"
    if encoding != "utf-8":
        return f"this line is not valid {encoding}. {advice} with {option('encoding')}."
    return (
        f"the byte 0x{data[valid]:02X} is not valid UTF-8. {advice}, "
        f"as in {option(encoding='gbk')} (or gb18030, big5, shift_jis, cp1252, utf-16-le)."
    )


def _convert_cr_to_lf(pieces: Iterator[bytes]) -> Iterator[bytes]:
    after_cr = False
    for piece in filter(None, pieces):
        yield (piece.removeprefix(b"\n") if after_cr else piece).replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        after_cr = piece.endswith(b"\r")
