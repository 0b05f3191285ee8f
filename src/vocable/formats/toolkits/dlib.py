"""dlib's serialized `bpe_tokenizer`: the layout of 20.0.1, and the one of 19.24.9 and 20.0.

Both released layouts of `bpe_tokenizer` are read, with the 28 special tokens. The earlier one (19.24.9 and 20.0)
decodes exactly. Its own `encode` wraps paragraphs in `<text>` and has undefined behaviour, so vocable applies its
merges in order instead, as the current one does.
"""

import io
import re
from collections.abc import Mapping, Sequence
from typing import BinaryIO

from vocable import limits, patterns
from vocable.errors import FormatError, UnsupportedError, shown
from vocable.formats import byte_level
from vocable.formats.format_entry import LoadOptions, Match
from vocable.formats.source_file import File
from vocable.spec import Bpe, Spec, Split

_PAIRED = ("text", "url", "image", "video", "audio", "file", "code", "summary", "think")
_SINGLE = ("start", "end", "user", "bot", "system", "question", "answer", "search", "unk", "pad")
SPECIAL_TOKENS = (*(f"<{end}{name}>" for name in _PAIRED for end in ("", "/")), *(f"<{name}>" for name in _SINGLE))
MAX_SIZE = 1 << 16  # dlib keeps ids in 16 bits
_CURRENT, _EARLIER = b"bpe_tokenizer_", b"bpe_tokenizer2_"


class _Reader:
    """dlib's integers and strings, read from a stream without ever reading ahead."""

    def __init__(self, stream: BinaryIO, where: str) -> None:
        self._stream, self._where, self._at = stream, where, 0

    def error(self, cause: str) -> FormatError:
        return FormatError(f"{self._where}: at byte {self._at:,}: {cause}. The file is damaged, or not dlib's.")

    def take(self, count: int) -> bytes:
        data = b""
        while len(data) < count and (more := self._stream.read(count - len(data))):
            data += more
        if len(data) < count:
            raise self.error(f"expected {count} more bytes, but the file ends after {len(data)}")
        self._at += count
        limits.check(self._at, limits.MODEL_BYTES, what="the size in bytes so far", where=self._where)
        return data

    def number(self, what: str, most: int = limits.ID_LIMIT - 1) -> int:
        control = self.take(1)[0]
        if not 1 <= control <= 8:
            raise self.error(f"expected {what}, but found the byte 0x{control:02X}")
        value = int.from_bytes(self.take(control), "little")
        if value > most:
            raise self.error(f"{what} is {value:,}, and can be at most {most:,}")
        return value

    def string(self) -> bytes:
        return self.take(self.number("a token's length", limits.TOKEN_BYTES))


def build(merges: Sequence[tuple[int, int]]) -> Spec:
    """Return the Spec for the (left, right) ids of merges 256, 257 ..., with the special tokens after them."""
    tokens = [bytes([byte]) for byte in range(256)]
    for left, right in merges:
        tokens.append(tokens[left] + tokens[right])
    special = {text: token_id for token_id, text in enumerate(SPECIAL_TOKENS, len(tokens))}
    return _build_spec(
        tokens, [(left, right, 256 + i) for i, (left, right) in enumerate(merges)], special, "the tokenizer"
    )


def _build_spec(
    tokens: Sequence[bytes | None], merges: Sequence[tuple[int, int, int]], special: Mapping[str, int], where: str
) -> Spec:
    # dlib does not cut text when it encodes. Cutting at blanks is the same, as long as no merge holds one.
    joined = b"".join(tokens[token_id] or b"" for _, _, token_id in merges)
    steps = [] if any(blank in joined for blank in b" \t\r\n") else [Split(patterns.DLIB_BLANKS)]
    segmenter = Bpe("merges", byte_level.pack_merges(merges))
    return byte_level.build("dlib BPE", tokens, steps, segmenter, special, where=where)


def recognise(file: File) -> Match:
    """Identify the file by the name of the class, which it starts with."""
    return Match.CERTAIN if re.match(rb"\x01[\x0e\x0f]bpe_tokenizer", file.head) else Match.NO


def read_file(file: File, options: LoadOptions) -> Spec:
    """Return the Spec of the first object in a file. Raises as `read_from` does."""
    return read(file.data, where=file.where)


def read(data: bytes, *, where: str) -> Spec:
    """Return the Spec of the first object in `data`. Raises as `read_from` does."""
    return read_from(io.BytesIO(data), where=where)


