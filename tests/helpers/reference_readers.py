"""The core's readers beside their reference implementations. Each check returns whether the core took the lines."""

import dataclasses
import pickle

from vocable import VocableError
from vocable._io.files import normalize_line_ends
from vocable._native import _core
from vocable.corpus.block import Block
from vocable.corpus.encoding.id_lines import LineReader
from vocable.corpus.manifests.native_readers import read_natively
from vocable.corpus.manifests.schema import Schema
from vocable.corpus.reading.shard import Shard

JSON_SCHEMAS = [
    Schema("jsonl", "", field, is_guess) for field, is_guess in [("text", True), ("text", False), ("", False)]
]
KALDI_SCHEMAS = [Schema("kaldi", ""), Schema("kaldi", "", is_guess=True), Schema("kaldi", "", "", True, header_line=1)]


def outcome(call):
    try:
        return call()
    except VocableError as error:
        return type(error), str(error)


def columns(block):
    values = (getattr(block, field.name) for field in dataclasses.fields(block))
    return [value if isinstance(value, str | bytes | None) else list(value) for value in values]


def check_manifest(data, schema):
    lined = normalize_line_ends(data)
    lines, is_valid = range(1, 1 + lined.count(b"\n")), _core.valid_prefix(lined) == len(lined)
    for skip_bad in (False, True):
        shard = Shard("f", data, lines, schema, "utf-8", skip_bad, None)
        plain = outcome(lambda shard=shard: columns(shard._parse_in_python(lined)))
        assert outcome(lambda shard=shard: columns(pickle.loads(pickle.dumps(shard.parse())))) == plain, data
    return is_valid and read_natively(lined, "f", lines, schema) is not None


def check_id_lines(tok, files, keys, **options):
    """`files` holds (name, lines) for each block."""
    blocks = [Block(name, data, range(1, 1 + data.count(b"\n"))) for name, data in files]
    plain, fast = LineReader(tok, keys, False), LineReader(tok, keys, False)

    def plainly():
        for block in blocks:
            texts = plain.decode(block, **options)
            lines = "".join(text.replace("\n", "\\n") + "\n" for text in texts).encode()
            yield (block.source, lines, sum("\n" in text for text in texts)), keys is None and plain.has_seen_key

    quickly = ((tuple(it), keys is None and fast.has_seen_key) for it in fast.decode_blocks(blocks, 2, **options))
    assert outcome(lambda: list(quickly)) == outcome(lambda: list(plainly())), (files, keys)
    return _core.decode_id_lines(tok._decoder, blocks[0].data, keys, False, False) is not None
