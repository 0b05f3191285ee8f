"""Where text may be cut, by ICU: between dictionary words, lines (UAX #14) and sentences (UAX #29).

Positions count characters. Each of the three raises MissingExtraError if icu4py is not installed.
"""

import re
import sys
from functools import cache
from importlib import import_module
from itertools import accumulate
from typing import Any

from vocable._native import _core
from vocable.errors import MissingExtraError

_SURROGATE = re.compile("[\ud800-\udfff]")
_CLOSERS = r"""[\p{Pe}\p{Pf}"']*\s*"""
_STOPS = rf"\p{{Sentence_Terminal}}{_CLOSERS}"


@cache
def _compile(source: str) -> Any:
    import regex

    return regex.compile(source)


def import_icu() -> Any:
    """Return icu4py's breakers."""
    try:
        return sys.modules.get("icu4py.breakers") or import_module("icu4py.breakers")
    except ImportError as error:
        raise MissingExtraError(
            "Subtitles and dictionary words (Thai, Lao, Khmer, Burmese, and Chinese or Japanese if asked for) "
            "need the package icu4py. Run: pip install icu4py"
        ) from error


def _run_icu(breaker: str, text: str) -> list[int]:
    """Return where each part ends."""
    # Lengths are summed because ICU's offsets count UTF-16 units. Its root locale has the strict rules for Japanese.
    return list(accumulate(map(len, getattr(import_icu(), breaker)(_SURROGATE.sub("\ufffd", text), "und"))))


def _find_ends(source: str, text: str) -> list[int]:
    return [match.end() for match in _compile(source).finditer(text)]


def splits_syllable(text: str, at: int) -> bool:
    """Return whether a cut before `text[at]` would fall inside a grapheme, or part a vowel from its consonant.

    >>> [splits_syllable("เพื่อ", at) for at in (1, 2, 3, 4)]
    [True, True, True, False]
    """
    return _core.splits_syllable(text, at)


def word_breaks(text: str) -> list[int]:
    """Return where each dictionary word or other part of `text` ends."""
    return [at for at in _run_icu("WordBreaker", text) if at == len(text) or not splits_syllable(text, at)]


def line_breaks(text: str) -> list[int]:
    """Return where the line rules let a line start. The caller asks `splits_syllable` of those that it uses."""
    return _run_icu("LineBreaker", text)


def sentence_breaks(text: str) -> set[int]:
    """Return where the sentences of `text`, which has no line ends, start.

    >>> sorted(sentence_breaks("It is approx. five. Yes… no") - {27})
    [20, 25]
    """
    # ICU takes a stop before a small letter for an abbreviation's, but some recognizers write no capitals.
    ends = _find_ends(_STOPS, text) if text.islower() else _run_icu("SentenceBreaker", text)
    # The ellipsis, Tibetan's shad and Greek's question mark, which UAX #29 leaves to locales.
    if not text.isascii() and any(map(text.__contains__, "…།\u037e;")):
        ends += _find_ends(rf"(?:[…།\u037e]|;(?<=\p{{Greek}};)){_CLOSERS}", text)
    return set(ends)
