"""The `model` of a tokenizer.json: its vocabulary and its algorithm."""

import codecs
import math
from array import array
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, chain, repeat
from operator import add, itemgetter
from typing import Any

from vocable import limits
from vocable.errors import FormatError, shown
from vocable.formats import byte_level
from vocable.formats.huggingface.components import make_unsupported_error
from vocable.formats.json_yaml import Fields
from vocable.formats.packed_tokens import PackedTokens
from vocable.formats.tables import symbols
from vocable.formats.tables.symbols import Table
from vocable.spec import NO_ID, Bpe, Segmenter, Unigram, Unknown, WordPiece, Words
from vocable.vocabulary import BYTE_TOKENS, Column, Kind, Vocabulary, byte_letters, unspell

NO_LIMIT = (1 << 31) - 1


@dataclass(frozen=True)
class Model:
    """A model without its added tokens."""

    name: str
    table: Table  # with PackedTokens as its ids, it lists no tokens
    segmenter: Segmenter
    unknown: Unknown


def read(model: Fields, *, on_bytes: bool, merges_file: str | None = None) -> Model:
    """Return the model in a file. `merges_file` names the file whose lines the merges are, if they are.

    Raises FormatError with the place, UnsupportedError or LimitError.
    """
    name = model.get("type", "") or _infer_type(model)
    if name not in ("BPE", "Unigram", "WordPiece", "WordLevel"):
        raise make_unsupported_error(model)
    if on_bytes and name != "BPE":
        raise make_unsupported_error(Fields({"type": name}, model.where), "after ByteLevel")
    if name == "Unigram":
        return _read_unigram(model)
    if isinstance(packed := model.values.get("vocab"), PackedTokens):
        table = Table((), packed)
    else:
        table = _read_vocab(model.need("vocab", dict), f"{model.where}: vocab")
    if name == "BPE":
        return _read_bpe(model, table, on_bytes, merges_file)
    segmenter: Segmenter = Words()
    if name == "WordPiece":
        longest = min(model.get("max_input_chars_per_word", NO_LIMIT), NO_LIMIT)
        segmenter = WordPiece(model.get("continuing_subword_prefix", "##"), max(longest, 0))
    return Model(name, table, segmenter, Unknown(_find_unknown_id(model, table)))


def _infer_type(model: Fields) -> str:
    if "merges" in model.values:
        return "BPE"
    if "continuing_subword_prefix" in model.values:
        return "WordPiece"
    return "Unigram" if isinstance(model.values.get("vocab"), list) else "WordLevel"


def _read_vocab(vocab: dict[str, Any], where: str) -> Table:
    ids = list(vocab.values())
    if ids == list(range(len(ids))) and set(map(type, ids)) == {int}:
        return Table(list(vocab), vocab)
    return symbols.from_mapping(vocab, where=where)


def _find_unknown_id(model: Fields, table: Table) -> int:
    if (token := model.need("unk_token", str)) not in table.ids:
        raise FormatError(f"{model.where}: the unk_token {shown(token)} is not in the vocabulary")
    return table.ids[token]


def _read_unigram(model: Fields) -> Model:
    rows = model.need("vocab", list)
    limits.check(len(rows), limits.ID_LIMIT, what="the number of tokens", where=model.where)
    if not rows:
        raise FormatError(f"{model.where}: vocab is empty")
    if (columns := _split_scored_columns(rows)) is None:
        at = next((i for i, row in enumerate(rows) if _split_scored_columns([row]) is None), 0)
        raise FormatError(f"{model.where}: vocab[{at}]: expected a token and its score, but found {shown(rows[at])}")
    unknown = model.get("unk_id", NO_ID)
    if not NO_ID <= unknown < len(rows):
        raise FormatError(f"{model.where}: unk_id is {shown(unknown)}, but there are {len(rows):,} tokens")
    fallback = model.get("byte_fallback", False)
    return Model("Unigram", Table.of(*columns), Unigram("tokenizers"), Unknown(unknown, True, fallback))


def _split_scored_columns(rows: list[Any]) -> tuple[list[str], Sequence[float]] | None:
    try:
        tokens, scores = list(map(itemgetter(0), rows)), array("d", map(itemgetter(1), rows))
    except (TypeError, LookupError, OverflowError):
        return None
    is_valid = set(map(len, rows)) == {2} and set(map(type, tokens)) == {str} and all(map(math.isfinite, scores))
    return (tokens, scores) if is_valid else None


