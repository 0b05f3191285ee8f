"""BPE over discrete speech units, and its file. See docs/reference/stored-format.md.

The core merges characters, so each unit goes to it as one. Those above U+FFFF are all four bytes long, and none is a
surrogate or a space. The Spec has no step that could change them, and users never see them.
"""

import json
import os
from collections.abc import Iterable
from itertools import pairwise
from typing import Any, BinaryIO

import numpy as np

from vocable import limits
from vocable._io.atomic import write_bytes
from vocable._io.files import StrPath
from vocable._io.output_names import choose_format
from vocable._util.arguments import check_integer
from vocable._util.messages import format_count
from vocable.audio.arrays import Integers, Ragged, check_range, read_row, read_rows
from vocable.engine.base import BaseTokenizer
from vocable.engine.batch import Batch
from vocable.errors import FormatError, IdError, LimitError, UnsupportedError, VocableError, WrongTypeError, shown
from vocable.formats.byte_level import pack_merges
from vocable.formats.json_yaml import Fields, parse_json
from vocable.formats.source_file import File
from vocable.formats.sources.recognition import holds_units
from vocable.spec import Bpe, Spec
from vocable.vocabulary import Column, Kind, Vocabulary

VERSION = 1
_FIRST_CHARACTER = 0x10000
_UNIT_BYTES = 4  # in UTF-8 and in UTF-32


