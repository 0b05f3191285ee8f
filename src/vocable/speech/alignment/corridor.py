"""Which part of a long text each frame may be in. Runs of tokens that greedy decoding gets right are the anchors."""

import math
from bisect import bisect_left
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Ints: TypeAlias = NDArray[Any]

_CANDIDATES = 4  # places in the text to try for each run that is heard
_STRIDE = 2  # heard tokens from one such run to the next
_SLACK_ANCHORS = 6  # a frame may be this many anchors ahead of its own, or behind
REACH = 600  # tokens; text further than this from every anchor is not spoken


def find_anchors(heard: Ints, text: Ints) -> tuple[Ints, Ints]:
    """Return places in `heard` and in `text` where the same tokens start. Both ascend."""
    shares = np.unique(text, return_counts=True)[1] / max(len(text), 1)
    size = math.ceil((math.log2(len(text) + 1) + 14) / max(float(-shares @ np.log2(shares)), 1))
    if min(len(heard), len(text)) < size:
        return heard[:0], heard[:0]
    # Each run's hash, and below it its place, so that one search finds the nearest of its kind.
    places = np.arange(len(text) - size + 1)
    keys, starts = np.sort(_hash_runs(text, size) | places), np.arange(0, len(heard) - size + 1, _STRIDE)
    sought = _hash_runs(heard, size)[starts]
    near = (
        np.searchsorted(keys, sought | starts * len(text) // len(heard))[:, None]
        + np.arange(_CANDIDATES, -_CANDIDATES, -1)
        - 1
    )
    found = keys[np.clip(near, 0, len(keys) - 1)] ^ sought[:, None]
    is_match = (found >= 0) & (found < len(text))
    here, there = starts[np.nonzero(is_match)[0]], found[is_match]
    chain = _find_longest_ascent(there.tolist())
    here, there = here[chain], there[chain]
    # A match by chance has no other on its diagonal.
    is_sure = np.zeros(len(here), bool)
    for others in (
        np.searchsorted(here, here + size).clip(max=len(here) - 1),
        (np.searchsorted(here, here - size, "right") - 1).clip(0),
    ):
        apart = np.abs(here[others] - here)
        is_sure |= (apart >= size) & (apart < REACH) & (np.abs(np.abs(there[others] - there) - apart) <= 2 + apart // 5)
    return here[is_sure], there[is_sure]


def _hash_runs(tokens: Ints, size: int) -> Ints:
    hashes = np.zeros(len(tokens) - size + 1, np.uint64)
    for at in range(size):
        hashes = (hashes ^ tokens[at : at + len(hashes)].astype(np.uint64)) * np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(29)
    return (hashes >> np.uint64(29) << np.uint64(28)).astype(np.int64)


def _find_longest_ascent(values: list[int]) -> list[int]:
    """Return the places of a longest strictly ascending subsequence.

    >>> _find_longest_ascent([5, 1, 2, 9, 3])
    [1, 2, 4]
    """
    tails: list[int] = []
    depths = []
    for value in values:
        depths.append(depth := bisect_left(tails, value))
        tails[depth : depth + 1] = [value]
    chain: list[int] = []
    for at in reversed(range(len(values))):
        if depths[at] == len(tails) - 1 - len(chain):
            chain.append(at)
    return chain[::-1]


def limit_frames(frames: int, anchor_frames: Ints, anchor_boundaries: Ints, boundaries: int) -> tuple[Ints, Ints]:
    """Return each frame's first and last boundary. Every anchor lies just after the boundary given for it."""
    passed = np.searchsorted(anchor_frames, np.arange(frames))
    firsts = np.r_[np.zeros(_SLACK_ANCHORS + 1, int), np.maximum(anchor_boundaries - 2, 0)][passed]
    lasts = np.r_[anchor_boundaries + 4, np.full(_SLACK_ANCHORS + 1, boundaries)][passed + _SLACK_ANCHORS]
    return firsts.astype(np.int32), np.minimum(lasts, boundaries - 1).astype(np.int32)
