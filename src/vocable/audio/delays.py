"""Delay patterns, in which a model predicts each codebook some steps late (MusicGen: Copet et al., 2023)."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from vocable import limits
from vocable._util.arguments import check_integer
from vocable.audio.arrays import Integers, check_range, match_kind, read_integers, read_row
from vocable.errors import UsageError


def delay(codes: Any, delays: Sequence[int], *, pad: int, bos: int | None = None) -> Any:
    """Return `codes` with each codebook moved later by its delay, and so `max(delays)` steps longer.

    Args:
        codes: Integers of shape (..., codebooks, steps). A tensor gives a tensor on its device, and anything else a
            numpy array. The result's type is int64.
        delays: The steps for each codebook. MusicGen's are 0, 1, 2, 3, and Dia's are 0, 8, 9 ... 15.
        pad: What fills the steps at which a codebook has no code.
        bos: What fills those before its first code, if not `pad`. Dia has such a token.

    Raises:
        UsageError: A delay is out of range, or there is not one for each codebook.
        WrongTypeError: The codes or delays are not integers.

    Examples:
        >>> delay([[1, 2, 3], [4, 5, 6]], [0, 1], pad=9).tolist()
        [[1, 2, 3, 9], [9, 4, 5, 6]]
    """
    array, shifts = _read_arguments(codes, delays)
    pad = check_integer("pad", pad, -(1 << 31), 1 << 31)
    bos = pad if bos is None else check_integer("bos", bos, -(1 << 31), 1 << 31)
    steps = array.shape[-1]
    delayed = np.full((*array.shape[:-1], steps + max(shifts)), pad, np.int64)
    for codebook, shift in enumerate(shifts):
        delayed[..., codebook, :shift] = bos
        delayed[..., codebook, shift : shift + steps] = array[..., codebook, :]
    return match_kind(delayed, codes)


def undelay(codes: Any, delays: Sequence[int]) -> Any:
    """Return the codes that `delay` was given: the steps for which every codebook has a code, lined up again.

    Args:
        codes: Integers of shape (..., codebooks, steps), without any start token that all codebooks share. The
            result is of the same kind as `delay`'s.
        delays: The steps for each codebook.

    Raises:
        UsageError: There is not one delay for each codebook, or there are fewer steps than the longest delay.
        WrongTypeError: The codes or delays are not integers.

    Examples:
        >>> undelay([[1, 2, 3, 9], [9, 4, 5, 6]], [0, 1]).tolist()
        [[1, 2, 3], [4, 5, 6]]
    """
    array, shifts = _read_arguments(codes, delays)
    if (steps := array.shape[-1] - max(shifts)) < 0:
        raise UsageError(f"codes has the shape {array.shape}, with fewer steps than the longest delay, {max(shifts)}")
    rows = [array[..., codebook, shift : shift + steps] for codebook, shift in enumerate(shifts)]
    return match_kind(np.stack(rows, axis=-2).astype(np.int64, copy=False), codes)


def _read_arguments(codes: Any, delays: Sequence[int]) -> tuple[Integers, list[int]]:
    array, shifts = read_integers(codes, "codes"), read_row(delays, "delays")
    check_range(shifts, limits.DELAY_STEPS + 1, "delay", "delays[{}]".format)
    if array.ndim < 2 or not 0 < array.shape[-2] == len(shifts):
        raise UsageError(
            f"codes has the shape {array.shape}, but {len(shifts)} delays need (..., {len(shifts)}, steps). "
            "If the codebooks are its last axis, as in Dia, transpose it."
        )
    return array, shifts.tolist()
