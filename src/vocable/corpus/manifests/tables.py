"""TSV and CSV. Their records need not end at line ends, so they are parsed in order, as they are read."""

import csv
from collections import deque
from collections.abc import Iterable, Iterator

from vocable import limits
from vocable._io.files import normalize_line_ends
from vocable._io.line_chunks import Chunk, Source, find_encoding_fault
from vocable._util.options import option
from vocable.corpus.block import Block, BlockBuilder
from vocable.corpus.manifests.file_lists import is_audio
from vocable.corpus.manifests.kaldi import is_key
from vocable.corpus.manifests.schema import Schema, fold_name, key_and_duration, language_column, parse_seconds
from vocable.errors import shown


def read_table(
    source: Source, chunks: Iterable[Chunk], schema: Schema, block: BlockBuilder, size: int
) -> Iterator[Block]:
    """Yield the rows after the header, in blocks of about `size` bytes."""
    columns = list(schema.columns)
    key, duration, unit = key_and_duration(columns, schema.field)
    names = (schema.field, key, duration, language_column(columns, schema.field))
    text_at, key_at, duration_at, language_at = (columns.index(name) if name else -1 for name in names)
    width = max(at for at, name in enumerate(columns, 1) if name)
    header = [fold_name(name) for name in columns[:width]]
    order: list[int] | None = None  # where each column is, after a repeated header with another order
    first_width = 0  # a writer that ends each row with a separator does so from the first
    lines = _read_lines(chunks, schema.header_line)
    for number, cells in (_read_quoted_rows if schema.format == "csv" else _read_bare_rows)(lines, schema, block):
        joined = "".join(cells)
        if not joined.strip():
            continue
        first_width = first_width or len(cells)
        is_padded = len(cells) == first_width or text_at == width - 1
        if schema.header_line and width > 1 and (again := _match_header(cells, header)):  # files were joined here
            order = None if again == sorted(again) else again
        elif schema.header_line and cells == columns:
            block.reject(
                number, f"this row is the header again, or else a text. For whole lines: {option(format='plain')}."
            )
        elif fault := find_encoding_fault(joined.encode(errors="surrogateescape"), source.encoding):
            block.reject(number, fault)
        elif len(cells) < width or (len(cells) > width and _is_shifted(cells, columns, text_at, width, is_padded)):
            row = shown(schema.separator.join(cells))
            block.reject(number, f"expected {len(columns)} fields, but found {len(cells)} in {row}.")
        else:
            cells = [*(cells if order is None else map(cells.__getitem__, order)), ""]  # so that -1 finds an empty one
            time, language = parse_seconds(cells[duration_at] or None, unit), cells[language_at].strip() or None
            block.add(cells[text_at], number, cells[key_at].strip() or None, time, language)
        if block.size >= size:
            yield block.take()
    yield block.take()


def _match_header(cells: list[str], header: list[str]) -> list[int] | None:
    """Return where each name of `header` is in `cells`, if they are that header again."""
    if fold_name(cells[0]) not in header:
        return None
    names = list(map(fold_name, cells[: len(header)]))
    if names == header:
        return list(range(len(header)))
    return list(map(names.index, header)) if sorted(names) == sorted(header) else None


def _is_shifted(cells: list[str], columns: list[str], text_at: int, width: int, is_padded: bool) -> bool:
    """Return whether a separator in the text may have pushed cells past the `width` columns that have a name."""
    extra = cells[width if text_at == width - 1 else len(columns) :]
    return bool("".join(extra).strip()) or (bool(extra) and not is_padded)


def _read_lines(chunks: Iterable[Chunk], after: int) -> Iterator[tuple[int, str]]:
    for chunk in chunks:
        # A byte order mark is left wherever files were joined with cat.
        text = normalize_line_ends(chunk.data).decode(errors="surrogateescape")
        text = text.removeprefix("\ufeff").replace("\n\ufeff", "\n")
        lines = zip(chunk.lines, text.split("\n"), strict=False)
        yield from lines if chunk.lines[0] > after else (line for line in lines if line[0] > after)


def _read_bare_rows(
    lines: Iterable[tuple[int, str]], schema: Schema, block: BlockBuilder
) -> Iterator[tuple[int, list[str]]]:
    separator = schema.separator
    for number, line in lines:
        cells = line.split(separator)
        if schema.may_quote and '""' in line:
            cells = list(map(_unquote, cells))
        yield number, [cell.removeprefix(" ") for cell in cells] if schema.is_spaced else cells


def _unquote(cell: str) -> str:
    inside = cell[1:-1]
    is_quoted = cell[:1] == cell[-1:] == '"' and '""' in inside and '"' not in inside.replace('""', "")
    return inside.replace('""', '"') if is_quoted else cell


def _read_quoted_rows(
    lines: Iterable[tuple[int, str]], schema: Schema, block: BlockBuilder
) -> Iterator[tuple[int, list[str]]]:
    # The limit is global to the process, and its default is less than a long recording's transcript.
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_BYTES))
    rest = iter(lines)
    again: deque[tuple[int, str]] = deque()  # lines that a stray quote had swallowed
    taken: list[tuple[int, str]] = []  # by the record in hand

    def feed() -> Iterator[str]:
        while line := again.popleft() if again else next(rest, None):
            taken.append(line)
            yield line[1] + "\n"

    while True:
        reader = csv.reader(feed(), delimiter=schema.separator, skipinitialspace=schema.is_spaced, strict=True)
        try:
            for cells in reader:
                if len(taken) > 1 and _swallows_rows(cells, [line for _, line in taken[1:]], schema):
                    raise csv.Error("what lies between looks like rows")
                yield taken[0][0], cells
                taken.clear()
            return
        except csv.Error as error:
            (first, _), (last, _) = taken[0], taken[-1]
            span = f": a quote opens here and runs to line {last}" if last > first else ""
            block.reject(
                first, f"not valid CSV{span} ({error}). If quotes are part of the text, pass {option(format='tsv')}."
            )
            again.extendleft(reversed(taken[1:]))
            taken.clear()


def _swallows_rows(cells: list[str], lines: list[str], schema: Schema) -> bool:
    """Return whether a record that goes on over `lines` is rather the rows between two stray quotes."""
    columns = list(schema.columns)
    if len(cells) != len(columns):
        return True
    rows = [line.split(schema.separator) for line in lines if line.strip()]
    if not schema.is_guess or len(columns) < 2 or any(len(row) < len(columns) for row in rows):
        return False
    key = key_and_duration(columns, schema.field)[0]
    keys = [row[columns.index(key)].strip() for row in rows] if key else [""]
    return all(is_key(key) or is_audio(key) for key in keys) or (
        len(rows) > 2 and all(len(row) == len(columns) for row in rows)
    )
