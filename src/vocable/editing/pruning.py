"""Dropping the tokens that a corpus does not need."""

import heapq
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from vocable import limits
from vocable._util.arguments import check_integer
from vocable.corpus import Block, CorpusLike, as_corpus, map_blocks
from vocable.editing.bare_model import Merges, renumber_merges, reorder_tokens, split_units, trainable_pieces
from vocable.engine.base import BaseTokenizer
from vocable.errors import FormatError, SizeError
from vocable.formats.byte_level import unpack_merges
from vocable.spec import NO_ID, Bpe, Protect, Spec, Unigram
from vocable.vocabulary import Kind, Vocabulary

_DROPPABLE = (Kind.NORMAL, Kind.UNUSED)


def prune(
    tokenizer: BaseTokenizer, corpus: CorpusLike, size: int | None, threads: int | None, client: object
) -> tuple[Spec, dict[int, int]]:
    """Return `tokenizer` with what `corpus` needs, or with the `size` tokens it needs most, and {old id: new id}."""
    spec, needs = tokenizer.spec, _Needs(tokenizer.spec)
    if size is not None and (size := check_integer("size", size, 1, limits.ID_LIMIT)) > tokenizer.vocab_size():
        raise SizeError(f"a size of {size} is too large: the most is the {tokenizer.vocab_size()} tokens there are")
    texts = list(spec.vocabulary.tokens)
    uses: Counter[bytes] = Counter()
    for counts in map_blocks(_count_ids, as_corpus(corpus), tokenizer, jobs=threads, client=client):
        uses.update({texts[token_id]: count for token_id, count in counts.items()})
    if not uses:
        raise FormatError("the corpus is empty: it gives no tokens")

    required = set(needs.closure(_list_required(spec, texts)))
    kept = needs.closure([*required, *uses])
    if size is not None:
        ids_of = Counter(text for text, kind in zip(texts, spec.vocabulary.kinds, strict=True) if kind != Kind.GAP)
        if isinstance(spec.segmenter, Bpe | Unigram):  # or some text would become unknown
            required |= {text for text in kept if not needs.of(text)}
        if size < (least := sum(ids_of[text] for text in required)):
            raise SizeError(f"a size of {size} is too small: the least that works is {least}, with the alphabet")
        if sum(ids_of[text] for text in kept) < size:
            kept = needs.closure([*kept, *ids_of])
        _drop_least_used(kept, sum(ids_of[text] for text in kept) - size, required, uses, ids_of, needs)
    return _keep_tokens(spec, kept)


def _count_ids(block: Block, tokenizer: BaseTokenizer) -> dict[int, int]:
    import numpy

    counts = numpy.bincount(block.encode(tokenizer).ids)
    used = numpy.flatnonzero(counts)
    return dict(zip(used.tolist(), counts[used].tolist(), strict=True))


def _list_required(spec: Spec, texts: Sequence[bytes]) -> list[bytes]:
    named = [*spec.special, *spec.template_ids, spec.unknown.id, *(i for _, i in spec.roles if i < len(texts))]
    named += [token.id for step in spec.steps if isinstance(step, Protect) for token in step.tokens]
    named += [i for i, kind in enumerate(spec.vocabulary.kinds) if kind not in (*_DROPPABLE, Kind.GAP)]
    required = [texts[token_id] for token_id in named if token_id != NO_ID]
    if spec.vocabulary.on_bytes:
        required += [text for text in texts if len(text) == 1]
    if spec.pieces is not None:  # a piece that the table lacks gives <unk>, and so it must stay
        required += set(spec.pieces.tokens) - set(texts)
    return required


