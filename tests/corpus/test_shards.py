"""Megatron's indexed dataset, and whole files as documents. examples/ opens them with Megatron's own reader."""

import gzip
import struct

import numpy as np
import pytest
from support import cli, write

import vocable
from vocable.corpus import Corpus, encode_corpus, encode_parts, part_paths


@pytest.fixture(scope="module")
def tok():
    return vocable.train(["ab"], kind="bytelevel", vocab_size=257, special_tokens=["</s>"])


def test_the_index_says_where_each_document_lies(tok, tmp_path):
    write(tmp_path / "x.idx", "somebody's notes")
    with pytest.warns(vocable.VocableWarning, match="x.idx does not belong"):
        done = encode_corpus(tok, ["ab", "", "b"], tmp_path / "x.bin", eod=True)
    assert (done.lines, done.tokens) == (3, 6)
    assert tok.ids2tokens(np.fromfile(tmp_path / "x.bin", "<u2")) == ["a", "b", "</s>", "</s>", "b", "</s>"]
    header = struct.pack("<9sQBQQ", b"MMIDIDX\0\0", 1, 8, 3, 4)
    assert (tmp_path / "x.idx").read_bytes() == header + struct.pack("<3i3q4q", 3, 1, 2, 0, 6, 8, 0, 1, 2, 3)
    with pytest.raises(vocable.UsageError, match="no token '<z>'"):
        encode_corpus(tok, ["a"], tmp_path / "x.bin", eod="<z>")


def test_ids_past_16_bits_take_32(tmp_path):
    wide = vocable.load(b"<unk> 0\na 70000\n")
    encode_corpus(wide, ["a"], tmp_path / "x.bin", eod="<unk>")
    assert np.fromfile(tmp_path / "x.bin", "<i4").tolist() == [70000, 0]
    with pytest.raises(vocable.UsageError, match="Name the token that ends a document"):
        encode_corpus(wide, ["a"], tmp_path / "x.bin", eod=True)


def test_parts_of_whole_files_decode_again(tok, tmp_path):
    (source := tmp_path / "books").mkdir()
    write(source / "1.txt", "\ufeffa\r\n\r\nb\r\n")
    write(source / "2.txt.gz", gzip.compress(b"b" * 3_000_000))
    write(source / "3.txt", "")
    assert list(Corpus(source, format="document")) == ["a\n\nb\n", "b" * 3_000_000, ""]
    for eod, reused in ((False, 0), (True, 0), (True, 3)):
        done = encode_parts(
            tok, Corpus(source, format="document"), tmp_path / "ids", format="bin", eod=eod, part_size="1M"
        )
        assert (done.parts, done.reused, done.tokens) == (3, reused, 3_000_005 + 3 * eod)
    tok.save(model := tmp_path / "model.json")
    assert cli("decode", model, part_paths(tmp_path / "ids")[2])[1] == "</s>\n"
    write(source / "3.txt", b"a\n\xff")
    with pytest.raises(vocable.FormatError, match=r"3\.txt:2: the byte 0xFF"):
        list(Corpus(source, format="document"))


def test_a_bin_that_its_index_does_not_fit_is_refused(tok, tmp_path):
    tok.save(model := tmp_path / "model.json")
    path = tmp_path / "x.bin"
    assert cli("encode", model, "--eod-token", "a", "-o", path, stdin="ab\nb\n")[0] == 0
    assert cli("decode", model, path)[1] == "aba\nba\n"
    for data in (path.read_bytes()[:-2], path.read_bytes() + b"\1\0"):
        assert "x.idx does not fit" in cli("decode", model, write(path, data))[2]