def read_from(stream: BinaryIO, *, where: str) -> Spec:
    """Return the Spec of the next object in `stream`, and leave the stream just after it.

    Raises FormatError with the byte offset.
    """
    reader = _Reader(stream, where)
    tag = reader.string()
    if tag not in (_CURRENT, _EARLIER):
        raise reader.error(f"expected {_CURRENT.decode()!r}, but found {shown(tag)}")
    return _read_current(reader) if tag == _CURRENT else _read_earlier(reader, where)


def _read_current(reader: _Reader) -> Spec:
    size, count = reader.number("the vocabulary size"), reader.number("the number of merges")
    if size != 256 + count + len(SPECIAL_TOKENS):
        raise reader.error(f"a size of {size} does not fit {count} merges, as in the layout that dlib never released")
    tokens = [bytes([byte]) for byte in range(256)]
    merges: dict[tuple[int, int], None] = {}
    for token_id in range(256, 256 + count):
        left, right = (reader.number(f"a part of token {token_id}", token_id - 1) for _ in range(2))
        tokens.append(reader.string())
        if tokens[-1] != tokens[left] + tokens[right]:
            raise reader.error(f"token {token_id} is {shown(tokens[-1])}, which is not {left} and {right} joined")
        if (left, right) in merges:
            raise reader.error(f"the merge of {left} and {right} is listed twice")
        merges[left, right] = None
    return build(list(merges))


def _read_earlier(reader: _Reader, where: str) -> Spec:
    def count() -> range:
        return range(reader.number("the size of a map"))

    special = {reader.string().decode(errors="replace"): reader.number("an id") for _ in count()}
    by_id = {reader.number("an id"): reader.string().decode(errors="replace") for _ in count()}
    if by_id != {token_id: text for text, token_id in special.items()}:
        raise reader.error("the two maps of special tokens disagree")
    merges = [(reader.number("an id"), reader.number("an id"), reader.number("an id")) for _ in count()]
    tokens = {reader.number("an id"): reader.string() for _ in count()}
    reader.number("the vocabulary size")
    for left, right, joined in merges:
        if not {left, right, joined} <= tokens.keys() or tokens[left] + tokens[right] != tokens[joined]:
            raise reader.error(f"token {joined} is not {left} and {right} joined")
    ordinary = [None if i in by_id else tokens.get(i) for i in range(max(tokens, default=0) + 1)]
    return _build_spec(ordinary, sorted(merges, key=lambda merge: merge[2]), special, where)


def write(spec: Spec) -> bytes:
    """Return `spec` in the current layout, byte for byte as dlib writes it.

    Raises UnsupportedError unless `spec` has dlib's ids: the bytes, the merges in order, the special tokens.
    """
    segmenter, tokens = spec.segmenter, list(spec.vocabulary.tokens)
    if not isinstance(segmenter, Bpe) or segmenter.rank != "merges" or not spec.vocabulary.on_bytes:
        raise UnsupportedError("dlib runs only a list of merges over bytes")
    merges = byte_level.unpack_merges(segmenter.merges)
    if tokens[:256] != [bytes([byte]) for byte in range(256)]:
        raise UnsupportedError("dlib gives each byte its own value as its id, and this vocabulary does not")
    if any(joined != 256 + i or max(left, right) >= joined for i, (left, right, joined) in enumerate(merges)):
        raise UnsupportedError("dlib numbers its merges from 256, in order, and this vocabulary does not")
    if tokens[256 + len(merges) :] != [text.encode() for text in SPECIAL_TOKENS]:
        raise UnsupportedError("after the merges dlib has its own 28 special tokens, and nothing else")
    if len(tokens) > MAX_SIZE:
        raise UnsupportedError(f"dlib keeps ids in 16 bits, and this vocabulary has {len(tokens):,} tokens")
    parts = [_write_string(_CURRENT), _write_number(len(tokens)), _write_number(len(merges))]
    parts += [
        _write_number(left) + _write_number(right) + _write_string(tokens[joined]) for left, right, joined in merges
    ]
    return b"".join(parts)


def _write_number(value: int) -> bytes:
    size = max(1, (value.bit_length() + 7) // 8)
    return bytes([size]) + value.to_bytes(size, "little")


def _write_string(data: bytes) -> bytes:
    return _write_number(len(data)) + data
