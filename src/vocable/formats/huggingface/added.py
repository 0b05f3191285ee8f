"""Added tokens: their ids, their places in the vocabulary, and the steps that find them."""

import warnings
from array import array
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, repeat
from typing import Any, NamedTuple

from vocable import limits
from vocable.engine import compiler
from vocable.errors import FormatError, VocableWarning, shown
from vocable.formats.json_yaml import Fields
from vocable.formats.messages import prefix_errors
from vocable.spec import Protect, ProtectedToken, Spec, Step
from vocable.vocabulary import Column, Kind, Vocabulary

FLAGS = ("special", "lstrip", "rstrip", "single_word")
_FIELDS, _TYPES = ("content", "id", "normalized", *FLAGS), [str, int, *[bool] * 5]


class AddedToken(NamedTuple):
    """An added token as its file gives it."""

    token: ProtectedToken
    normalized: bool  # matched after the normalizer, in its normalized form


def read(entries: Sequence[Fields], ids: Mapping[str, int], *, as_declared: bool) -> list[AddedToken]:
    """Return the added tokens of a model whose own tokens have `ids`.

    tokenizers ignores the ids in the file, and numbers new tokens on from the model's. So does this, with
    a warning where that differs, unless `as_declared`. Raises FormatError for an id that is given twice.
    """
    found: dict[str, AddedToken] = {}
    declared: dict[int, str] = {}
    next_id = size = len(ids)
    renumbered = []
    for entry in entries:
        text, listed_id, normalized, special, lstrip, rstrip, single_word = _read_fields(entry)
        if listed_id < 0 or declared.setdefault(listed_id, text) != text:
            raise FormatError(f"{entry.where}: {shown(text)} has the id {shown(listed_id)}, which is taken or negative")
        if listed_id >= limits.ID_LIMIT:
            limits.check(min(listed_id, 10**20), limits.ID_LIMIT - 1, what="the id", where=entry.where)
        if not text:
            continue
        if text in found or text in ids:
            token_id = found[text].token.id if text in found else ids[text]
        elif as_declared or listed_id < size:  # with a low id it fills a gap, or contradicts the model
            token_id = listed_id
        else:
            token_id, next_id = next_id, next_id + 1
        if token_id != listed_id:
            renumbered.append(f"{entry.where}: {shown(text)} is listed with the id {listed_id}, but gets {token_id}")
        found[text] = AddedToken(ProtectedToken(text, token_id, special, lstrip, rstrip, single_word), normalized)
    if renumbered:
        warnings.warn(f"{renumbered[0]}, as it does in tokenizers", VocableWarning, stacklevel=2)
    return list(found.values())


def _read_fields(entry: Fields) -> list[Any]:
    values = list(map(entry.values.get, _FIELDS))
    if list(map(type, values)) == _TYPES:  # as tokenizers writes them, and a codec has 65,536
        return values
    known, flags = [entry.need("content", str), entry.need("id", int)], [entry.get(flag, False) for flag in FLAGS]
    return [*known, entry.get("normalized", not flags[0]), *flags]


def attach(
    spec: Spec, added: Sequence[AddedToken], normalizers: Sequence[Step], ids: Mapping[str, int], *, where: str
) -> Spec:
    """Return `spec` with the added tokens, and with `normalizers` between the two steps that find them.

    `ids` are those of the tokens that `spec` has already. Raises FormatError if a new token's id is taken.
    """
    size = len(spec.vocabulary)
    new = {entry.token.id: entry.token.text for entry in added if entry.token.id >= size or entry.token.text not in ids}
    raw = tuple(entry.token for entry in added if not entry.normalized)
    normalized: dict[str, ProtectedToken] = {}
    respell = list(spec.decoder.respell)
    later = sorted((entry.token for entry in added if entry.normalized), key=lambda token: token.id)
    texts = prefix_errors(where, lambda: _normalize([token.text for token in later], normalizers))
    for token, text in zip(later, texts, strict=True):
        normalized.setdefault(text, token if text == token.text else replace(token, text=text))
        # tokenizers decodes the form that it matches, except for the model's own tokens over bytes.
        if text != token.text and (token.id in new or not spec.vocabulary.on_bytes):
            respell.append((token.id, text))
    normalized.pop("", None)
    first, second = ([Protect(tokens)] if tokens else [] for tokens in (raw, tuple(normalized.values())))
    return replace(
        spec,
        vocabulary=_add_tokens(spec.vocabulary, new, where),
        steps=(*first, *normalizers, *second, *spec.steps),
        decoder=replace(spec.decoder, respell=tuple(respell)),
        special=tuple(sorted({*spec.special, *(entry.token.id for entry in added if entry.token.special)})),
    )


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
    old = {token_id: vocabulary.tokens[token_id] for token_id in range(kept, len(vocabulary))}
    parts = list(
        map((old | dict(zip(new, map(str.encode, new.values()), strict=True))).get, range(kept, size), repeat(b""))
    )
    offsets.extend(accumulate(map(len, parts), initial=offsets.pop()))
    scores = vocabulary.scores and vocabulary.scores.ljust(8 * size, b"\0")
    return Vocabulary(Column(blob + b"".join(parts), offsets.tobytes()), bytes(kinds), scores, vocabulary.spelling)
