"""Checks of the times and numbers that callers give."""

import math
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple, SupportsFloat, TypeAlias

from vocable import limits
from vocable._native import _core
from vocable.errors import UsageError, WrongTypeError, shown

Numbers: TypeAlias = Iterable[SupportsFloat]


class Timing(NamedTuple):
    """Seconds, for each token."""

    starts: list[float]
    ends: list[float]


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
    if type(values) is range and len(values) == count and least <= 0 <= values.start <= values.stop <= most:
        return list(values)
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
    stops = None if ends is None else check_numbers("ends", ends, count, least=0, most=limits.AUDIO_SECONDS / unit)
    _core.check_order(starts, stops or ())
    return starts, stops


def to_seconds(times: Iterable[float], unit: float, offset: float) -> list[float]:
    """Return times that count `unit` from `offset` as seconds, rounded to the microsecond."""
    return _core.in_seconds(list(times), unit, offset)


def round_seconds(time: float) -> float:
    """Return `time` to the microsecond, so that 3 frames of 0.04 s are 0.12 s."""
    return round(time * 1e6) / 1e6  # several times as fast as round(time, 6)