def _read_bpe(model: Fields, table: Table, on_bytes: bool, merges_file: str | None) -> Model:
    if model.values.get("dropout"):
        raise make_unsupported_error(Fields({"type": "BPE"}, model.where), "with dropout. Remove it, and use `sample`")
    prefix, suffix = model.get("continuing_subword_prefix", ""), model.get("end_of_word_suffix", "")
    if on_bytes and any(unspell(affix, "gpt2") != affix.encode() for affix in (prefix, suffix)):
        raise make_unsupported_error(
            Fields({"type": "BPE"}, model.where), "over bytes with a prefix or suffix that is not ASCII"
        )
    listed = model.need("merges", list)
    packed = table.ids.merges if isinstance(table.ids, PackedTokens) else b""
    limits.check(len(listed) + len(packed) // 12, limits.MERGES, what="the number of merges", where=model.where)
    merges = packed or _read_merges(
        listed, table.ids, prefix, lambda i: f"{merges_file}:{i + 1}" if merges_file else f"{model.where}: merges[{i}]"
    )
    # With a token for every byte nothing is unknown, and many files name an unk_token that they lack.
    is_complete = on_bytes and not prefix + suffix and all(letter in table.ids for letter in byte_letters("gpt2"))
    has_unknown = model.has("unk_token") and not (is_complete and model.need("unk_token", str) not in table.ids)
    fallback = model.get("byte_fallback", False) and not on_bytes and any(t in table.ids for t in BYTE_TOKENS)
    if fallback:
        for byte, token in enumerate(BYTE_TOKENS):
            if token not in table.ids and not (byte < 0x80 and chr(byte) in table.ids):
                raise FormatError(f"{model.where}: byte_fallback is on, but {token} is not in the vocabulary")
    return Model(
        "byte-level BPE" if on_bytes else "BPE",
        table,
        Bpe("merges", merges, model.get("ignore_merges", False), prefix, suffix),
        Unknown(_find_unknown_id(model, table) if has_unknown else NO_ID, model.get("fuse_unk", False), fallback),
    )


def _read_merges(listed: list[Any], ids: Mapping[str, int], prefix: str, place: Callable[[int], str]) -> bytes:
    if not prefix and (packed := _read_plain_merges(listed[sum(map(_is_no_merge, listed[:1])) :], ids)) is not None:
        return packed
    merges: dict[tuple[int, int], int] = {}
    for i, merge in enumerate(listed):
        if _is_no_merge(merge):
            continue
        pair = merge.split(" ") if isinstance(merge, str) else merge
        if not isinstance(pair, list) or [type(part) for part in pair] != [str, str]:
            raise FormatError(f"{place(i)}: expected two tokens, but found {shown(merge)}")
        if not pair[1].startswith(prefix):
            raise FormatError(f"{place(i)}: {shown(pair[1])} lacks the prefix {shown(prefix)}")
        joined = pair[0] + pair[1].removeprefix(prefix)
        for token in (*pair, joined):
            if token not in ids:
                raise FormatError(f"{place(i)}: {shown(merge)} needs {shown(token)}, which is not in the vocabulary")
        key = ids[pair[0]], ids[pair[1]]
        merges.pop(key, None)  # a pair that is listed twice has its later rank
        merges[key] = ids[joined]
    return byte_level.pack_merges((*pair, joined) for pair, joined in merges.items())


def _is_no_merge(line: object) -> bool:
    return isinstance(line, str) and (not line or line.startswith("#version"))


def _read_plain_merges(listed: list[Any], ids: Mapping[str, int]) -> bytes | None:
    """Pack the merges in bulk. Return None unless they are valid, distinct, and all strings or all pairs."""
    kinds = set(map(type, listed))
    if kinds == {str} and set(map(str.count, listed, repeat(" "))) == {1}:
        parts = " ".join(listed).split(" ")
    elif kinds == {list} and set(map(len, listed)) == {2}:
        parts = list(chain.from_iterable(listed))
    else:
        return None
    left, right = parts[::2], parts[1::2]
    packed = array("I", bytes(12 * len(listed)))
    try:
        for at, tokens in enumerate((left, right, map(add, left, right))):
            packed[at::3] = array("I", list(map(ids.__getitem__, tokens)))
    except (KeyError, TypeError):
        return None
    is_distinct = len(set(packed[2::3])) == len(listed) or len(set(zip(left, right, strict=True))) == len(listed)
    return packed.tobytes() if is_distinct else None


def build_vocabulary(table: Table, *, on_bytes: bool, byte_tokens: bool) -> Vocabulary:
    """Return a model's tokens. With `byte_tokens`, those spelled <0x00> to <0xFF> are of kind BYTE."""
    try:
        tokens: Any = table.tokens
        if isinstance(table.ids, PackedTokens):
            column = table.ids.to_column(on_bytes=on_bytes)
        elif len(table.ids) != len(tokens):  # gaps, or a token that is listed twice
            raise ValueError
        elif on_bytes:  # a letter is a byte, so one call converts them all
            blob = codecs.charmap_encode("".join(tokens), "strict", codecs.charmap_build(byte_letters("gpt2")))[0]
            column = Column(blob, array("I", accumulate(map(len, tokens), initial=0)).tobytes())
        else:
            column = Column.of(list(map(str.encode, tokens)))
        kinds = bytes([Kind.NORMAL]) * len(column)
        result = Vocabulary(column, kinds, array("d", table.scores).tobytes(), "gpt2" if on_bytes else "text")
    except ValueError:
        result = replace(table, tokens=table.tokens or list(table.ids)).vocabulary("gpt2" if on_bytes else "text")
    marked = bytearray(result.kinds)
    for token in ("", *(BYTE_TOKENS if byte_tokens else ())):
        if token in table.ids:
            marked[table.ids[token]] = Kind.BYTE if token else Kind.UNUSED
    return replace(result, kinds=bytes(marked))
