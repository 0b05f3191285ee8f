"""An npy file of one dimension, read in slices. A mapped one would crash the process if it shrank."""

from typing import Any, BinaryIO


class NpyFile:
    """The array in an open file. Every member raises ValueError if it is no such array, or is cut short."""

    def __init__(self, file: BinaryIO) -> None:
        from numpy.lib import format as npy

        read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
        shape, _, self._dtype = read_header(file)
        if len(shape) != 1 or self._dtype.kind not in "iuf":
            raise ValueError(f"{file.name} is not one row of numbers")
        self._file, self._start = file, file.tell()
        self.size: int = shape[0]
        self.read(self.size, 0)

    def read(self, start: int, count: int) -> Any:
        """Return up to `count` numbers from `start` on."""
        import numpy as np

        stop, width = min(start + count, self.size), self._dtype.itemsize
        if self._file.seek(0, 2) >= self._start + stop * width:
            self._file.seek(self._start + start * width)
            if len(data := self._file.read((stop - start) * width)) == (stop - start) * width:
                return np.frombuffer(data, self._dtype)
        raise ValueError(f"{self._file.name} is cut short")
