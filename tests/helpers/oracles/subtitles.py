"""Cues in plain Python, with every break from ICU and every grapheme from the regex package."""

import re
import unicodedata
from dataclasses import dataclass
from itertools import pairwise

import regex

from vocable.speech import breaks
from vocable.speech.transcript.abbreviations import is_inside_sentence
from vocable.speech.words import is_silent


@dataclass
class Unit:
    text: str
    at: int
    stop: int
    spaced: bool
    opens: bool
    start: float
    heard_until: float
    end: float


def count_columns(text):
    shown = [c for c in text if c.isascii() or unicodedata.category(c) not in ("Mn", "Me", "Cf")]
    return len(shown) + sum(unicodedata.east_asian_width(c) in "WF" for c in shown)


def write_line(units):
    return "".join(" " * unit.spaced + unit.text for unit in units).lstrip(" ")


def make_units(result, width):
    text = re.sub(r"[\0-\x1f\x7f-\x9f]", "\ufffd", re.sub(r"[\t-\r\x1c-\x1f\x85\u2028\u2029]", " ", result.text))
    ends = {grapheme.end() for grapheme in regex.finditer(r"\X", text)}
    whole = [at for at in range(1, len(text)) if text[at - 1] not in "เแโใไເແໂໃໄ" and at in ends]
    legal, sentences = set(whole) & set(breaks.line_breaks(text)), breaks.sentence_breaks(text)
    units = []
    for i, (word, until) in enumerate(zip(result.words, result._heard_until, strict=True)):
        at, stop = word.index, word.index + len(word.text)
        opens = at in sentences and not is_inside_sentence([it.text for it in result.words[:i]], text[at:stop])
        unit = Unit(text[at:stop], at, stop, i > 0 and at > units[-1].stop, opens, word.start, until, word.end)
        if not units or at in legal:
            units.append(unit)
            continue
        last = units[-1]
        if not all(map(is_silent, unit.text)):
            last.start = unit.start if all(map(is_silent, last.text)) else last.start
            last.heard_until, last.end = unit.heard_until, unit.end
        last.text, last.stop = last.text + " " * unit.spaced + unit.text, stop
    for unit in units:
        if count_columns(unit.text) <= width:
            yield unit
            continue
        cuts = [at for at in range(unit.at + 1, unit.stop) if at in legal and not text[at].isspace()]
        step = (min(unit.end, unit.heard_until + 1.5) - unit.start) / (unit.stop - unit.at)
        for at, stop in pairwise([unit.at, *cuts, unit.stop]):
            start, end = unit.start + step * (at - unit.at), unit.start + step * (stop - unit.at)
            times = (max(start, unit.heard_until), unit.end) if stop == unit.stop else (end, end)
            spaced = unit.spaced if at == unit.at else text[at - 1].isspace()
            yield Unit(" ".join(text[at:stop].split()), at, stop, spaced, unit.opens and at == unit.at, start, *times)


def lay_out(result, width):
    """Return the lines of each cue of a transcript with no segments, for two lines of `width` and no limits of time."""
    cues = []
    for unit in make_units(result, width):
        is_full = cues and count_columns(write_line([*cues[-1][-1], unit])) > width
        if not cues or unit.opens or (is_full and len(cues[-1]) == 2):
            cues.append([[unit]])
        else:
            cues[-1].append([unit]) if is_full else cues[-1][-1].append(unit)
    return [list(map(write_line, cue)) for cue in cues]
