"""Natural text from tokens' bytes, with the tokens that each character came from."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, compress, count, repeat
from typing import NamedTuple

from vocable._native import _core
from vocable.engine.base import BaseTokenizer
from vocable.engine.decoding import CJK
from vocable.errors import BrokenTextError, UsageError, shown
from vocable.patterns import character_class
from vocable.spec import Ranges

_BROKEN_OR_WHOLE = re.compile("([\udc80-\udcff]+)|[^\udc80-\udcff]+")
_STARTS_CHARACTER = bytes(not 0x80 <= byte < 0xC0 for byte in range(256))
# FunASR joins letters that stand alone, as capitals, and digits.
_SPELLED_OUT = re.compile(r"(?<![!-~])(?:[A-Za-z](?: [A-Za-z])+|[0-9]+(?: [0-9]+)+)(?![!-~])")


class Traced(NamedTuple):
    """Text, and for each character the positions of the tokens that hold its first and its last byte."""

    text: str
    first: list[int]
    last: list[int]

    def without(self, gaps: Iterable[tuple[int, int]]) -> "Traced":
        """Return this without the characters of each (start, stop)."""
        kept, at = [], 0
        for start, stop in sorted(gaps):
            if start < stop:
                kept.append(slice(at, start))
                at = max(at, stop)
        if not kept:
            return self
        kept.append(slice(at, None))
        first: list[int] = []
        last: list[int] = []
        for part in kept:
            first += self.first[part]
            last += self.last[part]
        return Traced("".join(map(self.text.__getitem__, kept)), first, last)


def check_errors(errors: str | None) -> None:
    """Raise UsageError unless `errors` is a rule for broken bytes that a transcript can follow."""
    if errors not in (None, "strict", "replace", "ignore", "backslashreplace"):
        raise UsageError(
            f"errors must be None, 'strict', 'replace', 'ignore' or 'backslashreplace', not {shown(errors)}"
        )


def decode_characters(parts: Sequence[bytes], rule: str) -> tuple[Traced, int]:
    """Return the characters of `parts` joined, and the number of bytes that are not UTF-8.

    `rule` treats those: one of Python's handlers, or of `Decoder.broken`. Raises BrokenTextError for "strict".

    >>> decode_characters([b"a\\xe4", b"\\xbd\\xa0", b"\\xff"], "replace")
    (Traced(text='a你�', first=[0, 0, 2], last=[0, 1, 2]), 1)
    """
    data = b"".join(parts)
    try:
        return Traced(data.decode(), *_core.trace_characters(parts)), 0
    except UnicodeDecodeError:
        owners = list(chain.from_iterable(map(repeat, count(), map(len, parts))))  # of each byte
    texts: list[str] = []
    first: list[int] = []
    last: list[int] = []
    at = broken = 0
    for match in _BROKEN_OR_WHOLE.finditer(data.decode(errors="surrogateescape")):
        run = match[0].encode(errors="surrogateescape")
        held, at = owners[at : at + len(run)], at + len(run)
        if not match[1]:
            starts = run.translate(_STARTS_CHARACTER)
            texts.append(match[0])
            first += compress(held, starts)
            last += compress(held, starts[1:] + b"\1")
            continue
        if rule == "strict":
            raise BrokenTextError(f"the ids hold the bytes {shown(run)}, not UTF-8")
        broken += len(run)
        for start, stop in _find_broken_sequences(run, rule):
            texts.append(text := "\ufffd" if rule in ("each", "run") else run[start:stop].decode(errors=rule))
            first += [held[start]] * len(text)
            last += [held[stop - 1]] * len(text)
    return Traced("".join(texts), first, last), broken


def _find_broken_sequences(run: bytes, rule: str) -> Iterator[tuple[int, int]]:
    """Yield the (start, stop) of each part of `run` that `rule` treats as one: a byte, or an unfinished character."""
    start = 0
    while start < len(run):
        size = 1
        while (
            rule == "replace"
            and start + size < len(run)
            and len(run[start : start + size + 1].decode(errors=rule)) == 1
        ):
            size += 1
        yield start, start + size
        start += size


@cache
def _compile_gap_pattern(unspaced_ranges: Ranges, attach: str) -> re.Pattern[str] | None:
    gaps = [rf"\s(?=[{re.escape(attach)}])"] if attach else []
    if unspaced := character_class(unspaced_ranges):
        gaps.insert(0, f" (?<=[{unspaced}] ) *(?=[{unspaced}])")
    return re.compile("|".join(gaps)) if gaps else None


def make_natural(raw: Traced, tok: BaseTokenizer) -> Traced:
    """Return `raw` without the whitespace at its ends, and the spaces that tokenizing put in."""
    text, rules = raw.text, tok.spec.decoder
    gaps = [(0, len(text) - len(text.lstrip())), (len(text.rstrip()), len(text))]
    if pattern := _compile_gap_pattern(tok._unspaced_ranges + (CJK if rules.funasr else ()), rules.attach):
        gaps += [gap.span() for gap in pattern.finditer(text)]
    if rules.funasr:
        gaps += [(at, at + 1) for run in _SPELLED_OUT.finditer(text) for at in range(*run.span()) if text[at] == " "]
        raw = raw._replace(text=_SPELLED_OUT.sub(lambda run: run[0].upper(), text))
    return raw.without(gaps)
