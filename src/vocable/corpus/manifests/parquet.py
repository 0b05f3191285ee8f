"""Parquet and Arrow. They may keep an index at the end, and so are copied to a file first if they come as a stream."""

import os
import tempfile
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO, TypeAlias

from vocable import limits
from vocable._io.line_chunks import Source, find_encoding_fault
from vocable._io.sinks import wrap_os_errors
from vocable._util.extras import require
from vocable.corpus.block import Block, BlockBuilder
from vocable.corpus.manifests.schema import (
    ID_NAMES,
    fold_name,
    key_and_duration,
    language_column,
    language_name,
    parse_seconds,
    text_field,
)
from vocable.errors import FormatError, VocableError, shown

_ROWS = 1024  # that become Python's objects at a time


def read_parquet(
    source: Source,
    kind: str,
    path: str | None,
    field: str | None,
    block: BlockBuilder,
    size: int,
    note: Callable[[str], None],
) -> Iterator[Block]:
    """Yield the rows in blocks of about `size` bytes. `path` is None if the file cannot be read in any order."""
    pyarrow = require("pyarrow", extra="parquet", purpose=f"reading {source.name}")
    with open(path, "rb") if path else _spool(source) as opened:
        try:
            schema, read_batches = (_open_parquet if kind == "parquet" else _open_arrow)(opened)
            text = text_field(schema.names, field, where=source.name)
            flat = [column.name for column in schema if _is_label(column.name, column.type)]
            key, duration, unit = key_and_duration(flat, text)
            note(f"{kind}, column {shown(text)}")
            row, length = 0, source.position if path is None else os.path.getsize(path)
            names = [text, key, duration, language_column(flat, text)]
            for batch, share in read_batches([name for name in names if name]):
                columns = (batch.column(name).to_pylist() if name else [None] * len(batch) for name in names)
                for row, (value, name, time, language) in enumerate(zip(*columns, strict=True), row + 1):  # noqa: B020
                    if isinstance(value, bytes) and find_encoding_fault(value, "utf-8") is None:
                        value = value.decode()
                    if isinstance(value, str):
                        block.add(value, row, _read_key(name), parse_seconds(time, unit), language_name(language))
                    else:
                        block.reject(row, f"the column {shown(text)} should hold text, but holds {shown(value)}.")
                    if block.size >= size:
                        source.position = int(length * share)
                        yield block.take()
        except VocableError:
            raise
        except (pyarrow.ArrowException, OSError, ValueError, KeyError) as error:
            raise FormatError(f"{source.name}: cannot be read as {kind}: {error}") from None
    yield block.take()


# The schema, and a function that yields batches of some columns, each with the share of the file read so far.
_Table: TypeAlias = tuple[Any, Callable[[list[str]], Iterator[tuple[Any, float]]]]


def _open_parquet(opened: BinaryIO) -> _Table:
    parquet = require("pyarrow.parquet", extra="parquet", purpose="reading parquet")
    file = parquet.ParquetFile(opened, buffer_size=1 << 20, pre_buffer=False)  # or a row group is held whole

    def read_batches(names: list[str]) -> Iterator[tuple[Any, float]]:
        for number, batch in enumerate(file.iter_batches(_ROWS, columns=names, use_threads=False)):
            yield batch, number * _ROWS / max(file.metadata.num_rows, 1)

    return file.schema_arrow, read_batches


def _open_arrow(opened: BinaryIO) -> _Table:
    from pyarrow import ipc

    length = opened.seek(0, os.SEEK_END)
    opened.seek(0)
    is_file = opened.read(6) == b"ARROW1"
    opened.seek(0)
    reader = ipc.open_file(opened) if is_file else ipc.open_stream(opened)

    def read_batches(names: list[str]) -> Iterator[tuple[Any, float]]:
        for batch in map(reader.get_batch, range(reader.num_record_batches)) if is_file else reader:
            batch.select(names).validate(full=True)  # Arrow trusts a file's offsets, and a damaged one could crash
            yield from ((batch.slice(at, _ROWS), opened.tell() / length) for at in range(0, len(batch), _ROWS))
        if not is_file and opened.read(1):
            raise ValueError("more follows the end of its stream. If files were joined, name each instead.")

    return reader.schema, read_batches


def _is_label(name: str, kind: Any) -> bool:
    """Return whether a column could hold keys or durations. Bytes are audio, unless they are named as ids."""
    import pyarrow

    kind = kind.value_type if pyarrow.types.is_dictionary(kind) else kind
    return not pyarrow.types.is_nested(kind) and ("binary" not in str(kind) or fold_name(name) in ID_NAMES)


def _read_key(value: object) -> str | None:
    if isinstance(value, bytes):
        value = value.hex() if find_encoding_fault(value, "utf-8") else value.decode()
    return None if value in (None, "") else str(value)


def _spool(source: Source) -> Any:
    """Return a temporary file with the rest of `source`."""
    file = tempfile.TemporaryFile()  # noqa: SIM115
    with wrap_os_errors(tempfile.gettempdir()):
        for piece in source.pieces:
            file.write(piece)
            limits.check(file.tell(), limits.SPOOL_BYTES, what="the unpacked size in bytes so far", where=source.name)
        file.flush()
    return file
