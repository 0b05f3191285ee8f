"""A fast path for model files laid out just as SentencePiece writes them. `model_proto.parse` reads any other.

Importing protobuf takes several times as long as loading a small model, and it makes an object for each piece.
"""

from collections.abc import Iterator
from itertools import islice
from types import SimpleNamespace

from vocable._native import _core
from vocable.formats.sentencepiece.model_proto import MESSAGES, Parsed
from vocable.vocabulary import Column, Vocabulary

_FIXED_SIZES = {1: 8, 5: 4}


def scan(data: bytes) -> Parsed | None:
    """Return what `model_proto.parse` would; or None for another layout, damage, or a piece that needs a look."""
    if (scanned := _core.scan_pieces(data)) is None:
        return None
    blob, offsets, kinds, scores, size = scanned
    try:
        settings = list(islice(fields(data[size:]), 9))
        found = {number: value for number, value in settings if isinstance(value, bytes)}
        if not kinds or 1 in found or 3 not in found or len(found) < len(settings) or len(found) > 8:
            return None
        trainer, normalizer, denormalizer = (
            _settings(name, found.get(number, b"")) for number, _, name, _ in MESSAGES["Model"][1:]
        )
    except ValueError:
        return None
    return Parsed(Vocabulary(Column(blob, offsets), kinds, scores), trainer, normalizer, denormalizer)


def _settings(name: str, data: bytes) -> SimpleNamespace:
    known = {number: (field, kind) for number, field, kind, _ in MESSAGES[name]}
    values = {field: default for _, field, _, default in MESSAGES[name]}
    for number, value in fields(data):
        field, kind = known.get(number, ("", ""))
        if isinstance(value, int) and kind in ("bool", "int32"):
            values[field] = bool(value) if kind == "bool" else (value + 2**31) % 2**32 - 2**31
        elif isinstance(value, bytes) and kind == "bytes":
            values[field] = value
    return SimpleNamespace(**values)


def fields(data: bytes) -> Iterator[tuple[int, int | bytes | None]]:
    """Yield each field's number and value; None for one of fixed size. Raises ValueError, saying where, at damage.

    >>> list(fields(b"\\x08\\x96\\x01\\x12\\x02ab"))
    [(1, 150), (2, b'ab')]
    """
    at = 0
    while (start := at) < len(data):
        tag, at = _varint(data, at, 4)
        number, wire_type = divmod(tag, 8)
        if not number or wire_type not in (0, 2, *_FIXED_SIZES):
            raise ValueError(f"no field can start as the one at byte {start:,} does")
        if wire_type == 0:
            value, at = _varint(data, at, 10)
            yield number, value % 2**64
            continue
        length, at = _varint(data, at, 4) if wire_type == 2 else (_FIXED_SIZES[wire_type], at)
        if (at := at + length) > len(data):
            raise ValueError(f"the field at byte {start:,} has a length of {length:,}, which runs past the end")
        yield number, data[at - length : at] if wire_type == 2 else None


def _varint(data: bytes, start: int, most_bytes: int) -> tuple[int, int]:
    value = 0
    for count, byte in enumerate(data[start : start + most_bytes]):
        value |= (byte & 0x7F) << 7 * count
        if byte < 0x80:
            return value, start + count + 1
    raise ValueError(f"the number at byte {start:,} is too large, or runs past the end")
