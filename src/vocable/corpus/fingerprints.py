"""Telling whether a folder of parts holds the ids of a tokenizer."""

import hashlib
import json
import struct
from collections.abc import Iterator, Mapping
from typing import Any

from vocable.engine import MAGIC
from vocable.engine.base import BaseTokenizer
from vocable.engine.packing import pack_spec

# Early indexes name their tokenizer only by a hash of the packed Spec. These records then had this many fields.
_FIRST_FIELDS = {b"Spec": 14, b"Decoder": 15, b"PairTemplate": 4}
_HEAD = struct.Struct("<cI")


def hash_vocabulary(tokenizer: BaseTokenizer) -> str:
    """Return a SHA-256 of what each id stands for, which does not depend on the release or the model's format."""
    return hashlib.sha256(json.dumps(tokenizer.spec.vocabulary.spelled()).encode()).hexdigest()


def is_made_by(index: Mapping[str, Any], tokenizer: BaseTokenizer) -> bool:
    """Return whether the parts that `index` lists hold ids of `tokenizer`."""
    if "vocabulary" in index:
        return bool(index["vocabulary"] == hash_vocabulary(tokenizer))
    packed, start = pack_spec(tokenizer.spec), len(MAGIC) + 4
    first = b"".join([packed[:start], *_drop_later_fields(packed[start:])])
    return index.get("tokenizer") == hashlib.sha256(first).hexdigest()


def _drop_later_fields(packed: bytes) -> Iterator[bytes]:
    """Yield each packed value. A record is its name, and then a name and a value for each field."""
    at = 0
    while at < len(packed):
        tag, size = _HEAD.unpack_from(packed, at)
        at += _HEAD.size + size
        payload = packed[at - size : at]
        if tag == b"R":
            name, *fields = _drop_later_fields(payload)
            payload = b"".join([name, *fields[: 2 * _FIRST_FIELDS.get(name[_HEAD.size :], len(fields))]])
        yield _HEAD.pack(tag, len(payload)) + payload
