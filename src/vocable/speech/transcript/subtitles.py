"""Timed words laid out as cues, and written as SRT or VTT."""

import re
import unicodedata
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

from vocable.errors import UsageError, shown
from vocable.speech import breaks
from vocable.speech.timing import check_seconds
from vocable.speech.transcript.abbreviations import is_inside_sentence
from vocable.speech.words import Word, is_silent

VTT_HEADER = "WEBVTT\n\n"
_LINGER_SECONDS = 1.5  # a subtitle disappears at most this long after its last word starts
_FRAME_MILLISECONDS = 40  # one frame of video; a shorter subtitle may never be drawn
_GLIMPSE_SECONDS = 0.5  # how long such a short subtitle is shown instead
_ODD_SPACES = re.compile(r"[\t-\r\x1c-\x1f\x85\u2028\u2029]")
_CONTROLS = re.compile(r"[\0-\x1f\x7f-\x9f]")
# SubRip has no escapes, so an invisible word joiner is put into any text that a player would read as markup.
# FFmpeg drops even a tag that it does not know, such as <unk>, and takes \N, \n and \h for whitespace.
_SRT_MARKUP = re.compile(r"<(?=[^>]*>)|\{(?=\\|\w:)|--(?=>)|\\(?=[Nnh])")
_TWO_DIGITS = [f"{number:02}" for number in range(60)]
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


class Cue(NamedTuple):
    """Lines that show together. Times are milliseconds."""

    start: int
    end: int
    lines: list[str]


@dataclass(slots=True)
class _Unit:
    """Text that stays on one line."""

    text: str
    at: int  # where it is in the transcript's text
    stop: int
    width: int
    spaced: bool  # whether a space comes before it
    opens: bool  # whether it starts a sentence or a segment
    start: float
    heard_until: float
    end: float


def times_of(word: Word) -> tuple[float, float]:
    """Return (start, end). Raises UsageError if the word has none."""
    if word.start is None or word.end is None:
        raise UsageError("subtitles and CTM need times: give each token's start, or ids with Whisper's timestamps")
    return word.start, word.end


def to_milliseconds(time: float) -> int:
    """Return `time`, in seconds, to the nearest millisecond."""
    return round(time * 1000)


class _Widths(dict[int, int]):
    """{code point: the columns that it takes}, filled as characters are met."""

    def __missing__(self, code: int) -> int:
        is_attached = code > 0x7F and unicodedata.category(chr(code)) in ("Mn", "Me", "Cf")
        return self.setdefault(code, 0 if is_attached else 2 if unicodedata.east_asian_width(chr(code)) in "WF" else 1)


_WIDTHS = _Widths()


def _measure_widths(text: str) -> bytes:
    return b"\1" * len(text) if text.isascii() else text.translate(_WIDTHS).encode()


def count_columns(text: str) -> int:
    """Return how wide `text` shows.

    >>> count_columns("ok 好e\\u0301")
    6
    """
    return sum(_measure_widths(text))


def make_cues(
    text: str, words: Sequence[Word], heard_until: Sequence[float], closing: Container[int], layout: CueLayout
) -> list[Cue]:
    """Return cues that hold every word of `text`, and never overlap. `closing` has segments' last words' `index`."""
    groups = _group_units(_make_units(text, words, heard_until, closing, layout), layout)
    if layout.balance:
        _even_out_cues(groups, layout)
    made: list[Cue] = []
    for lines, following in zip(groups, [*groups[1:], None], strict=False):
        first, last = lines[0][0], lines[-1][-1]
        end = max(min(last.end, last.heard_until + _LINGER_SECONDS), first.start + layout.min_seconds)
        if to_milliseconds(end) - to_milliseconds(first.start) < _FRAME_MILLISECONDS:
            end = first.start + _GLIMPSE_SECONDS
        end = min(end, following[0][0].start) if following else end
        start = max(to_milliseconds(first.start), made[-1].end if made else 0)
        even = _balance_lines(lines, layout.line_width) if layout.balance else lines
        texts = ["".join([" " + unit.text if unit.spaced else unit.text for unit in line]).lstrip(" ") for line in even]
        made.append(Cue(start, max(to_milliseconds(end), start + 1), texts))
    return made


