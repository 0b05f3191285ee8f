"""Groups tokens into words, and works out the times of the words from those of the tokens."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache, cached_property
from itertools import repeat

from vocable._native import _core
from vocable.engine import compiler
from vocable.engine.base import BaseTokenizer
from vocable.spec import PieceNormalize
from vocable.speech.timing import Timing, round_seconds
from vocable.speech.token_reader import is_lone_mark, marks_open_words
from vocable.speech.transcript import natural_text
from vocable.speech.words import Word, find_runs, is_silent, spoken_span, word_spans


class WordFinder:
    """The text and words of some tokens. A token's position is its place in `ids` and `parts`."""

    def __init__(
        self,
        tok: BaseTokenizer,
        ids: Sequence[int],
        parts: Sequence[bytes],
        cuts: Iterable[int],
        *,
        errors: str | None,
        cjk_words: bool,
    ) -> None:
        """A new word starts at each position of `cuts`. Raises BrokenTextError as `errors` asks."""
        self._spec, self._ids, self._parts, self._cjk_words = tok.spec, ids, parts, cjk_words
        raw, self.broken_bytes = natural_text.decode_characters(parts, errors or tok.spec.decoder.broken)
        self.spaced_text = raw.text
        self.text, self.first, self.last = natural_text.make_natural(raw, tok)
        places = sorted({bisect_left(self.first, cut) for cut in cuts})
        self.runs = find_runs(self.text, places, tok._unspaced_ranges, cjk_words)

    @cached_property
    def spans(self) -> list[tuple[int, int]]:
        """The (start, stop) of each word in `text`."""
        return word_spans(self.text, self.runs, self._cjk_words)

    def words(
        self, timed: Timing | None, scores: Sequence[float] | None, earliest: float = 0.0
    ) -> tuple[list[Word], list[float]]:
        """Return the words, and when the last token of each starts. None starts before `earliest`."""
        text, first, last = self.text, self.first, self.last
        means: Iterable[float | None] = repeat(None)
        if scores is not None:
            held = (scores[first[start] : last[stop - 1] + 1] for start, stop in self.spans)
            means = (own[0] if len(own) == 1 else math.fsum([score / len(own) for score in own]) for own in held)
        starts, last_starts, ends = self._time_words(timed, earliest) if timed else ([], [], [])
        texts, places = [text[start:stop] for start, stop in self.spans], [start for start, _ in self.spans]
        return list(map(Word, texts, starts or repeat(None), ends or repeat(None), means, places)), last_starts

    def _time_words(self, timed: Timing, start: float) -> tuple[list[float], list[float], list[float]]:
        """Return when each word starts, when its last token does, and when it ends. Punctuation is ignored."""
        text, spans, first, last, parts = self.text, self.spans, self.first, self.last, self._parts
        opens, (token_starts, token_ends) = marks_open_words(self._spec), timed
        starts, last_starts, ends = [], [], []
        taken = -1  # the last token of the word before
        heads = [first[at] for at, _ in spans]
        for (at, stop), head, next_head in zip(spans, heads, [*heads[1:], -1], strict=False):
            tail = closing = last[stop - 1]
            if not (text[at].isalnum() and text[stop - 1].isalnum()):
                at, stop = spoken_span(text, at, stop)
                head, tail = first[at], last[stop - 1]
            if head == taken:
                own = self._interpolate_time(timed, head, at)
            elif opens and head - 1 > taken and parts[head - 1] == b" " and self._follows_mark(head):
                own = token_starts[head - 1]
            else:
                own = token_starts[head]
            start = own if own > start else start
            last_start = own if tail == taken else token_starts[tail]
            last_start = last_start if last_start > start else start
            end = self._interpolate_time(timed, tail, stop) if next_head == tail else token_ends[tail]
            starts.append(start)
            last_starts.append(last_start)
            ends.append(end if end > last_start else last_start)
            taken = closing
        return starts, last_starts, ends

    def _follows_mark(self, token: int) -> bool:
        return not self._parts[token].startswith(b" ") and is_lone_mark(self._spec, self._ids[token - 1])

    def _interpolate_time(self, timed: Timing, token: int, at: int) -> float:
        """Return when `token` reaches `text[at]`. Its time is shared by its characters, the spoken ones if any."""
        start, stop = bisect_left(self.last, token), bisect_right(self.first, token)
        sides = ["".join(part.split()) for part in (self.text[start:at], self.text[at:stop])]
        spoken = [len(side) - sum(map(is_silent, side)) for side in sides]
        done, left = spoken if any(spoken) else map(len, sides)
        return round_seconds(timed.starts[token] + (timed.ends[token] - timed.starts[token]) * done / (done + left))


@cache
def _compile_denormalizer(rules: PieceNormalize) -> _core.Pipeline:
    return compiler.compile_steps([rules])


def denormalize(text: str, words: Sequence[Word], rules: PieceNormalize) -> tuple[str, list[Word]]:
    """Return `text` and its words after SentencePiece's denormalizer, which runs on each word alone."""
    pipeline = _compile_denormalizer(rules)
    parts, rewritten, at, size = [], [], 0, 0
    for word in words:
        gap, new = text[at : word.index], "".join(pipeline.spans(word.text, False))
        parts += [gap, new]
        rewritten.append(replace(word, text=new, index=size + len(gap)))
        at, size = word.index + len(word.text), size + len(gap) + len(new)
    return "".join(parts), rewritten