class UnitTokenizer:
    """Turns sequences of units, such as HuBERT's clusters, into fewer ids and back.

    Get one from `train_units` or `load_units`. Each unit is also the id of that number, so every sequence encodes,
    whether or not training saw its units. It never changes, may be shared by threads, and pickles.

    Args:
        units: The number of distinct units, which count from 0.
        merges: The pairs of ids to join, in order. Merge `n` makes the id `units + n`.
        collapse_repeats: Whether `encode` first cuts each run of one unit to a single unit.

    Raises:
        FormatError: A merge is not a new pair of earlier ids.
        LimitError: There are too many ids, or the tokens are too long.

    Examples:
        >>> UnitTokenizer(units=10, merges=[(7, 7), (10, 3)]).encode([7, 7, 3, 5])
        [11, 5]
    """

    def __init__(self, *, units: int, merges: Iterable[tuple[int, int]] = (), collapse_repeats: bool = False) -> None:
        self._units = check_integer("units", units, 1, limits.UNITS)
        self._merges = _check_merges(merges, self._units)
        self._collapses = bool(collapse_repeats)
        self._tokens = _expand_tokens(self._merges, self._units)
        column = Column(
            _to_text(self._tokens.values).encode(), (self._tokens.offsets * _UNIT_BYTES).astype("<u4").tobytes()
        )
        triples = ((left, right, joined) for joined, (left, right) in enumerate(self._merges, self._units))
        vocabulary = Vocabulary(column, bytes([Kind.NORMAL]) * len(column))
        self._engine = BaseTokenizer(Spec("unit BPE", vocabulary, (), Bpe("merges", pack_merges(triples))))

    def __getstate__(self) -> dict[str, Any]:
        return {"units": self._units, "collapse_repeats": self._collapses, "merges": self._merges}

    def __setstate__(self, state: dict[str, Any]) -> None:
        UnitTokenizer.__init__(self, **state)

    def __repr__(self) -> str:
        return f"<UnitTokenizer of {format_count(self._units, 'unit')} and {format_count(len(self._merges), 'merge')}>"

    @property
    def units(self) -> int:
        """The number of distinct units."""
        return self._units

    @property
    def merges(self) -> tuple[tuple[int, int], ...]:
        """The pairs of ids that are joined, in order."""
        return self._merges

    @property
    def collapse_repeats(self) -> bool:
        """Whether `encode` cuts each run of one unit to a single unit. `decode` cannot restore the runs."""
        return self._collapses

    def vocab_size(self) -> int:
        """Return the number of ids: one for each unit, and one for each merge.

        Examples:
            >>> UnitTokenizer(units=10, merges=[(7, 7)]).vocab_size()
            11
        """
        return self._units + len(self._merges)

    def encode(self, units: Any) -> list[int]:
        """Return the ids of one sequence.

        Args:
            units: A list, an array or a tensor of integers.

        Raises:
            UsageError: A unit is out of range, or there are several sequences. The message says where.
            WrongTypeError: The units are not integers.

        Examples:
            >>> UnitTokenizer(units=10, merges=[(7, 3)], collapse_repeats=True).encode([7, 7, 3, 5])
            [10, 5]
        """
        row = read_row(units, "units")
        check_range(row, self._units, "unit", "units[{}]".format)
        return self._engine.encode(self._spell(Ragged(row, np.array([0, len(row)])))[0])

    def encode_batch(self, sequences: Iterable[Any], *, threads: int | None = None) -> Batch:
        """Return `encode` of each sequence, worked out on several cores. It raises as `encode` does.

        Args:
            sequences: Lists, arrays or tensors of any lengths, a 2-D array, or a `Batch`.
            threads: The cores to use; all by default.

        Examples:
            >>> UnitTokenizer(units=10, merges=[(7, 3)]).encode_batch([[7, 3, 5], [3]]).tolist()
            [[10, 5], [3]]
        """
        texts = self._spell(read_rows(sequences, "sequences", self._units, "unit"))
        return self._engine.encode_batch(texts, threads=threads)

    def decode(self, ids: Any) -> list[int]:
        """Return the units that `ids` stand for.

        Args:
            ids: A list, an array or a tensor of integers.

        Raises:
            IdError: An id is not in the vocabulary. The message says where.
            UsageError: There are several sequences.
            WrongTypeError: The ids are not integers.

        Examples:
            >>> UnitTokenizer(units=10, merges=[(7, 3)]).decode([10, 5])
            [7, 3, 5]
        """
        row = read_row(ids, "ids")
        check_range(row, self.vocab_size(), "id", "ids[{}]".format, IdError)
        return self._expand(Ragged.join([row]))[0]

    def decode_batch(self, rows: Iterable[Any]) -> Batch:
        """Return `decode` of each row, as a `Batch` of units. It raises as `decode` does.

        Args:
            rows: A `Batch`, a 2-D array, or lists, arrays or tensors of any lengths.

        Examples:
            >>> UnitTokenizer(units=10, merges=[(7, 3)]).decode_batch([[10, 5], [3]]).tolist()
            [[7, 3, 5], [3]]
        """
        return self._expand(read_rows(rows, "rows", self.vocab_size(), "id", IdError))

    def save(self, target: StrPath | BinaryIO) -> None:
        """Write the JSON file that `load_units` reads. The same tokenizer always gives the same bytes.

        Args:
            target: A path, which is written atomically, or a binary stream.

        Raises:
            FileError: It cannot be written.
            UsageError: The name means another format, such as `x.model`.

        Examples:
            >>> UnitTokenizer(units=10).save("units.json")
        """
        choose_format(target, "vocable", ["vocable"], "vocable")
        head = {
            "format": "vocable-units",
            "version": VERSION,
            "units": self._units,
            "collapse_repeats": self._collapses,
        }
        fields = "".join(f'"{name}": {json.dumps(value)},\n' for name, value in head.items())
        merges = ",\n".join(f"[{left}, {right}]" for left, right in self._merges)
        write_bytes(target, f'{{\n{fields}"merges": [\n{merges}\n]\n}}\n'.encode())

    def _spell(self, rows: Ragged) -> list[str]:
        """Return rows of valid units as the texts that the engine takes."""
        rows = rows.collapse_repeats() if self._collapses else rows
        text = _to_text(rows.values)
        return [text[start:end] for start, end in pairwise(rows.offsets.tolist())]

    def _expand(self, rows: Ragged) -> Batch:
        """Return the units of rows of valid ids."""
        starts = self._tokens.offsets[rows.values]
        lengths = self._tokens.offsets[rows.values + 1] - starts
        bounds = np.concatenate([[0], np.cumsum(lengths)], dtype=np.int64)
        units = self._tokens.values[np.repeat(starts - bounds[:-1], lengths) + np.arange(bounds[-1])]
        return Ragged(units, bounds[rows.offsets]).to_batch()


