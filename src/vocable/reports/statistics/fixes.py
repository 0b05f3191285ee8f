"""Trying the usual remedies for unknown text, to say which one works."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from typing import NamedTuple

from vocable.reports.findings import Fix
from vocable.reports.statistics.sampling import MOST_CHARACTERS, Sample
from vocable.tokenizer import Tokenizer

_WORTH_NAMING = 0.05  # the share of unknown and dropped text that a fix must remove


class _Remedy(NamedTuple):
    name: str
    apply: Callable[[str], str]
    option: str | None = None


def _remove_punctuation(text: str) -> str:
    # An apostrophe inside a word is part of that word, so it stays.
    def blank_out(mark: re.Match[str]) -> str:
        return " " if unicodedata.category(mark[0])[0] == "P" else mark[0]

    spaced = re.sub(r"[^\w\s']|_|(?<!\w)'|'(?!\w)", blank_out, text)
    if spaced == text:
        return text
    return re.sub(r"(?<=[\u3000-\u9fff]) (?=[\u3000-\u9fff])", "", " ".join(spaced.split()))


_PLAIN_MARKS = str.maketrans("‘’“”–—。、", "''\"\"--.,")
_WIDE_MARKS = str.maketrans(",?!:;()", "，？！：；（）")
# The mildest changes come first, because the earlier one is chosen when two help equally.
_REMEDIES = (
    _Remedy("upper-casing", str.upper, "--case upper"),
    _Remedy("lower-casing", str.lower, "--case lower"),
    _Remedy("composing accents (NFC)", lambda text: unicodedata.normalize("NFC", text)),
    _Remedy("making full-width forms plain (NFKC)", lambda text: unicodedata.normalize("NFKC", text)),
    _Remedy("making quotes, dashes and stops ASCII", lambda text: text.translate(_PLAIN_MARKS)),
    _Remedy("making punctuation full-width", lambda text: text.translate(_WIDE_MARKS)),
    _Remedy("making each run of blanks one space", lambda text: " ".join(text.split())),
    _Remedy("removing punctuation", _remove_punctuation),
    _Remedy("removing spaces", lambda text: "".join(text.split())),
)


def find_fixes(tokenizer: Tokenizer, lossy: Sample, clean: Sample) -> list[Fix]:
    """Return the best change to the transcripts, then that with the next best added, and so on while it helps.

    Lines that had no loss are tried too, since a change can harm them.
    """
    samples = [sample for sample in (lossy, clean) if sample.lines]
    is_estimate = any(
        sample.population > len(sample.lines) or any(len(line.text) >= MOST_CHARACTERS for line in sample.lines)
        for sample in samples
    )

    def estimate_lost(groups: Sequence[list[str]]) -> float:
        counts = (_count_lost_characters(tokenizer, texts) for texts in groups)
        return sum(n * sample.population / len(sample.lines) for n, sample in zip(counts, samples, strict=True))

    texts = [[line.text for line in sample.lines] for sample in samples]
    before = left = estimate_lost(texts) if lossy.lines else 0
    fixes: list[Fix] = []
    names: list[str] = []
    while left and len(fixes) < 3:
        trials = [[list(map(remedy.apply, group)) for group in texts] for remedy in _REMEDIES]
        after, best = min((left if trial == texts else estimate_lost(trial), at) for at, trial in enumerate(trials))
        if left - after < _WORTH_NAMING * (left if fixes else before):
            break
        names.append(_REMEDIES[best].name)
        change = " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
        fixes.append(Fix(change, 1 - after / before, is_estimate, None if fixes else _REMEDIES[best].option))
        texts, left = trials[best], after
    return fixes


def _count_lost_characters(tokenizer: Tokenizer, texts: list[str]) -> int:
    """Count unknown and dropped characters. Tokens would mislead, since a whole unknown sentence can be one."""
    loss = tokenizer.encode_batch(texts, threads=1, loss=True).loss
    assert loss is not None
    return sum(len(text) * count for lost in (loss.unknown, loss.dropped) for text, count in lost.items())
