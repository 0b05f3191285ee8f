"""The native trainers, with their results as plain data."""

from array import array
from collections.abc import Iterable, Sequence
from operator import itemgetter

from vocable._native import _core
from vocable.counting.job import Job

_CAP_BYTES_PER_SEED = 2500  # a seed takes far less; the rest of the cap is for the words

LONGEST_PIECE = 16  # SentencePiece's default, in characters


def learn_merges(
    job: Job,
    words: _core.TrainingWords,
    lengths: Sequence[int],
    count: int,
    longest: int,
    reserved: Iterable[bytes],
    most_words: int = 1 << 31,
) -> list[tuple[int, int]]:
    """Return up to `count` merges as (left, right). Merge n makes the symbol len(lengths) + n.

    `lengths` has each symbol's length, as `longest` counts it. No merge makes a text in `reserved`.
    """
    job.progress(0)
    tracked = max(3 * count, 20_000)
    return unpack_pairs(
        words.train_bpe(lengths, tracked, count, longest, list(reserved), job.threads, job.progress, most_words)
    )


def unpack_pairs(packed: bytes) -> list[tuple[int, int]]:
    """Return the merges that a native trainer gave."""
    symbols = array("I", packed)
    return list(zip(symbols[::2], symbols[1::2], strict=True))


def join_merges(alphabet: Sequence[bytes], merges: Iterable[tuple[int, int]]) -> list[bytes]:
    """Return the text of each symbol: the alphabet's, then the merges'.

    >>> join_merges([b"a", b"b"], [(0, 1), (2, 2)])
    [b'a', b'b', b'ab', b'abab']
    """
    texts = list(alphabet)
    for left, right in merges:
        texts.append(texts[left] + texts[right])
    return texts


def learn_pieces(
    job: Job,
    words: _core.TrainingWords,
    count: int,
    longest: int,
    reserved: Iterable[bytes],
    fixed: Sequence[tuple[bytes, float]] = (),
    *,
    sampled: bool,
) -> list[tuple[bytes, float]]:
    """Return the alphabet and up to `count` longer pieces, with their log probabilities, the likeliest first.

    The `fixed` pieces take part with the scores they have, and are not returned. `sampled` is `Counts.sampled`.
    """
    job.progress(0)
    seeds = max(8 * count, min(16 * count, 100_000), 30_000)  # more take longer, and save no tokens
    if sampled and job.memory is not None:  # a cap that the words fit changes nothing
        seeds = min(seeds, max(job.memory // _CAP_BYTES_PER_SEED, 2 * count, 10_000))
    learned = words.train_unigram(fixed, seeds, count, longest, list(reserved), job.threads, job.progress)
    scores = array("f", map(itemgetter(1), learned))  # rounds them as `round_to_float32` does
    rounded = zip(map(itemgetter(0), learned), scores, strict=True)
    return sorted(sorted(rounded, key=itemgetter(0)), key=itemgetter(1), reverse=True)


def round_to_float32(value: float) -> float:
    """Return `value` as a .model stores it."""
    return array("f", [value])[0]
