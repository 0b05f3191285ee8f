"""When each token starts and ends: as given, as implied by the next one, or from Whisper's timestamp tokens."""

import math
import operator
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import accumulate, pairwise
from typing import Any, NamedTuple, SupportsFloat, TypeAlias

from vocable import limits
from vocable._native import _core
from vocable.errors import UsageError, WrongTypeError, shown

Numbers: TypeAlias = Iterable[SupportsFloat]
WINDOW_SECONDS = 30.0  # of audio that Whisper hears at once


class Timing(NamedTuple):
    """Seconds, for each token."""

    starts: list[float]
    ends: list[float]


class Stretch(NamedTuple):
    """The tokens between two timestamp tokens."""

    tokens: range
    start: float
    end: float
    window: float  # when the window of audio that they came from starts


def check_number(name: str, value: Any, *, least: float = -math.inf, most: float = math.inf) -> float:
    """Return `value` as a float. Raises WrongTypeError if it is none, and UsageError if it is out of range."""
    if type(value) in (float, int) and least <= value <= most and -1e300 < value < 1e300:
        return float(value)
    try:
        if isinstance(value, (str, bytes, bool)):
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


def check_seconds(name: str, value: Any, *, least: float = 0) -> float:
    """Return `value` as a time. Raises as `check_number` does."""
    return check_number(name, value, least=least, most=limits.AUDIO_SECONDS)


def as_list(name: str, values: Any) -> list[Any]:
    """Return a sequence, array or tensor as a list. Raises WrongTypeError for anything else."""
    values = values.tolist() if hasattr(values, "tolist") else values
    if isinstance(values, (str, bytes, dict)) or not isinstance(values, Iterable):
        raise WrongTypeError(f"{name} must be a list or an array of numbers, not {shown(values)}")
    return list(values)


def check_numbers(
    name: str, values: Numbers, count: int, *, least: float = -math.inf, most: float = math.inf
) -> list[float]:
    """Return `count` floats. Raises UsageError for another count, and as `check_number` does."""
    listed = as_list(name, values)
    if len(listed) != count:
        raise UsageError(f"{name} needs one entry for each of the {count} ids, but has {len(listed)}")
    if listed and set(map(type, listed)) <= {int, float}:  # checked all at once; one by one only to name the bad one
        ordered = sorted(listed)  # quicker than min and max, as times are in order
        in_range = max(least, -1e300) <= ordered[0] and ordered[-1] <= min(most, 1e300)
        with suppress(OverflowError):  # of a huge int that a NaN hid
            if in_range and math.isfinite(sum(listed)):
                return list(map(float, listed))
    return [check_number(f"{name}[{i}]", value, least=least, most=most) for i, value in enumerate(listed)]


def time_unit(frame_shift: float | None) -> float:
    """Return the seconds that a time of 1 stands for. Raises as `check_number` does."""
    return 1.0 if frame_shift is None else check_seconds("frame_shift", frame_shift, least=1e-6)


def check_times(
    times: Numbers, ends: Numbers | None, count: int, unit: float
) -> tuple[list[float], list[float] | None]:
    """Return `times` and `ends` as lists. Raises UsageError unless times are in order, and no end precedes its own."""
    starts = check_numbers("times", times, count, least=0, most=limits.AUDIO_SECONDS / unit)
    if starts != sorted(starts):
        i = next(i for i in range(1, count) if starts[i] < starts[i - 1])
        raise UsageError(f"times must be in order, but times[{i}] is {starts[i]:g}, after {starts[i - 1]:g}")
    if ends is None:
        return starts, None
    stops = check_numbers("ends", ends, count, least=0, most=limits.AUDIO_SECONDS / unit)
    for i, (start, stop) in enumerate(zip(starts, stops, strict=True)):
        if stop < start:
            raise UsageError(f"ends[{i}] is {stop:g}, before the token starts at {start:g}")
    return starts, stops


