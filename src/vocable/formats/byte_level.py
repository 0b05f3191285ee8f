"""The shape of a BPE over raw bytes as a Spec, apart from any file."""

from array import array
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, pairwise

from vocable import limits
from vocable.errors import FormatError, shown
from vocable.spec import Bpe, Protect, ProtectedToken, Spec, Step
from vocable.vocabulary import Kind, Vocabulary


def pack_merges(merges: Iterable[tuple[int, int, int]]) -> bytes:
    """Return (left, right, joined) ids as `Bpe.merges` holds them."""
    return array("I", chain.from_iterable(merges)).tobytes()


def unpack_merges(merges: bytes) -> list[tuple[int, int, int]]:
    """Return the (left, right, joined) ids in `Bpe.merges`.

    >>> unpack_merges(pack_merges([(97, 98, 256)]))
    [(97, 98, 256)]
    """
    ids = array("I", merges)
    return list(zip(ids[::3], ids[1::3], ids[2::3], strict=True))


def merge_by_rank(parts: list[bytes], ranks: Mapping[bytes, float], *, down_to: int = 1) -> list[bytes]:
    """Join neighbours in `parts`, lowest rank first, until no pair has a rank or only `down_to` parts are left."""
    while len(parts) > down_to:
        if not (pairs := [(ranks[a + b], at) for at, (a, b) in enumerate(pairwise(parts)) if a + b in ranks]):
            break
        at = min(pairs)[1]
        parts[at : at + 2] = [parts[at] + parts[at + 1]]
    return parts


def build(
    family: str,
    tokens: Sequence[bytes | None],
    steps: Iterable[Step],
    segmenter: Bpe,
    special: Mapping[str, int],
    *,
    where: str = "the tokenizer",
) -> Spec:
    """Return the Spec for `tokens`, by id with None for a gap, and the `special` tokens, matched before `steps`.

    A special token takes a gap or an id past the end; an id that two share decodes as the first. Raises FormatError
    if an ordinary token has its id, or LimitError.
    """
    size = max(len(tokens), max(special.values(), default=-1) + 1)
    limits.check(size - 1, limits.ID_LIMIT - 1, what="the highest id", where=where)
    filled = [*tokens, *[None] * (size - len(tokens))]
    # Whisper's multilingual vocabulary has a token of no bytes.
    kinds = bytearray([1 if token else Kind.GAP if token is None else Kind.UNUSED for token in filled])
    for text, token_id in special.items():
        if token_id < 0 or kinds[token_id] not in (Kind.GAP, Kind.ADDED) or not text:
            raise FormatError(f"{where}: the special token {shown(text)} cannot have the id {token_id}")
        if kinds[token_id] == Kind.GAP:
            filled[token_id], kinds[token_id] = text.encode(), Kind.ADDED
    protect = Protect(tuple(ProtectedToken(text, token_id, special=True) for text, token_id in special.items()))
    return Spec(
        family,
        Vocabulary.of([token or b"" for token in filled], kinds, spelling="gpt2"),
        (protect, *steps) if special else tuple(steps),
        segmenter,
        special=tuple(sorted(set(special.values()))),
    )
