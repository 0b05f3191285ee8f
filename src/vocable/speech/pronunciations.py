"""A pronunciation lexicon, and the ways it can say a phrase."""

import math
import os
import re
from collections.abc import Container, Iterable, Mapping, Sequence
from itertools import pairwise, product, takewhile
from typing import Any, TypeAlias

from vocable import limits
from vocable._io.files import StrPath, read_lines
from vocable.errors import FormatError, WrongTypeError, shown
from vocable.speech.breaks import splits_syllable
from vocable.speech.words import UNSPACED_CHARACTER

LexiconSource: TypeAlias = StrPath | Mapping[str, str | Sequence[str] | Sequence[Sequence[str]]]
Units: TypeAlias = tuple[str, ...]


class Pronunciations:
    """The words of a file (`word unit unit ...` a line) or a mapping. `known` has the units of the vocabulary.

    Raises FileError, or FormatError for a word without units.

    >>> Pronunciations({"你好": "ni3 hao3", "OK": [["ow", "k"], ["k"]]}, ()).say("你好ok")
    [('ni3', 'hao3', 'ow', 'k'), ('ni3', 'hao3', 'k')]
    """

    def __init__(self, source: LexiconSource, known: Container[str]) -> None:
        self._exact: dict[str, dict[Units, None]] = {}
        if isinstance(source, Mapping):
            for word, value in source.items():
                for units in _list_alternatives(value):
                    self._add(word, units, "the lexicon")
        elif isinstance(source, str | os.PathLike):
            for number, line in enumerate(read_lines(source), 1):
                word, *fields = line.split() or [";;;"]
                if not word.startswith(";;;"):  # CMUdict has these comments, and writes a second way as WORD(2)
                    word = re.sub(r"(?<=.)\([0-9]{1,2}\)$", "", word)
                    self._add(word, _parse_units(fields, known), f"{os.fspath(source)}:{number}")
        else:
            raise WrongTypeError(f"a lexicon must be a path or a dict, not {shown(source)}")
        if not self._exact:
            raise FormatError(f"{'the lexicon' if isinstance(source, Mapping) else os.fspath(source)}: it is empty")
        self._folded = {word.casefold(): ways for word, ways in reversed(self._exact.items())}
        self._longest = max(map(len, self._exact))

    def _add(self, word: object, units: Sequence[object], where: str) -> None:
        if not units or not isinstance(word, str) or not all(isinstance(unit, str) for unit in units):
            raise FormatError(f"{where}: expected a word and then its units, but found {shown(word)}, {shown(units)}")
        self._exact.setdefault(word, {})[tuple(map(str, units))] = None

    def entries(self) -> Mapping[str, Iterable[Units]]:
        """Return the pronunciations of each word, in the order in which they were given."""
        return self._exact

    def say(self, phrase: str) -> list[Units]:
        """Return every pronunciation of `phrase`. Raises FormatError for a word that is missing, and LimitError."""
        choices = [ways for field in phrase.split() for ways in self._cover(field)]
        count = min(math.prod(map(len, choices)), 10**15)
        limits.check(count, limits.PRONUNCIATIONS, what="the number of its pronunciations", where="the lexicon")
        return list(dict.fromkeys(tuple(unit for units in chosen for unit in units) for chosen in product(*choices)))

    def _cover(self, field: str) -> list[dict[Units, None]]:
        """Return the entries for the fewest words that make up `field`, cut only in unspaced scripts."""
        places = (at for at in range(1, len(field)) if UNSPACED_CHARACTER.search(field, at - 1, at + 1))
        cuts = [at for at in places if not splits_syllable(field, at)]
        parts = [field[start:stop] for start, stop in pairwise([0, *cuts, len(field)])]
        best: dict[int, tuple[int, int, dict[Units, None]]] = {0: (0, 0, {})}  # by end: words, start, entry
        for stop in range(1, len(parts) + 1):
            for start in range(max(0, stop - self._longest), stop):
                word = "".join(parts[start:stop])
                ways = self._exact.get(word) or self._folded.get(word.casefold())
                if ways and start in best and (stop not in best or best[start][0] + 1 <= best[stop][0]):
                    best[stop] = best[start][0] + 1, start, ways
        if (stop := max(best)) < len(parts):
            raise FormatError(f"the lexicon lacks {shown(parts[stop])}" + f" in {shown(field)}" * (len(parts) > 1))
        found = []
        while stop:
            _, stop, ways = best[stop]
            found.append(ways)
        return found[::-1]


def _parse_units(fields: list[str], known: Container[str]) -> list[str]:
    """Return the fields after a word, less CMUdict's `# comment` and the numbers that may come first.

    Those are the probability in Kaldi's lexiconp.txt, and up to three more for the Montreal Forced Aligner.

    >>> _parse_units("1 0.07 1.04 0.99 n 1 # place".split(), {"n", "1"}), _parse_units(["1", "n"], {"n", "1"})
    (['n', '1'], ['1', 'n'])
    """
    fields = list(takewhile(lambda field: field != "#" or field in known, fields))
    numbers = list(takewhile(re.compile(r"[0-9]+(\.[0-9]+)?(e-?[0-9]+)?").fullmatch, fields[:-1][:4]))
    count = max((i + 1 for i, number in enumerate(numbers) if number not in known), default=0)
    return fields[count:] if count and float(numbers[0]) <= 1 else fields


def _list_alternatives(value: Any) -> list[Sequence[object]]:
    if isinstance(value, str):
        return [value.split()]
    if not isinstance(value, Sequence):
        return [[value]]
    if value and all(isinstance(item, list | tuple) for item in value):
        return list(value)
    if all(isinstance(item, str) for item in value) and any(" " in item for item in value):
        return [item.split() for item in value]
    return [value]
