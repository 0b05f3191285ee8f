"""Frozen dataclasses that cost next to nothing to define, for the modules that loading a model needs.

Importing `dataclasses`, and having it write methods for the Spec's classes, takes ten times as long as loading a
small model (benchmarks/footprint.py). These classes share one set of methods instead. `dataclasses.replace`,
`fields` and the rest work on them, since a real dataclass is made for whoever asks.
"""

from __future__ import annotations

from functools import cache

__all__ = ["dataclass", "field", "field_types", "replace"]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, Literal, NoReturn

_NO_DEFAULT = object()


class _Field:
    def __init__(self, *, default: object = _NO_DEFAULT, repr: bool = True) -> None:
        self.default, self.repr = default, repr


@cache
def _twin(cls: Any) -> Any:
    """Return the real dataclass with the fields of `cls`."""
    import dataclasses

    fields = []
    for name, described in cls._fields.items():
        default = dataclasses.MISSING if described.default is _NO_DEFAULT else described.default
        fields.append((name, cls.__annotations__[name], dataclasses.field(default=default, repr=described.repr)))
    return dataclasses.make_dataclass(cls.__name__, fields, frozen=True)


class _FromTwin:
    def __init__(self, cls: type, name: str) -> None:
        self.cls, self.name = cls, name

    def __get__(self, instance: object, owner: type) -> object:
        if self.name != "__signature__":
            return getattr(_twin(self.cls), self.name)
        import inspect

        return inspect.signature(_twin(self.cls)) if owner is self.cls else None


def _values(record: Any) -> tuple[object, ...]:
    return tuple([getattr(record, name) for name in record._fields])


def _init(self: Any, /, *values: object, **named: object) -> None:
    given = dict(zip(self._fields, values, strict=False), **named)
    state = self._defaults | given
    if len(given) != len(values) + len(named) or state.keys() != self._fields.keys():
        _twin(self._record)(*values, **named)  # raises the usual TypeError
    vars(self).update(state)


def _equals(self: Any, other: Any) -> Any:
    return _values(self) == _values(other) if type(other) is type(self) else NotImplemented


def _repr(self: Any) -> str:
    shown = (f"{name}={getattr(self, name)!r}" for name, described in self._fields.items() if described.repr)
    return f"{type(self).__qualname__}({', '.join(shown)})"


def _refuse_change(self: object, name: str, value: object = None) -> NoReturn:
    from dataclasses import FrozenInstanceError

    raise FrozenInstanceError(f"cannot change the field {name!r}. Use dataclasses.replace for a changed copy.")


def _replace(record: Any, /, **changes: object) -> Any:
    return type(record)(**vars(record) | changes)


_METHODS = {
    "__init__": _init,
    "__eq__": _equals,
    "__hash__": lambda self: hash(_values(self)),
    "__repr__": _repr,
    "__setattr__": _refuse_change,
    "__delattr__": _refuse_change,
    "__replace__": _replace,
}


def _freeze(cls: Any) -> Any:
    fields = {}
    for name in cls.__annotations__:
        value = vars(cls).get(name, _NO_DEFAULT)
        fields[name] = value if isinstance(value, _Field) else _Field(default=value)
        if isinstance(value, _Field):
            delattr(cls, name)
    # A default is a class attribute too, where a pickle from before its field finds it.
    defaults = {name: described.default for name, described in fields.items() if described.default is not _NO_DEFAULT}
    late = {name: _FromTwin(cls, name) for name in ("__dataclass_fields__", "__dataclass_params__", "__signature__")}
    own = {"_record": cls, "_fields": fields, "_defaults": defaults, "__match_args__": tuple(fields)}
    for name, value in (defaults | _METHODS | late | own).items():
        setattr(cls, name, value)
    return cls


@cache
def field_types(cls: type) -> dict[str, Any]:
    """Return `typing.get_type_hints(cls)`, for a class whose module imports `Literal` for type checkers only."""
    import typing

    return typing.get_type_hints(cls, localns={"Literal": typing.Literal})


def _dataclass(*, frozen: Literal[True]) -> Callable[[Any], Any]:
    return _freeze


if TYPE_CHECKING:
    from dataclasses import dataclass, field, replace
else:
    dataclass, field, replace = _dataclass, _Field, _replace
