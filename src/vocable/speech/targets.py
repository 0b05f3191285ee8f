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
    """Return an attention decoder's input and target.

    The input is sos and the row, padded with eos. The target is the row and eos, padded with `ignore_id`. Results are
    int64, of the same kind as `ys_pad` and on its device.

    Args:
        ys_pad: The labels, as a padded numpy array or torch tensor of shape (batch, length).
        sos: The id that starts a sentence.
        eos: The id that ends one.
        ignore_id: The id that pads `ys_pad`.

    Raises:
        WrongTypeError: `ys_pad` is not a matrix of integers.

    Examples:
        >>> [side.tolist() for side in add_sos_eos([[1, 2], [3, -1]], 8, 9, -1)]
        [[[8, 1, 2], [8, 3, 9]], [[1, 2, 9], [3, 9, -1]]]
    """
    ids = _to_matrix(ys_pad)
    return _wrap_rows(ids, ys_pad, [[sos]] * len(ids), [[]] * len(ids), eos, ignore_id)


def add_blank(ys_pad: Array, blank: int, ignore_id: int) -> Array:
    """Return a transducer's predictor input: blank and the row, padded with blank.

    Results are int64, of the same kind as `ys_pad` and on its device.

    Args:
        ys_pad: The labels, as a padded numpy array or torch tensor of shape (batch, length).
        blank: The blank's id.
        ignore_id: The id that pads `ys_pad`.

    Raises:
        WrongTypeError: `ys_pad` is not a matrix of integers.

    Examples:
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
    """Return the input and target of Whisper's decoder.

    The input is sot, the language, the task, no_timestamps and the row, padded with eot. The target is the same without
    sot and with a last eot, padded with `ignore_id`. Results are int64, of the same kind as `ys_pad` and on its device.

    Args:
        special_tokens: The ids that `whisper_special_tokens` gives.
        ys_pad: The labels, as a padded numpy array or torch tensor of shape (batch, length).
        ignore_id: The id that pads `ys_pad`.
        tasks: "transcribe", "translate" or "vad" for each row. "vad" puts no_speech in place of both the task and
            no_timestamps.
        no_timestamp: If false, the prefix ends at the task, and the rows must hold their own timestamp ids.
        langs: A language code, such as "en", for each row.
        use_prev: Whether `prev` is given.
        prev: The ids of each row's earlier text, padded or as lists. They go after sot_prev and before sot, and the
            target ignores them.

    Raises:
        WrongTypeError: `ys_pad` is not a matrix of integers.
        UsageError: A task or a language is unknown, or the arguments do not fit each other.

    Examples:
        >>> special = dict(eot=50257, sot=50258, translate=50358, transcribe=50359)
        >>> special |= dict(sot_prev=50361, no_speech=50362, no_timestamps=50363)
        >>> inputs, targets = add_whisper_tokens(special, [[7, 8]], -1, ["transcribe"], True, ["en"], False)
        >>> inputs.tolist(), targets.tolist()
        ([[50258, 50259, 50359, 50363, 7, 8]], [[50259, 50359, 50363, 7, 8, 50257]])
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
    """Return the ids that `add_whisper_tokens` takes as `special_tokens`.

    Args:
        tok: Whisper's tokenizer.

    Raises:
        UsageError: `tok` lacks one of Whisper's special tokens.

    Examples:
        >>> names = "endoftext startoftranscript translate transcribe startofprev nospeech notimestamps"
        >>> tokens = [f"<|{name}|>" for name in names.split()]
        >>> tok = vocable.train(["hi you"], kind="char", special_tokens=tokens)
        >>> whisper_special_tokens(tok)["sot"] == tok.special_ids["<|startoftranscript|>"]
        True
    """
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
