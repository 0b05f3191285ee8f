"""Detecting a text file's schema from its first lines."""

import re
import warnings
from collections.abc import Iterator
from contextlib import suppress

from vocable._io.compression import bare_name
from vocable._io.line_chunks import refuse_other_files
from vocable._util.options import option
from vocable.corpus.manifests.file_lists import is_audio, list_schema, refuse_paths
from vocable.corpus.manifests.json_document import document_schema
from vocable.corpus.manifests.jsonl import jsonl_schema
from vocable.corpus.manifests.kaldi import is_key, kaldi_or_plain
from vocable.corpus.manifests.schema import (
    KEY_NAMES,
    PLAIN,
    SAMPLE_LINES,
    SECONDS_IN,
    TEXT_NAMES,
    Schema,
    find_name,
    fold_name,
    text_field,
)
from vocable.errors import FormatError, UsageError, VocableWarning, shown

_SEPARATORS = {"\t": "tabs", ",": "commas", ";": "semicolons", "|": "bars"}
_MANIFESTS = (".jsonl", ".ndjson", ".json", ".tsv", ".csv")
_TITLE_LINES = 12  # how far down a header may stand
_UNIT_LINE = rb"\s*[!-~]+(?:[ \t]+[0-9]+){2,}[ \t]*(?:\r?\n|\Z)"
_OTHER_FILES = {
    rb'\s*(\[\s*\{\s*"|\{\s*\n\s*")': "one JSON document, not JSON lines. Put each record on a line: jq -c '.[]'",
    rb'(.*\n){1,3}[\[{]\r?\n\s*(\{\s*)?"[^"]*":': "JSON with other text above it. Remove that",
}


def detect(head: bytes, name: str, *, format: str | None, field: str | None) -> Schema:
    """Return the schema of the file `name`, whose text starts with `head`. `format` and `field` are the user's.

    Raises FormatError for a manifest with no field for the text, and where ids cannot be told from words.
    """
    if format == "document":
        return Schema("document", "one document")
    if format in ("plain", "kaldi"):
        return PLAIN if format == "plain" else Schema("kaldi", "Kaldi text")
    if format is None and bare_name(name).endswith(".km") and re.match(_UNIT_LINE, head):  # Khmer has this suffix too
        raise FormatError(
            f"{name}: these are speech units, not text. Use `vocable train --units` or vocable.audio.train_units, and "
            f"the tokenizer that they make. To read the digits as text, pass {option(format='plain')}."
        )
    text = head.decode(errors="replace")
    if format in (None, "jsonl") and (schema := document_schema(text, name, field)):
        return schema
    refuse_other_files(head, name, _OTHER_FILES)
    lines = [line.rstrip("\r") for line in text.split("\n")]
    filled = [line for line in lines if line.strip()][:SAMPLE_LINES]
    if not filled:
        return PLAIN if format is None and not bare_name(name).endswith(_MANIFESTS) else Schema("kaldi", "empty")
    if format == "jsonl" or (format is None and _is_jsonl(filled)):
        return jsonl_schema(lines, name, field)
    is_table = format is not None or field is not None or bare_name(name).endswith((".tsv", ".csv"))
    if schema := _find_table(lines, name, format, field, is_table=is_table):
        return schema
    if format is not None or field is not None:
        raise _make_header_error(filled[0], name, field)
    if schema := list_schema(filled, name):
        return schema
    if is_table and (filled[0].count("\t") > 1 or fold_name(filled[0].split("\t")[0]) in KEY_NAMES):
        raise _make_header_error(filled[0], name, field)
    schema = kaldi_or_plain(lines, name)
    if schema is PLAIN and is_table and _find_separator(filled[0]):
        raise _make_header_error(filled[0], name, field)
    refuse_paths(filled if schema is PLAIN else ["".join(line.split(None, 1)[1:]) for line in filled], name)
    return schema


def _is_jsonl(filled: list[str]) -> bool:
    # Not the brace alone: a transcript can start with {NOISE}.
    records = [bool(re.match(r'\s*\{\s*"[^"]*"\s*:', line)) for line in filled]
    return records[0] or 2 * sum(records) >= len(records)


def _split_cells(line: str, separator: str) -> list[str]:
    import csv

    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return line.split(separator)


def _find_separator(line: str) -> str | None:
    return "\t" if "\t" in line else max((mark for mark in _SEPARATORS if mark in line), key=line.count, default=None)


