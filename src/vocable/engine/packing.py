"""Packs a Spec into the bytes that the core reads. native/spec/packed.h gives the layout.

The dataclasses are walked as they are, and the core's reader judges the result. Only added tokens may go as columns.
"""

import dataclasses
import struct
from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from vocable import spec as specs
from vocable import vocabulary
from vocable._native import _core
from vocable._util.extras import LateModule
from vocable.engine import MAGIC
from vocable.spec import Spec

if TYPE_CHECKING:
    from vocable.spec import steps as step_classes
else:
    step_classes = LateModule("vocable.spec.steps")

_HEADER = MAGIC + struct.pack("<I", 1)
_HEADER_WITH_COLUMNS = MAGIC + struct.pack("<I", 2)


def pack_spec(spec: Spec) -> bytes:
    """Return `spec` packed. Raises FormatError, naming the field, for a value of a type that no field has."""
    return _core.pack_value(spec, "", _list_fields, _HEADER)


def pack_quickly(spec: Spec) -> bytes:
    """Do as `pack_spec` does, but leave added tokens in any columns that they came in. Equal Specs may then differ."""
    if not isinstance(spec.steps, tuple):
        return pack_spec(spec)
    return _pack_with_steps(spec, [getattr(step, "_columns", step) for step in spec.steps])


def pack_file(spec: Spec) -> bytes:
    """Return the .vocable file of a Spec that the core has accepted."""
    packed = [step_classes.ProtectColumns.of(it) if isinstance(it, specs.Protect) else it for it in spec.steps]
    return _core.write_file(_pack_with_steps(spec, packed))


def _pack_with_steps(spec: Spec, steps: Any) -> bytes:
    return _core.pack_value(dataclasses.replace(spec, steps=steps), "", _list_fields, _HEADER_WITH_COLUMNS)


def pack_steps(steps: "Sequence[specs.Step]") -> bytes:
    """Return `steps` alone packed. Raises as `pack_spec` does."""
    fields = b"".join(_core.pack_value(value, "steps", _list_fields, b"") for value in ("Steps", "steps", steps))
    return _HEADER + struct.pack("<cI", b"R", len(fields)) + fields


def unpack_file(data: bytes) -> Spec:
    """Return the Spec in a .vocable file. Raises FormatError, naming the field, as the core's reader does."""
    _core.Spec.of_file(data)  # from here on the bytes are known to be sound
    spec = next(_unpack_values(memoryview(data)[len(_HEADER) :]))
    assert isinstance(spec, Spec)
    return spec


def _unpack_values(rest: memoryview) -> Iterator[Any]:
    while rest:
        tag, size = struct.unpack_from("<cI", rest)
        payload, rest = rest[5 : 5 + size], rest[5 + size :]
        if tag == b"R":
            name, *items = _unpack_values(payload)
            cls = getattr(specs, name, None) or getattr(vocabulary, name, None) or getattr(step_classes, name)
            values = dict(zip(items[::2], items[1::2], strict=True))
            flags = _list_flags(cls) & values.keys()
            made = cls(**values | {flag: bool(values[flag]) for flag in flags})
            yield made.to_step() if name == "ProtectColumns" else made
        elif tag == b"L":
            yield tuple(_unpack_values(payload))
        elif tag == b"I":
            yield int.from_bytes(payload, "little", signed=True)
        else:
            yield str(payload, "utf-8") if tag == b"S" else bytes(payload) if tag == b"B" else None


@cache
def _list_flags(cls: type) -> set[str]:
    return {field.name for field in dataclasses.fields(cls) if field.type in (bool, "bool")}


@cache
def _list_fields(cls: type) -> tuple[str, ...] | None:
    """Return the name of the Spec's class that `cls` is or extends, and then those of its fields."""
    own = next((base for base in cls.__mro__ if base.__module__.startswith("vocable.")), cls)
    return (own.__name__, *(field.name for field in dataclasses.fields(own))) if dataclasses.is_dataclass(own) else None
