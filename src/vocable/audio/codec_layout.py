"""Where a neural codec's codes lie among a language model's ids."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from vocable._util.arguments import check_integer
from vocable._util.messages import format_count
from vocable.audio.arrays import Integers, check_range, match_kind, read_integers, read_row
from vocable.errors import UsageError, WrongTypeError, shown

_MOST = (1 << 31) - 1  # so that no id overflows 64 bits


class Unpacked(NamedTuple):
    """What `CodecLayout.unpack` found.

    Attributes:
        codes: For each level, the codes of the whole frames in time order.
        dropped: The number of ids that were not used.
    """

    codes: list[Any]
    dropped: int


@dataclass(frozen=True, kw_only=True)
class CodecLayout:
    """A codec's frames as a language model's ids: each frame is a run of slots, and each slot has its own ids.

    Slot `k` has the ids from `first_id + k * codebook_size`. Lists and numpy arrays give numpy arrays, and tensors give
    tensors on their device. Results are of type int64.

    Attributes:
        first_id: The id of code 0 in slot 0.
        codebook_size: The number of codes in each codebook.
        order: The level of each slot of a frame. Levels count from 0, and one that has several slots fills them in
            time order. For `n` codebooks of one frame rate, it is `range(n)`.

    Raises:
        UsageError: A number is out of range, or `order` skips a level.

    Examples:
        >>> orpheus = CodecLayout(first_id=128266, codebook_size=4096, order=(0, 1, 2, 2, 1, 2, 2))
        >>> orpheus.allowed(0)
        range(128266, 132362)
    """

    first_id: int
    codebook_size: int
    order: Sequence[int]

    def __post_init__(self) -> None:
        order = tuple(read_row(self.order, "order").tolist())
        if not order or set(order) != set(range(len(set(order)))):
            raise UsageError(f"order must hold each level from 0 to its highest, like (0, 1, 1), not {shown(order)}")
        vars(self).update(
            first_id=check_integer("first_id", self.first_id, 0, _MOST),
            codebook_size=check_integer("codebook_size", self.codebook_size, 1, _MOST),
            order=order,
        )

    def pack(self, codes: Any) -> Any:
        """Return the ids of `codes`, one frame after another.

        Args:
            codes: For each level, its codes in time order: a list of levels, or an array of shape (levels, steps).
                The array, or each level, may be a batch of one, as codecs give them.

        Raises:
            UsageError: A code is out of range, or the levels do not make whole frames. The message says where.
            WrongTypeError: The codes are not integers.

        Examples:
            >>> CodecLayout(first_id=100, codebook_size=10, order=(0, 1, 1)).pack([[1, 2], [3, 4, 5, 6]]).tolist()
            [101, 113, 124, 102, 115, 126]
        """
        while getattr(codes, "ndim", 0) > 2 and len(codes) == 1:
            codes = codes[0]
        if not isinstance(codes, Iterable) or isinstance(codes, str | bytes):
            raise WrongTypeError(f"codes must be a list of levels, or an array, not {shown(codes)}")
        levels = _list_slots(self.order)
        if getattr(codes, "ndim", 2) != 2 or len(given := list(codes)) != len(levels):
            found = f"the shape {tuple(codes.shape)}" if hasattr(codes, "shape") else format_count(len(given), "row")
            raise UsageError(f"codes must have a row for each level, {len(levels)} in all, but it has {found}")
        rows = [read_row(row, f"codes[{level}]") for level, row in enumerate(given)]
        count = len(rows[0]) // len(levels[0])
        frames = np.empty((count, len(self.order)), np.int64)
        for level, (row, slots) in enumerate(zip(rows, levels, strict=True)):
            if len(row) != count * len(slots):
                raise UsageError(
                    f"codes[{level}] has {format_count(len(row), 'code')}, but needs {count * len(slots):,}: "
                    f"{len(slots)} in each frame, for the {format_count(count, 'whole frame')} of codes[0]"
                )
            check_range(row, self.codebook_size, "code", f"codes[{level}][{{}}]".format)
            frames[:, slots] = row.reshape(count, len(slots))
        frames += self.first_id + self.codebook_size * np.arange(len(self.order), dtype=np.int64)
        return match_kind(frames.reshape(-1), given[0])

    def unpack(self, ids: Any) -> Unpacked:
        """Return the codes of the whole frames among `ids`, and how many ids were not used.

        Each id's slot is taken from the id, and never from its position. An id of no slot, such as text or padding,
        is passed over, even inside a frame. Among the rest, a frame is whole where all its slots come in order. So a
        missing or misplaced audio id costs its own frame and no other.

        Args:
            ids: One sequence of a model's ids, or a batch of one.

        Raises:
            UsageError: There are several sequences.
            WrongTypeError: The ids are not integers.

        Examples:
            >>> layout = CodecLayout(first_id=100, codebook_size=10, order=(0, 1, 1))
            >>> layout.unpack([101, 124, 102, 115, 126, 7])
            Unpacked(codes=[array([2]), array([5, 6])], dropped=3)
        """
        row = read_row(ids, "ids")
        frames, _ = self._find_frames(row)
        return Unpacked(self._split_levels(frames, ids), len(row) - frames.size)

    def stream(self) -> "FrameStream":
        """Return a stream that unpacks ids as a model generates them.

        Examples:
            >>> CodecLayout(first_id=100, codebook_size=10, order=(0,)).stream().push(103)
            [[array([3])]]
        """
        return FrameStream(self)

    def allowed(self, position: int) -> range:
        """Return the ids that may stand at `position`, for a mask on a model's logits.

        Args:
            position: The number of audio ids before this one.

        Raises:
            UsageError: It is negative.

        Examples:
            >>> CodecLayout(first_id=100, codebook_size=10, order=(0, 1, 1)).allowed(4)
            range(110, 120)
        """
        slot = check_integer("position", position, 0, (1 << 63) - 1) % len(self.order)
        start = self.first_id + slot * self.codebook_size
        return range(start, start + self.codebook_size)

    def _find_frames(self, ids: Integers) -> tuple[Integers, Integers]:
        """Return the codes of the whole frames, as (frames, slots), and the ids of a frame that is open at the end."""
        width, ids = len(self.order), ids.astype(np.int64, copy=False)
        ids = ids[(ids >= self.first_id) & (ids < self.first_id + width * self.codebook_size)]
        slots, codes = np.divmod(ids - self.first_id, self.codebook_size)
        # Each id says where its frame would start. An id is in place if all since that start say the same.
        positions = np.arange(len(ids))
        starts = positions - slots
        agreed_since = np.maximum.accumulate(np.where(np.diff(starts, prepend=0) != 0, positions, 0))
        in_place = agreed_since == starts
        frames = codes[starts[in_place & (slots == width - 1)][:, None] + np.arange(width)]
        is_open = len(ids) and in_place[-1] and slots[-1] != width - 1
        return frames, ids[starts[-1] if is_open else len(ids) :]

    def _split_levels(self, frames: Integers, given: Any) -> list[Any]:
        return [match_kind(frames[:, slots].reshape(-1), given) for slots in _list_slots(self.order)]


class FrameStream:
    """Gives each frame as its last id arrives. However the ids are cut, the frames are those of `CodecLayout.unpack`.

    Args:
        layout: The layout of the ids.

    Attributes:
        dropped: The number of ids so far that can be in no frame.

    Examples:
        >>> stream = CodecLayout(first_id=100, codebook_size=10, order=(0, 1, 1)).stream()
        >>> [stream.push(token_id) for token_id in (101, 113, 124)]
        [[], [], [[array([1]), array([3, 4])]]]
    """

    def __init__(self, layout: CodecLayout) -> None:
        self._layout = layout
        self._held: Integers = np.zeros(0, np.int64)
        self.dropped = 0

    def push(self, ids: Any) -> list[list[Any]]:
        """Return the frames that these ids complete, each as its codes by level.

        Args:
            ids: The next id, or a sequence of them.

        Raises:
            UsageError: There are several sequences.
            WrongTypeError: The ids are not integers.

        Examples:
            >>> CodecLayout(first_id=100, codebook_size=10, order=(0, 1)).stream().push([101, 112, 103])
            [[array([1]), array([2])]]
        """
        row = np.concatenate([self._held, read_row(np.atleast_1d(read_integers(ids, "ids")), "ids")], dtype=np.int64)
        frames, self._held = self._layout._find_frames(row)
        self.dropped += len(row) - frames.size - len(self._held)
        return [self._layout._split_levels(frame[None], ids) for frame in frames]

    def flush(self) -> None:
        """End the clip, and count the ids of an unfinished frame as dropped. The stream can then take another clip.

        Examples:
            >>> stream = CodecLayout(first_id=100, codebook_size=10, order=(0, 1)).stream()
            >>> stream.push(101), stream.flush(), stream.dropped
            ([], None, 1)
        """
        self.dropped += len(self._held)
        self._held = self._held[:0]


@lru_cache
def _list_slots(order: tuple[int, ...]) -> list[Integers]:
    """Return the slots of each level."""
    return [np.flatnonzero(np.equal(order, level)) for level in range(max(order) + 1)]
