"""When each token starts and ends: as given, as implied by the next one, or from Whisper's timestamp tokens."""

import math
import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple, SupportsFloat, TypeAlias

from vocable import limits
from vocable.errors import UsageError, WrongTypeError, shown
from vocable.vocabulary import LITERAL_KINDS, Vocabulary

Numbers: TypeAlias = Iterable[SupportsFloat]
WINDOW_SECONDS = 30.0  # of audio that Whisper hears at once
_TIMESTAMP = re.compile(rb"<\|([0-9]{1,4}\.[0-9]{2})\|>")


class Timing(NamedTuple):
    """Seconds, for each token."""

    starts: list[float]
    ends: list[float]


class Stretch(NamedTuple):
    """The tokens between two timestamp tokens."""

    tokens: range
    start: float
    end: float | None  # None if the ids stop before a closing timestamp


def number(name: str, value: Any, *, least: float = -math.inf, most: float = math.inf) -> float:
    """Return `value` as a float. Raises WrongTypeError if it is none, and UsageError if it is out of range."""
    try:
        if isinstance(value, str | bytes | bool):
            raise TypeError
        result = float(value)
    except (TypeError, ValueError):
        raise WrongTypeError(f"{name} must be a number, not {shown(value)}") from None
    except OverflowError:
        result = math.inf
    if not (math.isfinite(result) and least <= result <= most):
        wanted = "finite" if least == -math.inf else f"from {least:g} to {most:g}"
        raise UsageError(f"{name} must be {wanted}, not {shown(value)}")
    return result


def seconds(name: str, value: Any, *, least: float = 0) -> float:
    """Return `value` as a time. Raises as `number` does."""
    return number(name, value, least=least, most=limits.AUDIO_SECONDS)


def as_list(name: str, values: Any) -> list[Any]:
    """Return a sequence, array or tensor as a list. Raises WrongTypeError for anything else."""
    values = values.tolist() if hasattr(values, "tolist") else values
    if isinstance(values, str | bytes | dict) or not isinstance(values, Iterable):
        raise WrongTypeError(f"{name} must be a list or an array of numbers, not {shown(values)}")
    return list(values)


def numbers(name: str, values: Numbers, count: int, **bounds: float) -> list[float]:
    """Return `count` floats. Raises UsageError for another count, and as `number` does."""
    listed = as_list(name, values)
    if len(listed) != count:
        raise UsageError(f"{name} needs one entry for each of the {count} ids, but has {len(listed)}")
    return [number(f"{name}[{i}]", value, **bounds) for i, value in enumerate(listed)]


def given(times: Numbers, ends: Numbers | None, count: int, *, frame_shift: float | None, offset: float) -> Timing:
    """Return the timing of `count` tokens. With `frame_shift`, `times` and `ends` count frames.

    Raises UsageError unless times are in order, and no token ends before it starts.

    >>> given([0, 1, 2, 10], None, 4, frame_shift=None, offset=0).ends
    [1.0, 2.0, 10.0, 11.0]
    """
    unit = 1.0 if frame_shift is None else seconds("frame_shift", frame_shift, least=1e-6)
    starts = numbers("times", times, count, least=0, most=limits.AUDIO_SECONDS / unit)
    for i, (earlier, later) in enumerate(pairwise(starts), 1):
        if later < earlier:
            raise UsageError(f"times must be in order, but times[{i}] is {later:g}, after {earlier:g}")
    if ends is not None:
        stops = numbers("ends", ends, count, least=0, most=limits.AUDIO_SECONDS / unit)
        for i, (start, stop) in enumerate(zip(starts, stops, strict=True)):
            if stop < start:
                raise UsageError(f"ends[{i}] is {stop:g}, before the token starts at {start:g}")
    elif starts:
        gaps = sorted(later - earlier for earlier, later in pairwise(starts)) or [0.0]
        median = (gaps[len(gaps) // 2] + gaps[(len(gaps) - 1) // 2]) / 2
        stops = [*starts[1:], starts[-1] + (median if frame_shift is None else 1)]
    else:
        stops = []
    return Timing(*([rounded(offset + unit * time) for time in side] for side in (starts, stops)))


def rounded(time: float) -> float:
    """Return `time` to the microsecond, so that 3 frames of 0.04 s are 0.12 s."""
    return round(time, 6)


def timestamp_tokens(ids: Sequence[int], vocabulary: Vocabulary) -> dict[int, float]:
    """Return {position: seconds} for each token like `<|1.08|>`."""
    kinds, tokens = vocabulary.kinds, vocabulary.tokens
    literal = ((at, tokens[token_id]) for at, token_id in enumerate(ids) if kinds[token_id] in LITERAL_KINDS)
    return {at: float(match[1]) for at, token in literal if (match := _TIMESTAMP.fullmatch(token))}


def stretches(stamps: dict[int, float], count: int, offset: float) -> list[Stretch]:
    """Return the runs of tokens that `stamps` cut `count` tokens into.

    A timestamp that goes back opens a new window, which Whisper starts at the last timestamp before it.

    >>> [(s.start, s.end) for s in stretches({0: 0.0, 2: 8.0, 3: 0.0, 5: 2.0}, 7, 0)]
    [(0.0, 8.0), (8.0, 10.0), (10.0, None)]
    """
    found, first, window, start = [], 0, offset, offset
    for at, stamp in stamps.items():
        if rounded(window + stamp) < start:
            window = start
        end = rounded(window + stamp)
        found.append(Stretch(range(first, at), start, end))
        first, start = at + 1, end
    found.append(Stretch(range(first, count), start, None))
    return [stretch for stretch in found if stretch.tokens] if stamps else []


def spread(runs: Sequence[Stretch], weights: Sequence[int]) -> Timing:
    """Return a timing that shares out each closed stretch among its tokens, in proportion to `weights`."""
    timing = Timing([0.0] * len(weights), [0.0] * len(weights))
    for tokens, start, end in runs:
        assert end is not None
        step, done = (end - start) / (sum(weights[at] for at in tokens) or 1), 0
        for at in tokens:
            timing.starts[at] = rounded(start + step * done)
            done += weights[at]
            timing.ends[at] = rounded(start + step * done)
    return timing
