"""SpeechBrain's manifest: one JSON object that maps each utterance's id to its record."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from vocable import limits
from vocable._io.line_chunks import Chunk, Source, find_encoding_fault
from vocable.corpus.block import Block, BlockBuilder, replace_surrogates
from vocable.corpus.manifests.jsonl import BadRecord, language_of, utterance
from vocable.corpus.manifests.schema import TEXT_NAMES, Schema, find_name, parse_seconds, text_field
from vocable.errors import FormatError, shown

_KEY = re.compile(r'\s*([{,])\s*(?=")')
_COLON = re.compile(r"\s*:\s*")


def document_schema(head: str, name: str, field: str | None) -> Schema | None:
    """Return the schema of the file that starts with `head`, if it is such a document.

    Raises FormatError if it is, and its first records have no field for the text.
    """
    first_line, _, rest = head.strip().partition("\n")
    if not first_line.startswith("{") or rest.lstrip().startswith("{"):  # JSON lines
        return None
    records = []
    with suppress(ValueError, RecursionError):  # the head may end anywhere
        for _, _, record in islice(_read_entries(head), 20):
            records.append(record)
    if not records or not all(isinstance(record, dict) for record in records):
        return None
    with_text = [record for record in records if find_name(record, TEXT_NAMES if field is None else [field])]
    if not rest and not with_text:
        return None  # one JSON line, whose text is nested
    found = field if field and "." in field else text_field(list((with_text or records)[0]), field, where=name)
    return Schema("json", f"JSON (SpeechBrain), field {shown(found)}", found)


def read_document(
    source: Source, chunks: Iterable[Chunk], schema: Schema, block: BlockBuilder, size: int
) -> Iterator[Block]:
    """Yield the records in blocks of about `size` bytes. The text is held whole. Raises FormatError and LimitError."""
    data = bytearray()
    for chunk in chunks:
        data += chunk.data
        limits.check(len(data), limits.LINE_BYTES, what="the size in bytes so far", where=source.name)
        if find_encoding_fault(chunk.data, source.encoding):
            faults = (find_encoding_fault(line, source.encoding) for line in chunk.data.split(b"\n"))
            raise next(FormatError(f"{source.name}:{n}: {why}") for n, why in enumerate(faults, chunk.lines[0]) if why)
    text, line, counted = data.decode(), 1, 0
    try:
        for at, key, record in _read_entries(text):
            line, counted = line + text.count("\n", counted, at), at
            try:
                if not isinstance(record, dict):
                    raise BadRecord(f"the record of {shown(key)} should be an object, but is {shown(record)}.")
                said, _, duration = utterance(record, schema)
                duration = duration or parse_seconds(record.get("length"))
                block.add(said, line, replace_surrogates(key), duration, language_of(record, schema))
            except BadRecord as fault:
                block.reject(line, str(fault))
            if block.size >= size:
                yield block.take()
    except json.JSONDecodeError as error:
        raise FormatError(f"{source.name}:{error.lineno}: not valid JSON ({error.msg}, column {error.colno})") from None
    except FormatError:
        raise
    except (ValueError, RecursionError):
        raise FormatError(f"{source.name}:{line}: the JSON is nested too deeply, or holds too long a number") from None
    yield block.take()


def _read_entries(text: str) -> Iterator[tuple[int, str, Any]]:
    """Yield each entry's offset, key and value. `json.loads` would give no offsets, and drop a repeated key."""
    decode, at = json.JSONDecoder().raw_decode, 0
    while (start := _KEY.match(text, at)) and start[1] == ("," if at else "{"):
        key, at = decode(text, start.end())
        if not (colon := _COLON.match(text, at)):
            break
        value, at = decode(text, colon.end())
        yield start.end(), key, value
    else:
        if text[at:].strip() == "}":
            return
    raise json.JSONDecodeError("expected the next record, or the end of the document", text, at)
