"""Timed words from a recognizer that is still running."""

import codecs
from array import array
from bisect import bisect_left
from dataclasses import replace
from typing import SupportsFloat, SupportsIndex

from vocable._native import _core
from vocable.engine.base import BaseTokenizer
from vocable.engine.decoding import Ids
from vocable.errors import UsageError
from vocable.speech import timing
from vocable.speech.timing import Numbers, Timing
from vocable.speech.token_reader import TokenReader
from vocable.speech.transcript.timed_words import WordFinder, check_errors
from vocable.speech.words import Word

_LOOK_BACK = 16  # tokens before the new ones that show whether a long run goes on


class LiveTranscript:
    """Gives each timed word once nothing that follows can change it. It belongs to one thread at a time.

    The words of all calls to `push` and of `flush` equal those of `Tokenizer.transcript` on all the ids. A word is
    whole when a space, another word, a tag or a timestamp follows it. Dictionary words wait for the end of their
    unspaced run, or for punctuation such as `，`, because later text can change the cut.

    Args:
        tok: The recognizer's tokenizer.
        frame_shift: The seconds in a frame. With it, times count frames, and without it seconds.
        offset: Seconds to add to every time.
        errors: What broken bytes become, as in `Tokenizer.transcript`.
        cjk_words: Whether Chinese and Japanese are cut into dictionary words, and not characters.

    Attributes:
        tags: The tags since the last `flush`.

    Raises:
        UsageError: An option has a value that cannot work.

    Examples:
        >>> tok = vocable.train(["hi you"], kind="char")
        >>> live = LiveTranscript(tok, frame_shift=0.5)
        >>> [word.text for word in live.push(tok.encode("hi you"), range(6)) + live.flush()]
        ['hi', 'you']
    """

    def __init__(
        self,
        tok: BaseTokenizer,
        *,
        frame_shift: float | None = None,
        offset: float = 0.0,
        errors: str | None = None,
        cjk_words: bool = False,
    ) -> None:
        check_errors(errors)
        self._tok, self._errors, self._cjk_words = tok, errors, cjk_words
        self._frame_shift, self._unit = frame_shift, timing.time_unit(frame_shift)
        self._offset = timing.check_seconds("offset", offset)
        self._reset()

    def _reset(self) -> None:
        self.tags: list[str] = []
        self._reader = TokenReader(self._tok)
        self._times = array("d")  # of every id, for the median gap; with a frame shift, only the last
        self._given: tuple[bool, bool] | None = None  # whether ends and confidences come too
        # The tokens of text that are still needed. Without end times, the last may not have its end yet.
        self._ids: list[int] = []
        self._parts: list[bytes] = []
        self._timed = Timing([], [])
        self._scores: list[float] = []
        self._cuts: list[int] = []
        self._returned = 0  # how many of their words have been returned
        self._earliest = 0.0  # the earliest time at which their first word may start

    def push(
        self,
        ids: Ids | SupportsIndex,
        times: Numbers | SupportsFloat,
        ends: Numbers | SupportsFloat | None = None,
        confidences: Numbers | SupportsFloat | None = None,
    ) -> list[Word]:
        """Take the next id, or several, and return the words that are now whole. After an error, none is taken.

        Args:
            ids: One id, or several.
            times: Each token's start, counted from the start of the stream.
            ends: Each token's end. Give it in every push or in none.
            confidences: One number for each token. Give it in every push or in none.

        Raises:
            IdError: An id is outside the vocabulary.
            UsageError: The times are out of order, or the arguments do not match the ids.

        Examples:
            >>> tok = vocable.train(["hi you"], kind="char")
            >>> live = LiveTranscript(tok, frame_shift=0.5)
            >>> live.push(tok.encode("hi you"), range(6))
            [Word(text='hi', start=0.0, end=1.0, confidence=None)]
        """
        checked = self._tok._decoder.checked(ids)
        given_ends = None if ends is None else _to_list(ends)
        starts, stops = timing.check_times(_to_list(times), given_ends, len(checked), self._unit)
        scores = [] if confidences is None else timing.check_numbers("confidences", _to_list(confidences), len(checked))
        if not checked:
            return []
        if self._times and starts[0] < self._times[-1]:
            raise UsageError(f"times must be in order, but {starts[0]:g} comes after {self._times[-1]:g}")
        if self._given not in (None, given := (ends is not None, confidences is not None)):
            raise UsageError("give ends and confidences in every push or in none, until the next flush")
        read, seconds = self._reader.read(checked), self._to_seconds(starts)
        self._given = given
        if self._frame_shift is not None:
            del self._times[:]
        self._times.extend(starts)

        if len(self._timed.ends) < len(self._ids):
            self._timed.ends.append(seconds[0])
        known_ends = seconds[1:] if stops is None else self._to_seconds(stops)
        self.tags += read.tags
        self._cuts = sorted({*self._cuts, *(len(self._ids) + cut for cut in read.cuts)})
        self._ids += read.ids
        self._parts += read.parts
        self._timed.starts.extend(seconds[at] for at in read.kept)
        self._timed.ends.extend(known_ends[at] for at in read.kept if at < len(known_ends))
        self._scores += [scores[at] for at in read.kept] if scores else []
        return [] if self._is_inside_run(len(read.ids)) else self._take_whole_words(final=False)

    def flush(self) -> list[Word]:
        """Return the words that were held back, and start again. This clears `tags`, so read them first.

        Examples:
            >>> tok = vocable.train(["hi you"], kind="char")
            >>> live = LiveTranscript(tok, frame_shift=0.5)
            >>> live.push(tok.encode("hi"), [0, 1]), live.flush()
            ([], [Word(text='hi', start=0.0, end=1.0, confidence=None)])
        """
        try:
            if len(self._timed.ends) < len(self._ids):
                self._timed.ends.extend(self._to_seconds([_core.last_end(self._times, self._frame_shift is not None)]))
            return self._take_whole_words(final=True)
        finally:
            self._reset()

    def _to_seconds(self, times: list[float]) -> list[float]:
        return timing.to_seconds(times, self._unit, self._offset)

    def _is_inside_run(self, new: int) -> bool:
        """Return whether the `new` tokens only lengthen a long run. Reading it all at each push would be quadratic."""
        if (start := len(self._ids) - new - _LOOK_BACK) <= 0:
            return False
        parts, settled = _drop_partial_character(self._parts[start:])
        cuts = [cut - start for cut in self._cuts if cut > start]
        found = WordFinder(self._tok, self._ids[start:], parts, cuts, errors="replace", cjk_words=self._cjk_words)
        # The first few tokens may be the rest of a character, and so look like a run of their own.
        is_old = bool(found.runs) and found.first[found.runs[-1][0]] < _LOOK_BACK // 2
        return is_old and not self._last_run_is_closed(found, settled, cuts)

    def _take_whole_words(self, *, final: bool) -> list[Word]:
        parts, settled = (self._parts, len(self._ids)) if final else _drop_partial_character(self._parts)
        found = WordFinder(self._tok, self._ids, parts, self._cuts, errors=self._errors, cjk_words=self._cjk_words)
        runs = found.runs if final or self._last_run_is_closed(found, settled, self._cuts) else found.runs[:-1]
        settled = min(settled, len(self._timed.ends))  # the tokens whose text and times are certain
        runs = [run for run in runs if found.last[run[1] - 1] < settled]
        whole = bisect_left(found.spans, (runs[-1][1],)) if runs else 0
        if whole <= self._returned:
            return []
        timed = Timing(self._timed.starts, self._timed.ends + self._timed.starts[len(self._timed.ends) :])
        words = found.words(timed, self._scores, self._earliest)[:whole]
        new, self._returned = words[self._returned :], whole
        self._forget(found, runs, words)
        if not self._tok.spec.decoder.denormalize:
            return new
        return [replace(word, text=_core.denormalize(self._tok._decoder, word.text)) for word in new]

    def _last_run_is_closed(self, found: WordFinder, settled: int, cuts: list[int]) -> bool:
        if not found.runs:
            return False
        rules = self._tok.spec.decoder
        is_cut = any(found.first[-1] < cut <= settled for cut in cuts) and not rules.funasr
        # Tokenizing may have put a space between a character and the rest of its word, or its combining mark.
        code = ord(found.text[-1])
        space_may_go = rules.attach or rules.funasr or any(a <= code <= b for a, b in self._tok._unspaced_ranges)
        return is_cut or (found.spaced_text[-1].isspace() and not space_may_go)

    def _forget(self, found: WordFinder, runs: list[tuple[int, int]], words: list[Word]) -> None:
        """Drop the tokens of as many of `runs` as can be, so that the rest reads the same without them."""
        for _, stop in reversed(runs):
            count = found.last[stop - 1] + 1
            shared = found.text[stop : bisect_left(found.first, count)].strip()
            if not shared and not b"\x80" <= b"".join(self._parts[count:])[:1] < b"\xc0":
                dropped = bisect_left(found.spans, (stop,))
                for column in (self._ids, self._parts, *self._timed, self._scores):
                    del column[:count]
                self._cuts = [cut - count for cut in self._cuts if cut > count]
                self._returned -= dropped
                self._earliest = words[dropped - 1].start or 0.0
                return


def _to_list(values: Numbers | SupportsFloat) -> Numbers:
    listed = values.tolist() if hasattr(values, "tolist") else values
    return [listed] if isinstance(listed, int | float) else listed  # type: ignore[return-value]


def _drop_partial_character(parts: list[bytes]) -> tuple[list[bytes], int]:
    """Return `parts` without the last bytes that may still become a character, and how many are left as they were."""
    decoder = codecs.getincrementaldecoder("utf-8")("ignore")
    decoder.decode(b"".join(parts)[-3:])
    waiting, whole, parts = len(decoder.getstate()[0]), len(parts), list(parts)
    while waiting:
        whole -= 1
        parts[whole], waiting = parts[whole][:-waiting], max(0, waiting - len(parts[whole]))
    return parts, whole
