"""Learning BPE over units, with the trainer that text has."""

import os
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Any

import numpy as np

from vocable import limits
from vocable._io.files import StrPath
from vocable._native import _core
from vocable._util.arguments import check_integer
from vocable._util.options import option
from vocable.audio.arrays import Ragged, read_rows
from vocable.audio.unit_files import read_blocks
from vocable.audio.unit_tokenizer import UnitTokenizer
from vocable.corpus import Corpus
from vocable.counting.job import Job
from vocable.counting.trainers import learn_merges
from vocable.errors import SizeError


def train_units(
    sequences: Iterable[Any] | StrPath,
    *,
    units: int,
    vocab_size: int,
    collapse_repeats: bool = False,
    max_piece_length: int | None = None,
    exact_size: bool = True,
    threads: int | None = None,
    progress: Callable[[float], None] | None = None,
) -> UnitTokenizer:
    """Return a tokenizer that joins the most frequent runs of units. No token is learned across two sequences.

    The result does not depend on the order of the sequences or on the threads. All units are held in memory.

    Args:
        sequences: Lists, arrays or tensors of integers; or a file, a glob or a list of files. A file, such as a `.km`,
            has one sequence on each line, with spaces between the units and perhaps a key before them.
        units: The number of distinct units, which count from 0. It is at most 1,048,576.
        vocab_size: The number of ids in all, those of the units included.
        collapse_repeats: Cut each run of one unit to a single unit, now and in `encode`. The durations are then lost.
        max_piece_length: The most units in a token; by default the limit, 2,000.
        exact_size: With False, take fewer ids if the sequences give no more.
        threads: The cores to use; all by default.
        progress: A function that takes the share of the merges that is done, from 0 to 1.

    Raises:
        FormatError: A file has a bad line or unit. The message has its place.
        SizeError: `vocab_size` is too small or too large. The message has the nearest that works.
        UsageError: A unit in a sequence is out of range. The message has its place.
        WrongTypeError: A sequence is not of integers.

    Examples:
        >>> tok = train_units([[7, 3, 5, 7, 3], [7, 3, 1]], units=10, vocab_size=11)
        >>> tok.encode([7, 3, 9])
        [10, 9]
    """
    units = check_integer("units", units, 1, limits.UNITS)
    size = check_integer("vocab_size", vocab_size, 0, limits.ID_LIMIT)
    longest = limits.TOKEN_UNITS if max_piece_length is None else max_piece_length
    longest = check_integer("max_piece_length", longest, 1, limits.TOKEN_UNITS)
    if size < units:
        raise SizeError(f"a size of {size} is too small: the least that works is {units}, one id for each unit")
    job = Job.of({}, threads=threads, progress=progress)
    words = _gather_words(_read_sequences(sequences, units), units, collapse_repeats)
    merges = learn_merges(job, words, [1] * units, size - units, longest, ())
    if exact_size and units + len(merges) < size:
        raise SizeError(
            f"a size of {size} is too large: the most that these sequences give is {units + len(merges)}. "
            f"To take what there is, pass {option(exact_size=False)}."
        )
    return UnitTokenizer(units=units, merges=merges, collapse_repeats=collapse_repeats)


def _read_sequences(sequences: Any, units: int) -> Iterator[Ragged]:
    if isinstance(sequences, str | os.PathLike):
        sequences = [sequences]
    if isinstance(sequences, list | tuple | Iterator):
        first = list(islice(rest := iter(sequences), 1))
        sequences = chain(first, rest)
        if first and isinstance(first[0], str | os.PathLike):
            sequences = Corpus.of_paths(sequences, format="plain")
    if isinstance(sequences, Corpus):
        return (block.rows for block in read_blocks(sequences.blocks(), units, "unit"))
    return iter([read_rows(sequences, "sequences", units, "unit")])


def _gather_words(parts: Iterable[Ragged], units: int, collapse_repeats: bool) -> _core.TrainingWords:
    """Return each sequence as one word that occurs once."""
    values, ends, total, count = [], [], 0, 0
    for part in parts:
        rows = part.collapse_repeats() if collapse_repeats else part
        values.append(rows.values.astype(np.uint32).data)
        ends.append((rows.offsets[1:] + total).astype(np.uint64).data)
        total, count = total + len(rows.values), count + len(rows.offsets) - 1
        limits.check(total + count, limits.TRAINING_UNITS, what="the number of units so far", where="the sequences")
    # The trainer reads a symbol's text only for rules that units do not have, but an empty one would end the word.
    return _core.TrainingWords.of_ids(
        b"".join(values), b"".join(ends), np.ones(count, np.uint64).tobytes(), [b"u"] * units
    )
