"""Moving new tokens in front of the special tokens that end a vocabulary."""

from dataclasses import replace

from vocable.editing.growth import Extended
from vocable.formats.byte_level import pack_merges, unpack_merges
from vocable.spec import Bpe, Spec
from vocable.vocabulary import Kind, Vocabulary


def move_before_special(old: Spec, new: Extended) -> Extended:
    """Return `new`, which is `old` with tokens appended, with those tokens before the special ones that end `old`."""
    spec, first, end = new.spec, _first_trailing_special(old), len(old.vocabulary)
    order = [*range(first), *range(end, len(spec.vocabulary)), *range(first, end)]
    new_ids = {was: now for now, was in enumerate(order)} | {len(order): len(order)}  # NeMo's blank stays last
    texts, kinds, scores = list(spec.vocabulary.tokens), spec.vocabulary.kinds, spec.vocabulary.score_list()
    columns = [texts[i] for i in order], [kinds[i] for i in order], [scores[i] for i in order if scores]
    segmenter = spec.segmenter
    if isinstance(segmenter, Bpe) and spec.pieces is None:
        merges = ((new_ids[a], new_ids[b], new_ids[c]) for a, b, c in unpack_merges(segmenter.merges))
        segmenter = replace(segmenter, merges=pack_merges(merges))
    vocabulary = Vocabulary.of(*columns, spelling=spec.vocabulary.spelling)
    return Extended(
        replace(spec.renumbered(new_ids), vocabulary=vocabulary, segmenter=segmenter),
        {new_ids[i]: old_ids for i, old_ids in new.replaces.items()},
        {i: new_ids[i] for i in range(first, end) if new_ids[i] != i and kinds[i] != Kind.GAP},
    )


def _first_trailing_special(spec: Spec) -> int:
    # Added tokens may lie among them: in a tokenizer.json, Whisper's timestamps are not marked as special.
    special, kinds = set(spec.special), spec.vocabulary.kinds
    first = len(kinds)
    for token_id in reversed(range(len(kinds))):
        if token_id in special:
            first = token_id
        elif kinds[token_id] not in (Kind.ADDED, Kind.CONTROL, Kind.GAP):
            break
    return first
