"""Packs a Spec into the bytes that the core reads. native/spec/packed.h gives the layout.

Nothing here knows a field: the dataclasses are walked as they are, and the core's reader judges the result.
"""

import dataclasses
import struct
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any, SupportsIndex

from vocable import spec as specs
from vocable import vocabulary
from vocable._native import _core
from vocable.errors import FormatError, shown
from vocable.spec import Spec, Step

MAGIC = b"vocable\x1a"
_HEADER = MAGIC + struct.pack("<I", 1)
_head = struct.Struct("<cI").pack
_integer = struct.Struct("<cIq").pack


def pack_spec(spec: Spec) -> bytes:
    """Return `spec` packed. Raises FormatError, naming the field, for a value of a type that no field has."""
    return _HEADER + _pack_value(spec, "")


def pack_steps(steps: Sequence[Step]) -> bytes:
    """Return `steps` alone packed. Raises as `pack_spec` does."""
    return _HEADER + _tag_value(b"R", [_pack_text("Steps"), _pack_text("steps"), _pack_value(steps, "steps")])


def unpack_spec(packed: bytes) -> Spec:
    """Return the Spec that was packed. Raises FormatError, naming the field, as the core's reader does."""
    _core.Spec(packed)  # from here on the bytes are known to be sound
    (spec,) = _unpack_values(memoryview(packed)[len(_HEADER) :])
    assert isinstance(spec, Spec)
    return spec


def _unpack_values(rest: memoryview) -> Iterator[Any]:
    while rest:
        tag, size = struct.unpack_from("<cI", rest)
        payload, rest = rest[5 : 5 + size], rest[5 + size :]
        if tag == b"R":
            name, *items = _unpack_values(payload)
            cls = getattr(specs, name, None) or getattr(vocabulary, name)
            values = dict(zip(items[::2], items[1::2], strict=True))
            flags = {field.name for field in dataclasses.fields(cls) if field.type == "bool"} & values.keys()
            yield cls(**values | {flag: bool(values[flag]) for flag in flags})
        elif tag == b"L":
            yield tuple(_unpack_values(payload))
        elif tag == b"I":
            yield int.from_bytes(payload, "little", signed=True)
        else:
            yield str(payload, "utf-8") if tag == b"S" else bytes(payload) if tag == b"B" else None


def _tag_value(tag: bytes, parts: list[bytes]) -> bytes:
    return b"".join([_head(tag, sum(map(len, parts))), *parts])


def _pack_text(text: str) -> bytes:
    data = text.encode(errors="surrogatepass")
    return _head(b"S", len(data)) + data


@cache
def _pack_schema(cls: type) -> tuple[bytes, list[tuple[str, bytes]]]:
    """Return the packed name of the Spec's class that `cls` is or extends, and its fields' names, plain and packed."""
    own = next((base for base in cls.__mro__ if base.__module__.startswith("vocable.")), cls)
    return _pack_text(own.__name__), [(field.name, _pack_text(field.name)) for field in dataclasses.fields(own)]


def _pack_value(value: object, path: str) -> bytes:
    if isinstance(value, int):
        return _integer(b"I", 8, max(-(1 << 63), min(value, (1 << 63) - 1)))  # either end is out of range there
    if isinstance(value, str):
        return _pack_text(value)
    if isinstance(value, bytes):
        return _tag_value(b"B", [value])
    if value is None:
        return _head(b"N", 0)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        name, fields = _pack_schema(type(value))
        parts = [name]
        for field, packed_name in fields:
            parts += packed_name, _pack_value(getattr(value, field), f"{path}.{field}")
        return _tag_value(b"R", parts)
    if isinstance(value, Iterable):
        return _tag_value(b"L", [_pack_value(item, f"{path}[{i}]") for i, item in enumerate(value)])
    if isinstance(value, SupportsIndex):
        return _pack_value(value.__index__(), path)
    raise FormatError(f"{path.lstrip('.')}: no field of a Spec can hold {shown(value)}")
