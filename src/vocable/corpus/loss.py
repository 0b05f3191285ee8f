"""The unknown and dropped text of a corpus, counted in bounded memory."""

import re
from collections import Counter
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from vocable._native import _core
from vocable._util.messages import format_count
from vocable.corpus.block import Block
from vocable.engine.base import BaseTokenizer
from vocable.engine.batch import Batch
from vocable.errors import shown
from vocable.spec import Case, Protect, SpaceAround, Spec

MOST_TEXTS = 100_000  # distinct lost texts that are remembered; totals stay exact past it
MOST_CHARACTERS = 100  # of one lost text, which can be a whole line
_HANGUL_GAP = rb"[\xea-\xed][\x80-\xbf]{2} +(?=[\xea-\xed])"  # a syllable, and spaces before another
_LOSSES_BY_CODE: "WeakKeyDictionary[BaseTokenizer, dict[int, list[str]]]" = WeakKeyDictionary()


@dataclass
class CorpusLoss:
    """The text that the ids do not represent, because it was unknown, dropped or erased."""

    unknown: Counter[str] = field(default_factory=Counter)  # what became the unknown token, and how often
    dropped: Counter[str] = field(default_factory=Counter)  # what gave no id at all
    other: Counter[str] = field(default_factory=Counter)  # a description of what the pipeline erases, and how often
    unknown_tokens: int = 0
    dropped_tokens: int = 0
    lines: int = 0  # with unknown or dropped text

    @classmethod
    def of(cls, block: Block, batch: Batch, tokenizer: BaseTokenizer) -> "CorpusLoss":
        """Return the unknown and dropped text in `batch`, which is `block` encoded with `loss=True`."""
        assert batch.loss is not None
        unknown, dropped = _count_shortened(batch.loss.unknown), _count_shortened(batch.loss.dropped)
        totals = unknown.total(), dropped.total(), len(batch.loss.rows)
        if batch.loss.rows and tokenizer.spec.vocabulary.on_bytes:
            unknown, dropped = _count_lost_characters(block.data, tokenizer)
        return cls(unknown, dropped, _count_erased(block.data, tokenizer.spec), *totals)

    def __bool__(self) -> bool:
        return bool(self.lines or self.other)

    def add(self, later: "CorpusLoss") -> None:
        """Count the next block's text too. Past MOST_TEXTS distinct texts, the rarest are forgotten."""
        self.unknown.update(later.unknown)
        self.dropped.update(later.dropped)
        self.other.update(later.other)
        self.unknown_tokens += later.unknown_tokens
        self.dropped_tokens += later.dropped_tokens
        self.lines += later.lines
        if len(self.unknown) > 2 * MOST_TEXTS:
            self.unknown = Counter(sort_by_count(self.unknown, MOST_TEXTS))
        if len(self.dropped) > 2 * MOST_TEXTS:
            self.dropped = Counter(sort_by_count(self.dropped, MOST_TEXTS))

    def sentences(self, most: int = 5) -> list[str]:
        """Return a sentence for each kind of loss, with its `most` frequent texts.

        >>> CorpusLoss(Counter({"吗": 2, "呢": 1}), unknown_tokens=3, lines=2).sentences()
        ["text became the unknown token 3 times; most often '吗' (2), '呢' (1)"]
        """
        kinds = (
            ("became the unknown token", self.unknown_tokens, self.unknown),
            ("was dropped, for want of an unknown token,", self.dropped_tokens, self.dropped),
        )
        return [
            f"text {fate} {format_count(total, 'time')}; most often "
            + ", ".join(f"{shown(text, 30)} ({count:,})" for text, count in sort_by_count(texts, most).items())
            for fate, total, texts in kinds
            if total
        ] + [f"{what}: {format_count(count, 'time')}" for what, count in sort_by_count(self.other).items()]


def sort_by_count(counts: Counter[str], most: int | None = None) -> dict[str, int]:
    """Return the `most` frequent of `counts`, with equals in the order of their text."""
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:most])


def shorten_lost_text(text: str) -> str:
    """Return what a lost text is counted under: itself, or its start if it is very long."""
    return text if len(text) <= MOST_CHARACTERS else text[:MOST_CHARACTERS] + "…"


def _count_shortened(counts: dict[str, int]) -> Counter[str]:
    found = Counter(counts)
    if max(map(len, counts), default=0) > MOST_CHARACTERS:
        for text in [text for text in counts if len(text) > MOST_CHARACTERS]:
            count = found.pop(text)
            found[shorten_lost_text(text)] += count
    return found


def _count_lost_characters(data: bytes, tokenizer: BaseTokenizer) -> tuple[Counter[str], Counter[str]]:
    """Count unknown and dropped tokens by the character they are part of, since a lone byte tells a user nothing."""
    known = _LOSSES_BY_CODE.setdefault(tokenizer, {ord("\n"): []})  # the LF only ends a text
    found: dict[str, Counter[str]] = {"unknown": Counter(), "dropped": Counter()}
    for code, count in _core.count_text(data, b"")[0]:
        if code not in known:
            known[code] = [token.loss for token in tokenizer.explain(chr(code)) if token.loss]
        for loss in known[code]:
            found[loss][chr(code)] += count
    return found["unknown"], found["dropped"]


def _count_erased(data: bytes, spec: Spec) -> Counter[str]:
    """Count the text that normalization erases, which leaves no unknown token behind."""
    found: Counter[str] = Counter()
    case = None
    for step in spec.steps:
        if isinstance(step, Case):
            case = str.upper if step.to == "upper" else str.lower
        elif isinstance(step, Protect) and case:
            for text in (token.text for token in step.tokens if case(token.text) != token.text):
                if count := data.count(text.encode()):
                    found[f"the symbol {shown(text)} cannot match, because case is changed first"] = count
        elif isinstance(step, SpaceAround) and any(low <= ord("한") <= high for low, high in step.ranges):
            has_hangul = any(lead in data for lead in b"\xea\xeb\xec\xed")
            if has_hangul and (count := len(re.findall(_HANGUL_GAP, data))):
                found["a space between Korean words was lost, because every syllable is spaced out"] = count
    return found
