"""Lists, arrays and tensors of integers: read into numpy, checked, and given back in the caller's kind."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import numpy.typing as npt

from vocable._native import _core
from vocable.engine.batch import Batch
from vocable.errors import UsageError, VocableError, WrongTypeError, shown

Integers: TypeAlias = npt.NDArray[np.integer[Any]]


def read_integers(values: Any, name: str) -> Integers:
    """Return `values` as an array of any shape. Raises WrongTypeError, naming `name`, unless all are integers."""
    try:
        array = np.asarray(values.detach().cpu() if hasattr(values, "detach") else values)
    except (ValueError, TypeError):
        raise WrongTypeError(f"{name} must be integers in rows of one length, not {shown(values)}") from None
    if array.size == 0:  # numpy takes an empty list for floats
        return array.astype(np.int64)
    if array.dtype.kind not in "iu":
        found = values.dtype if hasattr(values, "dtype") else shown(values)
        raise WrongTypeError(f"{name} must be a list, an array or a tensor of 64-bit or smaller integers, not {found}")
    return array


def read_row(values: Any, name: str) -> Integers:
    """Return one sequence, which may come as a batch of one. Raises WrongTypeError, or UsageError for its shape."""
    array = read_integers(values, name)
    if array.ndim == 0 or any(size != 1 for size in array.shape[:-1]):
        raise UsageError(f"{name} must be one sequence, of shape (length,) or (1, length), not {array.shape}")
    return array.reshape(-1)


def match_kind(array: Integers, given: Any) -> Any:
    """Return `array` as it is, or as a tensor on the device of `given` if that is a tensor."""
    return given.new_empty(0).long().new_tensor(array) if hasattr(given, "new_tensor") else array


def check_range(
    values: Integers, size: int, noun: str, locate: Callable[[int], str], error: type[VocableError] = UsageError
) -> None:
    """Raise `error`, starting with `locate(index)`, for the first of `values` that is not from 0 to `size` - 1."""
    if values.size and (int(values.min()) < 0 or int(values.max()) >= size):
        at = int(np.argmax((values < 0) | (values >= size)))
        raise error(f"{locate(at)}: the {noun} {values[at]} is out of range: there are {size:,}, which start at 0")


class Ragged(NamedTuple):
    """Rows of any lengths. Row `i` is `values[offsets[i] : offsets[i + 1]]`."""

    values: Integers
    offsets: Integers

    @classmethod
    def join(cls, rows: list[Integers]) -> "Ragged":
        """Return these rows end to end."""
        values = np.concatenate(rows or [np.zeros(0, np.int64)], dtype=np.int64)
        return cls(values, np.cumsum([0, *map(len, rows)], dtype=np.int64))

    def locate(self, index: int) -> tuple[int, int]:
        """Return the row that holds `values[index]`, and the position in it."""
        row = int(np.searchsorted(self.offsets, index, side="right")) - 1
        return row, index - int(self.offsets[row])

    def to_batch(self) -> Batch:
        """Return a copy of the rows. The values must fit 32 bits."""
        ids, offsets = self.values.astype(np.int32, copy=False), self.offsets.astype(np.int64, copy=False)
        return Batch(_core.Rows.from_bytes(ids.tobytes(), offsets.tobytes()))

    def collapse_repeats(self) -> "Ragged":
        """Return the rows with each run of one value cut to a single value."""
        is_first = np.ones(len(self.values) + 1, bool)
        is_first[1:-1] = self.values[1:] != self.values[:-1]
        is_first[self.offsets] = True
        kept = np.flatnonzero(is_first)
        return Ragged(self.values[kept[:-1]], np.searchsorted(kept, self.offsets))


def read_rows(rows: Any, name: str, size: int, noun: str, error: type[VocableError] = UsageError) -> Ragged:
    """Return the rows of a Batch, a 2-D array or any iterable. Raises as `read_row` and `check_range` do."""
    if isinstance(rows, Batch):
        read = Ragged(rows.ids, rows.offsets)
    elif isinstance(rows, Iterable) and not isinstance(rows, str | bytes) and getattr(rows, "ndim", None) != 0:
        read = Ragged.join([read_row(row, f"{name}[{number}]") for number, row in enumerate(rows)])
    else:
        raise WrongTypeError(f"{name} must be rows of integers, not {shown(rows)}")
    check_range(read.values, size, noun, lambda at: "{}[{}][{}]".format(name, *read.locate(at)), error)
    return read
