import bz2
import gzip
import io
import json
import lzma
from collections import Counter

import numpy as np
import pyarrow.parquet
import pytest
import zstandard
from support import cli, write

import vocable
from vocable import FormatError, UsageError, VocableWarning
from vocable.corpus import encode_corpus, loss
from vocable.corpus.encoding import id_files

TABLE = "<blank> 0\n<unk> 1\n你 2\n好 3\n▁ 4\n".encode()
KALDI = "utt1 你好\nutt2\nutt3 好 吗\n"
IDS = [[2, 3], [], [3, 4, 1]]


@pytest.fixture(scope="module")
def tok():
    return vocable.load(TABLE)


@pytest.fixture
def text(tmp_path):
    return write(tmp_path / "text", KALDI)


def encoded(tok, corpus, **options):
    out = io.BytesIO()
    encode_corpus(tok, corpus, out, **options)
    return out.getvalue().decode()


def test_text_keeps_keys_order_and_empty_transcripts(tok, text):
    assert encoded(tok, text) == "utt1 2 3\nutt2\nutt3 3 4 1\n"
    assert encoded(tok, text, tokens=True) == "utt1 你 好\nutt2\nutt3 好 ▁ 吗\n"
    assert encoded(tok, ["好", "", "你\n好"]) == "3\n\n2 1 3\n"
    assert encoded(tok, ["你\n好"], tokens=True) == "你 <0x0A> 好\n"


def test_json_lines(tok, text):
    rows = list(map(json.loads, encoded(tok, text, format="jsonl", tokens=True).splitlines()))
    assert [(row["key"], row["ids"]) for row in rows] == list(zip(["utt1", "utt2", "utt3"], IDS, strict=True))
    assert rows[2]["tokens"] == ["好", "▁", "吗"]
    assert encoded(tok, ["好"], format="jsonl") == '{"ids": [3]}\n'


def test_parquet(tok, text, tmp_path):
    encode_corpus(tok, text, tmp_path / "out.parquet", tokens=True)
    table = pyarrow.parquet.read_table(tmp_path / "out.parquet").to_pydict()
    assert (table["key"], table["ids"], table["tokens"][0]) == (["utt1", "utt2", "utt3"], IDS, ["你", "好"])


def test_npy_maps_into_memory_and_keeps_keys_by_row(tok, text, tmp_path):
    plain = write(tmp_path / "plain.txt", "好好\n" * 400_000)  # more than one block
    done = encode_corpus(tok, [plain, text, plain], tmp_path / "out.npy")
    ids, offsets = (np.load(tmp_path / name, mmap_mode="r") for name in ("out.npy", "out.offsets.npy"))
    assert (done.lines, done.tokens) == (len(offsets) - 1, len(ids)) == (800_003, 1_600_005)
    assert [ids[offsets[row] : offsets[row + 1]].tolist() for row in range(399_999, 400_004)] == [[3, 3], *IDS, [3, 3]]
    keys = (tmp_path / "out.keys.txt").read_text().splitlines()
    assert (len(keys), keys[400_000:400_004]) == (800_003, ["utt1", "utt2", "utt3", ""])
    with pytest.warns(VocableWarning, match="kept as .*out.keys.txt.old"):
        encode_corpus(tok, ["好"], tmp_path / "out.npy")
    assert not (tmp_path / "out.keys.txt").exists()


def unzstd(data):
    return zstandard.open(io.BytesIO(data)).read()


@pytest.mark.parametrize(
    ("suffix", "unpack"),
    [("gz", gzip.decompress), ("xz", lzma.decompress), ("bz2", bz2.decompress), ("zst", unzstd)],
)
def test_a_suffix_compresses(tok, tmp_path, suffix, unpack):
    for texts, expected in ((["好"], b'{"ids": [3]}\n'), ([], b"")):
        encode_corpus(tok, texts, tmp_path / f"out.jsonl.{suffix}")
        assert unpack((tmp_path / f"out.jsonl.{suffix}").read_bytes()) == expected


def test_npy_in_16_bits(tmp_path):
    table = write(tmp_path / "units.txt", "<unk> 0\na 1\nb 65535\n")
    status, _, _ = cli("encode", table, "-o", tmp_path / "ids.npy", "--dtype", "uint16", stdin="ab\n\nb\n")
    ids = np.load(tmp_path / "ids.npy")
    assert (status, ids.dtype, ids.tolist()) == (0, np.uint16, [1, 65535, 65535])
    assert cli("decode", table, tmp_path / "ids.npy")[:2] == (0, "ab\n\nb\n")


@pytest.mark.parametrize("key", ["é 1", 'a"b', "a\\b", "a\tb", "\x7f"])
def test_any_key_survives_json_lines(tok, tmp_path, key):
    path = write(tmp_path / "a.jsonl", json.dumps({"id": key, "text": ""}) + '\n{"text": ""}\n')
    encode_corpus(tok, path, out := io.BytesIO(), format="jsonl")
    assert list(map(json.loads, out.getvalue().splitlines())) == [{"key": key, "ids": []}, {"ids": []}]


