"""Timed words as cues, which the core lays out, and written as SRT or VTT."""

import operator
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from vocable._native import _core
from vocable.errors import UsageError, shown
from vocable.speech import breaks
from vocable.speech.timing import check_seconds
from vocable.speech.transcript.abbreviations import is_inside_sentence
from vocable.speech.words import Word

VTT_HEADER = "WEBVTT\n\n"
_NEEDS_TIMES = "subtitles and CTM need times: give each token's start, or ids with Whisper's timestamps"
_ODD_SPACES = re.compile(r"[\t-\r\x1c-\x1f\x85\u2028\u2029]")
_CONTROLS = re.compile(r"[\0-\x1f\x7f-\x9f]")
# SubRip has no escapes, so an invisible word joiner is put into any text that a player would read as markup.
# FFmpeg drops even a tag that it does not know, such as <unk>, and takes \N, \n and \h for whitespace.
_SRT_MARKUP = re.compile(r"<(?=[^>]*>)|\{(?=\\|\w:)|--(?=>)|\\(?=[Nnh])")
_VTT_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


@dataclass(frozen=True)
class CueLayout:
    """The options of `Transcript.to_srt`. Raises UsageError for one that cannot work."""

    line_width: int
    max_lines: int
    pause: float
    max_seconds: float
    min_seconds: float = 0
    balance: bool = False

    def __post_init__(self) -> None:
        for name, least in (("line_width", 2), ("max_lines", 1)):
            if not hasattr(value := getattr(self, name), "__index__") or value < least:
                raise UsageError(f"{name} must be a whole number from {least} up, not {shown(value)}")
        for name in ("pause", "max_seconds"):
            check_seconds(name, getattr(self, name), least=0.001)
        check_seconds("min_seconds", self.min_seconds)

    @cached_property
    def native(self) -> _core.CueLayout:
        """The same for the core."""
        width, lines = (min(operator.index(size), 2**31) for size in (self.line_width, self.max_lines))
        pause, most, least = map(float, (self.pause, self.max_seconds, self.min_seconds))
        return _core.CueLayout(width, lines, pause, most, least, bool(self.balance))


_cached_layout = lru_cache(16, typed=True)(CueLayout)


def check_layout(*options: Any) -> CueLayout:
    """Return `CueLayout(*options)`, which takes a tenth of the time of a short transcript's subtitles to check."""
    try:
        return _cached_layout(*options)
    except TypeError:  # one has no hash
        return CueLayout(*options)


class Cue(NamedTuple):
    """Lines that show together. Times are milliseconds."""

    start: int
    end: int
    lines: list[str]


def times_of(word: Word) -> tuple[float, float]:
    """Return (start, end). Raises UsageError if the word has none."""
    if word.start is None or word.end is None:
        raise UsageError(_NEEDS_TIMES)
    return word.start, word.end


def to_milliseconds(time: float) -> int:
    """Return `time`, in seconds, to the nearest millisecond."""
    return round(time * 1000)


def _count_columns(code: int) -> int:
    is_attached = code > 0x7F and unicodedata.category(chr(code)) in ("Mn", "Me", "Cf")
    return 0 if is_attached else 2 if unicodedata.east_asian_width(chr(code)) in "WF" else 1


def make_cues(
    text: str, words: Sequence[Word], heard_until: Sequence[float], closing: Iterable[int], layout: CueLayout
) -> list[Cue]:
    """Return cues that hold every heard word of `text`. `closing` has the `index` of segments' last words."""
    breaks.import_icu()  # also where this text would not need it
    text = text if text.isprintable() else _CONTROLS.sub("\ufffd", _ODD_SPACES.sub(" ", text))
    sentences: list[set[int]] = []

    def opens_sentence(i: int) -> bool:
        if not sentences:
            sentences.append(breaks.sentence_breaks(text))
        if (at := words[i].index) not in sentences[0]:
            return False
        before = [word.text for word in words[max(0, i - 3) : i] if word.heard]
        return not is_inside_sentence(before, text[at : at + len(words[i].text)])

    made = _core.make_cues(
        text,
        _count_columns,
        tuple(words),
        heard_until,
        sorted(closing),
        breaks.line_breaks,
        opens_sentence,
        layout.native,
    )
    if made is None:
        raise UsageError(_NEEDS_TIMES)
    return list(map(Cue._make, made))


def format_srt(listed: Sequence[Cue], first_number: int = 1) -> str:
    """Return the cues in SubRip's form."""
    written = ""
    for number, (start, end, lines) in enumerate(listed, first_number):
        text = "\n".join(lines)
        if "<" in text or "{" in text or "--" in text or "\\" in text:
            text = _SRT_MARKUP.sub("\\g<0>\u2060", text)
        written += f"{number}\n{_core.format_period(start, end, ',')}\n{text}\n\n"
    return written


def format_vtt(listed: Sequence[Cue]) -> str:
    """Return the cues in WebVTT's form, without the header."""
    return "".join(
        f"{_core.format_period(start, end, '.')}\n" + "\n".join(lines).translate(_VTT_ESCAPES) + "\n\n"
        for start, end, lines in listed
    )
