"""Kaldi text and JSON lines, read in the core without the GIL.

These readers raise no errors. Lines that they do not fully understand go to the reference implementations in `kaldi`
and `jsonl`.
"""

import json
from functools import partial

from vocable._native import _core
from vocable.corpus.block import Block
from vocable.corpus.column import Column
from vocable.corpus.manifests.jsonl import flat_fields
from vocable.corpus.manifests.kaldi import is_key
from vocable.corpus.manifests.schema import Schema, language_name, parse_seconds


def read_natively(data: bytes, source: str, lines: range, schema: Schema) -> Block | None:
    """Return the block of these lines, which are valid UTF-8 with an LF after each; or None if the core cannot."""
    finder = _FieldFinder(schema)
    if schema.format == "kaldi":
        records = _core.read_kaldi(data, max(schema.header_line + 1 - lines.start, 0))
    else:
        records = _core.read_json_lines(data, finder.find) if schema.format == "jsonl" else None
    if records is None:
        return None
    size, rows, keys = len(records), records.lines(), records.keys()
    if records.has_odd_key():
        words = keys.decode().split("\n")[:-1]
        if not all(map(is_key, words)) if schema.is_guess else any(map(str.isspace, words)):
            return None
    return Block(
        source,
        records.texts(),
        lines[:size] if rows is None else tuple(map(lines.__getitem__, rows)),
        Column(keys, size, str).or_none(),
        Column(records.durations(), size, partial(_duration, finder.unit or 1.0)).or_none(),
        records.multiline(),
        languages=Column(records.languages(), size, _language).or_none(),
    )


class _FieldFinder:
    """Tells the core which members of a JSON object hold what."""

    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self.unit: float | None = None  # that all the durations share

    def find(self, names: list[bytes]) -> tuple[int, list[int], int | None, int | None] | None:
        # As in a parsed record, a repeated name stands where it first did, and has its last value.
        places: dict[str, int] = {name: at for at, name in enumerate(json.loads(f"[{b','.join(names).decode()}]"))}
        if (fields := flat_fields(tuple(places), self._schema)) is None:
            return None
        text, keys, duration, unit, language = fields
        if duration:
            if self.unit not in (None, unit):
                return None
            self.unit = unit
        duration_at, language_at = (places[name] if name else None for name in (duration, language))
        return places[text], [places[key] for key in keys], duration_at, language_at


# Stored pickles of blocks name the next two functions.
def _duration(unit: float, cell: str) -> float | None:
    is_number = cell[0] <= "9" and cell[0] != '"'  # `float` reads one several times as fast
    return parse_seconds(float(cell) if is_number else json.loads(cell), unit)


def _language(cell: str) -> str | None:
    return language_name(json.loads(cell))