def last_end(starts: Sequence[float], frame_shift: float | None) -> float:
    """Return when the last token ends, if nothing says so: after one frame, or else after the median gap."""
    if frame_shift is not None:
        return starts[-1] + 1
    gaps: list[float] = sorted(map(operator.sub, starts[1:], starts)) or [0.0]
    return starts[-1] + (gaps[len(gaps) // 2] + gaps[(len(gaps) - 1) // 2]) / 2


def to_seconds(times: Iterable[float], unit: float, offset: float) -> list[float]:
    """Return times that count `unit` from `offset` as seconds, rounded to the microsecond."""
    return _core.in_seconds(list(times), unit, offset)


def time_tokens(
    times: Numbers, ends: Numbers | None, count: int, *, frame_shift: float | None, offset: float
) -> Timing:
    """Return the timing of `count` tokens. With `frame_shift`, `times` and `ends` count frames.

    Raises as `check_times` does.

    >>> time_tokens([0, 1, 2, 10], None, 4, frame_shift=None, offset=0).ends
    [1.0, 2.0, 10.0, 11.0]
    """
    unit = time_unit(frame_shift)
    starts, stops = check_times(times, ends, count, unit)
    if stops is None and starts:
        edges = to_seconds([*starts, last_end(starts, frame_shift)], unit, offset)
        return Timing(edges[:-1], edges[1:])
    return Timing(to_seconds(starts, unit, offset), to_seconds(stops or [], unit, offset))


def round_seconds(time: float) -> float:
    """Return `time` to the microsecond, so that 3 frames of 0.04 s are 0.12 s."""
    return round(time * 1e6) / 1e6  # several times as fast as round(time, 6)


def find_stretches(
    stamps: Sequence[tuple[int, float | None]], count: int, offset: float, ends: Sequence[float] | None = None
) -> list[Stretch]:
    """Return the runs that `stamps` cut `count` tokens into. Each stamp is (the tokens before it, its time).

    A timestamp that goes back opens a new window, and so does a time of None. As in Whisper, the new window starts
    where the last segment closed if another timestamp followed that one, and else 30 s after the old window.
    A run that nothing closes ends with its last token, by `ends`, or else with its window.

    >>> [s[1:3] for s in find_stretches([(0, 0), (1, 8), (1, 9), (1, 0), (2, 2), (2, 0)], 3, 0)]
    [(0.0, 8.0), (8.0, 10.0), (38.0, 68.0)]
    """
    if all(stamp is None for _, stamp in stamps):
        return []
    found, first, window, start = [], 0, offset, offset
    closed, in_a_row = None, 0  # when this window's last segment closed, and the timestamps since its text
    for at, stamp in [*stamps, (count, None)]:
        time = None if stamp is None or round_seconds(window + stamp) < start else round_seconds(window + stamp)
        unfinished = time is None and at > first
        if unfinished:
            end = ends[at - 1] if ends else round_seconds(window + WINDOW_SECONDS)
            found.append(Stretch(range(first, at), start, max(start, end), window))
        if time is None:
            window = closed if closed is not None and in_a_row > 1 else window + WINDOW_SECONDS
            time, closed, in_a_row = round_seconds(window + (stamp or 0)), None, 0
            if unfinished and at < count:  # Whisper hears that speech again in the next window
                found[-1] = found[-1]._replace(end=max(start, min(found[-1].end, time)))
                time = max(time, start)
        elif at > first:
            found.append(Stretch(range(first, at), start, time, window))
            closed, in_a_row = time, 0
        first, start, in_a_row = at, time, in_a_row + 1
    return found


def join_windows(
    times: Numbers, ends: Numbers | None, count: int, kept: Sequence[int], runs: Sequence[Stretch], unit: float
) -> tuple[Numbers, Numbers | None]:
    """Return the times and ends of `count` ids in order, if they go back only where a new window of `runs` opens.

    transformers counts `token_timestamps` from each window's start, or in its `segments` from the recording's, and
    its windows overlap. `kept` has the place among the ids of each token of text. Other times come back unchanged.
    """
    times = check_numbers("times", times, count, least=0, most=limits.AUDIO_SECONDS / unit)
    ends = None if ends is None else check_numbers("ends", ends, count, least=0, most=limits.AUDIO_SECONDS / unit)
    stops, run_of = ends or times, {kept[token]: run for run in runs for token in run.tokens}
    if (times == sorted(times) and not any(map(operator.lt, stops, times))) or (
        any(stops[at] < times[at] for at in kept)
        or any(times[b] < times[a] and run_of[a].window == run_of[b].window for a, b in pairwise(kept))
    ):
        return times, ends
    # The timestamp tokens say roughly when each token is, and so which of the two ways these times count.
    lags = [((run.start + run.end) / 2 - times[at] * unit, run.window) for at, run in run_of.items()]
    is_relative = sum(abs(lag - window) for lag, window in lags) < sum(abs(lag) for lag, _ in lags)
    starts, stops, shift, latest = list(times), list(stops), 0.0, 0.0
    for at in range(count):
        shift = run_of[at].window / unit if is_relative and at in run_of else shift
        starts[at] = latest = times[at] + shift if at in run_of else max(latest, times[at] + shift)
        stops[at] += shift
    following = math.inf
    for at in reversed(range(count)):  # where two windows overlap, the later one heard it better
        starts[at] = min(starts[at], following)
        stops[at], following = max(starts[at], min(stops[at], following)), starts[at]
    return starts, None if ends is None else stops


def spread(runs: Sequence[Stretch], weights: Sequence[int]) -> Timing:
    """Return a timing that shares out each stretch among its tokens, in proportion to `weights`."""
    timing = Timing([], [])
    for tokens, start, end, _ in runs:
        own = weights[tokens.start : tokens.stop]
        done = list(accumulate(own if any(own) else [1] * len(own), initial=0))
        edges = to_seconds(done, (end - start) / done[-1], start)
        timing.starts.extend(edges[:-1])
        timing.ends.extend(edges[1:])
    return timing
