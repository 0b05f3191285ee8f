"""A decoder's inputs and targets from padded ids, as WeNet builds them.

Each function takes a (batch, length) numpy array or torch tensor that is padded with `ignore_id`, and returns
the same kind, as int64, on the same device. Torch is never imported here.
"""

import sys
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from vocable._util.options import option
from vocable.engine.base import BaseTokenizer
from vocable.errors import UsageError, WrongTypeError, shown
from vocable.formats.tables.whisper_tokens import LANGUAGES

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Array = TypeVar("Array")
_WHISPER_NAMES = {
    "sot": ("<|startoftranscript|>",),
    "eot": ("<|endoftext|>",),
    "sot_prev": ("<|startofprev|>",),
    "transcribe": ("<|transcribe|>",),
    "translate": ("<|translate|>",),
    "no_speech": ("<|nospeech|>", "<|nocaptions|>"),  # the second is the Hub's name for it
    "no_timestamps": ("<|notimestamps|>",),
}


def add_sos_eos(ys_pad: Array, sos: int, eos: int, ignore_id: int) -> tuple[Array, Array]:
    """Return (sos and the row, padded with eos; the row and eos, padded with `ignore_id`).

    >>> [side.tolist() for side in add_sos_eos([[1, 2], [3, -1]], 8, 9, -1)]
    [[[8, 1, 2], [8, 3, 9]], [[1, 2, 9], [3, 9, -1]]]
    """
    ids = _to_matrix(ys_pad)
    return _wrap_rows(ids, ys_pad, [[sos]] * len(ids), [[]] * len(ids), eos, ignore_id)


def add_blank(ys_pad: Array, blank: int, ignore_id: int) -> Array:
    """Return a transducer's predictor input: blank and the row, padded with blank.

    >>> add_blank([[1, 2], [3, -1]], 0, -1).tolist()
    [[0, 1, 2], [0, 3, 0]]
    """
    import numpy as np

    ids = _to_matrix(ys_pad)
    return _convert_like(ys_pad, np.insert(np.where(ids == ignore_id, blank, ids), 0, blank, axis=1))


def add_whisper_tokens(
    special_tokens: Mapping[str, int],
    ys_pad: Array,
    ignore_id: int,
    tasks: Sequence[str],
    no_timestamp: bool,
    langs: Sequence[str],
    use_prev: bool,
    *,
    prev: Any = None,
) -> tuple[Array, Array]:
    """Return (prefix and row, padded with eot; the prefix without sot, the row and eot, padded with `ignore_id`).

    `special_tokens` is as `whisper_special_tokens` gives it. `tasks` ("transcribe", "translate" or "vad") and
    `langs` have one entry a row. Without `no_timestamp`, the rows must hold their timestamp ids already.
    With `use_prev`, `prev` has each row's earlier text, padded or as lists. That goes in front of the input,
    after sot_prev, and the target ignores it. Raises UsageError for arguments that do not fit each other.
    """
    ids = _to_matrix(ys_pad)
    if missing := [key for key in _WHISPER_NAMES if key not in special_tokens]:
        raise UsageError(f"special_tokens lacks {', '.join(missing)}. Get it from whisper_special_tokens(tok).")
    if bool(use_prev) != (prev is not None):
        raise UsageError(
            f"{option(use_prev=True)} and {option('prev')}, the ids of each row's earlier text, go together"
        )
    prompts = [[]] * len(ids) if prev is None else [_to_matrix([row])[0].tolist() for row in _to_rows(prev)]
    for name, values in (("tasks", tasks), ("langs", langs), ("prev", prompts)):
        if isinstance(values, str) or len(values) != len(ids):
            raise UsageError(f"{name} needs one entry for each of the {len(ids)} rows, but is {shown(values)}")
    inputs, targets = [], []
    for task, lang, padded in zip(tasks, langs, prompts, strict=True):
        prompt = [token_id for token_id in padded if token_id != ignore_id]
        prompt = [special_tokens["sot_prev"], *prompt] if prompt else []
        prefix = [_find_language_id(special_tokens, lang), *_find_task_ids(special_tokens, task, no_timestamp)]
        inputs.append([*prompt, special_tokens["sot"], *prefix])
        targets.append([ignore_id] * len(prompt) + prefix)
    return _wrap_rows(ids, ys_pad, inputs, targets, special_tokens["eot"], ignore_id)


