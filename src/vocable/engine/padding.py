"""How rows of ids become a model's inputs: the template, truncation and padding, checked and handed to the core."""

import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

from vocable._native import _core
from vocable._util.options import option
from vocable.errors import UnsupportedError, UsageError, WrongTypeError, shown
from vocable.spec import PairTemplate, Spec

# As the core numbers them, which is also the order that transformers lists them in.
COLUMNS = {"input_ids": 0, "token_type_ids": 1, "attention_mask": 2, "special_tokens_mask": 3}
COLUMNS |= {"sequence_ids": 4, "offset_mapping": 5, "word_ids": 7}
SAMPLES = "overflow_to_sample_mapping"
_SIDES = ("right", "left")
_LENGTHS = range(2**31)


class Entry(NamedTuple):
    """One place in a template."""

    is_text: bool
    value: int  # an id, or the text's number: 0 or 1
    type_id: int


def template_of(spec: Spec | None, *, pair: bool) -> list[Entry]:
    """Return the template of `spec` for one text or two; for None, the bare texts. Raises UnsupportedError."""
    if not isinstance(spec, Spec | None):
        raise WrongTypeError(f"template must be a tokenizer's spec, not {shown(spec)}")
    if spec and spec.after_each:
        hint = f"Encode with {option(add_special=True)} instead."
        raise UnsupportedError(f"this template puts ids after every token. {hint}")
    if not pair:
        before, after, type_ids = (spec.before, spec.after, spec.type_ids) if spec else ((), (), ())
        places = [*_place_ids(before), (True, 0), *_place_ids(after)]
    elif spec and not spec.pair and (spec.before or spec.after):
        raise UnsupportedError("this tokenizer's files give no template for a pair of texts")
    else:
        parts = (spec and spec.pair) or PairTemplate((), (), (), (0, 1))
        first, second, type_ids = (True, int(parts.second_first)), (True, int(not parts.second_first)), parts.type_ids
        places = [*_place_ids(parts.before), first, *_place_ids(parts.between), second, *_place_ids(parts.after)]
    return [Entry(*place, type_id) for place, type_id in zip(places, type_ids or [0] * len(places), strict=True)]


def _place_ids(ids: Sequence[int]) -> list[tuple[bool, int]]:
    return [(False, token_id) for token_id in ids]


def make_layout(
    template: Sequence[Entry],
    *,
    max_length: int | None,
    truncation: str,
    truncation_side: str,
    pad_id: int | None,
    width: int | None,
    multiple_of: int,
    padding_side: str,
    pad_type_id: int = 0,
    stride: int | None = None,
) -> _core.Layout:
    """Return the layout that `Batch.model_inputs` describes; with no `pad_id` it does not pad. Raises UsageError."""
    if stride is not None and max_length is None:
        raise UsageError("stride needs max_length, which is the length of a window")
    added = sum(not entry.is_text for entry in template)
    return _core.Layout(
        template,
        None if max_length is None else check_integer("max_length", max_length, _LENGTHS[added:]) - added,
        check_choice("truncation", truncation, ("longest_first", "only_first", "only_second")),
        bool(check_choice("truncation_side", truncation_side, _SIDES)),
        pad_id is not None,
        None if width is None else check_integer("width", width, _LENGTHS),
        check_integer("multiple_of", multiple_of, _LENGTHS[1:]),
        bool(check_choice("padding_side", padding_side, _SIDES)),
        pad_id or 0,
        pad_type_id,
        None if stride is None else check_integer("stride", stride, _LENGTHS),
    )


def check_integer(name: str, value: Any, allowed: range | None = None) -> int:
    """Return the argument `name` as an int. Raises UsageError unless it is in `allowed`, or else fits 64 bits."""
    if hasattr(value, "__index__") and operator.index(value) in (allowed or range(-(2**63), 2**63)):
        return operator.index(value)
    wanted = f"an integer from {allowed[0]} to {allowed[-1]}" if allowed else "a 64-bit integer"
    raise UsageError(f"{name} must be {wanted}, not {shown(value)}")


def check_choice(name: str, value: object, choices: Sequence[str]) -> int:
    """Return the place of the argument `name` among `choices`. Raises UsageError."""
    if value not in choices:
        raise UsageError(f"{name} must be one of {', '.join(choices)}, not {shown(value)}")
    return choices.index(value)
