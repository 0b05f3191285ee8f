"""A list of words with counts, as a corpus."""

import re
from array import array
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

from vocable import limits
from vocable.corpus import Corpus
from vocable.errors import FormatError, WrongTypeError, shown
from vocable.training.counting import Feed
from vocable.training.options import whole_number
from vocable.vocabulary import Column

_COUNT = r"(?P<count>[0-9]{1,18})"
_QUOTED = r'(?:"(?P<quoted>(?:[^"]|"")*)"|(?P<word>.+))'
# In order of preference. A file has the first of these that fits most of its opening lines.
_ROWS = (
    rf"(?P<word>.+)\t *{_COUNT}",
    rf'{_QUOTED}, *"?{_COUNT}"?',
    rf'{_QUOTED}; *"?{_COUNT}"?',
    rf'{_QUOTED}\| *"?{_COUNT}"?',
    rf"(?P<word>.*[^ \t])[ \t]+{_COUNT}",
    rf" *{_COUNT}[ \t](?P<word>.*)",  # uniq -c
)
_HEADER = re.compile(r'"?(word|token|term|text)s?"?[ \t,;|]+"?(count|freq|frequency|n)s?"?', re.IGNORECASE)
_BATCH = 20_000


def weighted_feeds(corpus: Corpus | Mapping[Any, int]) -> Iterator[Feed]:
    """Yield what counts each text of a mapping, or of `word count` lines, that many times.

    A key of bytes is one word as it stands. Raises FormatError with the line, WrongTypeError or LimitError.
    """
    rows: Iterator[tuple[Any, int]] = _checked(corpus) if isinstance(corpus, Mapping) else _parsed(corpus)
    total = 0
    while batch := list(islice(rows, _BATCH)):
        total += sum((len(text) + 1) * count for text, count in batch)
        limits.check(total, limits.COUNTED_CHARACTERS, what="the number of characters", where="the word counts")
        if texts := [row for row in batch if isinstance(row[0], str)]:
            yield "add_texts", tuple(zip(*texts, strict=True))
        if ready := {word: count for word, count in batch if isinstance(word, bytes) and word}:
            column = Column.of(list(ready))
            yield "merge", (column.blob, column.offsets, array("Q", ready.values()).tobytes())


def _checked(counts: Mapping[Any, int]) -> Iterator[tuple[str | bytes, int]]:
    for text, count in counts.items():
        if not isinstance(text, str | bytes):
            raise WrongTypeError(f"a corpus of counts needs a str for each key, not {shown(text)}")
        if type(count) is not int or count < 0:
            count = whole_number(f"the count of {shown(text)}", count, 0, limits.COUNTED_CHARACTERS)
        yield text, count


def _parsed(corpus: Corpus) -> Iterator[tuple[str, int]]:
    source, shape = None, re.compile("")
    for block in corpus.blocks():
        numbered = zip(block.texts(), block.lines, strict=True)
        rows = [(text.rstrip(" \t"), line) for text, line in numbered if text.strip(" \t,;|")]
        if rows and block.source != source:
            source, rows = block.source, rows[bool(_HEADER.fullmatch(rows[0][0])) :]
            shape = max(map(re.compile, _ROWS), key=lambda it: sum(bool(it.fullmatch(row)) for row, _ in rows[:1000]))
        for row, line in rows:
            if not (match := shape.fullmatch(row)):
                raise FormatError(f"{source}:{line}: expected a word and its count, like 'the 42', not {shown(row)}")
            yield (
                match["word"] if match["word"] is not None else match["quoted"].replace('""', '"'),
                int(match["count"]),
            )
