"""A list of words with counts, as a corpus."""

import re
from array import array
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple, TypeAlias

from vocable import limits
from vocable._util.arguments import check_integer
from vocable.corpus import Corpus
from vocable.errors import FormatError, WrongTypeError, shown
from vocable.vocabulary import Column

# The name of a method of the native counter, and its arguments. It pickles, so it can be sent and replayed.
Feed: TypeAlias = tuple[str, tuple[Any, ...]]

_COUNT = re.compile(r"([0-9]{1,18}|[0-9]{1,3}(?:,[0-9]{3}){1,5})(?:\.0{1,2})?")
_WORD_NAMES = re.compile(r"(word|token|term|text)s?", re.IGNORECASE)
_COUNT_NAMES = re.compile(r"(count|freq|frequency|n)s?", re.IGNORECASE)
_SEPARATORS = "\t,;| "  # in order of preference
_BATCH = 20_000


def read_weighted_feeds(corpus: Corpus | Mapping[Any, int]) -> Iterator[Feed]:
    """Yield the calls that add each text of a mapping, or of `word count` lines, to a counter.

    A key of bytes is one word as it stands. Raises FormatError with the line, WrongTypeError or LimitError.
    """
    rows: Iterator[tuple[Any, int]] = _check_counts(corpus) if isinstance(corpus, Mapping) else _parse_counts(corpus)
    total = 0
    while batch := list(islice(rows, _BATCH)):
        total += sum((len(text) + 1) * count for text, count in batch)
        limits.check(total, limits.COUNTED_CHARACTERS, what="the number of characters", where="the word counts")
        if texts := [row for row in batch if isinstance(row[0], str)]:
            yield "add_texts", tuple(zip(*texts, strict=True))
        if ready := {word: count for word, count in batch if isinstance(word, bytes) and word}:
            column = Column.of(list(ready))
            yield "merge", (column.blob, column.offsets, array("Q", ready.values()).tobytes())


def _check_counts(counts: Mapping[Any, int]) -> Iterator[tuple[str | bytes, int]]:
    for text, count in counts.items():
        if not isinstance(text, str | bytes):
            raise WrongTypeError(f"a corpus of counts needs a str for each key, not {shown(text)}")
        if type(count) is not int or count < 0:
            count = check_integer(f"the count of {shown(text)}", count, 0, limits.COUNTED_CHARACTERS)
        yield text, count


class _Columns(NamedTuple):
    """Where a file's lines have the word and the count."""

    separator: str
    word_at: int
    count_at: int
    width: int = 2

    def read(self, line: str) -> tuple[str, int] | None:
        # uniq -c counts whole lines, which may hold spaces.
        is_uniq = (self.separator, self.count_at, self.width) == (" ", 0, 2)
        cells = line.lstrip(" ").split(" ", 1) if is_uniq else _split_cells(line, self.separator)
        if not max(self.word_at, self.count_at) < len(cells) <= self.width:
            return None
        count = _COUNT.fullmatch(cells[self.count_at])
        return (cells[self.word_at], int(count[1].replace(",", ""))) if count and cells[self.word_at] else None


def _split_cells(line: str, separator: str) -> list[str]:
    import csv

    # A quote is a word like any other between tabs or spaces, unless every cell has them.
    if '"' in line and (separator in ",;|" or line[0] == line[-1] == '"'):
        try:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        except csv.Error:
            return []
    else:
        cells = list(filter(None, line.replace("\t", " ").split(" "))) if separator == " " else line.split(separator)
    while cells and not cells[-1].strip(" "):
        cells.pop()
    return [cell.strip(" ") for cell in cells]


def _find_columns(lines: Sequence[str]) -> tuple[_Columns, bool]:
    """Return the columns that the header names, or else those that fit most lines, and whether there is a header."""
    for separator in _SEPARATORS:
        names = _split_cells(lines[0], separator)
        found = [at for shape in (_WORD_NAMES, _COUNT_NAMES) for at, name in enumerate(names) if shape.fullmatch(name)]
        if len(found) == 2 and _WORD_NAMES.fullmatch(names[found[0]]) and _COUNT_NAMES.fullmatch(names[found[1]]):
            return _Columns(separator, found[0], found[1], len(names)), True
    choices = (_Columns(separator, at, 1 - at) for separator in _SEPARATORS for at in (0, 1))
    return max(choices, key=lambda columns: sum(columns.read(line) is not None for line in lines)), False


def _parse_counts(corpus: Corpus) -> Iterator[tuple[str, int]]:
    source, columns = None, _Columns(" ", 0, 1)
    for block in corpus.blocks():
        rows = [row for row in zip(block.texts(), block.lines, strict=True) if row[0].strip(_SEPARATORS)]
        if rows and block.source != source:
            columns, has_header = _find_columns([text for text, _ in rows[:1000]])
            source, rows = block.source, rows[has_header:]
        for text, line in rows:
            if (row := columns.read(text)) is None:
                if _find_columns([text.removeprefix("\ufeff")]) == (columns, True):
                    continue  # the header again, where files were joined
                raise FormatError(f"{source}:{line}: expected a word and its count, like 'the 42', not {shown(text)}")
            yield row
