"""A uniform sample of a corpus's lines that does not depend on how it was cut into blocks."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vocable.corpus import Block

MOST_LINES = 1000
MOST_CHARACTERS = 5000  # of one line


class Line(NamedTuple):
    """A text, cut short if it is very long, and its place."""

    text: str
    source: str
    line: int


@dataclass
class Sample:
    """The lines with the lowest hashes, in corpus order."""

    lines: list[Line] = field(default_factory=list)
    hashes: NDArray[np.uint64] = field(default_factory=lambda: np.zeros(0, np.uint64))
    population: int = 0

    @classmethod
    def of(cls, block: Block, starts: NDArray[np.int64], rows: NDArray[np.intp]) -> "Sample":
        """Return a sample of these rows of `block`, whose texts begin at `starts`."""
        hashes = _hash(_to_array(block.lines)[rows] + (np.diff(starts)[rows].astype(np.uint64) << np.uint64(40)))
        chosen = _find_lowest(hashes)
        return cls(lines_at(block, starts, rows[chosen]), hashes[chosen], len(rows))

    def add(self, later: "Sample") -> None:
        """Merge the sample of the next block into this one."""
        lines, hashes = self.lines + later.lines, np.concatenate([self.hashes, later.hashes])
        chosen = _find_lowest(hashes)
        self.lines, self.hashes = [lines[at] for at in chosen.tolist()], hashes[chosen]
        self.population += later.population


def lines_at(block: Block, starts: NDArray[np.int64], rows: NDArray[np.intp]) -> list[Line]:
    """Return these rows of `block`."""
    begins = starts[rows]
    ends = np.minimum(starts[rows + 1] - 1, begins + 4 * MOST_CHARACTERS)
    return [
        Line(block.data[begin:end].decode(errors="ignore")[:MOST_CHARACTERS], block.source, block.lines[row])
        for row, begin, end in zip(rows.tolist(), begins.tolist(), ends.tolist(), strict=True)
    ]


def _to_array(lines: Sequence[int]) -> NDArray[np.uint64]:
    if isinstance(lines, range):
        return np.arange(lines.start, lines.stop, dtype=np.uint64)
    return np.array(lines, np.uint64)


def _hash(values: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """SplitMix64's finalizer."""
    values = (values ^ (values >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return values ^ (values >> np.uint64(31))


def _find_lowest(hashes: NDArray[np.uint64]) -> NDArray[np.intp]:
    """Return the indices of the MOST_LINES lowest hashes, in order. Of equal hashes, the earliest is taken."""
    if len(hashes) <= MOST_LINES:
        return np.arange(len(hashes))
    near = np.flatnonzero(hashes <= np.partition(hashes, MOST_LINES - 1)[MOST_LINES - 1])
    return np.sort(near[np.argsort(hashes[near], kind="stable")[:MOST_LINES]])
