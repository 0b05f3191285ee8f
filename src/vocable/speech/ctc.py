"""From a CTC model's best id in each frame to tokens and times."""

import math
import operator
from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple, SupportsIndex

from vocable.errors import UsageError, WrongTypeError, shown
from vocable.speech import timing


class CtcPath(NamedTuple):
    """The arguments of `Tokenizer.transcript`, in order: `tok.transcript(*path)`.

    Attributes:
        ids: The tokens, without blanks and repeats.
        times: Each token's start.
        ends: Each token's end.
        confidences: The mean over each token's frames, or None if none were given.
    """

    ids: list[int]
    times: list[float]
    ends: list[float]
    confidences: list[float] | None


def collapse_ctc(
    frames: Iterable[SupportsIndex],
    *,
    blank: int = 0,
    frame_shift: float | None = None,
    confidences: timing.Numbers | None = None,
) -> CtcPath:
    """Return one token for each run of an id in a CTC model's frames. A token lasts as long as its run.

    Args:
        frames: The best id of each frame, as a list, an array or a tensor.
        blank: The blank's id, which gives no token.
        frame_shift: The seconds in a frame. Without it, the times count frames.
        confidences: One number for each frame. A token gets the mean of its frames'.

    Raises:
        WrongTypeError: `frames` is not one row of integers.
        UsageError: `blank` is negative, or the confidences do not match the frames.

    Examples:
        >>> collapse_ctc([0, 7, 7, 0, 7, 9], frame_shift=0.04)
        CtcPath(ids=[7, 7, 9], times=[0.04, 0.16, 0.2], ends=[0.12, 0.2, 0.24], confidences=None)
    """
    listed = timing.as_list("frames", frames)
    for value in (blank, *listed):
        if isinstance(value, bool) or not hasattr(value, "__index__"):
            raise WrongTypeError(f"expected one id for each frame, and one for the blank, but found {shown(value)}")
    if blank < 0:
        raise UsageError(f"the blank's id must be 0 or more, not {blank}")
    unit = timing.time_unit(frame_shift)
    scores = None if confidences is None else timing.check_numbers("confidences", confidences, len(listed))
    runs, at = [], 0
    for token_id, run in groupby(map(operator.index, listed)):
        start, at = at, at + len(list(run))
        if token_id != blank:
            runs.append((token_id, start, at))
    return CtcPath(
        [token_id for token_id, _, _ in runs],
        [timing.round_seconds(start * unit) for _, start, _ in runs],
        [timing.round_seconds(stop * unit) for _, _, stop in runs],
        None if scores is None else [math.fsum(s / (b - a) for s in scores[a:b]) for _, a, b in runs],
    )