class _Needs:
    """What each token needs in order to be produced, and what stands in for it once it is gone. Tokens are texts."""

    def __init__(self, spec: Spec) -> None:
        self._vocabulary, self._segmenter = trainable_pieces(spec), spec.segmenter
        texts, kinds = list(self._vocabulary.tokens), self._vocabulary.kinds
        self._ordinary = {text for text, kind in zip(texts, kinds, strict=True) if kind in _DROPPABLE}
        self._known: dict[bytes, Sequence[bytes]] = {}
        self._merges: Merges | None = None
        if isinstance(spec.segmenter, Bpe) and (spec.segmenter.prefix or spec.segmenter.suffix):
            for left, right, joined in unpack_merges(spec.segmenter.merges):
                self._known[texts[joined]] = (*self._known.get(texts[joined], ()), texts[left], texts[right])
        elif isinstance(spec.segmenter, Bpe):
            self._merges = Merges(self._vocabulary, spec.segmenter)

    def of(self, text: bytes) -> Sequence[bytes]:
        if text not in self._known:
            is_cut = text in self._ordinary and (self._merges is not None or isinstance(self._segmenter, Unigram))
            parts = split_units(text, self._vocabulary) if is_cut else []
            # Inside any pre-token, a token is built by the same merges as on its own.
            if self._merges and (made := list(self._merges.run(parts))) and len(parts) == 1:
                parts = list(made[-1])
            self._known[text] = [part for part in parts if part != text and part in self._ordinary]
        return self._known[text]

    def closure(self, texts: Iterable[bytes]) -> set[bytes]:
        found, waiting = set(), list(texts)
        while waiting:
            if (text := waiting.pop()) not in found:
                found.add(text)
                waiting += self.of(text)
        return found

    def stand_ins(self, text: bytes, kept: set[bytes]) -> Sequence[bytes]:
        """Return roughly the tokens that `text` would be cut into if it were dropped from `kept`."""
        if not isinstance(self._segmenter, Unigram):
            return self.of(text)
        fewest: dict[int, list[bytes]] = {0: []}
        for end in range(1, len(text) + 1):
            ways = ([*fewest[at], text[at:end]] for at in fewest if text[at:end] in kept and end - at < len(text))
            if best := min(ways, key=len, default=None):
                fewest[end] = best
        return fewest.get(len(text), ())


def _drop_least_used(
    kept: set[bytes], excess: int, required: set[bytes], uses: Counter[bytes], ids_of: Counter[bytes], needs: _Needs
) -> None:
    """Drop `excess` ids from `kept`: each time the token that saves the least, among those that no other needs."""
    needed_by = Counter(part for text in kept for part in needs.of(text))
    places = {text: place for place, text in enumerate(ids_of)}

    def entry(text: bytes) -> tuple[int, int, bytes]:
        saved = uses[text] and uses[text] * max(len(needs.stand_ins(text, kept)) - 1, 1)
        return saved, -places.get(text, 0), text

    heap = sorted(entry(text) for text in kept - required if not needed_by[text])
    while excess > 0 and heap:
        saved, _, text = heapq.heappop(heap)
        if (now := entry(text))[0] > saved:
            heapq.heappush(heap, now)
            continue
        for part in needs.stand_ins(text, kept) if uses[text] else ():
            uses[part] += uses[text]
        kept.remove(text)
        excess -= ids_of[text]
        for part in needs.of(text):
            needed_by[part] -= 1
            if not needed_by[part] and part not in required:
                heapq.heappush(heap, entry(part))


def _filter_vocabulary(vocabulary: Vocabulary, kept: set[bytes]) -> tuple[Vocabulary, dict[int, int]]:
    tokens = enumerate(zip(vocabulary.tokens, vocabulary.kinds, strict=True))
    old = [i for i, (text, kind) in tokens if (text in kept if kind in _DROPPABLE else kind != Kind.GAP)]
    return reorder_tokens(vocabulary, old), {old_id: new_id for new_id, old_id in enumerate(old)}


def _keep_tokens(spec: Spec, kept: set[bytes]) -> tuple[Spec, dict[int, int]]:
    vocabulary, new_ids = _filter_vocabulary(spec.vocabulary, kept)
    pieces, piece_ids = (None, new_ids) if spec.pieces is None else _filter_vocabulary(spec.pieces, kept)
    segmenter = spec.segmenter
    if isinstance(segmenter, Bpe):
        segmenter = renumber_merges(segmenter, piece_ids)
    renumbered = spec.renumbered(new_ids | {len(spec.vocabulary): len(vocabulary)})  # NeMo's blank stays last
    return replace(renumbered, vocabulary=vocabulary, pieces=pieces, segmenter=segmenter), new_ids
