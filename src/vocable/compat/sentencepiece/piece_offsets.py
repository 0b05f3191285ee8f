"""Where pieces lie in a text, by SentencePiece's rules, as a message, its bytes or an offset mapping."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from vocable._native import _core
from vocable.compat.sentencepiece.pieces import as_text
from vocable.engine import compiler
from vocable.formats.sentencepiece.model_proto import message
from vocable.spec import PieceNormalize, Spec
from vocable.vocabulary import SPACE_MARK, Kind

LOCATED_TYPES = ("proto", "serialized_proto", "offset_mapping")
_END = "\U0010ffff"  # a noncharacter, which no rule rewrites


class Aligner:
    """A normalizer that also says where each character came from."""

    def __init__(self, step: PieceNormalize) -> None:
        self._step, self._pipeline = step, compiler.compile_steps([step])

    @cached_property
    def _unsuffixed(self) -> _core.Pipeline:
        suffixed = self._step.whitespace_as_suffix
        return compiler.compile_steps([replace(self._step, add_dummy_prefix=False)]) if suffixed else self._pipeline

    @cached_property
    def _kept(self) -> re.Pattern[str]:
        return re.compile("|".join(map(re.escape, sorted(self._step.keep, key=len, reverse=True))))

    def between_kept(self, text: str) -> list[str]:
        """Return the parts of `text` around its user-defined pieces."""
        return self._kept.split(text) if self._step.keep else [text]

    def text(self, text: str) -> str:
        """Return `text` normalized."""
        return "".join(self._pipeline.spans(text, False))

    def starts(self, text: str) -> tuple[str, list[int]]:
        """Return `text` normalized, and the offset in `text` of each normalized character and of the end."""
        if not (normalized := self.text(text)):
            return "", []
        # The end is at the first space that was stripped, so a last character keeps those from being stripped.
        suffix = self._step.whitespace_as_suffix and self._step.add_dummy_prefix
        starts = self._unsuffixed.origins(text + _END)[: len(normalized) + 1 - suffix]
        begin = end = 0
        for at, start in enumerate(starts if self._step.keep else ()):  # a user-defined piece comes from one place
            if start >= end and (match := self._kept.match(text, start)):
                begin, end = match.span()
            starts[at] = begin if start < end else start
        return normalized, starts + starts[-1:] * suffix

    def normalize(self, given: Any, with_offsets: bool | None) -> Any:
        """Return what SentencePiece's `normalize` does for a text, its bytes, or a list of either."""
        if isinstance(given, list):
            return [self.normalize(each, with_offsets) for each in given]
        text = as_text(given)
        if not with_offsets:
            return self.text(text).encode() if isinstance(given, bytes) else self.text(text)
        normalized, starts = self.starts(text)
        if not isinstance(given, bytes):
            return normalized, starts or [0]
        places, sizes = _list_byte_offsets(text), [*map(len, map(str.encode, normalized)), 1]
        return normalized.encode(), [places[at] for at, size in zip(starts, sizes, strict=False) for _ in range(size)]


class Located(NamedTuple):
    """A text and its pieces. Offsets count characters."""

    text: str
    pieces: list[str]
    ids: list[int]
    offsets: list[tuple[int, int]]
    bare: frozenset[int] = frozenset()  # the pieces whose message has no `surface`, not even an empty one

    def proto(self) -> Any:
        """Return a SentencePieceText, whose offsets count bytes."""
        made, places = message("SentencePieceText", text=self.text), _list_byte_offsets(self.text)
        for at, (piece, token_id, (begin, end)) in enumerate(zip(self.pieces, self.ids, self.offsets, strict=True)):
            surface = None if at in self.bare else self.text[begin:end]
            made.pieces.add(piece=piece, id=token_id, surface=surface, begin=places[begin], end=places[end])
        return made

    def mapping(self, *, in_bytes: bool) -> dict[str, Any]:
        """Return the result for "offset_mapping", with the text."""
        if not in_bytes:
            return {"text": self.text, "ids": self.ids, "pieces": self.pieces, "offsets": self.offsets}
        places = _list_byte_offsets(self.text)
        return {
            "text": self.text.encode(),
            "ids": self.ids,
            "pieces": [piece.encode() for piece in self.pieces],
            "offsets": [(places[begin], places[end]) for begin, end in self.offsets],
        }


def locate_in_input(spec: Spec, text: str, starts: Sequence[int], pieces: list[str], ids: list[int]) -> Located:
    """Return the pieces that `text` was cut into, each reaching to the next. `starts` is from `Aligner.starts`."""
    offsets, bare, at, pending = list[tuple[int, int]](), set(), 0, b""
    for piece, token_id in zip(pieces, ids, strict=True):
        size = len(piece)
        if spec.vocabulary.kinds[token_id] == Kind.BYTE:  # a character belongs to the last of its bytes
            pending += bytes([int(piece[1:-1], 16)])
            if size := len(pending.decode(errors="ignore")):
                pending = b""
            else:
                bare.add(len(offsets))
        offsets.append((starts[at], starts[at + size]))
        at += size
    return Located(text, pieces, ids, offsets, frozenset(bare))


def locate_in_output(spec: Spec, pieces: list[str], ids: list[int]) -> Located:
    """Return the text of `pieces`, before any denormalizer, and the part of it that each gave."""
    kinds, surfaces, lead = spec.vocabulary.kinds, list[str](), spec.decoder.lead
    while (at := len(surfaces)) < len(ids):
        piece, kind = pieces[at], kinds[ids[at]]
        if kind == Kind.BYTE:
            data = bytearray()
            while at + len(data) < len(ids) and len(data) < 4 and kinds[ids[at + len(data)]] == Kind.BYTE:
                data.append(int(pieces[at + len(data)][1:-1], 16))
            first = data.decode(errors="surrogateescape")[0]
            surfaces += ["\ufffd"] if "\udc80" <= first <= "\udcff" else [""] * (len(first.encode()) - 1) + [first]
        elif kind == Kind.CONTROL:
            surfaces.append("")
        elif kind == Kind.UNKNOWN:
            surfaces.append(spec.decoder.unknown_text or "" if piece == spec.vocabulary.token(ids[at]) else piece)
        else:
            surfaces.append((piece if lead == "keep" else piece.removeprefix(SPACE_MARK)).replace(SPACE_MARK, " "))
        if surfaces[-1] or (lead == "one_mark" and piece == SPACE_MARK):
            lead = "keep"
    ends = list(accumulate(map(len, surfaces), initial=0))
    return Located("".join(surfaces), pieces, ids, list(pairwise(ends)))


def _list_byte_offsets(text: str) -> Sequence[int]:
    if text.isascii():
        return range(len(text) + 1)
    return list(accumulate((len(character.encode(errors="surrogatepass")) for character in text), initial=0))
