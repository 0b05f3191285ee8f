"""Cutting an aligned recording into utterances whose text can be trusted."""

import math
import re
import unicodedata
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby
from typing import NamedTuple

from vocable.errors import UsageError, WrongTypeError, shown
from vocable.speech import breaks, timing
from vocable.speech.transcript.abbreviations import is_inside_sentence
from vocable.speech.transcript.result import Transcript
from vocable.speech.transcript.subtitles import times_of
from vocable.speech.words import Word, is_silent, put_in_reading

# In seconds. A CTC model leaves up to about 0.12 between words that are spoken without a pause.
_PADDING, _PAUSE, _PAUSE_AT_PUNCTUATION, _LONG_PAUSE = 0.25, 0.2, 0.1, 1.5


@dataclass(frozen=True)
class Utterance:
    """A part of a recording, and what is said in it.

    Attributes:
        start: When it starts, in seconds.
        end: When it ends.
        text: Its text as written, on one line.
        spoken: The same, with the readings that were heard put in.
        confidence: The mean of its words' confidences.
    """

    start: float
    end: float
    text: str
    spoken: str
    confidence: float


class _Place(NamedTuple):
    """Where an utterance may end, and the next start."""

    word: int  # the first after it
    end: float
    start: float
    cost: float  # in seconds of speech that are worth giving up to cut elsewhere
    is_forced: bool


def cut(
    transcript: Transcript, *, max_seconds: float = 20, min_seconds: float = 1, min_confidence: float = 0.5
) -> list[Utterance]:
    r"""Return as much of an aligned recording as can be trusted, in utterances.

    Each ends at a pause, by preference at the end of a sentence, and has up to a quarter of a second of the silence on
    each side. None holds untranscribed speech, a word that is not heard, or a word of low confidence. Speech is left
    out if no pause separates it from those, or if it goes on for too long without one.

    Args:
        transcript: What `align` gave.
        max_seconds: The longest utterance.
        min_seconds: The shortest.
        min_confidence: The least confidence of any word.

    Raises:
        UsageError: The words have no times, or the limits contradict each other.

    Examples:
        >>> tok = vocable.load(b"<blk> 0\nH 1\nI 2\n")
        >>> rows = [[0, -9, -9], [-9, 0, -9], [-9, -9, 0], [0, -9, -9]]
        >>> cut(vocable.speech.align(tok, rows, "Hi!", frame_shift=0.5, blank=0))
        [Utterance(start=0.25, end=1.75, text='Hi!', spoken='Hi!', confidence=1.0)]
    """
    if not isinstance(transcript, Transcript):
        raise WrongTypeError(f"cut needs what align gives, not {shown(transcript)}")
    timing.check_seconds("max_seconds", max_seconds, least=max(timing.check_seconds("min_seconds", min_seconds), 0.001))
    if not 0 <= timing.check_number("min_confidence", min_confidence) <= 1:
        raise UsageError(f"min_confidence must be from 0 to 1, not {min_confidence}")
    words, places = transcript.words, _find_places(transcript)
    lost = [start for start, _ in transcript.untranscribed]
    faults = list(accumulate((not _is_trusted(word, min_confidence) for word in words), initial=0))
    spoken = list(accumulate((end - start for start, end in map(times_of, words)), initial=0.0))
    # The best total up to each place, and where its last utterance starts, if one ends there.
    best: list[tuple[float, int | None]] = []
    for j, last in enumerate(places):
        best.append((best[-1][0] if best else 0.0, None))
        for i in reversed(range(j)):
            first = places[i]
            is_clean = faults[first.word] == faults[last.word] and bisect_left(lost, first.start) == bisect_left(
                lost, last.end
            )
            if last.end - first.start > max_seconds or not is_clean:
                break
            total = best[i][0] + spoken[last.word] - spoken[first.word] - first.cost - last.cost
            if last.end - first.start >= min_seconds and total > best[j][0]:
                best[j] = total, i
            if first.is_forced:
                break
    made, j = [], len(places) - 1
    while j > 0:
        if (opening := best[j][1]) is not None:
            first, last = places[opening], places[j]
            made.append(_make_utterance(words[first.word : last.word], first.start, last.end))
        j = j - 1 if opening is None else opening
    return made[::-1]


