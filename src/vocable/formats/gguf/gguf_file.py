"""The tokenizer in a GGUF file, as llama.cpp runs it."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress, count
from typing import Any

from vocable import limits, patterns
from vocable.errors import FormatError, UnsupportedError, shown
from vocable.formats.format_entry import LoadOptions, Match
from vocable.formats.gguf import added_tokens, metadata
from vocable.formats.gguf.pre_tokenizers import ADDS_BOS, SPLITS, WHOLE_SPANS
from vocable.formats.huggingface import models, sidecars
from vocable.formats.json_yaml import Fields
from vocable.formats.source_file import File
from vocable.formats.tables import symbols
from vocable.formats.tables.symbols import Table
from vocable.formats.toolkits import common
from vocable.spec import (
    Bpe,
    Case,
    Clean,
    Decoder,
    PieceNormalize,
    Prepend,
    Replace,
    SpaceAround,
    Spec,
    Split,
    Step,
    UnicodeForm,
    Unknown,
    WordPiece,
)
from vocable.vocabulary import BYTE_TOKENS, SPACE_MARK, Column, Kind, Vocabulary, unspell

# The ids that llama.cpp assumes where the file names none. Its key for the separator is misspelled.
_USUAL_IDS = {
    "llama": {"unknown": 0, "bos": 1, "eos": 2},
    "bert": {"padding": 0, "unknown": 100, "bos": 101, "seperator": 102},
    "gpt2": {},
}
_OUTSIDE = {Kind.UNKNOWN, Kind.CONTROL, Kind.USER_DEFINED, Kind.UNUSED}
_NEVER_IN_UTF8 = "ÀÁõö÷øùúûüýþÿ"  # the byte letters of 0xC0, 0xC1 and 0xF5 up


def recognise(file: File) -> Match:
    """Identify a file by its magic number. A folder's later shards and projectors hold no tokenizer."""
    is_extra = file.siblings and re.search(r"mmproj|-(?!00001)[0-9]{5}-of-", file.name)
    is_gguf = file.head.startswith(metadata.MAGIC) and b"\0" in file.head[:8]
    is_pointer = file.siblings and file.head.startswith(b"version https")  # to be reported, not passed over
    return Match.CERTAIN if (is_gguf or is_pointer) and not is_extra else Match.NO


def read_file(file: File, options: LoadOptions) -> Spec:
    """Return the Spec of a GGUF file, whose weights are not read.

    Raises FormatError, LimitError, or UnsupportedError for a model or a pre-tokenizer that vocable lacks.
    """
    values = metadata.read(file)
    keys, general = (
        Fields({k.removeprefix(p): v for k, v in values.items() if k.startswith(p)}, f"{file.where}: {p[:-1]}")
        for p in ("tokenizer.ggml.", "general.")
    )
    if not keys.has("model"):
        raise FormatError(f"{file.where}: this GGUF holds no tokenizer. Of a split model, load the first file.")
    if (model := keys.need("model", str)) not in _USUAL_IDS:
        raise UnsupportedError(f"{keys.where}: vocable cannot reproduce the model {shown(model)}")
    table = _read_table(keys)
    types = _read_column(keys, "token_type", int, len(table.tokens)) or [Kind.NORMAL] * len(table.tokens)
    ids = {}
    for role in ("unknown", "bos", "eos", "seperator", "padding"):
        for token_id in (_USUAL_IDS[model].get(role, -1), keys.get(f"{role}_token_id", -1)):
            if 0 <= token_id < len(types):
                ids[role] = token_id
    if model == "gpt2":
        spec = _build_byte_level(table, keys, options)
    else:
        spec = _build_pieces(table, keys) if model == "llama" else _build_word_pieces(table, keys, ids)
    matched = added_tokens.list_tokens(table, types, keys, general)
    adds_bos = model == "bert" or keys.get("add_bos_token", model == "llama" or keys.get("pre", "") in ADDS_BOS)
    last = "seperator" if model == "bert" else "eos" if keys.get("add_eos_token", False) else ""
    named = {"bos": "bos", "eos": "eos", "pad": "padding"}
    return replace(
        spec,
        vocabulary=_apply_token_types(spec.vocabulary, table, types),
        steps=(*added_tokens.make_steps(matched), *spec.steps),
        special=tuple(sorted(token.id for token in matched if token.special)),
        before=(ids["bos"],) if adds_bos and "bos" in ids else (),
        after=(ids[last],) if last in ids else (),
        roles=tuple((role, ids[key]) for role, key in named.items() if key in ids),
        sidecars=sidecars.of_gguf(values),
    )


def _read_column(keys: Fields, key: str, kind: type | tuple[type, ...], size: int) -> list[Any]:
    """Return an array with a value for each token, or an empty one if the key is absent."""
    values = keys.get(key, list[Any]())
    if keys.has(key) and (len(values) < size or not all(isinstance(value, kind) for value in values[:1])):
        raise FormatError(f"{keys.where}: {key}: expected a fitting value for each token, not {shown(values[:3])}")
    return values[:size]


