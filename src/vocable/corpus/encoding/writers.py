"""The files that ids are written to. A worker renders each block; one writer joins the parts in order."""

import os
import re
import warnings
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import repeat
from typing import Any, BinaryIO, NamedTuple, TypeAlias

from vocable._io import inputs
from vocable._io.atomic import Transaction, transaction
from vocable._io.npy_file import NpyFile
from vocable._util.extras import require
from vocable.corpus.column import Column
from vocable.corpus.encoding.id_lines import ESCAPED_IN_KEY, passes_for_key
from vocable.engine.batch import Batch
from vocable.errors import UsageError, VocableWarning

Write: TypeAlias = Callable[[Any], object]
_UNESCAPED = b"\n" + bytes(range(32, 256)).translate(None, b'"\\')  # in a column of JSON strings
NPY_TYPES = {"int32": "<i4", "uint16": "<u2"}
BLANK = re.compile(r"[ \t\n\r\f\v]")
_TO_ESCAPE = re.compile(rf"{BLANK.pattern}|%(?={ESCAPED_IN_KEY})")


class Rows(NamedTuple):
    """One block, encoded."""

    batch: Batch
    keys: Sequence[str | None] | None
    tokens: list[list[str]] | None
    known: Container[str] = ()  # the vocabulary, with `tokens`
    dtype: str = "int32"  # of npy's ids
    masks: list[list[int]] | None = None  # of chats


def _escape_key(key: str | None) -> str:
    return _TO_ESCAPE.sub(lambda mark: f"%{ord(mark[0]):02X}", key) if key else ""


def _format_keys(keys: Sequence[str | None]) -> bytes:
    """Return a line for each key."""
    lines = keys.data if isinstance(keys, Column) else "\n".join([*(key or "" for key in keys), ""]).encode()
    if b"%" in lines or key_with_blank(keys) is not None:
        return "\n".join([*map(_escape_key, keys), ""]).encode()
    return lines


def key_with_blank(keys: Sequence[str | None]) -> str | None:
    """Return the first key that is not one word."""
    if isinstance(keys, Column) and not any(blank in keys.data for blank in b" \t\r\f\v"):
        return None
    present = list(filter(None, keys))
    return next(filter(BLANK.search, present)) if BLANK.search("".join(present)) else None


# Text and JSON lines


def render_text(rows: Rows) -> bytes:
    """Return a line for each row: its key if it has one, then its ids or tokens. See `id_lines` for the tabs."""
    keys = None if rows.keys is None else _format_keys(rows.keys)
    if rows.tokens is None:
        return rows.batch.to_lines() if keys is None else rows.batch.native.to_keyed_lines(keys)
    lines = []
    for key, tokens in zip(repeat(b"") if keys is None else keys.split(b"\n"), rows.tokens, strict=False):
        text = _format_tokens(tokens).encode()
        is_marked = passes_for_key(key or text.partition(b" ")[0], rows.known) != bool(key)
        lines.append(b"%s%s%s\n" % (key, b"\t" if is_marked else b" " if key and text else b"", text))
    return b"".join(lines)


def _format_tokens(tokens: list[str]) -> str:
    if BLANK.search("".join(tokens)):
        tokens = [BLANK.sub(lambda blank: f"<0x{ord(blank[0]):02X}>", token) for token in tokens]
    return " ".join(tokens)


def render_jsonl(rows: Rows) -> bytes:
    """Return an object for each row, with "key" if it has one, "ids", and any "tokens" and "mask"."""
    extras = {name: lists for name, lists in (("tokens", rows.tokens), ("mask", rows.masks)) if lists is not None}
    if not extras and rows.keys is None:
        return rows.batch.native.to_json_lines(b"")
    if not extras and isinstance(rows.keys, Column) and not rows.keys.data.translate(None, _UNESCAPED):
        return rows.batch.native.to_json_lines(rows.keys.data)
    import json

    quote = json.JSONEncoder(ensure_ascii=False).encode
    absent = [""] * len(rows.batch)
    heads = absent if rows.keys is None else ["" if key is None else f'"key": {quote(key)}, ' for key in rows.keys]
    tails = absent
    for name, lists in extras.items():
        tails = [f'{tail}, "{name}": {quote(values)}' for tail, values in zip(tails, lists, strict=True)]
    ids = rows.batch.to_lines().decode().replace(" ", ", ").split("\n")
    lines = [f'{{{head}"ids": [{row}]{tail}}}\n' for head, row, tail in zip(heads, ids, tails, strict=False)]
    return "".join(lines).encode()


# Parquet


def _import_arrow() -> Any:
    return require("pyarrow", extra="parquet", purpose="writing parquet")


def _make_schema(has_tokens: bool, has_masks: bool = False) -> Any:
    arrow = _import_arrow()
    columns = [("key", arrow.string()), ("ids", arrow.list_(arrow.int32())), ("tokens", arrow.list_(arrow.string()))]
    return arrow.schema(columns[: 2 + has_tokens] + [("mask", arrow.list_(arrow.int8()))] * has_masks)


