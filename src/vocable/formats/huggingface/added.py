"""Added tokens: their ids, their places in the vocabulary, and the steps that find them."""

import warnings
from array import array
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, compress, count, repeat
from operator import not_
from typing import Any, NamedTuple, TypeVar

from vocable import limits
from vocable.engine import compiler
from vocable.errors import FormatError, VocableWarning, shown
from vocable.formats.json_yaml import Fields
from vocable.formats.messages import prefix_errors
from vocable.formats.packed_tokens import Columns, PackedTokens
from vocable.spec import NO_ID, Protect, ProtectedToken, Spec, Step
from vocable.spec.steps import ProtectColumns
from vocable.vocabulary import Column, Kind, Vocabulary

T = TypeVar("T")
FLAGS = ("special", "lstrip", "rstrip", "single_word")
_SPECIAL = 1
_NORMALIZED = 1 << len(FLAGS)  # matched after the normalizer, in its normalized form
_FIELDS = ("content", "id", *FLAGS, "normalized")


class Listing:
    """Added tokens as a file lists them, with a list for each field, since a codec has 65,536. None is no value."""

    def __init__(self, by_field: Mapping[str, list[Any]], size: int, place: Callable[[int], str]) -> None:
        self._columns = {name: list(by_field.get(name, repeat(None, size))) for name in _FIELDS}
        self._size, self._place, self._later_places = size, place, list[str]()

    @classmethod
    def of(cls, entries: Sequence[Fields]) -> "Listing":
        """Return the listing of these entries."""
        by_field = {name: [entry.values.get(name) for entry in entries] for name in _FIELDS}
        return cls(by_field, len(entries), lambda row: entries[row].where)

    @classmethod
    def in_document(cls, top: Fields) -> "Listing":
        """Return the listing of a tokenizer.json. Raises FormatError if it is no list of mappings."""
        if not isinstance(listed := top.values.get("added_tokens"), Columns):
            return cls.of([] if listed is None else top.children("added_tokens"))
        size = len(next(iter(listed.by_field.values())))
        return cls(listed.by_field, size, lambda row: f"{top.where}: added_tokens[{row}]")

    def place(self, row: int) -> str:
        """Return where a row is, for messages."""
        return self._place(row) if row < self._size else self._later_places[row - self._size]

    def append(self, entry: Fields) -> None:
        """Add a row."""
        self._later_places.append(entry.where)
        for name, column in self._columns.items():
            column.append(entry.values.get(name))

    def set_flags(self, row: int, values: Mapping[str, Any]) -> None:
        """Give a row each flag that `values` has."""
        for name in _FIELDS[2:]:
            if name in values:
                self._columns[name][row] = values[name]

    def column(self, name: str, kind: type[T], defaults: Iterable[T] | None = None) -> list[T]:
        """Return a field of every row. Raises FormatError if one is of another type, or missing with no default."""
        values: list[Any] = self._columns[name]
        if defaults is not None and None in values:
            values = [default if value is None else value for value, default in zip(values, defaults, strict=False)]
        if set(map(type, values)) <= {kind}:
            return values
        return [Fields({name: value}, self.place(row)).need(name, kind) for row, value in enumerate(values)]


class AddedTokens(NamedTuple):
    """The text, id and flags of each added token. The flags are the bits of a byte."""

    texts: list[str]
    ids: list[int]
    flags: bytes


def read(listing: Listing, ids: Mapping[str, int], *, as_declared: bool) -> AddedTokens:
    """Return the added tokens of a model whose own tokens have `ids`.

    tokenizers ignores the ids in the file, and numbers new tokens on from the model's. So does this, with
    a warning where that differs, unless `as_declared`. Raises FormatError for an id that is given twice.
    """
    texts, listed_ids = listing.column("content", str), listing.column("id", int)
    flags = _read_flags(listing)
    own_ids = ids.find_each(texts) if isinstance(ids, PackedTokens) else [ids.get(text, NO_ID) for text in texts]
    free = count(len(ids))
    in_order = [next(free) if token_id == NO_ID else token_id for token_id in own_ids] == listed_ids
    if (
        in_order
        and max(listed_ids, default=0) < limits.ID_LIMIT
        and len({*texts} - {""}) == len({*listed_ids}) == len(texts)
    ):
        return AddedTokens(texts, listed_ids, flags)  # as tokenizers writes them
    found: dict[str, int] = {}
    declared: dict[int, str] = {}
    next_id = size = len(ids)
    renumbered = ""
    for row, (text, listed_id, token_id) in enumerate(zip(texts, listed_ids, own_ids, strict=True)):
        if listed_id < 0 or declared.setdefault(listed_id, text) != text:
            place = listing.place(row)
            raise FormatError(f"{place}: {shown(text)} has the id {shown(listed_id)}, which is taken or negative")
        if listed_id >= limits.ID_LIMIT:
            limits.check(min(listed_id, 10**20), limits.ID_LIMIT - 1, what="the id", where=listing.place(row))
        if not text:
            continue
        if token_id == NO_ID and (token_id := found.get(text, NO_ID)) == NO_ID:
            if as_declared or listed_id < size:  # with a low id it fills a gap, or contradicts the model
                token_id = listed_id
            else:
                token_id, next_id = next_id, next_id + 1
        if token_id != listed_id and not renumbered:
            renumbered = f"{listing.place(row)}: {shown(text)} is listed with the id {listed_id}, but gets {token_id}"
        found[text] = token_id
    if renumbered:
        warnings.warn(f"{renumbered}, as it does in tokenizers", VocableWarning, stacklevel=2)
    return AddedTokens(
        list(found), list(found.values()), bytes(map(dict(zip(texts, flags, strict=True)).__getitem__, found))
    )


