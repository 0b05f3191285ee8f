"""A CTC model's scores, checked and read a block at a time, so that those of a long recording stay on disk."""

import mmap
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vocable._io import inputs
from vocable._io.npy_file import NpyFile
from vocable._io.sinks import wrap_os_errors
from vocable.errors import FormatError, UsageError, WrongTypeError, shown

_BLOCK_VALUES = 1 << 20
_ROUNDING = 1e-3  # how far over 0 rounding may put a log probability


class LogProbs:
    """Frames of log probabilities or of logits, from an array, a tensor or the path of a .npy file."""

    def __init__(self, source: Any) -> None:
        """Raises WrongTypeError or UsageError unless `source` is a matrix of numbers, and FormatError for a file."""
        self.name, self._array = "log_probs", None
        if isinstance(source, str | os.PathLike):
            self.name = os.fspath(source)
            with _open_npy(self.name) as file:
                shape = file.shape
        else:
            try:
                self._array = np.asanyarray(source.detach().cpu().float() if hasattr(source, "detach") else source)
            except ValueError:
                raise UsageError(f"{self.name} must have as many numbers in each frame as in the first") from None
            if self._array.dtype.kind not in "fi":
                raise WrongTypeError(f"{self.name} must be an array of numbers, not {shown(source)}")
            shape = self._array.shape
        if len(shape) != 2:
            hint = ". Take one recording of the batch" if len(shape) == 3 else ""
            raise UsageError(f"{self.name} must have the shape (frames, tokens), not {shape}{hint}")
        self.frames, self.width = shape
        self._are_logits = False

    def checked_blocks(self) -> Iterator[NDArray[np.float32]]:
        """Yield the frames as they are. Raises UsageError for NaN, for an empty frame, and for plain probabilities."""
        has_negative = False
        for start, block in self.read_blocks():
            top = block.max(axis=1)
            if not np.isfinite(top).all():
                frame = int(np.isfinite(top).argmin())
                what = "NaN" if np.isnan(top[frame]) else "+inf" if top[frame] > 0 else "only -inf"
                raise UsageError(f"{self.name} has {what} in frame {start + frame}")
            self._are_logits |= bool(top.max() > _ROUNDING)
            has_negative = has_negative or bool(block.min() < 0)
            if not has_negative and np.allclose(block.sum(axis=1), 1, atol=0.01):
                raise UsageError(f"{self.name} holds probabilities. Take their log")
            yield block

    def normalized_blocks(self) -> Iterator[tuple[int, NDArray[np.float32]]]:
        """Yield (first frame, log probabilities). `checked_blocks` must have run to its end."""
        for start, block in self.read_blocks():
            if self._are_logits:
                block = block - block.max(axis=1, keepdims=True)
                block -= np.log(np.exp(block).sum(axis=1, keepdims=True))
            yield start, block

    def read_blocks(self) -> Iterator[tuple[int, NDArray[np.float32]]]:
        """Yield (first frame, the frames as they are), with no check."""
        array, step = self._array, max(1, _BLOCK_VALUES // self.width)
        # Pages that were read count as this process's memory. Only a copy-on-write map would lose by dropping them.
        mapping = getattr(array, "_mmap", None) if isinstance(array, np.memmap) and array.mode != "c" else None
        for start in range(0, self.frames, step):
            with np.errstate(over="ignore"):
                block = np.ascontiguousarray(self._read(start, step), np.float32)
            yield start, block
            if mapping is not None and hasattr(mmap, "MADV_DONTNEED"):
                mapping.madvise(mmap.MADV_DONTNEED)

    def _read(self, start: int, count: int) -> Any:
        if self._array is not None:
            return self._array[start : start + count]
        with _open_npy(self.name) as file:
            if file.shape != (self.frames, self.width):
                raise ValueError("it changed while it was being read")
            return file.read_rows(start, count)


@contextmanager
def _open_npy(path: str) -> Iterator[NpyFile]:
    inputs.add(path)
    with wrap_os_errors(path, "read"), open(path, "rb") as file:
        if not file.seekable() or file.peek(6)[:6] != b"\x93NUMPY":
            raise FormatError(f"{path}: expected a .npy file, as numpy.save writes it, and no pipe or archive")
        try:
            yield NpyFile(file, flat=False)
        except Exception as error:  # a damaged header raises all that Python's parser can
            raise FormatError(f"{path}: cannot be read as a .npy file: {error}") from None
