"""Runs the core's CTC search, and reads tokens' frames and confidences off its path."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from vocable._native import _core
from vocable.speech.log_probs import LogProbs

EXACT_CELLS = 1 << 27  # a search with more frames times states than this uses a beam
HISTORY_BYTES = 192 << 20  # the most memory for back pointers


class Path:
    """When each token of a trellis starts and ends, in frames, and the mean of its frames' probabilities."""

    def __init__(
        self, states: NDArray[np.int32], tokens: int, chances: NDArray[np.float32], is_speech: NDArray[np.bool_]
    ) -> None:
        self._chances, self._is_speech = chances, is_speech
        self._edges = np.searchsorted(states, np.arange(2 * tokens + 2))  # the first frame of each state
        starts, ends = self._edges[1:-1:2], self._edges[2::2]
        self.starts: list[int] = starts.tolist()
        self.ends: list[int] = ends.tolist()
        totals = np.bincount(states, chances, 2 * tokens + 1)[1::2]
        self.confidences: list[float] = (totals / (ends - starts)).tolist()

    def speech(self, token: int) -> tuple[list[int], list[float]]:
        """Return the frames of speech in the wildcard before `token`, and how sure the model is of each."""
        start, stop = self._edges[2 * token : 2 * token + 2]
        frames = start + np.flatnonzero(self._is_speech[start:stop])
        return frames.tolist(), self._chances[frames].tolist()


def best_path(scores: LogProbs, labels: list[int], columns: Sequence[Sequence[int]], wildcard: int) -> Path:
    """Return the likeliest path through states with these labels, each of which scores as the best of its columns.

    The labels of tokens come after `wildcard`, whose own columns are those that are no speech.
    """
    search = _core.CtcSearch(labels, columns, wildcard, scores.frames, scores.width, EXACT_CELLS, HISTORY_BYTES)
    for block in scores.checked_blocks():
        search.push(block)
    states = np.frombuffer(search.finish(), np.int32)
    del search

    most = max(map(len, columns[wildcard + 1 :]), default=1)
    padded = np.array([[*ids, *[ids[0]] * most][:most] for ids in columns])
    frame_labels = np.array(labels, np.int32)[states]
    chances, is_speech = np.zeros(scores.frames, np.float32), np.zeros(scores.frames, np.bool_)
    for start, block in scores.normalized_blocks():
        here = frame_labels[start : start + len(block)]
        own = np.take_along_axis(block, padded[here], axis=1).max(axis=1)
        if len(wild := np.flatnonzero(here == wildcard)):
            own[wild] = block[wild].max(axis=1)
            is_speech[start + wild] = ~np.isin(block[wild].argmax(axis=1), columns[wildcard])
        chances[start : start + len(block)] = np.exp(np.minimum(own, 0))
    return Path(states, len(labels) // 2, chances, is_speech)
