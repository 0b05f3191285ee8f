"""What a word is."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise

from vocable._native import _core
from vocable.engine.base import BaseTokenizer
from vocable.engine.decoding import CJK, SOUTHEAST_ASIAN, UNSPACED
from vocable.patterns import character_class
from vocable.speech import breaks

# Accents, kana voicing marks and variation selectors stay with the character before them.
_ATTACHED = "\u0300-\u036f\u3099\u309a\ufe00-\ufe0f\uff9e\uff9f\U000e0100-\U000e01ef"
_CJK = re.compile(f"[{character_class(CJK)}]")
_SOUTHEAST_ASIAN = re.compile(f"[{character_class(SOUTHEAST_ASIAN)}]")
UNSPACED_CHARACTER = re.compile(f"[{character_class(UNSPACED)}]")


@dataclass(frozen=True, init=False)
class Word:
    """One word of a transcript.

    A word is a run between spaces, with its punctuation. Thai, Lao, Khmer and Burmese are cut into dictionary words.
    Each Chinese or Japanese character or punctuation mark is a word, unless `cjk_words` is true. Korean has spaced
    words, except in byte BPE that lost the spaces, where each syllable is a word.

    A character that is split over tokens spans them all, and a token that holds several words is divided among them by
    their characters. A lone `▁` counts towards the word after it, except among character units. Punctuation at either
    end of a word takes no part in its time, because a recognizer often emits it during a silence.

    Attributes:
        text: The word. The unknown token is a word of its own, spelled as in the vocabulary.
        start: When it starts, in seconds, or None if that is not known.
        end: When it ends, in seconds, or None.
        confidence: The mean of its tokens' confidences, or None.
        index: Where it starts in the transcript's text, in characters.
        heard: False if `align` found that it is not spoken. It then has no length.
        spoken: The reading that `align` heard for it, or None.
    """

    text: str
    start: float | None = None
    end: float | None = None
    confidence: float | None = None
    index: int = field(default=0, repr=False, compare=False)
    heard: bool = field(default=True, repr=False)
    spoken: str | None = field(default=None, repr=False)

    def __init__(
        self,
        text: str,
        start: float | None = None,
        end: float | None = None,
        confidence: float | None = None,
        index: int = 0,
        heard: bool = True,
        spoken: str | None = None,
    ) -> None:
        own = self.__dict__  # three times as quick as a frozen dataclass's own way
        own["text"], own["start"], own["end"] = text, start, end
        own["confidence"], own["index"] = confidence, index
        if spoken is not None or not heard:
            own["heard"], own["spoken"] = heard, spoken


@dataclass(frozen=True)
class Segment:
    """The words between two timestamp tokens.

    Attributes:
        text: Its part of the transcript's text.
        start: When it starts, in seconds.
        end: When it ends, in seconds.
        words: Its words.
    """

    text: str
    start: float
    end: float
    words: list[Word] = field(repr=False)


@cache
def is_silent(character: str) -> bool:
    """Return whether a character is punctuation, a space or a control, none of which is spoken."""
    return _core.is_silent(character)


def spoken_span(text: str, start: int, stop: int) -> tuple[int, int]:
    """Return a word's (start, stop) without the punctuation around it, unless that is all there is.

    >>> spoken_span("(it's),", 0, 7), spoken_span("?!", 0, 2)
    ((1, 5), (0, 2))
    """
    first, end = start, stop
    while first < end and is_silent(text[first]):
        first += 1
    while first < end and is_silent(text[end - 1]):
        end -= 1
    return (first, end) if first < end else (start, stop)


def put_in_reading(word: str, reading: str | None) -> str:
    """Return `reading` between the outer punctuation of `word`, or with no reading, `word`.

    >>> put_in_reading("(42),", "forty two")
    '(forty two),'
    """
    start, stop = spoken_span(word, 0, len(word))
    return word if reading is None else word[:start] + reading + word[stop:]


@cache
def word_pattern() -> re.Pattern[str]:
    """Return the pattern that finds words, for text that no tokenizer decoded.

    >>> word_pattern().findall("我的 iPhone坏了, ok?")
    ['我', '的', 'iPhone', '坏', '了', ',', 'ok?']
    """
    single = character_class(CJK)
    return re.compile(rf"[^\s{single}]+|\S[{_ATTACHED}]*")


def find_words(tok: BaseTokenizer, text: str, cjk_words: bool = False) -> list[tuple[int, int]]:
    """Return the (start, stop) of each word of `text`, as a transcript by `tok` would have them."""
    return word_spans(text, _core.find_runs(tok._decoder, text, bool(cjk_words)), cjk_words)


def word_spans(text: str, runs: list[tuple[int, int]], cjk_words: bool) -> list[tuple[int, int]]:
    """Return the (start, stop) of each word in `runs`.

    >>> text = "“สวัสดีครับ” ok?"
    >>> [text[start:stop] for start, stop in word_spans(text, [(0, 12), (13, 16)], False)]
    ['“สวัสดี', 'ครับ”', 'ok?']
    """
    if not cjk_words and not _SOUTHEAST_ASIAN.search(text):
        return runs
    spans: list[tuple[int, int]] = []
    for start, stop in runs:
        run = text[start:stop]
        if cjk_words and _CJK.match(run):
            ends: Iterable[int] = breaks.word_breaks(run)
        else:
            ends = _dictionary_ends(run) if _SOUTHEAST_ASIAN.search(run) else [len(run)]
        spans += pairwise([start, *(start + end for end in ends)])
    return spans


def _dictionary_ends(run: str) -> Iterator[int]:
    """Yield where each word of a run ends. As in a spaced script, punctuation stays with its word."""
    last_word = ""
    for start, stop in pairwise([0, *breaks.word_breaks(run)]):
        if any(map(str.isalnum, word := run[start:stop])):
            if last_word and _SOUTHEAST_ASIAN.search(last_word + word):
                while unicodedata.category(run[start - 1]) in ("Ps", "Pi", "Sc"):
                    start -= 1
                yield start
            last_word = word
    yield len(run)
