"""The ids of many texts, stored flat."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, overload

from vocable._native import _core
from vocable._util.extras import LateModule, require
from vocable._util.options import option
from vocable.engine import padding
from vocable.errors import UsageError, WrongTypeError, shown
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
    """Rows of ids, from `encode_batch`. Row `i` is `ids[offsets[i] : offsets[i + 1]]`, and `batch[i]` as a list. It
    pickles.

    Args:
        native: The core's rows.
        loss: The text that the ids do not hold, or None unless the batch was made with `loss=True`.

    Examples:
        >>> batch = vocable.load("whisper").encode_batch(["Hello world", "Hello"])
        >>> len(batch), batch[1], batch.offsets.tolist()
        (2, [15947], [0, 2, 3])
    """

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

    @property
    def char_spans(self) -> npt.NDArray[np.int32]:
        """Each token's start and end in the characters of its text, beside `ids`. It needs `positions=True`.

        The rules are those of tokenizers, which differ from `encode_with_offsets` in three ways. A template's token
        lies from 0 to 0, a `▁` that is put in front lies on the first character, and a character that a normalizer
        made of several lies on one of them.
        """
        return np.stack(self._get_positions()[:2], axis=1)

    @property
    def word_ids(self) -> npt.NDArray[np.int32]:
        """The number of each token's pre-token in its text, or -1 for a template's token. It needs `positions=True`."""
        return self._get_positions()[2]

    def _get_positions(self) -> list[npt.NDArray[np.int32]]:
        if len(self.native.positions(0)) != self.native.id_count():
            raise UsageError("this batch has no positions. Pass positions=True to encode_batch.")
        return list(map(self.native.positions, range(3)))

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
        positions = [column.tobytes() for column in map(self.native.positions, range(3)) if len(column)]
        return _unpickle, (*self.native.to_bytes(), self.loss, *positions)

    def tolist(self) -> list[list[int]]:
        """Return each row as a list.

        Examples:
            >>> vocable.load("whisper").encode_batch(["Hello world", "Hello"]).tolist()
            [[15947, 1002], [15947]]
        """
        return list(self)

    def to_lines(self) -> bytes:
        r"""Return one line for each row: its ids in decimal with a space between, then LF.

        Examples:
            >>> vocable.load("whisper").encode_batch(["Hello world", "Hello"]).to_lines()
            b'15947 1002\n15947\n'
        """
        return self.native.to_lines()

    def padded(self, pad_id: int) -> tuple[npt.NDArray[np.int64], npt.NDArray[np.int64]]:
        """Return (ids, lengths), where `ids` is a 2-D array as wide as the longest row.

        Args:
            pad_id: What fills out the shorter rows.

        Examples:
            >>> vocable.load("whisper").encode_batch(["Hello world", "Hello"]).padded(-1)[0].tolist()
            [[15947, 1002], [15947, -1]]
        """
        return self.model_inputs(pad_id, columns=["input_ids"])["input_ids"], np.diff(self.offsets)

    def model_inputs(
        self,
        pad_id: int,
        *,
        pair: Batch | None = None,
        template: Spec | None = None,
        max_length: int | None = None,
        stride: int | None = None,
        truncation: Literal["longest_first", "only_first", "only_second"] = "longest_first",
        truncation_side: Literal["right", "left"] = "right",
        width: int | None = None,
        multiple_of: int = 1,
        padding_side: Literal["right", "left"] = "right",
        columns: Sequence[str] = ("input_ids", "attention_mask"),
        tensors: Literal["np", "pt"] = "np",
    ) -> dict[str, Any]:
        """Return {column: 2-D int64 array}: the rows joined, cut and padded by the rules of Hugging Face's tokenizers.

        Args:
            pad_id: What fills out the shorter rows.
            pair: A second Batch, whose rows follow these.
            template: A tokenizer's `spec`, whose template goes around each text or pair and is never cut. Encode
                without `add_special`.
            max_length: The most ids in a row.
            stride: With it, what is cut off goes into further rows, which overlap by this many ids. The result's
                overflow_to_sample_mapping then gives the row that each of these windows is from.
            truncation: Which text of a pair is cut.
            truncation_side: The end that is cut.
            width: What to pad to; by default the longest row.
            multiple_of: What to round the width up to.
            padding_side: The end that is padded.
            columns: Any of input_ids, attention_mask, token_type_ids, special_tokens_mask and sequence_ids, which is
                0 or 1 for a text's token. With `positions=True` there are also word_ids, and offset_mapping, which has
                a start and an end for each token. Where tokenizers gives None, these have -1.
            tensors: "pt" gives torch tensors.

        Raises:
            UsageError: A row cannot be cut as asked, or is longer than `width`.

        Examples:
            >>> batch = vocable.load("whisper").encode_batch(["Hello world", "Hello"])
            >>> batch.model_inputs(0, padding_side="left")["attention_mask"].tolist()
            [[1, 1], [0, 1]]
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
            stride=stride,
        )
        wants_torch = padding.check_choice("tensors", tensors, ("np", "pt"))
        names = list(columns)
        for name in names:
            padding.check_choice("each of columns", name, tuple(padding.COLUMNS))
        numbers = [padding.COLUMNS[name] for name in names]
        arrays, _, samples = layout.arrange(self.native, None if pair is None else pair.native, numbers, True, 1)
        if stride is not None:
            names, arrays = [*names, padding.SAMPLES], [*arrays, np.array(samples, np.int64)]
        if wants_torch:
            arrays = list(map(require("torch", extra="torch", purpose=option(tensors="pt")).from_numpy, arrays))
        return dict(zip(names, arrays, strict=True))


def _unpickle(ids: bytes, offsets: bytes, loss: Loss | None, *positions: bytes) -> Batch:
    rows = _core.Rows.from_bytes(ids, offsets)
    for column, values in enumerate(positions):
        rows.set_positions(column, values)
    return Batch(rows, loss)
