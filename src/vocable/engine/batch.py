"""The ids of many texts, stored flat."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, overload

from vocable._native import _core
from vocable._util.extras import LateModule, require
from vocable._util.options import option
from vocable.engine import padding
from vocable.errors import WrongTypeError, shown
from vocable.spec import Spec

if TYPE_CHECKING:
    import numpy as np
    import numpy.typing as npt
else:
    np, npt = LateModule("numpy"), LateModule("numpy.typing")

__all__ = ["Batch", "Loss"]


@dataclass(frozen=True)
class Loss:
    """Text that the ids do not hold, as it stood after normalizing."""

    unknown: dict[str, int]  # text that became the unknown token, and how often
    dropped: dict[str, int]  # text that gave no id, because the vocabulary has no unknown token
    rows: list[int]  # the rows with either, in order


class Batch:
    """Rows of ids. Row `i` is `ids[offsets[i] : offsets[i + 1]]`. It pickles."""

    __slots__ = ("_offsets", "loss", "native")

    def __init__(self, native: _core.Rows, loss: Loss | None = None) -> None:
        self.native = native
        self._offsets: npt.NDArray[np.int64] | None = None
        self.loss = loss  # None unless the batch was made with loss=True

    @property
    def ids(self) -> npt.NDArray[np.int32]:
        """All ids end to end: a view, which `torch.from_dlpack` takes without a copy."""
        return self.native.ids()

    @property
    def offsets(self) -> npt.NDArray[np.int64]:
        """Where each row starts in `ids`, and where the last one ends."""
        if self._offsets is None:
            self._offsets = self.native.offsets()
        return self._offsets

    def __len__(self) -> int:
        return len(self.native)

    @overload
    def __getitem__(self, index: int) -> list[int]: ...
    @overload
    def __getitem__(self, index: slice) -> list[list[int]]: ...
    def __getitem__(self, index: int | slice) -> list[int] | list[list[int]]:
        rows = range(len(self))
        if isinstance(index, slice):
            return [self.native.row(i) for i in rows[index]]
        return self.native.row(rows[index])

    def __iter__(self) -> Iterator[list[int]]:
        return map(self.native.row, range(len(self)))

    def __repr__(self) -> str:
        return f"<Batch of {len(self)} rows>"

    def __reduce__(self) -> tuple[object, ...]:
        return _unpickle, (*self.native.to_bytes(), self.loss)

    def tolist(self) -> list[list[int]]:
        """Return each row as a list."""
        return list(self)

    def to_lines(self) -> bytes:
        """Return one line for each row: its ids in decimal with a space between, then LF."""
        return self.native.to_lines()

    def padded(self, pad_id: int) -> tuple[npt.NDArray[np.int64], npt.NDArray[np.int64]]:
        """Return (ids, lengths): a 2-D array as wide as the longest row, filled out with `pad_id`."""
        return self.model_inputs(pad_id, columns=["input_ids"])["input_ids"], np.diff(self.offsets)

    def model_inputs(
        self,
        pad_id: int,
        *,
        pair: Batch | None = None,
        template: Spec | None = None,
        max_length: int | None = None,
        truncation: Literal["longest_first", "only_first", "only_second"] = "longest_first",
        truncation_side: Literal["right", "left"] = "right",
        width: int | None = None,
        multiple_of: int = 1,
        padding_side: Literal["right", "left"] = "right",
        columns: Sequence[str] = ("input_ids", "attention_mask"),
        tensors: Literal["np", "pt"] = "np",
    ) -> dict[str, Any]:
        """Return {column: 2-D int64 array}, or torch tensors for "pt", by the rules of Hugging Face's tokenizers.

        Each row is joined to the same row of `pair`, put in the template of `template` (a tokenizer's `spec`; encode
        without `add_special`), cut to `max_length` ids with the template kept whole, and padded to `width` or the
        longest row, rounded up to `multiple_of`. `columns` may also name token_type_ids and special_tokens_mask.
        Raises UsageError for a row that cannot be cut as asked, or is longer than `width`.
        """
        if not isinstance(pair, Batch | None):
            raise WrongTypeError(f"pair must be a Batch, not {shown(pair)}")
        layout = padding.make_layout(
            padding.template_of(template, pair=pair is not None),
            max_length=max_length,
            truncation=truncation,
            truncation_side=truncation_side,
            pad_id=padding.check_integer("pad_id", pad_id),
            width=width,
            multiple_of=multiple_of,
            padding_side=padding_side,
        )
        wants_torch = padding.check_choice("tensors", tensors, ("np", "pt"))
        numbers = [padding.check_choice("each of columns", name, tuple(padding.COLUMNS)) for name in columns]
        arrays, _ = layout.arrange(self.native, None if pair is None else pair.native, numbers, True, 1)
        if wants_torch:
            arrays = list(map(require("torch", extra="torch", purpose=option(tensors="pt")).from_numpy, arrays))
        return dict(zip(columns, arrays, strict=True))


def _unpickle(ids: bytes, offsets: bytes, loss: Loss | None) -> Batch:
    return Batch(_core.Rows.from_bytes(ids, offsets), loss)
