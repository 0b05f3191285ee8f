"""The words of a lang dir, and their ids."""

import os
import re
from collections.abc import Iterable, Mapping
from typing import TypeAlias

from vocable import limits
from vocable._io.files import StrPath, read_lines
from vocable.errors import FormatError, WrongTypeError, shown

WordSource: TypeAlias = StrPath | Mapping[str, int] | Iterable[str]
FIRST = ("<eps>", "!SIL", "<SPOKEN_NOISE>")  # and then the word for all others
LAST = ("#0", "<s>", "</s>")
_ENTRY = re.compile(r"([^ \t]+)[ \t]+([0-9]{1,18})")  # not \s, as in a symbol table
_IN_NO_WORD = re.compile(r"[\s\0\ud800-\udfff]")  # k2 splits a table's lines at every Unicode space


def word_ids(source: WordSource, oov: str) -> dict[str, int]:
    """Return {word: id} for words.txt, in the order of the ids.

    A table keeps its ids, and gets the symbols that it lacks at its end, but no `oov` after `#0`.
    Bare words are sorted. Raises FileError, or FormatError with the line.

    >>> list(word_ids(["b", "a", "b"], "<UNK>"))
    ['<eps>', '!SIL', '<SPOKEN_NOISE>', '<UNK>', 'a', 'b', '#0', '<s>', '</s>']
    """
    where = "the words"
    if isinstance(source, str | os.PathLike):
        where, source = os.fspath(source), _read(source)
    elif not isinstance(source, Iterable):
        raise WrongTypeError(f"words must be a path, a list or {{word: id}}, not {shown(source)}")
    words = list(source)
    for word in (oov, *words):
        if not isinstance(word, str) or not word or _IN_NO_WORD.search(word):
            raise FormatError(f"{where}: a word must be text without spaces, not {shown(word)}")
    if not (found := list_ordinary(words, oov)):
        raise FormatError(f"{where}: there are no words")
    if not isinstance(source, Mapping):
        listed = dict.fromkeys([*FIRST, oov, *sorted(found), *LAST])
        return dict(zip(listed, range(len(listed)), strict=True))
    return _complete_table(source, oov, where)


def list_ordinary(words: Iterable[str], oov: str) -> list[str]:
    """Return `words` without the symbols that every words.txt has."""
    reserved = {*FIRST, oov, *LAST}
    return [word for word in words if word not in reserved]


def _complete_table(table: Mapping[str, int], oov: str, where: str) -> dict[str, int]:
    if table.get("<eps>") != 0:
        raise FormatError(f"{where}: a table of words must have '<eps> 0'. For new ids, list only the words.")
    by_id: dict[int, str] = {}
    for word, word_id in table.items():
        if not hasattr(word_id, "__index__") or not 0 <= word_id <= limits.WORD_ID:
            raise FormatError(f"{where}: the id of {shown(word)} must be 0 to {limits.WORD_ID:,}, not {shown(word_id)}")
        if by_id.setdefault(int(word_id), word) != word:
            raise FormatError(f"{where}: the id {word_id} is given to both {shown(by_id[word_id])} and {shown(word)}")
    missing = [word for word in dict.fromkeys(LAST if "#0" in table else (oov, *LAST)) if word not in table]
    return {word: word_id for word_id, word in [*sorted(by_id.items()), *enumerate(missing, max(by_id) + 1)]}


def _read(path: StrPath) -> list[str] | dict[str, int]:
    where, lines = os.fspath(path), [line.strip(" \t\r") for line in read_lines(path)]
    rows, spaced = list(filter(None, lines)), sum(" " in line or "\t" in line for line in lines)
    if {"<eps>,0", "<eps>;0"}.intersection(rows):
        raise FormatError(f"{where}: put a space or a tab between each word and its id")
    if not spaced:
        return rows
    is_table = 2 * spaced > len(rows)
    table: dict[str, int] = {}
    for number, line in enumerate(lines, 1):
        entry = _ENTRY.fullmatch(line)
        if line and (not entry if is_table else " " in line or "\t" in line):
            wanted = "a word and its id, or on every line only a word" if is_table else "one word, as on most lines"
            raise FormatError(f"{where}:{number}: expected {wanted}, but found {shown(line)}")
        if entry and table.setdefault(entry[1], int(entry[2])) != int(entry[2]):
            raise FormatError(f"{where}:{number}: {shown(entry[1])} has the id {table[entry[1]]} already")
    return table