def _find_table(lines: list[str], name: str, format: str | None, field: str | None, *, is_table: bool) -> Schema | None:
    for number, separator, columns, found in _find_headers(lines, field):
        rows = [line for line in lines[number:] if line.strip()][:SAMPLE_LINES]
        titles = [line for line in lines[: number - 1] if line.strip()]
        if field is None and _may_be_data(columns, separator, titles):
            continue
        if len(columns) == 1 and any(len(later[2]) > 1 for later in _find_headers(lines[number:], field)):
            continue  # a title
        if not is_table and not (_is_surely_header(columns, separator, rows) and (rows or not titles)):
            continue
        header, is_common_voice = lines[number - 1], "client_id" in map(fold_name, columns)
        kind = format or ("csv" if separator != "\t" or header.startswith('"') else "tsv")
        if format is None and kind == "tsv" and _is_quoted(rows, len(columns)):
            if is_common_voice:
                message = f"{name}: quotes are read as text, as Common Voice has them. If they quote cells, pass"
                warnings.warn(f"{message} {option(format='csv')}.", VocableWarning, stacklevel=2)
            else:
                kind = "csv"
        if len(columns) == 1 and kind == "tsv":
            separator = "\t"
        label = "TSV" if kind == "tsv" and separator == "\t" else f"{kind.upper()} with {_SEPARATORS[separator]}"
        label += " (Common Voice)" * is_common_voice + f", column {shown(found)}"
        label += f", header on line {number}" if number > 1 else ""
        return Schema(
            kind,
            label,
            found,
            header_line=number,
            separator=separator,
            columns=tuple(columns),
            is_spaced=0 < header.count(separator) == header.count(separator + " "),
            is_guess=format is None,
            may_quote=format is None and not is_common_voice,
        )
    return _find_headless_table(lines, format, field) if field and re.fullmatch("[1-9][0-9]{0,3}", field) else None


def _find_headers(lines: list[str], field: str | None) -> Iterator[tuple[int, str, list[str], str]]:
    """Yield (line number, separator, columns, text column) for each early line that names a column for the text."""
    wanted = TEXT_NAMES if field is None else [field]
    early = [(number, line) for number, line in enumerate(lines, 1) if line.strip()][:_TITLE_LINES]
    for number, line in early:
        if len(line) > 10_000 or not any(fold_name(name) in fold_name(line) for name in wanted):
            continue
        for separator in [mark for mark in _SEPARATORS if mark in line] or [","]:
            columns = [cell.strip() for cell in _split_cells(line, separator)]
            if (found := find_name(columns, wanted)) is not None and not (field and field.isdigit() and number > 1):
                yield number, separator, columns, found


def _has_usual_names(columns: list[str]) -> bool:
    return any(fold_name(column) in (*KEY_NAMES, *SECONDS_IN) or "_" in column for column in columns)


def _may_be_data(columns: list[str], separator: str, above: list[str]) -> bool:
    """Return whether this could be a row whose transcript is just a word such as "text" or "words"."""
    fills_a_row = (sum(map(bool, _split_cells(line, separator))) >= len(columns) for line in above)
    return is_key(columns[0]) or is_audio(columns[0]) or (not _has_usual_names(columns) and any(fills_a_row))


def _is_surely_header(columns: list[str], separator: str, rows: list[str]) -> bool:
    """Return whether this is a header, and not a sentence such as "call, text, or write"."""
    fitting = sum(len(_split_cells(row, separator)) == len(columns) for row in rows)
    return (_has_usual_names(columns) or separator == "\t") and 2 * fitting >= len(rows)


def _is_quoted(rows: list[str], width: int) -> bool:
    """Return whether rows with tabs between their cells are just as a CSV writer would have written them."""
    import csv
    import io

    if not any('"' in row for row in rows):
        return False
    written = io.StringIO()
    with suppress(csv.Error):  # the last row may be cut short
        records = csv.reader((row + "\n" for row in rows), delimiter="\t", strict=True)
        csv.writer(written, delimiter="\t", lineterminator="\n").writerows(records)
    again = written.getvalue().split("\n")[:-1]
    # One sentence can open a quotation and the next close it, so the rows must also need the quoting.
    return again == rows[: len(again)] and any('""' in row or row.count("\t") != width - 1 for row in again)


def _find_headless_table(lines: list[str], format: str | None, field: str) -> Schema:
    first = next(line for line in lines if line.strip())
    separator = "|" if "|" in first and "\t" not in first else _find_separator(first) or "\t"
    kind = format or ("tsv" if separator in "\t|" else "csv")
    cells = _split_cells(first, separator) if kind == "csv" else first.split(separator)
    columns = [str(number) for number in range(1, max(len(cells), int(field)) + 1)]
    if field != "1" and (is_key(cells[0]) or is_audio(cells[0])):
        columns[0] = "key"
    label = f"{kind.upper()} with {_SEPARATORS[separator]} and no header, column {field}"
    return Schema(kind, label, field, separator=separator, columns=tuple(columns))


def _make_header_error(first: str, name: str, field: str | None) -> FormatError | UsageError:
    separator = _find_separator(first)
    if separator is None and field is not None:
        return UsageError(
            f"{name}: {option('field')} is for JSON lines and tables, but the file starts with {shown(first)}"
        )
    try:
        text_field(_split_cells(first, separator or ","), field, where=name)
    except FormatError as error:
        return FormatError(
            f"{error} With no header, give the number of its column. For whole lines: {option(format='plain')}."
        )
    return FormatError(f"{name}: no header found in {shown(first)}")
