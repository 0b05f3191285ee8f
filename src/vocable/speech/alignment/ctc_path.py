"""Runs the core's CTC search, and reads tokens' frames and confidences off its path."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from vocable._native import _core
from vocable.speech.alignment import corridor
from vocable.speech.alignment.corridor import Ints
from vocable.speech.alignment.spoken_text import NEVER, OPENER, WILDCARD, Target
from vocable.speech.log_probs import LogProbs

EXACT_CELLS = 1 << 24  # a search with more frames times states than this keeps to a corridor
HISTORY_BYTES = 192 << 20  # the most memory for back pointers
# The core's Penalties, in what one wrong token costs with this model. Text that fits costs under a fifth of that for
# each frame of speech even with a weak model, and text that does not costs over half.
_PENALTIES = (0.33, 1.5, 2.5)
_LEAST_COST, _MOST_COST = 6, 20


class Hearing:
    """What greedy decoding makes of the scores. `unspoken` are the ids that are no speech."""

    def __init__(self, scores: LogProbs, unspoken: Sequence[int]) -> None:
        self.scores, self.unspoken = scores, unspoken
        is_spoken, bests, costs = ~np.isin(np.arange(scores.width), unspoken), [np.zeros(0, np.int32)], [np.zeros(0)]
        for block in scores.checked_blocks():
            bests.append(best := block.argmax(axis=1).astype(np.int32))
            frames = np.flatnonzero(is_spoken[best])
            other = np.roll(best[frames], 7)
            costs.append((block[frames, best[frames]] - block[frames, other])[other != best[frames]])
        self.best, every = np.concatenate(bests), np.concatenate(costs)
        self.is_speech = is_spoken[self.best]
        self.starts_token = self.is_speech & (np.diff(self.best, prepend=-1) != 0)
        self.wrong_token_cost = float(np.median(every.clip(_LEAST_COST, _MOST_COST))) if len(every) else _MOST_COST

    def list_ids(self, start: int = 0, stop: int | None = None) -> list[int]:
        """Return the ids that are spoken in these frames."""
        ids: list[int] = self.best[start:stop][self.starts_token[start:stop]].tolist()
        return ids


class Path:
    """When each token of a trellis starts and ends, in frames, and the mean of its frames' probabilities.

    A token that was skipped has no length. `strays` counts the tokens that were heard in the gap after each.
    """

    def __init__(
        self, hearing: Hearing, states: Ints, waits: NDArray[np.bool_], tokens: int, chances: NDArray[np.float32]
    ) -> None:
        self.hearing, self._chances, self._waits = hearing, chances, waits
        edges = np.searchsorted(states, np.arange(2 * tokens + 2))  # the first frame of each state
        starts, ends = edges[1:-1:2], edges[2::2]
        self.starts: list[int] = starts.tolist()
        self.ends: list[int] = ends.tolist()
        totals = np.bincount(states, chances, 2 * tokens + 1)[1::2]
        self.confidences: list[float] = (totals / np.maximum(ends - starts, 1)).tolist()
        self.strays: list[int] = np.bincount(states[hearing.starts_token & ~waits], minlength=2 * tokens + 1)[
            2::2
        ].tolist()

    def speech(self, start: int, stop: int) -> tuple[list[int], list[float]]:
        """Return the frames of speech among these, and how sure the model is of each."""
        frames = start + np.flatnonzero(self.hearing.is_speech[start:stop])
        return frames.tolist(), self._chances[frames].tolist()

    def waits_between(self, start: int, stop: int) -> bool:
        """Return whether any of these frames is speech that the text lacks."""
        return bool(self._waits[start:stop].any())

    def find_untranscribed(
        self, kept: Sequence[tuple[float, float]], dropped: Sequence[tuple[int, int]]
    ) -> list[tuple[int, int]]:
        """Return the speech that the path waited through or that is `dropped`, in runs between the `kept` words."""
        is_lost = self._waits.copy()
        for start, stop in dropped:
            is_lost[start:stop] = True
        frames = np.flatnonzero(is_lost & self.hearing.is_speech)
        cuts = np.flatnonzero(np.diff(np.searchsorted([start for start, _ in kept], frames))) + 1
        return [(int(run[0]), int(run[-1]) + 1) for run in np.split(frames, cuts) if len(run)]


def best_path(hearing: Hearing, target: Target, columns: Sequence[Sequence[int]]) -> Path:
    """Return the likeliest path through the target's states. Each label scores as the best of its columns."""
    scores, labels = hearing.scores, np.array(target.labels, np.int32)
    kept, boundaries, firsts, lasts = _plan_search(hearing, labels, np.unique(target.boundaries), columns)
    searched = labels[kept]
    searched[:-1][np.diff(kept) > 1] = NEVER  # the token that stands for the text left out
    speech, aside, skip = (hearing.wrong_token_cost * share for share in _PENALTIES)
    search = _core.CtcSearch(
        searched.tolist(), boundaries.tolist(), columns, WILDCARD, [speech, aside, skip], scores.width, HISTORY_BYTES
    )
    for start, block in scores.read_blocks():
        search.push(block, firsts[start : start + len(block)], lasts[start : start + len(block)])
    nodes = np.frombuffer(search.finish(), np.int32)
    del search
    states = kept[np.where(nodes < 0, ~nodes, nodes)]
    # A number that is not spoken still needs a frame, which it must not take from the token before it.
    goes_on = np.flatnonzero(hearing.is_speech & ~hearing.starts_token & (labels[states] == OPENER))
    states[goes_on] = states[goes_on - 1]

    most = max(map(len, columns[OPENER + 1 :]), default=1)
    padded = np.array([[*ids[:most], *[ids[0] if ids else 0] * most][:most] for ids in columns])
    chances = np.zeros(scores.frames, np.float32)
    for start, block in scores.normalized_blocks():
        here = labels[states[start : start + len(block)]]
        own = np.take_along_axis(block, padded[here], axis=1).max(axis=1)
        if len(wild := np.flatnonzero((here == WILDCARD) | (here == OPENER))):
            own[wild] = block[wild].max(axis=1)
        chances[start : start + len(block)] = np.exp(np.minimum(own, 0))
    return Path(hearing, states, nodes < 0, len(labels) // 2, chances)


def _plan_search(
    hearing: Hearing, labels: Ints, boundaries: Ints, columns: Sequence[Sequence[int]]
) -> tuple[Ints, Ints, Ints, Ints]:
    """Return the states worth searching, the boundaries among those, and each frame's first and last boundary."""
    frames, kept, none = hearing.scores.frames, np.arange(len(labels)), labels[:0]
    if frames * len(labels) <= EXACT_CELLS:
        return kept, boundaries, *corridor.limit_frames(frames, none, none, len(boundaries))
    # Ids that can stand for one another get one number.
    sounds = np.arange(hearing.scores.width)
    for ids in columns[OPENER + 1 :]:
        sounds[list(ids)] = sounds[list(ids)].min()
    usual = np.array([ids[0] if label > OPENER else hearing.unspoken[0] for label, ids in enumerate(columns)])[labels]
    spoken, heard = np.flatnonzero(~np.isin(usual, hearing.unspoken)), np.flatnonzero(hearing.starts_token)
    here, there = corridor.find_anchors(sounds[hearing.best[heard]], sounds[usual[spoken]])
    anchors = spoken[there]
    # Words near an anchor or an end of the text stay. Each run of others becomes one token that no path can take.
    marks = np.r_[0, anchors, len(labels)]
    after = np.searchsorted(marks, boundaries[:-1], "right")
    is_far = np.minimum(boundaries[:-1] - marks[after - 1], marks[after] - boundaries[1:]) > 2 * corridor.REACH
    is_kept = np.r_[np.repeat(~is_far, np.diff(boundaries)), True]
    opens = boundaries[:-1][is_far & ~np.r_[False, is_far[:-1]]]
    is_kept[opens] = is_kept[opens + 1] = True
    kept = np.flatnonzero(is_kept)
    boundaries = boundaries[is_kept[boundaries]]
    limits = corridor.limit_frames(frames, heard[here], np.searchsorted(boundaries, anchors) - 1, len(boundaries))
    return kept, np.searchsorted(kept, boundaries), *limits
