"""A Spec's model without its normalizer and pre-tokenizer, as extending and pruning both need it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from vocable.engine.base import BaseTokenizer
from vocable.errors import UnsupportedError
from vocable.formats.byte_level import pack_merges, unpack_merges
from vocable.spec import NO_ID, Bpe, DecodeOnly, Spec
from vocable.vocabulary import Column, Kind, Vocabulary


def trainable_pieces(spec: Spec) -> Vocabulary:
    """Return `spec.own_pieces`. Raises UnsupportedError if there is no model."""
    if isinstance(spec.segmenter, DecodeOnly):
        raise UnsupportedError(spec.segmenter.reason)
    return spec.own_pieces


def split_units(data: bytes, vocabulary: Vocabulary) -> list[bytes]:
    """Return the characters or bytes that a model starts from."""
    if not vocabulary.on_bytes:
        return [character.encode() for character in data.decode()]
    return [data[at : at + 1] for at in range(len(data))]


class BareModel:
    """Runs only the model, on any bytes that a token could hold. Ids are those of `Spec.own_pieces`."""

    def __init__(self, spec: Spec) -> None:
        vocabulary = trainable_pieces(spec)
        # The core takes only valid text, and a piece may be part of a character. So bytes are read as Latin-1.
        self._encoding = "latin-1" if vocabulary.on_bytes else "utf-8"
        if vocabulary.on_bytes:
            posing = Column.of([token.decode("latin-1").encode() for token in vocabulary.tokens])
            vocabulary = replace(vocabulary, tokens=posing, spelling="text")
        unknown = replace(spec.unknown, refuse=False)
        if spec.pieces is not None:
            unknown = replace(unknown, id=next(iter(vocabulary.ids_of_kind(Kind.UNKNOWN)), NO_ID))
        self.tokenizer = BaseTokenizer(Spec(spec.family, vocabulary, (), spec.segmenter, unknown))

    def text(self, data: bytes) -> str:
        """Return what to give `tokenizer` for these bytes."""
        return data.decode(self._encoding)

    def cut(self, data: bytes) -> list[int]:
        """Return the ids of one pre-token."""
        return self.tokenizer.encode(self.text(data))


def reorder_tokens(vocabulary: Vocabulary, order: Sequence[int]) -> Vocabulary:
    """Return the vocabulary of the tokens whose ids are in `order`, numbered in that order."""
    texts, kinds, scores = list(vocabulary.tokens), vocabulary.kinds, vocabulary.score_list()
    columns = [texts[i] for i in order], [kinds[i] for i in order], [scores[i] for i in order if scores]
    return Vocabulary.of(*columns, spelling=vocabulary.spelling)


def renumber_merges(model: Bpe, ids: dict[int, int]) -> Bpe:
    """Return `model` with its merges renumbered by {old id: new id}. A merge of a token with no new id is dropped."""
    kept = ((ids[a], ids[b], ids[c]) for a, b, c in unpack_merges(model.merges) if a in ids and b in ids and c in ids)
    return replace(model, merges=pack_merges(kept))


class Merges:
    """A BPE model's order of merges, by the texts of tokens, in a form that can grow."""

    def __init__(self, vocabulary: Vocabulary, segmenter: Bpe) -> None:
        tokens, self._by_pair = list(vocabulary.tokens), segmenter.rank == "merges"
        self._ranks: dict[object, float] = {}
        if self._by_pair:
            for rank, (left, right, _) in enumerate(unpack_merges(segmenter.merges)):
                self._ranks.setdefault((tokens[left], tokens[right]), rank)
        else:
            ranks = range(len(tokens)) if segmenter.rank == "ids" else [-score for score in vocabulary.score_list()]
            for token, kind, rank_of_token in zip(tokens, vocabulary.kinds, ranks, strict=True):
                if kind in (Kind.NORMAL, Kind.UNUSED):
                    self._ranks[token] = rank_of_token
        self._last = max(self._ranks.values(), default=0)

    def append(self, left: bytes, right: bytes) -> None:
        """Add a merge that goes after all others."""
        self._last += 1
        self._ranks.setdefault((left, right) if self._by_pair else left + right, self._last)

    def run(self, parts: list[bytes]) -> Iterator[tuple[bytes, bytes]]:
        """Merge `parts` in place as the model would, and yield each pair as it is merged."""
        while ranked := [(rank, at) for at, rank in enumerate(self._rank_pairs(parts)) if rank is not None]:
            at = min(ranked)[1]
            yield parts[at], parts[at + 1]
            parts[at : at + 2] = [parts[at] + parts[at + 1]]

    def _rank_pairs(self, parts: Sequence[bytes]) -> Iterator[float | None]:
        return map(self._ranks.get, pairwise(parts) if self._by_pair else map(b"".join, pairwise(parts)))