def render_parquet(rows: Rows) -> Any:
    """Return the rows as an Arrow table."""
    arrow = _import_arrow()
    ids = arrow.ListArray.from_arrays(rows.batch.offsets.astype("int32"), rows.batch.ids)
    columns = [rows.keys or [None] * len(ids), ids, *(it for it in (rows.tokens, rows.masks) if it is not None)]
    return arrow.table(columns, schema=_make_schema(rows.tokens is not None, rows.masks is not None))


@contextmanager
def parquet_writer(file: Any, *, has_tokens: bool) -> Iterator[Write]:
    """Yield a function that writes each table as a row group."""
    parquet = require("pyarrow.parquet", extra="parquet", purpose="writing parquet")
    writer: Any = None  # opened with the first table, which shows whether there are masks

    def write(table: Any) -> None:
        nonlocal writer
        writer = writer or parquet.ParquetWriter(file, table.schema)
        if table.schema != writer.schema:
            raise UsageError("one parquet file cannot hold both chats and plain texts. Encode them apart.")
        writer.write_table(table)

    try:
        yield write
    except BaseException:
        with suppress(Exception):  # or it would close when collected, and complain of a closed file
            writer.close()
        raise
    (writer or parquet.ParquetWriter(file, _make_schema(has_tokens))).close()


# Flat arrays


def npy_paths(path: str) -> tuple[str, str, str]:
    """Return the files for the ids, the offsets and the keys.

    >>> npy_paths("train.npy")
    ('train.npy', 'train.offsets.npy', 'train.keys.txt')
    """
    stem = path[:-4] if path.lower().endswith(".npy") else path
    return path, f"{stem}.offsets.npy", f"{stem}.keys.txt"


def render_npy(rows: Rows) -> tuple[Any, Any, bytes | None]:
    """Return the ids, where each row ends in them, and a line for each key."""
    ids = rows.batch.ids.astype(NPY_TYPES[rows.dtype], copy=False)
    return ids, rows.batch.offsets[1:], None if rows.keys is None else _format_keys(rows.keys)


def _write_npy_header(file: BinaryIO, dtype: str, length: int) -> None:
    from numpy.lib.format import write_array_header_1_0

    # numpy pads the header for a growing length, so it can be written again in place once that is known.
    write_array_header_1_0(file, {"descr": dtype, "fortran_order": False, "shape": (length,)})


def _count_npy_rows(path: str) -> int | None:
    """Return the rows of the set at `path`, if its offsets fit its ids as those that vocable writes do."""
    with suppress(OSError, ValueError, EOFError), open(path, "rb") as first, open(npy_paths(path)[1], "rb") as second:
        ids, offsets = NpyFile(first), NpyFile(second)
        return offsets.size - 1 if offsets.size and offsets.read(offsets.size - 1, 1)[0] == ids.size else None
    return None


def _count_lines(path: str) -> int | None:
    with suppress(OSError), open(path, "rb") as file:
        return sum(piece.count(b"\n") for piece in iter(lambda: file.read(1 << 20), b""))
    return None


def set_aside(changes: Transaction, path: str) -> None:
    """Rename a file that the user did not name, and that would be replaced or would mislead."""
    if kept := changes.remove(path):
        warnings.warn(f"{path} does not belong to the new ids, and is kept as {kept}", VocableWarning, stacklevel=2)


@contextmanager
def npy_writer(path: str, dtype: str = "int32") -> Iterator[Write]:
    """Yield a function that appends to the files of `npy_paths`. None is replaced until all are on disk.

    The user named only the first. So another is replaced only if it fits an earlier set, and is otherwise set aside.
    """
    ids_path, offsets_path, keys_path = npy_paths(path)
    inputs.check(keys_path)  # now, and not after the work
    keys: BinaryIO | None = None
    tokens = rows = 0
    old_rows = _count_npy_rows(path)

    def write(part: tuple[Any, Any, bytes | None]) -> None:
        nonlocal keys, tokens, rows
        new_ids, ends, key_lines = part
        ids.write(new_ids.data)
        offsets.write((ends + tokens).astype("<i8", copy=False).data)
        if keys is None and key_lines is not None:
            if not os.path.islink(keys_path) and (old_rows is None or _count_lines(keys_path) != old_rows):
                set_aside(changes, keys_path)
            keys = stack.enter_context(changes.open(keys_path))
            for start in range(0, rows, 1 << 20):
                keys.write(b"\n" * min(rows - start, 1 << 20))
        if keys is not None:
            keys.write(key_lines or b"\n" * len(ends))
        tokens, rows = tokens + len(new_ids), rows + len(ends)

    with transaction() as changes, ExitStack() as stack:
        if old_rows is None and not os.path.islink(offsets_path):
            set_aside(changes, offsets_path)
        ids, offsets = (stack.enter_context(changes.open(name)) for name in (ids_path, offsets_path))
        _write_npy_header(ids, NPY_TYPES[dtype], 0)
        _write_npy_header(offsets, "<i8", 0)
        offsets.write(bytes(8))
        yield write
        for file, kind, length in ((ids, NPY_TYPES[dtype], tokens), (offsets, "<i8", rows + 1)):
            file.seek(0)
            _write_npy_header(file, kind, length)
        if keys is None:
            set_aside(changes, keys_path)  # it would now label the wrong rows
