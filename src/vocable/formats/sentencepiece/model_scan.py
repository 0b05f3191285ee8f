"""The reader of SentencePiece's model files, which are protobuf messages.

Importing protobuf takes several times as long as loading a small model, so this module reads the wire format itself.
"""

import struct
from collections.abc import Iterator
from functools import cache
from types import SimpleNamespace
from typing import Any

from vocable import limits
from vocable._native import _core
from vocable.formats.sentencepiece.model_proto import SCHEMA
from vocable.vocabulary import Column, Kind, Vocabulary

_VARINT, _FIXED64, _BYTES, _GROUP_START, _GROUP_END, _FIXED32 = range(6)  # protobuf's wire types
_WIRE_TYPES = {"string": _BYTES, "bytes": _BYTES, "float": _FIXED32}
_PIECE = "ModelProto.SentencePiece"
_SETTINGS = {2: "TrainerSpec", 3: "NormalizerSpec", 5: "NormalizerSpec"}  # by field number in ModelProto


def scan(data: bytes) -> tuple[Vocabulary, list[Any], bool]:
    """Return the pieces, the settings of trainer, normalizer and denormalizer, and whether the pieces were checked.

    The settings have their scalar fields as attributes, with strings as bytes. The normalizer is None if the file has
    none, and a piece type out of range is Kind.GAP. As in protobuf, fields come in any order, unknown ones are skipped,
    and the last value wins. Raises ValueError, saying where, if `data` is not a valid message.
    """
    # The core reads and checks the leading pieces if they are laid out as SentencePiece writes them.
    blob, offsets, kinds, scores, start = _core.scan_pieces(data) or (b"", bytes(4), b"", b"", 0)
    vocabulary, pieces = Vocabulary(Column(blob, offsets), kinds, scores), []
    settings = {number: dict(_index_schema(name)[1]) for number, name in _SETTINGS.items()}
    has_normalizer = False
    for number, wire_type, begin, end in _read_fields(data, start, len(data)):
        if wire_type == _BYTES and number == 1:
            piece = _index_schema(_PIECE)[1] | _read_message(_PIECE, data, begin, end)
            pieces.append((piece["piece"], piece["type"] if 0 < piece["type"] <= Kind.BYTE else 0, piece["score"]))
        elif wire_type == _BYTES and number in settings:
            settings[number] |= _read_message(_SETTINGS[number], data, begin, end)
            has_normalizer |= number == 3
    if pieces:
        tokens, types, values = zip(*pieces, strict=True)
        vocabulary = Vocabulary.of([*vocabulary.tokens, *tokens], [*kinds, *types], [*vocabulary.score_list(), *values])
    trainer, normalizer, denormalizer = (SimpleNamespace(**values) for values in settings.values())
    return vocabulary, [trainer, normalizer if has_normalizer else None, denormalizer], not pieces


@cache
def _index_schema(message: str) -> tuple[dict[tuple[int, int], tuple[str, str]], dict[str, Any]]:
    """Return the name and type of each scalar field by its number and wire type, and the defaults by name."""
    known, defaults = {}, dict[str, Any]()
    for field in SCHEMA["sentencepiece_model"][message]:
        number, name, kind, default = (*field.split(" ", 3), "")[:4]
        if kind.startswith("*"):
            continue
        known[int(number), _WIRE_TYPES.get(kind, _VARINT)] = name, kind
        if kind in ("string", "bytes"):
            defaults[name] = default.encode()
        elif kind == "bool":
            defaults[name] = default == "true"
        else:  # Each enum's default is its first value, which is 1.
            defaults[name] = 1 if kind.startswith(".") else (float if kind == "float" else int)(default or 0)
    return known, defaults


def _read_message(message: str, data: bytes, start: int, stop: int) -> dict[str, Any]:
    known, values = _index_schema(message)[0], dict[str, Any]()
    for number, wire_type, begin, end in _read_fields(data, start, stop):
        name, kind = known.get((number, wire_type), ("", ""))
        if kind in _WIRE_TYPES:
            values[name] = struct.unpack_from("<f", data, begin)[0] if kind == "float" else data[begin:end]
        elif kind:
            value = _read_varint(data, begin, end, 10)[0] % 2**64
            values[name] = {"bool": bool(value), "uint64": value}.get(kind, (value + 2**31) % 2**32 - 2**31)
    return values


def _read_fields(data: bytes, at: int, stop: int) -> Iterator[tuple[int, int, int, int]]:
    """Yield each field's number, its wire type, and the byte offsets of its value. Groups are skipped.

    >>> list(_read_fields(b"\\x08\\x96\\x01\\x12\\x02ab", 0, 7))
    [(1, 0, 1, 3), (2, 2, 5, 7)]
    """
    groups: list[int] = []
    for _ in range(2 * limits.ID_LIMIT):
        if (start := at) == stop:
            if groups:
                raise ValueError(f"a group is still open at byte {stop:,}")
            return
        tag, begin = _read_varint(data, at, stop, 5)
        number, wire_type = divmod(tag, 8)
        if not 0 < number < 2**29 or wire_type > _FIXED32 or (wire_type == _GROUP_END and groups[-1:] != [number]):
            raise ValueError(f"no field can start as the one at byte {start:,} does")
        if wire_type == _VARINT:
            length = _read_varint(data, begin, stop, 10)[1] - begin
        elif wire_type == _BYTES:
            length, begin = _read_varint(data, begin, stop, 5)
        else:
            length = {_FIXED64: 8, _FIXED32: 4}.get(wire_type, 0)
        if (at := begin + length) > stop:
            raise ValueError(f"the field at byte {start:,} has a length of {length:,}, which runs past the end")
        if wire_type == _GROUP_START:
            groups.append(number)
        elif wire_type == _GROUP_END:
            groups.pop()
        elif not groups:
            yield number, wire_type, begin, at
    raise ValueError(f"there are more fields before byte {at:,} than any model has")


def _read_varint(data: bytes, start: int, stop: int, most_bytes: int) -> tuple[int, int]:
    value = 0
    for count, byte in enumerate(data[start : min(stop, start + most_bytes)]):
        value |= (byte & 0x7F) << 7 * count
        if byte < 0x80:
            return value, start + count + 1
    raise ValueError(f"the number at byte {start:,} is too large, or runs past the end")
