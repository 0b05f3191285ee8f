"""A model's weights for a vocabulary that was extended or pruned."""

from collections import defaultdict, deque
from typing import Any, TypeVar

from vocable.editing.growth import Growth, ids_of_text
from vocable.engine.base import BaseTokenizer
from vocable.errors import UsageError, WrongTypeError, shown
from vocable.spec import Protect
from vocable.vocabulary import Kind

Rows = TypeVar("Rows")
_NOISE = 0.1  # of each column's spread: enough to outlast bfloat16, and too little to win an output layer's softmax


def carry_rows(old: BaseTokenizer, new: BaseTokenizer, rows: Rows) -> Rows:
    """Return an embedding matrix, an output matrix or a bias for `new`, from the `rows` of `old`.

    Each old token's row moves to its new id. A new token gets the mean of the rows that its text had. A special
    token, whose name says nothing of its meaning, gets the mean of all rows. Those, and any that would equal an
    earlier new row, also get a little noise, the same in every run, so that the model can tell them apart. Rows past
    the vocabulary, such as a blank's or TDT's durations, stay last.

    Args:
        old: The tokenizer that the model was trained with.
        new: The extended or pruned tokenizer. Tokens are matched by their text, so it may come from a file or from
            several steps.
        rows: A numpy array or a tensor of floats. The result is a new one of the same type.

    Raises:
        UsageError: There are too few rows, or the tokenizers have different byte alphabets.

    Examples:
        >>> import numpy
        >>> old = vocable.load(b"<unk> 0\\na 1\\nb 2\\n")
        >>> vocable.training.carry_rows(old, old.extend(["ab"]), numpy.array([0.0, 1.0, 2.0, 9.0])).tolist()
        [0.0, 1.0, 2.0, 1.5, 9.0]
    """
    if not isinstance(old, BaseTokenizer) or not isinstance(new, BaseTokenizer):
        raise WrongTypeError(f"carry_rows needs two tokenizers and then the rows, not {shown(old)} and {shown(new)}")
    table: Any = rows.detach() if hasattr(rows, "detach") else rows
    if not getattr(table, "shape", ()) or "float" not in str(table.dtype):
        raise WrongTypeError(f"rows must be a numpy array or a tensor of floats, not {shown(rows)}")
    if len(table) < old.id_limit():
        raise UsageError(
            f"rows has the shape {tuple(table.shape)}, but needs a row for each of the {old.id_limit():,} old ids"
        )
    if old.spec.vocabulary.spelling != new.spec.vocabulary.spelling:
        raise UsageError("the new tokenizer was not made from the old one: their tokens are spelled differently")
    sources = _match_tokens(old, new)
    carried = table[[source or 0 for source in sources] + list(range(old.id_limit(), len(table)))]
    if added := [new_id for new_id, source in enumerate(sources) if source is None]:
        import numpy

        growth, own = Growth(old.spec), table[: old.id_limit()]
        overall, special, taken = own.mean(0), set(new.spec.special), set[tuple[int, ...]]({()})
        spread, draw = _NOISE * abs(own - overall).mean(0), numpy.random.default_rng(0)
        as_table = getattr(table, "new_tensor", numpy.asarray)
        matched = {it.id: it.text for step in new.spec.steps if isinstance(step, Protect) for it in step.tokens}
        for new_id in added:
            text = matched.get(new_id)
            ids = growth.old_ids(new.spec.vocabulary.tokens[new_id]) if text is None else ids_of_text(old, text)
            ids = [] if new_id in special else sorted(ids)
            carried[new_id] = table[ids].mean(0) if ids else overall
            if tuple(ids) in taken:
                carried[new_id] += spread * as_table(draw.standard_normal(tuple(table.shape[1:])))
            taken.add(tuple(ids))
    result: Rows = carried
    return result


def _match_tokens(old: BaseTokenizer, new: BaseTokenizer) -> list[int | None]:
    """Return, for each id of `new`, the id of that token in `old`. Ids that share a text pair off in order."""
    ids: defaultdict[tuple[bytes, bool], deque[int]] = defaultdict(deque)
    for old_id, key in enumerate(_list_token_keys(old)):
        ids[key].append(old_id)
    return [ids[key].popleft() if ids[key] else None for key in _list_token_keys(new)]


def _list_token_keys(tokenizer: BaseTokenizer) -> list[tuple[bytes, bool]]:
    vocabulary = tokenizer.spec.vocabulary
    return [(text, kind == Kind.GAP) for text, kind in zip(vocabulary.tokens, vocabulary.kinds, strict=True)]
