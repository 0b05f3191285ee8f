"""An npy file, read in slices. A mapped one would crash the process if it shrank."""

import math
from typing import Any, BinaryIO


class NpyFile:
    """The array in an open file. Every member raises ValueError if it is no array of numbers, or is cut short."""

    def __init__(self, file: BinaryIO, *, flat: bool = True) -> None:
        """With `flat`, the array must have one dimension."""
        from numpy.lib import format as npy

        read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
        self.shape, self.is_by_column, self.dtype = read_header(file)
        if (flat and len(self.shape) != 1) or self.dtype.kind not in "iuf":
            raise ValueError(f"{file.name} is not {'one row' if flat else 'an array'} of numbers")
        self._file, self._start = file, file.tell()
        self.size = math.prod(self.shape)
        self.read(self.size, 0)

    def read(self, start: int, count: int) -> Any:
        """Return up to `count` numbers from `start` on, in the order of the file."""
        import numpy as np

        stop, width = min(start + count, self.size), self.dtype.itemsize
        if self._file.seek(0, 2) >= self._start + stop * width:
            self._file.seek(self._start + start * width)
            if len(data := self._file.read((stop - start) * width)) == (stop - start) * width:
                return np.frombuffer(data, self.dtype)
        raise ValueError(f"{self._file.name} is cut short")

    def read_rows(self, start: int, count: int) -> Any:
        """Return up to `count` rows of a matrix, from the row `start` on."""
        import numpy as np

        rows, columns = self.shape
        count = min(count, rows - start)
        if self.is_by_column:
            return np.stack([self.read(column * rows + start, count) for column in range(columns)], axis=1)
        return self.read(start * columns, count * columns).reshape(count, columns)
