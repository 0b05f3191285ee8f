"""Post-processors: the templates for one text and for two, and the trimming of offsets."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from vocable import limits
from vocable.errors import FormatError, shown
from vocable.formats.huggingface.components import list_members, make_unsupported_error
from vocable.formats.json_yaml import Fields, expect
from vocable.spec import PairTemplate, Spec


class _Entry(NamedTuple):
    value: int | str  # an id, or "A" or "B" for a text
    type_id: int


def attach(spec: Spec, top: Fields) -> Spec:
    """Return `spec` with what a file's post-processor says. Raises FormatError or UnsupportedError."""
    for component in list_members(top, "post_processor", "processors"):
        kind = component.need("type", str)
        if kind in ("ByteLevel", "RobertaProcessing") and component.get("trim_offsets", True):
            keeps_prefix = component.get("add_prefix_space", True)
            spec = replace(spec, trim_offsets="spaces_but_prefix" if keeps_prefix else "spaces")
        if kind in ("BertProcessing", "RobertaProcessing"):
            types = [0, 0, 0]
            marks = ((component.need(key, list)[1:2] or [None])[0] for key in ("cls", "sep"))
            first, last = (_check_id(mark, spec, component) for mark in marks)
            before, after, pair = [first], [last], usual_pair([first], [last], doubled=kind == "RobertaProcessing")
        elif kind == "TemplateProcessing":
            if len(sides := _split_at_texts(single := _read_entries(component, "single", spec))) != 2:
                raise make_unsupported_error(component, "unless its template holds the text once")
            before, after, pair = sides[0], sides[1], _read_pair(component, spec)
            types = [entry.type_id for entry in single]
        elif kind == "ByteLevel":
            continue
        else:
            raise make_unsupported_error(component)
        # A second template would wrap each text of a pair apart, which a PairTemplate cannot say.
        pair = None if spec.before or spec.after else pair
        types[len(before) : len(before) + 1] *= len(spec.before) + 1 + len(spec.after)
        type_ids = tuple(types) if any(types) else ()
        spec = replace(spec, before=(*before, *spec.before), after=(*spec.after, *after), pair=pair, type_ids=type_ids)
    return spec


def usual_pair(before: Sequence[int], after: Sequence[int], *, doubled: bool = False) -> PairTemplate | None:
    """Return BERT's template for a pair, or with `doubled` RoBERTa's; None if it would add nothing."""
    between = (*after, *after) if doubled else tuple(after)
    type_ids = (0,) * (len(before) + 1 + len(between)) + (0 if doubled else 1,) * (1 + len(after))
    return PairTemplate(tuple(before), between, tuple(after), type_ids) if before or after else None


def _check_id(value: object, spec: Spec, component: Fields) -> int:
    size, where = len(spec.vocabulary), component.where
    if not 0 <= (token_id := expect(value, int, where=where)) < size:
        raise FormatError(f"{where}: the template adds the id {shown(token_id)}, but there are {size:,} tokens")
    return token_id


def _read_entries(component: Fields, key: str, spec: Spec) -> list[_Entry]:
    entries = []
    for piece in component.children(key):
        inner = next((piece.child(name) for name in ("Sequence", "SpecialToken") if piece.has(name)), piece)
        type_id = inner.get("type_id", 0)
        if not 0 <= type_id < limits.ID_LIMIT:
            raise FormatError(f"{inner.where}: the type_id {shown(type_id)} is out of range")
        if piece.has("Sequence") or piece.has("seq"):
            entries.append(_Entry(str(inner.values.get("id", inner.values.get("seq"))), type_id))
        else:
            named = piece if piece.has("ids") else component.child("special_tokens").child(inner.need("id", str))
            entries += [_Entry(_check_id(value, spec, component), type_id) for value in named.need("ids", list)]
        limits.check(len(entries), limits.TEMPLATE_IDS, what="the number of ids it adds", where=component.where)
    return entries


def _split_at_texts(entries: list[_Entry]) -> list[list[int]]:
    sides: list[list[int]] = [[]]
    for entry in entries:
        if isinstance(entry.value, str):
            sides.append([])
        else:
            sides[-1].append(entry.value)
    return sides


def _read_pair(component: Fields, spec: Spec) -> PairTemplate | None:
    entries = _read_entries(component, "pair", spec) if component.has("pair") else []
    if sorted(texts := [entry.value for entry in entries if isinstance(entry.value, str)]) != ["A", "B"]:
        return None
    before, between, after = map(tuple, _split_at_texts(entries))
    return PairTemplate(before, between, after, tuple(entry.type_id for entry in entries), texts[0] == "B")


def write(spec: Spec, tokens: list[str]) -> list[dict[str, Any]]:
    """Return the post-processors that give `spec` its offsets and its templates."""
    found: list[dict[str, Any]] = []
    if spec.trim_offsets != "no":
        keeps_prefix = spec.trim_offsets == "spaces_but_prefix"
        found.append({"type": "ByteLevel", "add_prefix_space": keeps_prefix, "trim_offsets": True, "use_regex": True})
    if (pair := spec.pair or usual_pair(spec.before, spec.after)) is None:
        return found

    def pieces(values: Sequence[int | str], type_ids: Sequence[int]) -> list[dict[str, Any]]:
        return [
            {"Sequence": {"id": value, "type_id": type_id}}
            if isinstance(value, str)
            else {"SpecialToken": {"id": tokens[value], "type_id": type_id}}
            for value, type_id in zip(values, type_ids, strict=True)
        ]

    single: list[int | str] = [*spec.before, "A", *spec.after]
    first, second = ("B", "A") if pair.second_first else ("A", "B")
    template = {
        "type": "TemplateProcessing",
        "single": pieces(single, spec.type_ids or [0] * len(single)),
        "pair": pieces([*pair.before, first, *pair.between, second, *pair.after], pair.type_ids),
        "special_tokens": {tokens[i]: {"id": tokens[i], "ids": [i], "tokens": [tokens[i]]} for i in spec.template_ids},
    }
    return [*found, template]
