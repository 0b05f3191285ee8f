"""Telling a text file's layout from its first lines."""

import re
import warnings
from collections.abc import Iterator

from vocable.corpus.layout import KEY_NAMES, SECONDS_IN, TEXT_NAMES, Layout, find_name, folded, text_field
from vocable.corpus.paths import bare_name
from vocable.errors import FormatError, UsageError, VocableWarning, shown

PLAIN = Layout("plain", "plain text")
_SEPARATORS = {"\t": "tabs", ",": "commas", ";": "semicolons", "|": "bars"}
_MANIFESTS = (".jsonl", ".ndjson", ".json", ".tsv", ".csv")
_TITLE_LINES = 12  # how far down a header may stand
_SAMPLE_LINES = 200
_OTHER_FILES = {
    rb"PK\x03\x04": "a zip archive or a spreadsheet. Unpack it, or save it as CSV",
    rb"(?s).{257}ustar[\0 ]": "a tar archive. Unpack it",
    rb"version https://git-lfs": "a git-lfs pointer, not the data. Run: git lfs pull",
    rb"(?s)RIFF....WAVE|fLaC[\0\x80]|OggS\0": "audio, not text",
    rb'\s*(\[\s*\{\s*"|\{\s*\n\s*")': "one JSON document, not JSON lines. Put each record on a line: jq -c '.[]'",
}
# An id may hold a speaker's name in any script, but then also an ASCII joiner.
_KEY = re.compile(r"(?=[^0-9]*[0-9])(?:[A-Za-z0-9_.:/+=@#~-]+|(?=[^_-]*[_-])[\w./-]+)")
# What can only be a number, a date or a time, however much it looks like an id.
_QUANTITY = r"[1-9]\d*([.,:/]\d+)*[.)]?|\d+(st|nd|rd|th|s)|\d{4}-\d\d-\d\d(T.*)?|\d\d?([-:/.]\d+)+|0"


def detect(head: bytes, name: str, *, format: str | None, field: str | None) -> Layout:
    """Return the layout of the file `name`, whose text starts with `head`. `format` and `field` are the user's.

    Warns where plain text and Kaldi text cannot be told apart, and takes it as plain, so that no word is lost.
    Raises FormatError for a manifest with no field for the text.
    """
    if format in ("plain", "kaldi"):
        return PLAIN if format == "plain" else Layout("kaldi", "Kaldi text")
    for magic, what in _OTHER_FILES.items():
        if re.match(magic, head):
            raise FormatError(f"{name}: this is {what}")
    lines = [line.rstrip("\r") for line in head.decode(errors="replace").split("\n")]
    filled = [line for line in lines if line.strip()][:_SAMPLE_LINES]
    if not filled:
        return PLAIN if format is None and not bare_name(name).endswith(_MANIFESTS) else Layout("kaldi", "empty")
    if format == "jsonl" or (format is None and _is_jsonl(filled)):
        from vocable.corpus.jsonl import jsonl_layout

        return jsonl_layout(lines, name, field)
    is_table = format is not None or field is not None or bare_name(name).endswith((".tsv", ".csv"))
    if layout := _table(lines, format, field, is_table=is_table):
        return layout
    if format is not None or field is not None:
        raise _no_header(filled[0], name, field)
    layout = _kaldi_or_plain(lines, name)
    if layout is PLAIN and is_table and _commonest_separator(filled[0]):
        raise _no_header(filled[0], name, field)
    return layout


def _is_jsonl(filled: list[str]) -> bool:
    # Not the brace alone: a transcript can start with {NOISE}.
    records = [bool(re.match(r'\s*\{\s*"[^"]*"\s*:', line)) for line in filled]
    return records[0] or 2 * sum(records) >= len(records)


# Tables


def _cells(line: str, separator: str) -> list[str]:
    import csv

    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return line.split(separator)


def _commonest_separator(line: str) -> str | None:
    return "\t" if "\t" in line else max((mark for mark in _SEPARATORS if mark in line), key=line.count, default=None)


def _table(lines: list[str], format: str | None, field: str | None, *, is_table: bool) -> Layout | None:
    for number, separator, columns, found in _headers(lines, field):
        rows = [line for line in lines[number:] if line.strip()][:_SAMPLE_LINES]
        if len(columns) == 1:
            is_first = not any(line.strip() for line in lines[: number - 1])
            if not is_table or (not is_first and any(_headers(lines[number:], field))):
                continue
        elif not is_table and not _is_surely_header(columns, separator, rows):
            continue
        header = lines[number - 1]
        kind = format or ("csv" if _has_quoting(header, separator, columns, rows) else "tsv")
        if len(columns) == 1 and kind == "tsv":
            separator = "\t"
        label = f"{kind.upper()} with {_SEPARATORS[separator]}, column {shown(found)}"
        label += f", header on line {number}" if number > 1 else ""
        is_spaced = 0 < header.count(separator) == header.count(separator + " ")
        return Layout(kind, label, found, False, number, separator, tuple(columns), is_spaced)
    return _headless_table(lines, format, field) if field and re.fullmatch("[1-9][0-9]{0,3}", field) else None


def _headers(lines: list[str], field: str | None) -> Iterator[tuple[int, str, list[str], str]]:
    """Yield (line number, separator, columns, text column) for each early line that names a column for the text."""
    wanted = TEXT_NAMES if field is None else [field]
    early = [(number, line) for number, line in enumerate(lines, 1) if line.strip()][:_TITLE_LINES]
    for number, line in early:
        if len(line) > 10_000 or not any(folded(name) in folded(line) for name in wanted):
            continue
        for separator in [mark for mark in _SEPARATORS if mark in line] or [","]:
            columns = [cell.strip() for cell in _cells(line, separator)]
            if (found := find_name(columns, wanted)) is not None and not (field and field.isdigit() and number > 1):
                yield number, separator, columns, found


