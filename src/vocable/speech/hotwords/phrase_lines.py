"""Reads a list of hotwords: each line's phrase, and the options at its end."""

import math
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass

from vocable import limits
from vocable._io.files import StrPath, read_lines
from vocable._util.options import option
from vocable.errors import FormatError, LimitError, UsageError, WrongTypeError, shown
from vocable.speech.words import UNSPACED_CHARACTER

_NUMBER = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_MISPLACED_BOOST = re.compile(rf"(?:^|\s)[:：]\s*{_NUMBER}(?:\s|$)")
_GLUED_BOOST = re.compile(rf"(?<=[^\s0-9])[:：]({_NUMBER})$")
_COLUMN_BOOST = re.compile(rf"\t *({_NUMBER})$")
_WEIGHT = re.compile(rf"\s({_NUMBER})$")
_OPTIONS = {":": "boost", "：": "boost"}
_KEYWORD_OPTIONS = _OPTIONS | {"#": "threshold", "@": "label"}
_FLOAT32_RANGE = 1e-30, 1e30  # sherpa-onnx aborts on a number that float32 cannot hold
_MOST_FUNASR_WEIGHT = 100


@dataclass(slots=True)
class Line:
    """One line that is not blank."""

    number: int  # from 1
    phrase: str
    boost: float | None = None
    threshold: float | None = None
    label: str | None = None
    fault: str | None = None  # why it cannot be used


def read(source: StrPath | Iterable[str], *, keywords: bool, weights: bool | None) -> list[Line]:
    """Return the lines of a file or a list. `encode_hotwords` gives the options.

    >>> [(line.phrase, line.boost) for line in read(["a :2", "", "b 20"], keywords=False, weights=True)]
    [('a', 2.0), ('b', 20.0)]
    """
    if not isinstance(source, str | os.PathLike | Iterable):
        raise WrongTypeError(f"hotwords must be a path or a list of lines, not {shown(source)}")
    lines = []
    for number, text in enumerate(read_lines(source) if isinstance(source, str | os.PathLike) else source, 1):
        if not isinstance(text, str):
            raise WrongTypeError(f"line {number} of the hotwords must be a str, not {shown(text)}")
        if phrase := text.removeprefix("\ufeff").strip():
            lines.append(Line(number, phrase))
    if weights is None:
        _refuse_ambiguous_numbers(lines)
    for line in lines:
        try:
            _take_options(line, _KEYWORD_OPTIONS if keywords else _OPTIONS, weights)
        except (FormatError, LimitError) as error:
            line.fault = str(error)
    return lines


def _refuse_ambiguous_numbers(lines: list[Line]) -> None:
    """Raise UsageError if this may be FunASR's `phrase 20`, which looks just like "Windows 11".

    It may be if every line ends in a number, and at least half of those are in FunASR's range; or if half of the
    lines have a space before a number in a script that needs none. A list that marks any boost with `:` is not.
    """
    numbered = [(line, found) for line in lines if (found := _find_number(_WEIGHT, line.phrase))]
    bare = [(line, found) for line, found in numbered if not _find_number(_COLUMN_BOOST, line.phrase)]
    if not bare or any(_MISPLACED_BOOST.search(line.phrase[-40:]) for line in lines):
        return
    in_range = sum(0 < float(found[1]) <= _MOST_FUNASR_WEIGHT for _, found in numbered)
    unspaced = sum(bool(UNSPACED_CHARACTER.match(line.phrase[: found.start()].rstrip()[-1])) for line, found in bare)
    if 2 * max(in_range * (len(numbered) == len(lines)), unspaced) >= len(lines):
        line = bare[0][0]
        raise UsageError(
            f"line {line.number} of the hotwords, {shown(line.phrase)}, ends in a number that may be its boost or a "
            f"part of the phrase. If such numbers are boosts, pass {option(weights=True)}. "
            f"If they are text, pass {option(weights=False)}."
        )


def _find_number(pattern: re.Pattern[str], phrase: str) -> re.Match[str] | None:
    found = pattern.search(phrase, max(0, len(phrase) - 40)) if phrase[-1].isdigit() else None
    return None if found and phrase[: found.start()].rstrip().endswith((":", "：")) else found


def _take_options(line: Line, options: dict[str, str], weights: bool | None) -> None:
    limits.check(len(line.phrase), limits.PHRASE_CHARS, what="its length", where="the line")
    for pattern in (_WEIGHT, _GLUED_BOOST) if weights else (_COLUMN_BOOST,) if weights is None else ():
        if found := _find_number(pattern, line.phrase):
            line.phrase, line.boost = (
                line.phrase[: found.start()].rstrip(),
                _parse_option_number("boost", ":" + found[1]),
            )
            break
    phrase = line.phrase
    while True:
        *rest, last = phrase.rsplit(None, 1)
        if (name := options.get(last[0])) is None:
            break
        if getattr(line, name) is not None:
            raise FormatError(f"it has more than one {name}")
        if not rest:
            raise FormatError(f"it has a {name}, but no phrase")
        setattr(line, name, last[1:] if name == "label" else _parse_option_number(name, last))
        phrase = rest[0]
    if (":" in phrase or "：" in phrase) and _MISPLACED_BOOST.search(phrase):
        raise FormatError("a boost must be the last field, with no space inside, like :2.5")
    if weights is None and line.boost is None and _find_number(_GLUED_BOOST, phrase):
        raise FormatError(
            f"if its last number is a boost, pass {option(weights=True)}. If it is text, pass {option(weights=False)}"
        )
    line.phrase = phrase


def is_boost(value: float) -> bool:
    """Return whether `value` can be a boost."""
    return value == 0 or _FLOAT32_RANGE[0] < abs(value) < _FLOAT32_RANGE[1]


def _parse_option_number(name: str, text: str) -> float:
    value = float(text[1:]) if re.fullmatch(_NUMBER, text[1:]) else math.nan
    if not is_boost(value) or (name == "threshold" and not 0 <= value <= 1):
        wanted = "a number like :2.5" if name == "boost" else "a number from 0 to 1, like #0.25"
        raise FormatError(f"the {name} must be {wanted}, not {shown(text)}")
    return value
