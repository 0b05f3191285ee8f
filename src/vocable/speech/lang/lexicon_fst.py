"""The transducer from tokens to words, as OpenFst text and in OpenFst's binary form."""

import os
import tempfile
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from vocable._io.files import read_bytes
from vocable._native import _core
from vocable._util.extras import require
from vocable.errors import FileError


def disambiguate(spellings: Sequence[str]) -> list[int]:
    """Return for each spelling (ids with a space between) the N of the `#N` that must end it, or 0 for none.

    One is needed where a spelling is shared, or is the start of another.

    >>> disambiguate(["1 2", "1", "12", "1 2"])
    [1, 1, 0, 2]
    """
    counts = Counter(spellings)
    # A space sorts before every digit, so whatever continues a spelling comes right after it.
    used = {first: 0 for first, second in pairwise(sorted(counts)) if second.startswith(first + " ")}
    used |= {spelling: 0 for spelling, count in counts.items() if count > 1}
    numbers = [0] * len(spellings)
    for i, spelling in enumerate(spellings):
        if spelling in used:
            numbers[i] = used[spelling] = used[spelling] + 1
    return numbers


def as_text(spellings: Sequence[str], word_ids: Sequence[int], loop: tuple[int, int] | None = None) -> bytes:
    """Return the FST with a path from state 0 back to it for each spelling, and the word on its first arc.

    `loop` is the labels of one more arc from 0 to 0. Arcs are in the order of their states, as k2 wants them.

    >>> print(as_text(["5 6", "7"], [1, 2]).decode(), end="")
    0 1 5 1 0
    0 0 7 2 0
    1 0 6 0 0
    0 0
    """
    import numpy as np

    if loop:
        spellings, word_ids = [*spellings, str(loop[0])], [*word_ids, loop[1]]
    lengths = np.array([spelling.count(" ") + 1 for spelling in spellings])
    lasts = np.cumsum(lengths) - 1
    firsts = lasts - lengths + 1
    arcs = np.zeros((lasts[-1] + 1, 5), np.int32)  # source, target, token, word, weight
    arcs[:, 1] = 1
    arcs[lasts, 1] = 0
    arcs[:, 1] *= np.cumsum(arcs[:, 1], dtype=np.int32)  # each arc but a word's last leads to a new state
    arcs[1:, 0] = arcs[:-1, 1]
    arcs[:, 2] = np.fromstring(" ".join(spellings), np.int32, sep=" ")
    arcs[firsts, 3] = word_ids
    arcs = np.concatenate([arcs[firsts], arcs[arcs[:, 0] != 0]])
    offsets = np.arange(0, arcs.size + 1, 5, dtype=np.int64)
    return _core.Rows.from_bytes(arcs.tobytes(), offsets.tobytes()).to_lines() + b"0 0\n"


def as_binary(text: bytes) -> bytes:
    """Return the FST in `text` as a vector FST, sorted by word to compose with a grammar. Raises MissingExtraError."""
    kaldifst = require("kaldifst", extra="fst", purpose="Writing L.fst")
    fst = kaldifst.compile(text.decode(), acceptor=False, keep_state_numbering=True)
    kaldifst.arcsort(fst, sort_type="olabel")
    with tempfile.TemporaryDirectory() as folder:  # kaldifst writes only to a path
        path = os.path.join(folder, "L.fst")
        if fst.write(path) is False:
            raise FileError(f"{path}: kaldifst cannot write the FST. Is the disk full?")
        return read_bytes(path)
