"""Megatron's indexed dataset: the ids end to end in a .bin file, and where each document lies in a .idx file."""

import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from vocable._io.atomic import transaction
from vocable._io.sinks import wrap_os_errors
from vocable._native import _core
from vocable._util.extras import LateModule
from vocable.corpus.encoding.writers import NPY_TYPES, Write, set_aside

np: Any = LateModule("numpy")

_MAGIC = b"MMIDIDX\0\0"
# The magic, the version, the type of an id, and the numbers of sequences and of document boundaries. After it come each
# sequence's length (int32), its first byte (int64), and each document's first sequence (int64).
_HEADER = struct.Struct("<9sQBQQ")
_TYPE_CODES = {"int32": 4, "uint16": 8}
_ROWS = 1 << 12  # at a time


def index_path(path: str) -> str:
    """Return the name of the index of the .bin file `path`.

    >>> index_path("train.bin")
    'train.idx'
    """
    return f"{path[:-4] if path.lower().endswith('.bin') else path}.idx"


def has_index(path: str) -> bool:
    """Return whether Megatron's index lies beside `path`."""
    with suppress(OSError), open(index_path(path), "rb") as file:
        return file.read(len(_MAGIC)) == _MAGIC
    return False


@contextmanager
def indexed_writer(path: str, dtype: str) -> Iterator[Write]:
    """Yield a function that takes what `render_npy` gives. Each row is a document, and keys have no place."""
    import shutil
    import tempfile

    size = rows = 0

    def write(part: tuple[Any, Any, object]) -> None:
        nonlocal size, rows
        new_ids, ends, _ = part
        lengths = np.diff(ends, prepend=0)
        ids.write(new_ids.data)
        index.write(lengths.astype("<i4").data)
        starts.write((size + (ends - lengths) * new_ids.itemsize).astype("<i8").data)
        size, rows = size + new_ids.nbytes, rows + len(ends)

    with transaction() as changes, wrap_os_errors(path):
        if not has_index(path) and not os.path.islink(index_path(path)):
            set_aside(changes, index_path(path))
        folder = os.path.dirname(os.path.abspath(path))
        with (
            changes.open(path) as ids,
            changes.open(index_path(path)) as index,
            tempfile.TemporaryFile(dir=folder) as starts,
        ):
            index.write(bytes(_HEADER.size))
            yield write
            starts.seek(0)
            shutil.copyfileobj(starts, index)
            for first in range(0, rows + 1, _ROWS):
                index.write(np.arange(first, min(first + _ROWS, rows + 1), dtype="<i8").data)
            index.seek(0)
            index.write(_HEADER.pack(_MAGIC, 1, _TYPE_CODES[dtype], rows, rows + 1))


def read_sequences(path: str) -> Iterator[_core.Rows]:
    """Yield the sequences of the .bin file `path`, some at a time. Raises ValueError if its index does not fit it."""
    with open(path, "rb") as ids, open(index_path(path), "rb") as index:
        _, version, code, count, _ = _HEADER.unpack(index.read(_HEADER.size).ljust(_HEADER.size))
        dtype = next((np.dtype(NPY_TYPES[name]) for name, known in _TYPE_CODES.items() if known == code), None)
        if version != 1 or dtype is None:
            raise ValueError(f"{index_path(path)} is not of version 1, with ids of uint16 or int32")
        for first in range(0, count, _ROWS):
            lengths = np.fromfile(index, "<i4", wanted := min(_ROWS, count - first))
            ends = np.cumsum([0, *lengths], dtype=np.int64)
            if (
                len(lengths) < wanted
                or lengths.min() < 0
                or ids.tell() + ends[-1] * dtype.itemsize > os.path.getsize(path)
            ):
                raise ValueError(f"{index_path(path)} does not fit it")
            yield _core.Rows.from_bytes(np.fromfile(ids, dtype, ends[-1]).astype(np.int32).tobytes(), ends.tobytes())
        if ids.read(1):
            raise ValueError(f"{index_path(path)} does not fit it")
