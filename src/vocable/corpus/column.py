"""A column of a block, kept as the bytes that the core's readers give until its values are asked for."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, TypeVar

T = TypeVar("T")


class Column(Sequence[T | None]):
    """`size` cells of UTF-8 with an LF after each. An empty one is None, and `read` makes the value of any other.

    >>> Column(b"1\\n\\n3\\n", 3, int)
    (1, None, 3)
    """

    def __init__(self, data: bytes, size: int, read: Callable[[str], T | None]) -> None:
        self.data, self._size, self._read = data, size, read

    def or_none(self) -> "Column[T] | None":
        """Return this column, or None if it has no value. The first cell mostly settles that."""
        if len(self.data) == self._size:
            return None
        first = self.data[: self.data.index(b"\n")].decode()
        return self if (first and self._read(first) is not None) or self.count(None) < self._size else None

    @cached_property
    def _values(self) -> tuple[T | None, ...]:
        cells = self.data.decode().split("\n")[:-1]
        values = {cell: self._read(cell) if cell else None for cell in set(cells)}
        return tuple(map(values.__getitem__, cells))

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, index: Any) -> Any:
        return self._values[index]

    def __iter__(self) -> Iterator[T | None]:
        return iter(self._values)

    def count(self, value: object) -> int:
        return self._values.count(value)

    def __eq__(self, other: object) -> bool:
        return self._values == other

    def __hash__(self) -> int:
        return hash(self._values)

    def __repr__(self) -> str:
        return repr(self._values)