def _is_trusted(word: Word, least: float) -> bool:
    return word.heard and (word.confidence is None or word.confidence >= least)


def _find_places(transcript: Transcript) -> list[_Place]:
    text, words = transcript.text, transcript.words
    if not words:
        return []
    sentences = breaks.sentence_breaks(re.sub(r"\r|(?<!\n)\n(?!\r?\n)", " ", text))  # a wrapped line ends none
    sounds = sorted([*(times for times in map(times_of, words) if times[0] < times[1]), *transcript.untranscribed])
    starts, (earliest, latest) = [start for start, _ in sounds], transcript._extent or (0.0, times_of(words[-1])[1])

    def measure_silence(at: float, *, after: bool) -> float:
        """Return the silence beside the speech that starts or ends `at`. Only half of it is an utterance's to take."""
        n = bisect_left(starts, at)
        if after:
            return starts[n] - at if n < len(starts) else 2 * (latest - at)
        return at - sounds[n - 1][1] if n else 2 * (at - earliest)

    places = []
    for i in range(len(words) + 1):
        is_edge = i in (0, len(words))
        if not is_edge and _clings(words[i - 1].text, words[i].text):
            continue
        end = times_of(words[max(i - 1, 0)])[1]
        start = next(
            (times_of(w)[0] for w in words[i : i + 4] if w.start != w.end),
            end if i == len(words) else times_of(words[i])[0],
        )
        after, before = (max(0.0, it) for it in (measure_silence(end, after=True), measure_silence(start, after=False)))
        pause = min(after, before) + 1e-6
        if is_edge or (
            words[i].index in sentences
            and not is_inside_sentence([w.text for w in words[max(0, i - 3) : i]], words[i].text)
        ):
            cost = 0.001
        elif pause >= (_PAUSE_AT_PUNCTUATION if (is_marked := is_silent(words[i - 1].text[-1])) else _PAUSE):
            cost = (0.003 if is_marked else 0.01) / min(pause, 1)
        else:
            continue
        places.append(
            _Place(i, end + min(_PADDING, after / 2), start - min(_PADDING, before / 2), cost, pause > _LONG_PAUSE)
        )
    return places


def _clings(before: str, word: str) -> bool:
    """Return whether punctuation that stands as a word ties these two together."""
    opens = [unicodedata.category(it[0]) in ("Ps", "Pi") for it in (before, word)]
    return (all(map(is_silent, before)) and opens[0]) or (all(map(is_silent, word)) and not opens[1])


def _make_utterance(words: Sequence[Word], start: float, end: float) -> Utterance:
    at, written, spoken = words[0].index, "", ""
    for word in words:
        gap = " " * (word.index > at)
        written += gap + word.text
        spoken += gap + put_in_reading(word.text, word.spoken)
        at = word.index + len(word.text)
    scores = [1.0 if word.confidence is None else word.confidence for word in words if word.start != word.end]
    return Utterance(
        timing.round_seconds(start), timing.round_seconds(end), written, spoken, math.fsum(scores) / len(scores)
    )


def account_for(transcript: Transcript, utterances: Sequence[Utterance], min_confidence: float) -> dict[str, float]:
    """Return the seconds of a recording that `cut` left out, by cause."""
    starts = [utterance.start for utterance in utterances]

    def find_cause(word: Word) -> str | None:
        start, end = times_of(word)
        if (n := bisect_left(starts, end)) and utterances[n - 1].end > start:
            return None
        return "with no pause to cut at, or too short" if _is_trusted(word, min_confidence) else "of low confidence"

    seconds = {"that the text lacks": sum(end - start for start, end in transcript.untranscribed)}
    for cause, group in groupby((word for word in transcript.words if word.start != word.end), find_cause):
        if cause:
            seconds[cause] = seconds.get(cause, 0.0) + sum(end - start for start, end in map(times_of, group))
    return seconds