def _group_units(units: Sequence[_Unit], layout: CueLayout) -> list[list[list[_Unit]]]:
    """Return `units` grouped into lines, and the lines grouped into cues."""
    groups: list[list[list[_Unit]]] = []
    used, opened, heard_until, pause = 0, 0.0, 0.0, layout.pause - 5e-7  # times are rounded to the microsecond
    for unit in units:
        used += unit.spaced + unit.width
        is_full = used > layout.line_width
        if (
            not groups
            or (is_full and len(groups[-1]) == layout.max_lines)
            or unit.heard_until - opened > layout.max_seconds
            or ((unit.opens or unit.start - heard_until >= pause) and unit.start - opened >= layout.min_seconds)
        ):
            groups.append([[unit]])
            used, opened = unit.width, unit.start
        elif is_full:
            groups[-1].append([unit])
            used = unit.width
        else:
            groups[-1][-1].append(unit)
        heard_until = unit.heard_until
    return groups


def _wrap(units: Sequence[_Unit], width: int) -> list[list[_Unit]]:
    """Return `units` on as few lines of `width` as can be."""
    lines, used = [[units[0]]], units[0].width
    for unit in units[1:]:
        if (used := used + unit.spaced + unit.width) > width:
            lines.append([])
            used = unit.width
        lines[-1].append(unit)
    return lines


def _even_out_cues(groups: list[list[list[_Unit]]], layout: CueLayout) -> None:
    """Move words from each cue that was cut only because it was full to the next, until the two are about as long."""
    for at in reversed(range(1, len(groups))):
        earlier, later = ([unit for line in group for unit in line] for group in groups[at - 1 : at + 1])
        if later[0].opens or later[0].start - earlier[-1].heard_until >= layout.pause:
            continue
        excess = sum(unit.width + unit.spaced for unit in earlier) - sum(unit.width + unit.spaced for unit in later)
        while len(earlier) > (2 if at == 1 or len(later) > 1 else 1):
            unit = earlier[-1]
            excess -= 2 * (unit.width + unit.spaced)
            if (
                (len(later) > 1 and (excess < 0 or unit.start - earlier[0].start < layout.min_seconds))
                or later[-1].heard_until - unit.start > layout.max_seconds
                or len(_wrap([unit, *later], layout.line_width)) > layout.max_lines
            ):
                break
            later.insert(0, earlier.pop())
        groups[at - 1 : at + 1] = _wrap(earlier, layout.line_width), _wrap(later, layout.line_width)


def _balance_lines(lines: list[list[_Unit]], width: int) -> list[list[_Unit]]:
    """Return the same units on as many lines, of which the longest is as short as can be, and the last has two."""
    units = [unit for line in lines for unit in line]
    too_narrow, enough = 0, width
    while len(lines) > 1 and too_narrow + 1 < enough:
        tried = (too_narrow + enough) // 2
        if len(wrapped := _wrap(units, tried)) <= len(lines):
            lines, enough = wrapped, tried
        else:
            too_narrow = tried
    if len(lines) > 1 and len(lines[-1]) == 1 and len(lines[-2]) > 2 and len(_wrap(units[-2:], width)) == 1:
        return [*lines[:-2], lines[-2][:-1], units[-2:]]
    return lines


