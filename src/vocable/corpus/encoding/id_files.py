"""Reading back the npy, bin and parquet files that `encode_corpus` writes."""

import json
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice, repeat
from typing import Any

from vocable._io import inputs
from vocable._io.files import check_finished
from vocable._io.npy_file import NpyFile
from vocable._io.sinks import wrap_os_errors
from vocable._native import _core
from vocable._util.extras import require
from vocable.corpus.block import Block
from vocable.corpus.encoding import indexed
from vocable.corpus.encoding.id_lines import unescape_key
from vocable.corpus.encoding.writers import npy_paths
from vocable.errors import FormatError, VocableError

_ROWS = 4096  # in a block


def kind_of(path: str) -> str | None:
    """Return "npy", "bin" or "parquet" if `path` is such a file. Raises FileError if it was left unfinished."""
    check_finished(path)
    if not os.path.isfile(path):
        return None
    if path.lower().endswith(".bin") and indexed.has_index(path):
        inputs.add(indexed.index_path(path))
        return "bin"
    with wrap_os_errors(path, "read"), open(path, "rb") as file:
        head = file.read(6)
    if head != b"\x93NUMPY":
        return "parquet" if head.startswith(b"PAR1\x15") else None
    for name in npy_paths(path):
        inputs.add(name)
    return "npy"


def json_blocks(path: str, kind: str) -> Iterator[Block]:
    """Yield the rows of `path` as JSON lines of keys and ids. Raises FormatError."""
    rows, start = (_read_parquet_rows if kind == "parquet" else _read_array_rows)(path), 1
    with _wrap_format_errors(path, kind):
        while lines := list(map(json.dumps, islice(rows, _ROWS))):
            yield Block.of(lines, source=path, lines=range(start, start + len(lines)))
            start += len(lines)


def array_blocks(path: str) -> Iterator[Block]:
    """Yield the rows of an npy or bin file as lines of ids alone, with their keys beside them. Raises FormatError."""
    start = 1
    with _wrap_format_errors(path, kind_of(path) or "npy"):
        for keys, rows in _read_array_batches(path):
            yield Block(path, rows.to_lines(), range(start, start + len(keys)), keys if any(keys) else None)
            start += len(keys)


@contextmanager
def _wrap_format_errors(path: str, kind: str) -> Iterator[None]:
    try:
        yield
    except VocableError:
        raise
    except (OSError, ValueError, TypeError, EOFError, NotImplementedError) as error:
        raise FormatError(f"{path}: cannot be read as the {kind} that encode writes: {error}") from None


def _read_parquet_rows(path: str) -> Iterator[dict[str, Any]]:
    file = require("pyarrow.parquet", extra="parquet", purpose=f"reading {path}").ParquetFile(path)
    if "ids" not in file.schema_arrow.names:
        raise ValueError("it has no column 'ids'")
    for batch in file.iter_batches(_ROWS, columns=[name for name in ("key", "ids") if name in file.schema_arrow.names]):
        yield from batch.to_pylist()


def _read_array_rows(path: str) -> Iterator[dict[str, Any]]:
    for keys, rows in _read_array_batches(path):
        yield from ({"key": key or None, "ids": rows.row(at)} for at, key in enumerate(keys))


def _read_array_batches(path: str) -> Iterator[tuple[list[str], _core.Rows]]:
    import numpy as np

    if kind_of(path) == "bin":
        yield from (([""] * len(rows), rows) for rows in indexed.read_sequences(path))
        return
    _, offsets_path, keys_path = npy_paths(path)
    with ExitStack() as stack:
        ids, offsets = (NpyFile(stack.enter_context(open(name, "rb"))) for name in (path, offsets_path))
        if offsets.read(0, 1).tolist() != [0] or offsets.read(offsets.size - 1, 1)[0] != ids.size:
            raise ValueError(f"{offsets_path} does not fit it")
        has_keys = os.path.exists(keys_path)
        lines = stack.enter_context(open(keys_path, "rb")) if has_keys else repeat(b"", offsets.size - 1)
        for start in range(0, offsets.size, _ROWS):
            ends = offsets.read(start, _ROWS + 1).astype(np.int64, casting="same_kind")
            keys = [unescape_key(line.strip()) for line in islice(lines, _ROWS)]
            if len(keys) != len(ends) - 1:
                raise ValueError(f"{keys_path} does not have a line for each row")
            if ends[0] < 0 or (np.diff(ends) < 0).any() or ends[-1] > ids.size:
                raise ValueError(f"{offsets_path} is not in order")
            own = ids.read(int(ends[0]), int(ends[-1] - ends[0]))
            if not np.array_equal(narrow := own.astype(np.int32), own):
                raise ValueError("it holds numbers that are no ids")
            if keys:
                yield keys, _core.Rows.from_bytes(narrow.tobytes(), (ends - ends[0]).tobytes())