def _read_table(keys: Fields) -> Table:
    listed = _read_column(keys, "tokens", str, len(keys.need("tokens", list)) or 1)
    limits.check(len(listed), limits.ID_LIMIT, what="the number of tokens", where=keys.where)
    limits.check(max(map(len, listed)), limits.TOKEN_BYTES, what="the length of a token", where=keys.where)
    tokens = [token or f"[EMPTY_{token_id}]" for token_id, token in enumerate(listed)]
    table = Table.of(tokens)
    return table if len(table.ids) == len(tokens) else symbols.from_list(tokens, where=keys.where)  # raises: a repeat


def _build_pieces(table: Table, keys: Fields) -> Spec:
    size = len(table.tokens)
    scores = _read_column(keys, "scores", (float, int), size) if keys.has("scores") else [0.0] * size
    if not all(map(math.isfinite, scores)):
        raise FormatError(f"{keys.where}: scores: one is not a finite number")
    prefix = keys.get("add_space_prefix", True)
    has_bytes = all(token in table.ids for token in BYTE_TOKENS)
    return Spec(
        "GGUF SentencePiece BPE",
        models.build_vocabulary(replace(table, scores=scores), on_bytes=False, byte_tokens=has_bytes),
        (PieceNormalize(add_dummy_prefix=prefix, remove_extra_whitespaces=False),),
        Bpe("scores"),
        Unknown(byte_fallback=has_bytes, refuse=not has_bytes),
        Decoder(((SPACE_MARK, " "),), lead="one_mark" if prefix else "keep"),
    )


def _build_word_pieces(table: Table, keys: Fields, ids: dict[str, int]) -> Spec:
    if "unknown" not in ids:
        raise FormatError(f"{keys.where}: there is no unknown_token_id")
    lower = keys.get("normalizer.lowercase", True)
    steps: list[Step] = [Split(patterns.WHITESPACE, "removed"), Clean("bert")]
    if keys.get("normalizer.strip_accents", lower):
        # llama.cpp keeps the first character of a decomposition, and so only the first letter of a Hangul syllable.
        steps += [UnicodeForm("NFD"), Clean("marks"), Replace("[\u1161-\u1175\u11a8-\u11c2]", "", is_regex=True)]
    steps += [Case("lower_each")] if lower else []
    steps += [SpaceAround(patterns.BERT_CJK), Split(patterns.BERT, "removed", invert=True), Prepend(SPACE_MARK)]
    return Spec(
        "GGUF WordPiece",
        models.build_vocabulary(table, on_bytes=False, byte_tokens=False),
        tuple(steps),
        WordPiece("", models.NO_LIMIT),
        Unknown(ids["unknown"]),
        Decoder(((SPACE_MARK, " "),), lead="one_mark"),
    )


def _build_byte_level(table: Table, keys: Fields, options: LoadOptions) -> Spec:
    if not (pre := keys.get("pre", "")):
        common.refuse("a split that the file does not name: it has no 'pre'", options, where=keys.where)
    elif pre not in SPLITS:
        common.refuse(f"the pre-tokenizer {shown(pre)}", options, where=keys.where)
    if keys.get("metaspace.prepend_scheme", "never") != "never":
        common.refuse("a prepend_scheme", options, where=keys.where)
    merges = list(dict.fromkeys(_read_column(keys, "merges", str, len(keys.need("merges", list)))))  # keeps the first
    fields = {"type": "BPE", "vocab": table.ids, "merges": merges, "ignore_merges": pre in WHOLE_SPANS}
    return Spec(
        "GGUF byte-level BPE",
        models.build_vocabulary(table, on_bytes=True, byte_tokens=False),
        tuple(map(Split, SPLITS.get(pre, SPLITS["default"]))),
        models.read(Fields(fields, keys.where), on_bytes=True).segmenter,
    )


def _apply_token_types(vocabulary: Vocabulary, table: Table, types: Sequence[int]) -> Vocabulary:
    """Return `vocabulary` with the control, unused and user-defined tokens outside the model.

    llama.cpp looks tokens up by their strings alone, so a token that merging could produce stays in the model.
    """
    kinds, respelled = bytearray(vocabulary.kinds), {}
    for token_id in compress(count(), map(_OUTSIDE.__contains__, types)):
        text = table.tokens[token_id] or ""
        cuts = range(1, min(len(text), 256))
        is_made = any(text[:at] in table.ids and text[at:] in table.ids for at in cuts)
        is_letter = len(text) == 1 and not (vocabulary.on_bytes and text in _NEVER_IN_UTF8)
        if not (is_made or is_letter) or unspell(text, vocabulary.spelling) is None:
            if text.encode() != vocabulary.tokens[token_id]:
                respelled[token_id] = text.encode()
            kinds[token_id] = Kind.ADDED if types[token_id] == Kind.USER_DEFINED else Kind.CONTROL
    tokens = Column.of([*map(respelled.get, count(), vocabulary.tokens)]) if respelled else vocabulary.tokens
    return replace(vocabulary, tokens=tokens, kinds=bytes(kinds))
