"""The keys at the front of a GGUF file."""

import struct
from array import array
from typing import Any

from vocable import limits
from vocable.errors import FormatError, UnsupportedError, shown
from vocable.formats import binary
from vocable.formats.binary import Cursor
from vocable.formats.source_file import File, content

MAGIC = b"GGUF"
_STRING, _ARRAY = 8, 9
_NUMBERS = {0: "B", 1: "b", 2: "H", 3: "h", 4: "I", 5: "i", 6: "f", 7: "?", 10: "Q", 11: "q", 12: "d"}


def read(file: File) -> dict[str, Any]:
    """Return the keys and their values. The tensors follow, and are not read. Raises FormatError or LimitError."""
    if not file.head.startswith(MAGIC):
        start = content(file.head, where=file.where)[:4]  # which raises for the common mistakes
        raise FormatError(f"{file.where}: a GGUF file starts with {MAGIC!r}, not {start!r}")
    with binary.open_cursor(file) as cursor:
        version, count = cursor.unpack("<4xI8xQ")
        if version not in (2, 3):
            raise UnsupportedError(f"{file.where}: this GGUF is big-endian, or of version {version}, not 2 or 3")
        limits.check(count, limits.ENTRIES, what="the number of keys", where=file.where)
        values, items = {}, 0
        for _ in range(count):
            key = cursor.strings(1, "<Q")[0].decode(errors="replace")
            where = f"{file.where}: {shown(key)}"
            (kind,) = cursor.unpack("<I")
            is_array = kind == _ARRAY
            kind, size = cursor.unpack("<IQ") if is_array else (kind, 1)
            items += size
            limits.check(items, 3 * limits.ID_LIMIT + limits.MERGES, what="the number of values so far", where=where)
            found = _read_values(cursor, kind, size, where, is_strict=key.startswith("tokenizer.ggml."))
            values[key] = found if is_array else found[0]
        return values


def _read_values(cursor: Cursor, kind: int, count: int, where: str, *, is_strict: bool) -> list[Any]:
    if kind == _STRING:
        strings = cursor.strings(count, "<Q")
        try:
            return list(map(bytes.decode, strings)) if is_strict else [s.decode(errors="replace") for s in strings]
        except UnicodeDecodeError as error:
            raise FormatError(f"{where}: {shown(error.object)} is not UTF-8") from None
    if kind not in _NUMBERS:
        raise FormatError(f"{where}: the type {kind} is not a number or a string")
    data = cursor.take(count * struct.calcsize(_NUMBERS[kind]))
    return list(map(bool, data)) if _NUMBERS[kind] == "?" else array(_NUMBERS[kind], data).tolist()
