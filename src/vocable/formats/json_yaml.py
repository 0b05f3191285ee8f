"""Untrusted JSON and YAML: parsed within limits, and read field by field with their types checked."""

import json
import re
from array import array
from collections.abc import Callable
from itertools import accumulate
from typing import Any, TypeVar

from vocable import limits
from vocable._io.files import decode_text
from vocable.errors import FormatError, LimitError, shown

T = TypeVar("T")
_TYPE_NAMES = {
    str: "a string",
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    list: "a list",
    dict: "a mapping",
}
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))
_DEPTH_CHANGE = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")


def parse_json(data: bytes, *, where: str, parse_float: Callable[[str], float] | None = None) -> Any:
    """Return the value in a JSON file. Its strings are all valid Unicode.

    Raises FormatError with the line and column, or LimitError for deep nesting.
    """
    text = decode_text(data, where=where)
    if b"\0" in data:  # UTF-16
        data = text.encode()
    limits.check(_measure_json_depth(data), limits.NESTING, what="the depth of nesting", where=where)
    try:
        value = json.loads(text, parse_float=parse_float)
        if re.search(rb"\\u[dD][89a-fA-F]", data):
            json.dumps(value, ensure_ascii=False).encode()
    except json.JSONDecodeError as error:
        cause = "the file ends too early" if error.pos >= len(text.rstrip()) else error.msg
        raise FormatError(f"{where}:{error.lineno}:{error.colno}: not valid JSON: {cause}") from None
    except UnicodeEncodeError as error:
        raise FormatError(f"{where}: a string holds {shown(error.object[error.start])}, half a character") from None
    except ValueError:
        raise FormatError(f"{where}: a number has too many digits") from None
    return value


def _measure_json_depth(data: bytes) -> int:
    # Bulk operations only: a vocabulary has a million brackets and quotes.
    if b"\\" in data:
        data = re.sub(rb'\\[\\"]', b"", data)
    marks = data.translate(_DEPTH_CHANGE, _NOT_STRUCTURE).replace(b'""', b"")
    outside_strings = b"".join(marks.split(b'"')[::2])
    return max(accumulate(array("b", outside_strings.replace(b"\xff\x01", b""))), default=0)


def parse_yaml(data: bytes, *, where: str) -> Any:
    """Return the value in a YAML file. No code runs: a value with a custom tag is read as None.

    Raises FormatError with the line, or LimitError for size, nesting or aliases.
    """
    import yaml

    class Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
        pass

    Loader.add_constructor(None, lambda loader, node: None)
    limits.check(len(data), limits.YAML_BYTES, what="the size in bytes", where=where)
    text = decode_text(data, where=where)
    try:
        _check_yaml(yaml.parse(text, Loader), where)
        try:
            return yaml.load(text, Loader)
        except (ValueError, LookupError, AttributeError, TypeError, ArithmeticError, RecursionError) as error:
            # PyYAML lets these out for such values as the date 2024-13-45 or `!!int x`.
            raise FormatError(f"{where}: not valid YAML: {shown(str(error), 120)}") from None
    except yaml.MarkedYAMLError as error:
        line = f":{error.problem_mark.line + 1}" if error.problem_mark else ""
        if "nesting depth" in str(error.problem):  # newer parsers look ahead, and stop by themselves
            raise LimitError(f"{where}{line}: the depth of nesting is over the limit of {limits.NESTING}") from None
        raise FormatError(f"{where}{line}: not valid YAML: {error.problem}") from None
    except yaml.YAMLError as error:
        raise FormatError(f"{where}: not valid YAML: {str(error).splitlines()[0]}") from None


def _check_yaml(events: Any, where: str) -> None:
    import yaml

    sizes: dict[str | None, int] = {}  # of each anchor's value, with its own aliases expanded
    open_values: list[tuple[str | None, int]] = []
    size = aliases = 0
    for event in events:
        here = f"{where}:{event.start_mark.line + 1}"
        if isinstance(event, yaml.AliasEvent):
            aliases += 1
            size += sizes.get(event.anchor, 1)
            limits.check(aliases, limits.YAML_ALIASES, what="the number of aliases", where=here)
            limits.check(size, limits.YAML_BYTES, what="the size with aliases expanded", where=here)
        elif isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = len(event.value) + 1
            size += sizes[event.anchor]
            if event.value[:1] in "+-0123456789":  # YAML reads 1:1:1 in base 60, in quadratic time
                limits.check(event.value.count(":"), limits.NESTING, what="the colons in a number", where=here)
        elif isinstance(event, yaml.CollectionStartEvent):
            open_values.append((event.anchor, size))
            size += 1
            limits.check(len(open_values), limits.NESTING, what="the depth of nesting", where=here)
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = open_values.pop()
            sizes[anchor] = size - start


def expect(value: object, kind: type[T], *, where: str) -> T:
    """Return `value` if its type is `kind`, or raise FormatError. A bool is no int.

    >>> expect(True, int, where="a.json: size")
    Traceback (most recent call last):
    vocable.errors.FormatError: a.json: size: expected a whole number, but found True
    """
    if not isinstance(value, kind) or (kind is int and isinstance(value, bool)):
        raise FormatError(f"{where}: expected {_TYPE_NAMES[kind]}, but found {shown(value)}")
    return value


class Fields:
    """A mapping from a file, which knows its place there. A null field counts as a missing one."""

    def __init__(self, values: object, where: str) -> None:
        self.values: dict[Any, Any] = values if type(values) is dict else expect(values, dict, where=where)
        self.where = where

    def has(self, key: str) -> bool:
        """Return whether the field is there."""
        return self.values.get(key) is not None

    def need(self, key: str, kind: type[T]) -> T:
        """Return a field. Raises FormatError if it is missing or not of type `kind`."""
        if type(value := self.values.get(key)) is kind:
            return value
        if value is None:
            raise FormatError(f"{self.where}: the field {key!r} is missing")
        return expect(value, kind, where=f"{self.where}: {key}")

    def get(self, key: str, default: T) -> T:
        """Return a field, or `default`. Raises FormatError if its type is not that of `default`."""
        return self.need(key, type(default)) if self.has(key) else default

    def child(self, key: str) -> "Fields":
        """Return the mapping in a field."""
        return Fields(self.need(key, dict), f"{self.where}: {key}")

    def children(self, key: str) -> "list[Fields]":
        """Return the mappings in a field that holds a list of them."""
        return [Fields(item, f"{self.where}: {key}[{i}]") for i, item in enumerate(self.need(key, list))]