def _make_units(
    text: str, words: Sequence[Word], heard_until: Sequence[float], closing: Container[int], layout: CueLayout
) -> list[_Unit]:
    """Return the words, joined where no line may start between them, and cut where one is wider than a line."""
    text = text if text.isprintable() else _CONTROLS.sub("\ufffd", _ODD_SPACES.sub(" ", text))
    legal, sentences = breaks.line_breaks(text), breaks.sentence_breaks(text)
    is_plain, stands_alone = text.isascii(), breaks.stands_alone
    widths = _measure_widths(text)
    is_narrow = widths.count(1) == len(text)
    units: list[_Unit] = []
    stop, closed = 0, False
    for i, word in enumerate(words):
        at, start, end = word.index, word.start, word.end
        if start is None or end is None:
            start, end = times_of(word)
        if not (shown_text := text[at : at + len(word.text)]):
            continue
        opens = closed or (
            at in sentences and not is_inside_sentence([w.text for w in words[max(0, i - 3) : i]], shown_text)
        )
        spaced, stop = at > stop, at + len(shown_text)
        width = stop - at if is_narrow else sum(widths[at:stop])
        unit = _Unit(shown_text, at, stop, width, spaced, opens, start, heard_until[i], end)
        # A segment is a text of its own, so the line rules do not tie its words to the one before.
        may_start = at in legal or (closed and not all(map(is_silent, shown_text)))
        if may_start and not (is_plain or at == 0 or (text[at - 1] == " " and stands_alone(text[at]))):
            may_start = not breaks.splits_syllable(text, at)
        closed = at in closing
        if may_start or not units:
            units.append(unit)
        else:
            _join(units[-1], unit)
    if max(map(attrgetter("width"), units), default=0) <= layout.line_width:
        return units
    return [part for unit in units for part in (_cut(unit, text, legal) if unit.width > layout.line_width else (unit,))]


def _join(last: _Unit, unit: _Unit) -> None:
    # A recognizer may write a stop only when the next sentence starts, or an opening quote long before its word.
    if not all(map(is_silent, unit.text)):
        last.start = unit.start if all(map(is_silent, last.text)) else last.start
        last.heard_until, last.end = unit.heard_until, unit.end
    last.text += " " * unit.spaced + unit.text
    last.stop = unit.stop
    last.width += unit.spaced + unit.width


def _cut(unit: _Unit, text: str, legal: Container[int]) -> Iterator[_Unit]:
    """Yield `unit` cut wherever the line rules allow it inside a word, in parts that share its time."""
    inside = (at for at in range(unit.at + 1, unit.stop) if at in legal and not text[at].isspace())
    cuts = [at for at in inside if not breaks.splits_syllable(text, at)]
    step = (min(unit.end, unit.heard_until + _LINGER_SECONDS) - unit.start) / (unit.stop - unit.at)
    for at, stop in pairwise([unit.at, *cuts, unit.stop]):
        part, is_first = " ".join(text[at:stop].split()), at == unit.at
        start, end = unit.start + step * (at - unit.at), unit.start + step * (stop - unit.at)
        heard_until, end = (max(start, unit.heard_until), unit.end) if stop == unit.stop else (end, end)
        spaced = unit.spaced if is_first else text[at - 1].isspace()
        yield _Unit(part, at, stop, count_columns(part), spaced, unit.opens and is_first, start, heard_until, end)


def _format_time(time: int, point: str) -> str:
    hours, minute, second = time // 3_600_000, _TWO_DIGITS[time // 60_000 % 60], _TWO_DIGITS[time // 1000 % 60]
    return f"{str(hours).zfill(2)}:{minute}:{second}{point}{str(time % 1000).zfill(3)}"


def _format_period(cue: Cue, point: str) -> str:
    return f"{_format_time(cue.start, point)} --> {_format_time(cue.end, point)}"


def format_srt(listed: Sequence[Cue], first_number: int = 1) -> str:
    """Return the cues in SubRip's form."""
    numbered = enumerate(listed, first_number)
    written = [f"{number}\n{_format_period(cue, ',')}\n{_escape_markup(cue)}\n\n" for number, cue in numbered]
    return "".join(written)


def _escape_markup(cue: Cue) -> str:
    return _SRT_MARKUP.sub("\\g<0>\u2060", "\n".join(cue.lines))


def format_vtt(listed: Sequence[Cue]) -> str:
    """Return the cues in WebVTT's form, without the header."""
    return "".join(
        f"{_format_period(cue, '.')}\n" + "\n".join(cue.lines).translate(_VTT_ESCAPES) + "\n\n" for cue in listed
    )