def _to_text(units: Integers) -> str:
    return str((units.astype("<u4") + np.uint32(_FIRST_CHARACTER)).data, "utf-32-le")


def _check_merges(merges: Iterable[Any], units: int) -> tuple[tuple[int, int], ...]:
    seen: dict[tuple[int, int], None] = {}
    for number, merge in enumerate(merges):
        is_pair = isinstance(merge, list | tuple) and len(merge) == 2 and type(merge[0]) is type(merge[1]) is int
        if not (is_pair and min(merge) >= 0 and max(merge) < units + number) or tuple(merge) in seen:
            raise FormatError(
                f"merges[{number}]: expected a new pair of ids below {units + number:,}, but found {shown(merge)}"
            )
        seen[merge[0], merge[1]] = None
    limits.check(units + len(seen), limits.ID_LIMIT, what="the number of ids", where="merges")
    return tuple(seen)


def _expand_tokens(merges: Iterable[tuple[int, int]], units: int) -> Ragged:
    """Return the units of each id, as int32."""
    data, ends = bytearray(np.arange(units, dtype=np.int32).data), list(range(0, (units + 1) * 4, 4))
    for number, (left, right) in enumerate(merges):
        token = data[ends[left] : ends[left + 1]] + data[ends[right] : ends[right + 1]]
        data += token
        ends.append(len(data))
        # Each merge can double a token, so a short file could otherwise fill the memory.
        limits.check(len(token) // 4, limits.TOKEN_UNITS, what="the token's length", where=f"merges[{number}]")
        limits.check(len(data), limits.MODEL_BYTES, what="the size of all tokens in bytes", where="merges")
    return Ragged(np.frombuffer(data, np.int32), np.array(ends, np.int64) // 4)


def load_units(path: StrPath) -> UnitTokenizer:
    """Return the tokenizer that `UnitTokenizer.save` or `vocable train --units` wrote.

    Args:
        path: The file, which may be compressed.

    Raises:
        FileError: It cannot be read.
        FormatError: It is another kind of file, or is damaged. The message names the field.
        LimitError: It is past a limit.
        UnsupportedError: A newer vocable wrote it.

    Examples:
        >>> UnitTokenizer(units=10, merges=[(7, 3)]).save("units.json")
        >>> load_units("units.json")
        <UnitTokenizer of 10 units and 1 merge>
    """
    if not isinstance(path, str | os.PathLike):
        raise WrongTypeError(f"expected the path of a file, not {shown(path)}")
    file = File(where := os.fspath(path))
    if not holds_units(file):
        raise FormatError(f"{where}: this is not a tokenizer of speech units. If it is one of text, use vocable.load.")
    top = Fields(parse_json(file.data, where=where), where)
    if (version := top.need("version", int)) > VERSION:
        raise UnsupportedError(
            f"{where}: the file has version {shown(version)}, and this vocable reads up to {VERSION}. Upgrade vocable."
        )
    if version < 1:
        raise FormatError(f"{where}: expected a version from 1 up, but found {shown(version)}")
    kinds: dict[str, type[Any]] = {"units": int, "collapse_repeats": bool, "merges": list}
    if others := top.values.keys() - {"format", "version", *kinds}:
        raise FormatError(
            f"{where}: the field {shown(min(others))} is not known. If a newer vocable wrote it, upgrade."
        )
    fields = {name: top.need(name, kind) for name, kind in kinds.items()}
    try:
        return UnitTokenizer(**fields)
    except VocableError as error:
        raise (LimitError if isinstance(error, LimitError) else FormatError)(f"{where}: {error}") from None