def _read_flags(listing: Listing) -> bytes:
    columns = [listing.column(flag, bool, repeat(False)) for flag in FLAGS]
    columns.append(listing.column("normalized", bool, map(not_, columns[0])))
    # A column is one long number with a byte for each row, so that all rows are shifted at once.
    bits = sum(int.from_bytes(bytes(column), "little") << bit for bit, column in enumerate(columns))
    return bits.to_bytes(len(columns[0]), "little")


def attach(spec: Spec, added: AddedTokens, normalizers: Sequence[Step], ids: Mapping[str, int], *, where: str) -> Spec:
    """Return `spec` with the added tokens, and with `normalizers` between the two steps that find them.

    `ids` are those of the tokens that `spec` has already. Raises FormatError if a new token's id is taken.
    """
    size = len(spec.vocabulary)
    new = {i: text for text, i in zip(added.texts, added.ids, strict=True) if i >= size or text not in ids}
    raw = [row for row, flags in enumerate(added.flags) if not flags & _NORMALIZED]
    later = sorted([row for row, flags in enumerate(added.flags) if flags & _NORMALIZED], key=added.ids.__getitem__)
    texts = [added.texts[row] for row in later]
    forms = prefix_errors(where, lambda: _normalize(texts, normalizers))
    respell = list(spec.decoder.respell)
    if forms != texts:
        rows: dict[str, int] = {}
        for row, text, form in zip(later, texts, forms, strict=True):
            rows.setdefault(form, row)
            # tokenizers decodes the form that it matches, except for the model's own tokens over bytes.
            if form != text and (added.ids[row] in new or not spec.vocabulary.on_bytes):
                respell.append((added.ids[row], form))
        rows.pop("", None)
        forms, later = list(rows), list(rows.values())
    first, second = _make_step([added.texts[row] for row in raw], raw, added), _make_step(forms, later, added)
    return replace(
        spec,
        vocabulary=_add_tokens(spec.vocabulary, new, where),
        steps=(*first, *normalizers, *second, *spec.steps),
        decoder=replace(spec.decoder, respell=tuple(respell)),
        special=tuple(sorted({*spec.special, *compress(added.ids, [flags & _SPECIAL for flags in added.flags])})),
    )


def _make_step(forms: list[str], rows: list[int], added: AddedTokens) -> list[Protect]:
    """Return the step that finds each of these rows as its form, unless there are none."""
    ids = array("i", [added.ids[row] for row in rows]).tobytes()
    flags = bytes([added.flags[row] & ~_NORMALIZED for row in rows])
    return [ProtectColumns(Column.of(list(map(str.encode, forms))), ids, flags).to_step()] if rows else []


def append_special(spec: Spec, tokens: tuple[ProtectedToken, ...], *, where: str) -> Spec:
    """Return `spec` with new special tokens, found in text before any other step. Raises as `attach` does."""
    first = spec.steps[0] if spec.steps and isinstance(spec.steps[0], Protect) else None
    return replace(
        spec,
        vocabulary=_add_tokens(spec.vocabulary, {token.id: token.text for token in tokens}, where),
        steps=(Protect((*first.tokens, *tokens)), *spec.steps[1:]) if first else (Protect(tokens), *spec.steps),
        special=tuple(sorted({*spec.special, *(token.id for token in tokens)})),
    )


def _normalize(texts: list[str], normalizers: Sequence[Step]) -> list[str]:
    if not texts or not normalizers:
        return texts
    pipeline, results = compiler.compile_steps(normalizers), []
    for text in texts:
        results.append("".join(pipeline.spans(text, False)))
        limits.check(len(results[-1]), limits.TOKEN_BYTES, what="its normalized length", where=shown(text))
    return results


def _add_tokens(vocabulary: Vocabulary, new: Mapping[int, str], where: str) -> Vocabulary:
    if not new:
        return vocabulary
    size = max(len(vocabulary), max(new) + 1)
    kinds = bytearray(vocabulary.kinds.ljust(size, bytes([Kind.GAP])))
    for token_id, text in new.items():
        if kinds[token_id] != Kind.GAP:
            taken = shown(vocabulary.token(token_id))
            raise FormatError(f"{where}: the id {token_id} is given to both {taken} and the added token {shown(text)}")
        kinds[token_id] = Kind.ADDED
    # The tokens below the first new one stay packed.
    kept = min(len(vocabulary), *new)
    offsets = array("I", vocabulary.tokens.offsets)[: kept + 1]
    blob = vocabulary.tokens.blob[: offsets[-1]]
    parts = [vocabulary.tokens[token_id] for token_id in range(kept, len(vocabulary))] + [b""] * (
        size - len(vocabulary)
    )
    for token_id, text in new.items():
        parts[token_id - kept] = text.encode()
    offsets.extend(accumulate(map(len, parts), initial=offsets.pop()))
    scores = vocabulary.scores and vocabulary.scores.ljust(8 * size, b"\0")
    return Vocabulary(Column(blob + b"".join(parts), offsets.tobytes()), bytes(kinds), scores, vocabulary.spelling)
