"""Built tables in a .vocable file are not trusted. This runs under the sanitizers too."""

import random
import zlib

import pytest
from model_samples import FAMILIES
from runtime_files import split_file, with_checksum

import vocable
from vocable import patterns
from vocable._native import _core
from vocable.engine import packing

TEXTS = ["the  Straße, 你好 e\u0301 😀 <unk> 12345 isn't", "HELLO THE WORLD IS THERE " * 9, "the quick brown fox", "a"]


def test_forged_tables_are_refused_or_give_ids_of_the_vocabulary():
    rng, toks = random.Random(0), [make() for make in FAMILIES.values()]
    stored = [(tok, file) for tok in toks if _core.Spec.of_file(file := packing.pack_file(tok.spec)).has_tables]
    refused = set()
    for tok, file in stored * 300:
        body = bytearray(file[:-4])
        start = len(body) - len(split_file(file)[2])
        at = start + 4 * int((len(body) - start) // 4 * rng.random() ** 2)
        value = rng.choice([0, 1, 2**21 - 1, 2**31, 2**32 - 1, rng.randrange(400), rng.getrandbits(32)])
        body[at : at + 4] = value.to_bytes(4, "little")
        native = _core.Spec.of_file(with_checksum(body))
        try:
            encoder = _core.Encoder(native, patterns.regex_matcher, [])
        except vocable.FormatError as error:
            assert "tables are damaged" in str(error)
            refused.add(type(tok.spec.segmenter).__name__)
            continue
        for text in TEXTS:
            assert all(0 <= token_id < tok.id_limit() for token_id in encoder.encode(text))
            assert all(start <= end <= len(text) for _, start, end, _ in encoder.trace(text, False, False))
    assert refused == {"Bpe", "Unigram", "WordPiece"}


def test_merges_are_checked_beside_their_tables():
    spec = FAMILIES["Hugging Face byte-level BPE"]().spec
    (packed, stamp, tables), merges = split_file(packing.pack_file(spec)), spec.segmenter.merges
    forged = packed.replace(merges, merges[:-4] + b"\xff\xff\xff\x7f")
    forged += b"%s %d\n%s" % (stamp.rpartition(b" ")[0], zlib.crc32(forged), tables)
    native = _core.Spec.of_file(with_checksum(forged))
    assert native.has_tables
    with pytest.raises(vocable.FormatError, match="a merge has the id 2147483647"):
        _core.Encoder(native, patterns.regex_matcher, [])


def test_the_checksum_is_zlibs_at_every_size():
    spec = vocable.load(b"a 0\n").spec
    for size in range(200):
        file = packing.pack_file(vocable.Spec("x" * size, spec.vocabulary, (), spec.segmenter))
        assert file[-4:] == zlib.crc32(file[:-4]).to_bytes(4, "little")
