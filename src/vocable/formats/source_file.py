"""A file that may hold a tokenizer. Only as much of it is read as is asked for."""

import codecs
import io
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, BinaryIO, Literal

from vocable import limits
from vocable._io.compression import decompress, is_compressed
from vocable._io.files import make_file_error, read_bom, read_bytes, read_pieces
from vocable.errors import FileError, FormatError

_HEAD_BYTES = 4096
_NOT_MODELS = {  # by how they start
    (b"version https://git-lfs",): "a git-lfs pointer, not the file itself. Run `git lfs pull`",
    (b"PK\x03\x04",): "a zip archive or a PyTorch checkpoint, not a tokenizer",
    (b"\x80\2", b"\x80\3", b"\x80\4", b"\x80\5"): "a pickle. Loading it could run code, so vocable does not",
}
_JSON_LIST = rb'\[\s*"(?:[^"\\\n]|\\.)*"\s*(?:,\s*"|\]\s*$)'
_YAML_KEY = rb"(?m)^[a-z_]{4,}:(?: +[^0-9\s]\S*)?\r?$"


class File:
    """The file at the path `where`, or else `data` under that name. Every member may raise FileError or FormatError.

    >>> [File("a", data).syntax for data in (b'{"model": 1}', b"{ 0\\n", bytes(9))]
    ['json', 'lines', 'binary']
    """

    def __init__(self, where: str, data: bytes | None = None, *, siblings: Sequence[str] = ()) -> None:
        self.where = where
        self.folder, self.name = os.path.split(where)
        self.siblings = siblings  # all names in the folder, if it is the folder that is being loaded
        self.is_on_disk = data is None and os.path.isfile(where)
        # A pipe can be read only once.
        self._held = read_bytes(where) if data is None and not self.is_on_disk else data

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        """Yield the file as it is stored, seekable and of any size: the way to skip a model's weights."""
        try:
            with open(self.where, "rb") if self._held is None else io.BytesIO(self._held) as stream:
                stream.seek(0)  # /dev/stdin may keep its place
                yield stream
        except FileError:
            raise
        except OSError as error:
            raise make_file_error(error, self.where, action="read") from None

    def beside(self, *names: str) -> "File | None":
        """Return the first of these files that lies in the same folder. Bytes and streams have no folder."""
        paths = (os.path.join(self.folder, name) for name in names if self.is_on_disk)
        return next((File(path) for path in paths if os.path.isfile(path)), None)

    @cached_property
    def is_packed(self) -> bool:
        """Whether the file is compressed."""
        with self.open() as stream:
            return _is_packed(stream.read(_HEAD_BYTES))

    def start(self, size: int) -> bytes:
        """Return up to `size` bytes from the start, unpacked if the file is compressed."""
        with self.open() as stream:
            if not self.is_packed:
                return stream.read(size)
            return next(decompress(iter(lambda: stream.read(1 << 16), b""), size, where=self.where), b"")

    def start_of_text(self, size: int) -> bytes:
        """Return `start(size)` as UTF-8, whatever encoding its byte order mark names, and with LF for a lone CR."""
        start = self.start(size)
        text = start.decode(encoding, "ignore").encode() if (encoding := read_bom(start)) else start
        return text if b"\n" in text else text.replace(b"\r", b"\n")

    @cached_property
    def head(self) -> bytes:
        """The first 4 KB, for a binary format's signature."""
        return self.start(_HEAD_BYTES)

    @cached_property
    def text_head(self) -> bytes:
        """The first 4 KB of the text, in UTF-8, less any blank start."""
        return self.start_of_text(4 * _HEAD_BYTES)[:_HEAD_BYTES].lstrip()

    @cached_property
    def _config_text(self) -> bytes:
        return b"\n" + self.start_of_text(limits.YAML_BYTES)

    def has_line(self, start: bytes) -> bool:
        """Return whether the file is text, not JSON, and a line in its first 4 MB starts with this regex."""
        return self.syntax in ("yaml", "lines") and bool(re.search(b"\n(?:%s)" % start, self._config_text))

    @cached_property
    def syntax(self) -> Literal["json", "yaml", "lines", "binary"]:
        """What the head looks like."""
        head = self.text_head
        if re.match(rb'\{\s*("[^\n]*"\s*:|\}\s*$)|\[\s*[\[{]\s*[\[{"]', head) or re.match(_JSON_LIST, head):
            return "json"
        if len(re.findall(rb"[\x00-\x08\x0e-\x1f]", head)) > max(32, len(head) // 16) or b"\0\0" in head:
            return "binary"
        # This one key is enough, since a config may hold no other.
        has_key = re.search(rb"tokenizer_conf[\"']?[ \t]*:", self._config_text)
        return "yaml" if has_key or len(re.findall(_YAML_KEY, head)) > 2 else "lines"

    @cached_property
    def data(self) -> bytes:
        """All of the file, as `content` gives it."""
        return content(read_bytes(self.where) if self._held is None else self._held, where=self.where)

    @cached_property
    def json(self) -> Any:
        """All of the file, parsed as JSON by `packed_tokens.parse`."""
        from vocable.formats import packed_tokens

        return packed_tokens.parse(self.data, where=self.where)

    @property
    def keys(self) -> dict[str, Any]:
        """The object in a JSON file. For any other file it is empty."""
        return self.json if self.syntax == "json" and isinstance(self.json, dict) else {}


def content(data: bytes, *, where: str) -> bytes:
    """Return `data`, unpacked if it is compressed.

    Raises FormatError for what is plainly no tokenizer, and LimitError past `limits.MODEL_BYTES`.
    """
    limits.check(len(data), limits.MODEL_BYTES, what="the size in bytes", where=where)
    if _is_packed(data):
        data = read_pieces(decompress([data], 1 << 24, where=where), where=f"{where}, unpacked")
    if not data or data.isspace() or data == codecs.BOM_UTF8:
        raise FormatError(f"{where}: the file is empty")
    if (head := data[:100].lstrip()).startswith(b"<") and re.match(rb"(?i)<(!doctype|html[ >]\s*<|html lang)", head):
        raise FormatError(f"{where}: this is a web page, not a tokenizer. Download the raw file.")
    for starts, what in _NOT_MODELS.items():
        if data.startswith(starts):
            raise FormatError(f"{where}: this is {what}.")
    return data


def _is_packed(head: bytes) -> bool:
    # A SentencePiece model starts with this byte and no archive does, which spares importing the codecs.
    return not head.startswith(b"\n") and is_compressed(head)