def whisper_special_tokens(tok: BaseTokenizer) -> dict[str, int]:
    """Return the `special_tokens` of `add_whisper_tokens`. Raises UsageError unless `tok` has Whisper's."""
    found = {}
    for key, names in _WHISPER_NAMES.items():
        ids = [tok.special_ids[name] for name in names if name in tok.special_ids]
        if not ids:
            raise UsageError(f"{tok!r} is not Whisper's: it has no special token {names[0]}")
        found[key] = ids[0]
    return found | {"timestamp_begin": found["no_timestamps"] + 1}


def _find_language_id(special: Mapping[str, int], lang: str) -> int:
    if lang not in LANGUAGES:
        raise UsageError(f"{shown(lang)} is not one of Whisper's language codes, like 'en' or 'zh'")
    token_id = special["sot"] + 1 + list(LANGUAGES).index(lang)
    if special["sot"] < special["translate"] <= token_id:
        hint = f"Cantonese needs {option(num_languages=100)}."
        raise UsageError(f"this vocabulary has no token for {shown(lang)}. {hint}")
    return token_id


def _find_task_ids(special: Mapping[str, int], task: str, no_timestamp: bool) -> list[int]:
    if task == "vad":
        return [special["no_speech"]] * 2
    if task not in ("transcribe", "translate"):
        raise UsageError(f"a task must be 'transcribe', 'translate' or 'vad', not {shown(task)}")
    return [special[task], special["no_timestamps"]] if no_timestamp else [special[task]]


def _is_tensor(value: object) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)


def _to_rows(values: Any) -> list[Any]:
    rows = values.tolist() if hasattr(values, "tolist") else values
    if not isinstance(rows, Sequence):
        raise WrongTypeError(f"prev must have a row of ids for each row, not {shown(values)}")
    return [row.tolist() if hasattr(row, "tolist") else row for row in rows]


def _to_matrix(values: Any) -> "NDArray[np.int64]":
    import numpy as np

    try:
        ids = np.asarray(values.detach().cpu() if _is_tensor(values) else values)
    except (ValueError, TypeError):
        raise WrongTypeError(f"expected rows of ids, padded to one length, not {shown(values)}") from None
    if ids.ndim != 2 or (ids.size and ids.dtype.kind not in "iu"):
        raise WrongTypeError(f"expected integer ids of shape (batch, length), not {ids.dtype} of shape {ids.shape}")
    return ids.astype(np.int64, copy=False)


def _convert_like(model: Array, ids: "NDArray[np.int64]") -> Array:
    result: Any = sys.modules["torch"].from_numpy(ids).to(model.device) if _is_tensor(model) else ids  # type: ignore[attr-defined]
    return result  # type: ignore[no-any-return]


def _wrap_rows(
    ids: "NDArray[np.int64]",
    model: Array,
    inputs: Sequence[Sequence[int]],
    targets: Sequence[Sequence[int]],
    end: int,
    ignore_id: int,
) -> tuple[Array, Array]:
    """Return (each row after its prefix in `inputs`, each row between its prefix in `targets` and `end`)."""
    import numpy as np

    rows = [row[row != ignore_id] for row in ids]
    shape = len(rows), max((len(head) + len(row) for head, row in zip(inputs, rows, strict=True)), default=1)
    given, wanted = np.full(shape, end, np.int64), np.full(shape, ignore_id, np.int64)
    for i, row in enumerate(rows):
        start, stop = len(inputs[i]), len(inputs[i]) + len(row)
        given[i, :start], given[i, start:stop] = inputs[i], row
        wanted[i, : start - 1], wanted[i, start - 1 : stop - 1], wanted[i, stop - 1] = targets[i], row, end
    return _convert_like(model, given), _convert_like(model, wanted)
