"""The counts behind an audit: taken on each block, then added up."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from vocable import limits, spec
from vocable._native import _core
from vocable.corpus import Block
from vocable.corpus.loss import CorpusLoss
from vocable.engine import compiler
from vocable.engine.batch import Batch
from vocable.reports.findings import CAUSES, CtcExample
from vocable.reports.statistics.sampling import Line, Sample, lines_at
from vocable.reports.statistics.scripts import NAMES, script_of, script_table
from vocable.tokenizer import Tokenizer
from vocable.vocabulary import SPACE_MARK, Kind

EXAMPLES = 3  # for each cause
CTC_EXAMPLES = 100
_REWRITING = (spec.Case, spec.UnicodeForm, spec.Clean, spec.Replace, spec.GraphemeMap, spec.PieceNormalize)


@dataclass
class Statistics:
    """All that an audit counts. Scripts and causes go by their index in NAMES and CAUSES."""

    loss: CorpusLoss = field(default_factory=CorpusLoss)
    words: int = 0
    characters: Counter[int] = field(default_factory=Counter)  # by code point
    script_words: Counter[int] = field(default_factory=Counter)
    script_tokens: Counter[int] = field(default_factory=Counter)
    script_lost: Counter[int] = field(default_factory=Counter)
    lengths: Counter[int] = field(default_factory=Counter)  # lines, by their number of tokens
    causes: Counter[int] = field(default_factory=Counter)  # lines, by the result of their round trip
    examples: dict[int, list[Line]] = field(default_factory=dict)  # the first for each cause
    first: list[Line] = field(default_factory=list)  # the first lines that are not empty
    longest: tuple[int, Line] | None = None
    used: NDArray[np.int64] = field(default_factory=lambda: np.zeros(0, np.int64))  # how often, by id
    lossy: Sample = field(default_factory=Sample)
    clean: Sample = field(default_factory=Sample)
    timed: int = 0  # lines with a duration
    too_long: int = 0
    too_long_examples: list[CtcExample] = field(default_factory=list)
    seconds: float = 0.0
    timed_tokens: int = 0  # in the lines with a duration
    languages: dict[str, "Statistics"] = field(default_factory=dict)

    def add(self, later: "Statistics") -> None:
        """Add the counts of the next block to these."""
        for name in ("characters", "script_words", "script_tokens", "script_lost", "lengths", "causes"):
            getattr(self, name).update(getattr(later, name))
        for name in ("words", "timed", "seconds", "timed_tokens", "too_long"):
            setattr(self, name, getattr(self, name) + getattr(later, name))
        for name in ("loss", "lossy", "clean"):
            getattr(self, name).add(getattr(later, name))
        for cause, lines in later.examples.items():
            self.examples[cause] = (self.examples.get(cause, []) + lines)[:EXAMPLES]
        self.first = (self.first + later.first)[:EXAMPLES]
        if later.longest and (self.longest is None or later.longest[0] > self.longest[0]):
            self.longest = later.longest
        self.used = self.used + later.used if len(self.used) else later.used
        self.too_long_examples += later.too_long_examples[: CTC_EXAMPLES - len(self.too_long_examples)]
        for name, own in later.languages.items():
            self.languages.setdefault(name, Statistics()).add(own)
        limits.check(len(self.languages), limits.LANGUAGES, what="the number of languages", where="the corpus")

    def for_language(self) -> "Statistics":
        """Return these counts without the large ones, which no report breaks down by language."""
        totals = replace(self.loss, unknown=Counter(), dropped=Counter())
        return replace(self, loss=totals, used=np.zeros(0, np.int64), lossy=Sample(), clean=Sample(), languages={})


class Meter:
    """Computes the statistics of a block for one tokenizer. It pickles, and threads may share it."""

    def __init__(self, tokenizer: Tokenizer, frame_rate: float) -> None:
        self.tokenizer, self.frame_rate = tokenizer, frame_rate
        self._normalizer = compiler.compile_steps([it for it in tokenizer.spec.steps if isinstance(it, _REWRITING)])
        self._rewrites: dict[int, str | None] = {}

    def __reduce__(self) -> tuple[object, ...]:
        return Meter, (self.tokenizer, self.frame_rate)

    def rewrites(self, codes: Iterable[int]) -> dict[str, str]:
        """Return what normalizing makes of each of these characters, for those that it changes."""
        known = self._rewrites
        known.update({code: self._rewrite(chr(code)) for code in set(codes).difference(known)})
        return {chr(code): to for code in codes if (to := known[code]) is not None}

    def _rewrite(self, character: str) -> str | None:
        # The character goes between two digits, so that a space is not stripped and an accent combines with nothing.
        made = "".join(self._normalizer.spans(f"0{character}0", False)).replace(SPACE_MARK, " ")
        made = made.strip(" ").removeprefix("0").removesuffix("0")
        return None if made == character.replace(SPACE_MARK, " ") else made

    @cached_property
    def _token_texts(self) -> tuple[bytes, NDArray[np.int64]]:
        """The bytes of text that each id stands for, end to end, and where each starts."""
        model = self.tokenizer.spec
        suffix = model.decoder.word_end.encode()
        texts = [token.removesuffix(suffix) or b" " for token in model.vocabulary.tokens]
        for token_id in model.vocabulary.ids_of_kind(Kind.BYTE):
            texts[token_id] = bytes([int(model.vocabulary.tokens[token_id][3:5], 16)])
        if model.unknown.id != spec.NO_ID:
            texts[model.unknown.id] = b""
        return b"".join(texts), np.fromiter(accumulate(map(len, texts), initial=0), np.int64)

    def measure(self, block: Block) -> Statistics:
        """Return the counts of `block`, and of each of its languages."""
        stats = self._measure(block)
        parts = block.by_language().items()
        stats.languages = {name: (stats if it is block else self._measure(it)).for_language() for name, it in parts}
        return stats

    def _measure(self, block: Block) -> Statistics:
        batch = block.encode(self.tokenizer, loss=True)
        assert batch.loss is not None
        ids, offsets, scripts = batch.ids, batch.offsets, script_table()
        starts, lengths = _find_starts(block), np.diff(offsets)
        stats = Statistics(loss=CorpusLoss.of(block, batch, self.tokenizer))

        characters, stats.words, script_words = _core.count_text(block.data, scripts)
        stats.characters = Counter(dict(characters))
        stats.characters[ord("\n")] -= len(block)
        stats.script_words = _drop_zeros(script_words)
        stats.script_tokens = _drop_zeros(_core.count_tokens(ids, offsets, *self._token_texts, scripts))
        unknown = _count_by_script(stats.loss.unknown)
        stats.script_tokens += unknown
        stats.script_lost = unknown + _count_by_script(stats.loss.dropped)

        stats.used = np.bincount(ids, minlength=self.tokenizer.id_limit())
        values, counts = np.unique(lengths, return_counts=True)
        stats.lengths = Counter(dict(zip(values.tolist(), counts.tolist(), strict=True)))
        stats.first = lines_at(block, starts, np.flatnonzero(np.diff(starts) > 1)[:EXAMPLES])
        stats.longest = int(lengths.max()), lines_at(block, starts, np.array([lengths.argmax()]))[0]

        causes = self._classify_differences(block, batch, starts, stats.characters)
        causes[batch.loss.rows] = CAUSES.index("lost")
        stats.causes = _drop_zeros(np.bincount(causes).tolist())
        for cause in stats.causes:
            stats.examples[cause] = lines_at(block, starts, np.flatnonzero(causes == cause)[:EXAMPLES])
        is_lossy = causes == CAUSES.index("lost")
        stats.lossy, stats.clean = (Sample.of(block, starts, np.flatnonzero(mask)) for mask in (is_lossy, ~is_lossy))
        if block.durations:
            self._check_ctc(block, batch, stats)
        return stats

    def _classify_differences(
        self, block: Block, batch: Batch, starts: NDArray[np.int64], characters: Counter[int]
    ) -> NDArray[np.uint8]:
        rules = [
            (ord(character), "".join(to.split()), CAUSES.index(rewrite_cause(character, to)))
            for character, to in self.rewrites(characters).items()
        ]
        decoded, edges = _core.decode_rows(self.tokenizer._decoder, batch.ids, batch.offsets)
        found = _core.compare_texts(block.data, starts, decoded, np.frombuffer(edges, np.int64), rules, script_table())
        return np.frombuffer(found, np.uint8).copy()

    def _check_ctc(self, block: Block, batch: Batch, stats: Statistics) -> None:
        """CTC needs a frame for each token, and one for a blank between each two that are equal."""
        ids, offsets = batch.ids, batch.offsets
        is_repeat = np.concatenate([[False], ids[1:] == ids[:-1], [False]])
        is_repeat[offsets] = False
        needed = np.diff(offsets) + np.diff(np.concatenate([[0], np.cumsum(is_repeat)])[offsets])
        durations = np.array(block.durations, float)  # None becomes NaN, for which `<` below is false
        with np.errstate(over="ignore"):
            frames = np.floor(durations * self.frame_rate + 1e-6)  # 0.28 * 25 is a hair under 7
        rows = np.flatnonzero(frames < needed)
        is_timed = ~np.isnan(durations)
        stats.timed, stats.too_long = int(np.count_nonzero(is_timed)), len(rows)
        stats.seconds = float(np.minimum(durations[is_timed], limits.AUDIO_SECONDS).sum())
        stats.timed_tokens = int(np.diff(offsets)[is_timed].sum())
        for row in rows[:CTC_EXAMPLES].tolist():
            key = block.keys[row] if block.keys else None
            sizes = float(durations[row]), int(frames[row]), int(needed[row])
            stats.too_long_examples.append(CtcExample(block.source, block.lines[row], key, *sizes))


def rewrite_cause(character: str, to: str) -> str:
    """Return which of CAUSES it is to rewrite `character` as `to`.

    >>> [rewrite_cause(*pair) for pair in (("\\t", " "), ("ß", "SS"), ("，", ","))]
    ['spacing', 'case', 'rewritten']
    """
    if character.isspace() and not to.strip():
        return "spacing"
    return "case" if to in (character.upper(), character.lower()) else "rewritten"


def _find_starts(block: Block) -> NDArray[np.int64]:
    """Return where each text begins in `block.data`, and where the data ends."""
    if block.multiline is not None:
        return np.fromiter(accumulate((len(text.encode()) + 1 for text in block.multiline), initial=0), np.int64)
    return np.concatenate([[0], np.flatnonzero(np.frombuffer(block.data, np.uint8) == ord("\n")) + 1]).astype(np.int64)


def _count_by_script(texts: Counter[str]) -> Counter[int]:
    counts = [0] * len(NAMES)
    for text, count in texts.items():
        counts[script_of(text)] += count
    return _drop_zeros(counts)


def _drop_zeros(counts: list[int]) -> Counter[int]:
    return Counter({index: count for index, count in enumerate(counts) if count})
