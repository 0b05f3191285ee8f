"""Carrying BPE training on from where a model's merges leave a corpus, within words or across them."""

from array import array
from typing import Any

from vocable import limits, patterns
from vocable._native import _core
from vocable.counting.job import Counts
from vocable.editing.bare_model import BareModel
from vocable.errors import UsageError, shown
from vocable.spec import Spec, Split, Step
from vocable.vocabulary import Kind

MOST_WORDS = 4


def check_share(share: Any) -> float:
    """Return `superwords` as a float. Raises UsageError unless it is from 0 to 1."""
    if isinstance(share, bool) or not (hasattr(share, "__float__") and 0 <= share <= 1):
        raise UsageError(f"superwords is a share of the merges, from 0 to 1, like 0.4, not {shown(share)}")
    return float(share)


def across_words(steps: tuple[Step, ...]) -> tuple[Step, ...]:
    """Return `steps` with no split but the one that keeps digits in threes."""
    return (*(step for step in steps if not isinstance(step, Split)), Split(patterns.DEEPSEEK_NUMBERS))


def spell_in_tokens(spec: Spec, counts: Counts, threads: int) -> tuple[_core.TrainingWords, list[bytes], set[int]]:
    """Return the words as the model of `spec` cuts them, each token's text, and the ids that occur.

    A token that cannot be merged has no text.
    """
    import numpy as np

    bare, pieces = BareModel(spec), spec.own_pieces
    ids, ends, weights, is_used = bytearray(), bytearray(), array("Q"), np.zeros(limits.ID_LIMIT, bool)
    for batch in counts.list_batches():
        rows = bare.tokenizer.encode_batch([bare.text(word) for word, _ in batch], threads=threads)
        ends += (rows.offsets[1:] + len(ids) // 4).tobytes()
        ids += rows.ids.tobytes()
        weights.extend(count for _, count in batch)
        is_used[rows.ids] = True
    texts = [text if kind == Kind.NORMAL else b"" for text, kind in zip(pieces.tokens, pieces.kinds, strict=True)]
    words = _core.TrainingWords.of_ids(bytes(ids), bytes(ends), weights.tobytes(), texts)
    return words, texts, set(np.flatnonzero(is_used).tolist())