@pytest.mark.parametrize("count", [3, 4, 5])
def test_npy_is_read_back_in_runs_and_checked(tmp_path, monkeypatch, count):
    monkeypatch.setattr(id_files, "_ROWS", 2)
    text, path = write(tmp_path / "text", "".join(f"utt_0{n} {'a' * n}\n" for n in range(count))), tmp_path / "a.npy"
    encode_corpus(vocable.load(b"<unk> 0\na 1\n"), text, path)
    rows = [(it.key, it.text, it.line) for block in id_files.array_blocks(str(path)) for it in block.utterances()]
    assert rows == [(f"utt_0{n}", " ".join("1" * n), n + 1) for n in range(count)]
    for lines in (count - 1, count + 1):
        write(tmp_path / "a.keys.txt", "key\n" * lines)
        with pytest.raises(FormatError, match="a line for each row"):
            list(id_files.array_blocks(str(path)))


@pytest.mark.parametrize(
    ("name", "dtype", "message"),
    [("a.npy", "uint16", "go up to 65,536"), ("a.txt", "uint16", "only npy"), ("a.npy", "int8", "one of int32")],
)
def test_a_dtype_that_cannot_work_is_refused(tmp_path, name, dtype, message):
    with pytest.raises(UsageError, match=message):
        encode_corpus(vocable.load(b"<unk> 0\na 1\nb 65536\n"), ["a"], tmp_path / name, dtype=dtype)
    assert not list(tmp_path.iterdir())


def test_an_empty_corpus_gives_valid_files(tok, tmp_path):
    for name in ("out.npy", "out.parquet"):
        assert encode_corpus(tok, [], tmp_path / name).lines == 0
    assert (np.load(tmp_path / "out.npy").tolist(), np.load(tmp_path / "out.offsets.npy").tolist()) == ([], [0])
    assert pyarrow.parquet.read_table(tmp_path / "out.parquet").num_rows == 0


def test_a_blank_in_a_key_cannot_pass_for_an_id(tok, tmp_path):
    path = write(tmp_path / "a.jsonl", '{"audio_filepath": "take 2\\n.wav", "text": "好"}\n')
    with pytest.warns(VocableWarning, match="take 2"):
        assert encoded(tok, path) == "take%202%0A.wav 3\n"
    assert json.loads(encoded(tok, path, format="jsonl"))["key"] == "take 2\n.wav"


@pytest.mark.parametrize("name", ["out.txt", "out.npy", "out.parquet"])
def test_a_bad_record_leaves_the_old_output_whole(tok, tmp_path, name):
    bad, old = write(tmp_path / "bad.txt", "好\n".encode() * 400_000 + b"\xff\n"), write(tmp_path / name, "old")
    with pytest.raises(FormatError, match=r"bad\.txt:400001"):
        encode_corpus(tok, bad, old)
    assert (old.read_text(), sorted(tmp_path.iterdir())) == ("old", [bad, old])


def test_no_input_is_overwritten(tok, tmp_path):
    keys = write(tmp_path / "out.keys.txt", "好\n")
    for target in (keys, tmp_path / "out.npy"):
        with pytest.raises(UsageError, match="both an input and the output"):
            encode_corpus(tok, keys, target)


def test_unknown_and_dropped_text_are_counted(tok):
    found = encode_corpus(tok, ["吗好吗", "好", "呢"], io.BytesIO()).loss
    assert (found.unknown, found.unknown_tokens, found.lines) == ({"吗": 2, "呢": 1}, 3, 2)
    found = encode_corpus(vocable.load("好 0\n你 1\n".encode()), ["吗好吗"], io.BytesIO()).loss
    assert (found.unknown, found.dropped, found.dropped_tokens) == ({}, {"吗": 2}, 2)


def test_a_very_long_unknown_text_is_counted_by_its_start(tmp_path):
    conf = {"symbol_table_path": str(write(tmp_path / "units.txt", TABLE)), "split_with_space": True}
    found = encode_corpus(vocable.load({"tokenizer_conf": conf}), ["a" * 101, "a" * 9999], io.BytesIO()).loss
    assert found.unknown == {"a" * 100 + "…": 2}


def test_totals_stay_exact_when_rare_texts_are_forgotten(monkeypatch):
    monkeypatch.setattr(loss, "MOST_TEXTS", 2)
    total = loss.CorpusLoss()
    for number in range(50):
        total.add(loss.CorpusLoss(Counter({"often": 2, str(number): 1}), unknown_tokens=3))
    assert (total.unknown_tokens, total.unknown["often"]) == (150, 100)
    assert len(total.unknown) <= 4


def test_losses_that_leave_no_unknown_token_are_reported(tmp_path):
    conf = {
        "symbol_table_path": write(tmp_path / "units.txt", TABLE),
        "non_lang_syms_path": write(tmp_path / "s", "[noise]"),
    }
    tok = vocable.load({"tokenizer": "char", "tokenizer_conf": {key: str(path) for key, path in conf.items()}})
    assert "'[noise]' cannot match" in encode_corpus(tok, ["好[noise]"], io.BytesIO()).loss.sentences()[-1]