def _is_surely_header(columns: list[str], separator: str, rows: list[str]) -> bool:
    """Return whether this is a header, and not a sentence such as "call, text, or write"."""
    known = {*KEY_NAMES, *SECONDS_IN}
    is_named = any(folded(column) in known or "_" in column for column in columns)
    fitting = sum(len(_cells(row, separator)) == len(columns) for row in rows)
    return (is_named or separator == "\t") and 2 * fitting >= len(rows)


def _has_quoting(header: str, separator: str, columns: list[str], rows: list[str]) -> bool:
    """Return whether quotes are CSV's, and not part of the text."""
    if separator != "\t" or header.startswith('"'):
        return True
    if "client_id" in map(folded, columns):
        return False  # Common Voice
    # A writer that quotes never leaves a quote bare, and its reason for quoting shows as a doubled one.
    cells = [cell for row in rows for cell in row.split("\t") if '"' in cell]
    return any('""' in cell for cell in cells) and all(re.fullmatch(r'"([^"]|"")*"', cell) for cell in cells)


def _headless_table(lines: list[str], format: str | None, field: str) -> Layout:
    first = next(line for line in lines if line.strip())
    separator = "|" if "|" in first and "\t" not in first else _commonest_separator(first) or "\t"
    kind = format or ("tsv" if separator in "\t|" else "csv")
    cells = _cells(first, separator) if kind == "csv" else first.split(separator)
    columns = [str(number) for number in range(1, max(len(cells), int(field)) + 1)]
    if field != "1" and is_key(cells[0]):
        columns[0] = "key"
    label = f"{kind.upper()} with {_SEPARATORS[separator]} and no header, column {field}"
    return Layout(kind, label, field, separator=separator, columns=tuple(columns))


def _no_header(first: str, name: str, field: str | None) -> FormatError | UsageError:
    separator = _commonest_separator(first)
    if separator is None and field is not None:
        return UsageError(f"{name}: --field is for JSON lines and tables, but the file starts with {shown(first)}")
    try:
        text_field(_cells(first, separator or ","), field, where=name)
    except FormatError as error:
        return FormatError(f"{error} With no header, give the column's number. For whole lines: --input-format plain.")
    return FormatError(f"{name}: no header found in {shown(first)}")


# Kaldi text


def is_key(word: str) -> bool:
    """Return whether `word` could be an utterance id. Almost every id holds a digit, and almost no word does.

    >>> is_key("BAC009S0002W0122"), is_key("hello"), is_key("今天3点")
    (True, False, False)
    """
    return _KEY.fullmatch(word) is not None


def _kaldi_or_plain(lines: list[str], name: str) -> Layout:
    numbered = [(number, line) for number, line in enumerate(lines, 1) if line.strip()][:_SAMPLE_LINES]
    top = [folded(word) for word in numbered[0][1].split()]
    header_line = numbered.pop(0)[0] if len(top) == 2 and top[0] in KEY_NAMES and top[1] in TEXT_NAMES else 0
    words = [re.split("[ \t]", line.strip(" \t"), maxsplit=1) for _, line in numbered]
    firsts = [word[0][:300] for word in words]
    keys = {first for first in firsts if is_key(first)}
    ids = {key for key in keys if not re.fullmatch(_QUANTITY, key)}
    is_named = re.fullmatch(r"text([._-](?!txt$).*)?|.*\.(text|trans\.txt)", bare_name(name)) is not None
    has_texts = any(len(word) == 2 for word in words)
    if has_texts and _are_ids(ids, len(words), is_named=is_named or header_line > 0):
        return Layout("kaldi", "Kaldi text", is_guess=True, header_line=header_line)
    is_sorted_and_named = is_named and len(firsts) > 1 and firsts == sorted(set(firsts))
    if has_texts and (is_sorted_and_named or (2 * len(keys) > len(words) if len(words) > 1 else ids)):
        _warn(name, f"lines start with words such as {shown(min(keys or firsts))}", "pass --input-format kaldi")
    elif len(words) > 1 and all(re.match(r"[\w.-]*\d[\w.-]*\|", first[:100], re.ASCII) for first in firsts):
        _warn(name, "lines start with a field and a bar", "name the text's column, as in --field 2")
    return PLAIN


def _are_ids(ids: set[str], lines: int, *, is_named: bool) -> bool:
    """Return whether these distinct first words of `lines` lines are ids beyond doubt, and not "mp3" or "Q4"."""
    # One stray line, or one in ten, is then a bad record with a line number, and no reason to doubt the rest.
    if not ids or len(ids) < lines - max(lines // 10, lines > 3):
        return False
    ids_alone = [key for key in ids if key.lower().startswith("utt") or len(re.findall("[0-9]", key)) >= 5]
    is_series = 2 * len({re.sub("[0-9]+", "0", key) for key in ids}) <= len(ids)
    is_joined = all("_" in key or re.search(r"(?<![0-9])0[0-9]", key) for key in ids)
    if is_named:
        return len(ids_alone) == len(ids) or is_joined or is_series
    return (lines > 1 and (len(ids_alone) == len(ids) or is_joined)) or (lines >= 50 and is_series)


def _warn(name: str, sign: str, remedy: str) -> None:
    message = (
        f"{name}: ambiguous: {sign}, which may be utterance ids as in Kaldi text. Reading whole lines as plain text. "
        f"If they are ids, {remedy}; if not, --input-format plain."
    )
    warnings.warn(message, VocableWarning, stacklevel=2)
