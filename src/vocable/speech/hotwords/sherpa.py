"""How sherpa-onnx encodes hotwords, so that a phrase can be written to suit it."""

import re
from collections.abc import Sequence
from dataclasses import replace

from vocable.engine.base import BaseTokenizer
from vocable.errors import UnsupportedError
from vocable.formats.sentencepiece import pieces
from vocable.spec import Characters, PieceNormalize, ProtectCharacters, Spec, Words
from vocable.vocabulary import Column, spell

# It keeps together runs of ASCII letters, digits, apostrophes and some accented letters, and parts all else.
_RUN_OR_CHARACTER = re.compile(r"[0-9A-Za-z'äöüÄÖÜßáéíóúñÁÉÍÓÚÑàèùçâêîôûëïÀÈÙÇÂÊÎÔÛËÏ]+|.", re.DOTALL)


def modeling_unit(spec: Spec) -> str:
    """Return sherpa-onnx's name for the units of `spec`. Raises UnsupportedError if it has none."""
    if isinstance(spec.segmenter, Characters | Words):
        return "cjkchar"
    model = spec.own_pieces
    if not model.scores or model.spelling == "gpt2":
        raise UnsupportedError(
            f"sherpa-onnx encodes hotwords only with characters or SentencePiece's pieces, and this is {spec.family}. "
            "Use the ids, or the keyword spotter's form."
        )
    if model.spelling == "icefall":
        return "bbpe"
    return "cjkchar+bpe" if any(isinstance(step, ProtectCharacters) for step in spec.steps) else "bpe"


class HotwordEncoder:
    """sherpa-onnx's encoder for one `modeling_unit`."""

    def __init__(self, tok: BaseTokenizer, unit: str) -> None:
        self._tok, self._unit = tok, unit
        # 1.13.8 cuts a word of byte BPE every three bytes, which is right only for CJK. 2.0.4 does not.
        self.name = "sherpa-onnx 1.x" if unit == "bbpe" else "sherpa-onnx"
        if unit != "cjkchar":
            # It reads only pieces and scores, and takes the best path whatever the model's type.
            model = tok.spec.own_pieces
            letters = replace(model, tokens=Column.of([piece.encode() for piece in model.spelled()]), spelling="text")
            self._cut = BaseTokenizer(pieces.build(letters, "unigram", PieceNormalize())).text2tokens

    def fields(self, tokens: Sequence[str], ids: Sequence[int]) -> list[str]:
        """Return the words to write for a phrase: normalized, and spaced so that sherpa-onnx gets our tokens."""
        return list(tokens) if self._unit == "cjkchar" else self._tok.decode(ids).split()

    def tokens(self, fields: Sequence[str]) -> list[str] | None:
        """Return the tokens that it makes of `fields`, or None if it would fail on them."""
        if not fields or any(field.startswith(":") or re.search(r"[ \t-\r]", field) for field in fields):
            return None
        found = [token for field in fields for token in self._encode_word(field)]
        return found if all(token in self._tok.symbol_table for token in found) else None

    def _encode_word(self, word: str) -> list[str]:
        if self._unit == "bpe":
            return self._cut(word)
        if self._unit == "bbpe":
            letters = spell(word.encode(), "icefall")
            return [token for at in range(0, len(letters), 3) for token in self._cut(letters[at : at + 3])]
        parts = _RUN_OR_CHARACTER.findall(word)
        if self._unit == "cjkchar":
            return parts
        return [token for part in parts for token in (self._cut(part) if re.match("[A-Za-z]", part) else [part])]
