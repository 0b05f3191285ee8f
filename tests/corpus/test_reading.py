"""Every reader on one sample, saved in each of the ways that people save it."""

import bz2
import csv
import gzip
import io
import json
import lzma
import pickle
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st
from support import write

from vocable import (
    FileError,
    FormatError,
    LimitError,
    MissingFileError,
    UsageError,
    VocableError,
    VocableWarning,
    WrongTypeError,
    limits,
    train,
)
from vocable._native import _core
from vocable.corpus import Corpus, Monitor

ROWS = [
    ("spk1_utt001", "今天天气很好", 1.5),
    ("spk1_utt002", '"hello, world" she said; twice', 2.25),
    ("spk1_utt003", "", 0.5),
    ("spk2_utt001", "one\u2028line\u0085only", 3.0),
    ("spk2_utt002", "=1+1 打开 bluetooth", 4.0),
]
TEXTS = [text for _, text, _ in ROWS]


def jsonl(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def quoted(rows, **options):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n", **options).writerows(rows)
    return text.getvalue()


def supervision(key, text, duration):
    return {"id": key, "recording_id": "r", "start": 0, "duration": duration, "text": text}


def parquet(columns):
    file = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.table(columns), file, row_group_size=2)
    return file.getvalue()


UNTIMED = [(key, text, None) for key, text, _ in ROWS]
SAMPLES = {
    "plain": ("".join(f"{text}\n" for text in TEXTS), [(None, text, None) for text in TEXTS]),
    "Kaldi": ("".join(f"{key} {text}\n" for key, text, _ in ROWS), UNTIMED),
    "WeNet": (jsonl({"key": key, "wav": "a.wav", "txt": text} for key, text, _ in ROWS), UNTIMED),
    "NeMo": (jsonl({"audio_filepath": key, "duration": time, "text": text} for key, text, time in ROWS), ROWS),
    "Lhotse supervisions": (jsonl(supervision(*row) for row in ROWS), ROWS),
    "Lhotse cuts": (
        jsonl(
            {"id": "cut", "duration": 30, "supervisions": [supervision(*row) for row in rows], "type": "MonoCut"}
            for rows in (ROWS[:2], ROWS[2:3], ROWS[3:])
        ),
        ROWS,
    ),
    "Common Voice": (
        "client_id\tpath\tsentence\tup_votes\n" + "".join(f"c\t{key}\t{text}\t2\n" for key, text, _ in ROWS),
        UNTIMED,
    ),
    "CSV": (quoted([("id", "text", "duration"), *ROWS]), ROWS),
}
SAVED_AS = {
    "clean": str.encode,
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "no-last-line-end": lambda text: text[:-1].encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "utf-32": lambda text: text.encode("utf-32"),
    "gz": lambda text: gzip.compress(text.encode()),
    "gz-twice-over": lambda text: gzip.compress(text[:9].encode()) + gzip.compress(text[9:].encode()),
    "xz": lambda text: lzma.compress(text.encode()),
    "bz2": lambda text: bz2.compress(text.encode()),
    "zst": lambda text: zstandard.compress(text[:9].encode()) + zstandard.compress(text[9:].encode()),
    "pzstd": lambda text: b"P*M\x18\4\0\0\0size" + zstandard.compress(text.encode()),
    "gz-of-utf-16": lambda text: gzip.compress(text.encode("utf-16")),
}


class Heard(Monitor):
    def __init__(self):
        self.notes, self.bad = [], []

    def note(self, message):
        self.notes.append(message)

    def skipped(self, message):
        self.bad.append(message)


def read(source, size=1 << 20, **options):
    blocks = Corpus(source, **options).blocks(size)
    return [(one.key, one.text, one.duration) for block in blocks for one in block.utterances()]


@pytest.mark.parametrize("how", SAVED_AS)
@pytest.mark.parametrize("kind", SAMPLES)
def test_each_format_reads_the_same_however_it_was_saved(tmp_path, kind, how):
    text, expected = SAMPLES[kind]
    path, heard = write(tmp_path / "data", SAVED_AS[how](text)), Heard()
    assert read(path, monitor=heard) == expected
    assert kind in heard.notes[0]
    assert read(path, size=1) == read(path, size=7) == expected


@pytest.mark.parametrize("kind", [kind for kind in SAMPLES if kind != "plain"])
def test_blank_rows_in_a_manifest_are_no_utterances(tmp_path, kind):
    text, expected = SAMPLES[kind]
    assert read(write(tmp_path / "data", "\n" + text.replace("\n", "\n\n  \n"))) == expected


@pytest.mark.parametrize("kind", SAMPLES)
def test_a_legacy_encoding_is_suggested_and_then_read(tmp_path, kind):
    text, expected = SAMPLES[kind]
    path = write(tmp_path / "data", text.encode("gb18030"))
    with pytest.raises(FormatError, match=r"data:[12]: .*encoding=.gbk"):
        read(path)
    assert read(path, encoding="gb18030") == read(path, size=3, encoding="gb18030") == expected


HEADER = ("id", "text", "duration")
TABLES = {
    "semicolons": quoted([HEADER, *((k, t, str(d).replace(".", ",")) for k, t, d in ROWS)], delimiter=";"),
    "bars": quoted([HEADER, *ROWS], delimiter="|"),
    "quoted-tabs": quoted([HEADER, *ROWS], delimiter="\t"),
    "bare-tabs": "".join(f"{k}\t{t}\t{d}\n" for k, t, d in [HEADER, *ROWS]),
    "all-quoted": quoted([HEADER, *ROWS], quoting=csv.QUOTE_ALL, delimiter="\t"),
    "header-case": quoted([("Utt ID", " TEXT ", "Duration"), *ROWS]),
    "title": "Transcripts, week 3\n,,\n" + quoted([HEADER, *ROWS]),
    "sep-line": "sep=;\n" + quoted([HEADER, *ROWS], delimiter=";"),
    "empty-rows": quoted([HEADER, ROWS[0], ("", "", ""), *ROWS[1:]]),
    "joined-files": quoted([HEADER, *ROWS[:2], HEADER, *ROWS[2:]]),
    "other-order": quoted(row[::-1] for row in [HEADER, *ROWS]),
    "milliseconds": quoted([("id", "text", "duration[ms]"), *((k, t, d * 1000) for k, t, d in ROWS)]),
}


@pytest.mark.parametrize("name", ["data", "data.csv"])
@pytest.mark.parametrize("how", TABLES)
def test_a_table_reads_the_same_however_it_was_laid_out(tmp_path, how, name):
    assert read(write(tmp_path / name, TABLES[how])) == ROWS


@pytest.mark.parametrize("pack", [bytes, gzip.compress, lzma.compress, bz2.compress, zstandard.compress])
def test_parquet(tmp_path, pack):
    keys, texts, durations = zip(*ROWS, strict=True)
    path = write(
        tmp_path / "data", pack(parquet({"audio": [{"a": 1}] * 5, "ID": keys, "Text": texts, "duration": durations}))
    )
    assert read(path) == read(path, size=1) == ROWS


@pytest.mark.parametrize("header", ["client_id\tpath\tsentence", "speaker\tid\ttext"])
def test_a_quotation_over_two_rows_does_not_join_them(tmp_path, header):
    path = write(tmp_path / "a.tsv", f'{header}\nc\tu1\t"It opens here\nc\tu2\tand closes here"\nc\tu3\t"Whole."\n')
    assert list(Corpus(path)) == ['"It opens here', 'and closes here"', '"Whole."']


def test_a_quoted_cell_far_down_a_tsv_is_unquoted_but_not_in_common_voice(tmp_path):
    rows = "c\tu\tplain\n" * 300 + 'c\tu\t"say ""hi"""\n'
    assert list(Corpus(write(tmp_path / "a.tsv", f"speaker\tid\ttext\n{rows}")))[-1] == 'say "hi"'
    assert list(Corpus(write(tmp_path / "b.tsv", f"client_id\tpath\tsentence\n{rows}")))[-1] == '"say ""hi"""'


def test_a_text_may_hold_line_ends(tmp_path):
    texts = ["two\nlines", "ends in\r", "plain"]
    for source in (iter(texts), write(tmp_path / "a.jsonl", jsonl({"text": text} for text in texts))):
        (block,) = Corpus(source).blocks()
        assert (len(block), list(block.texts())) == (3, texts)
    path = write(tmp_path / "a.csv", 'id,text\na,"two\nlines"\nb,next\n')
    assert [(one.text, one.line) for one in Corpus(path).utterances()] == [("two\nlines", 2), ("next", 4)]


def test_mixed_cuts_and_cuts_without_speech(tmp_path):
    tracks = [{"cut": {"supervisions": [supervision(*ROWS[0])]}}, {"cut": {"type": "PaddingCut"}}]
    cuts = [{"id": "noise", "duration": 2, "supervisions": []}, {"id": "m", "tracks": tracks, "type": "MixedCut"}]
    assert read(write(tmp_path / "cuts.jsonl", jsonl(cuts))) == [("noise", "", 2), ROWS[0]]


def test_field_overrides_the_usual_names(tmp_path):
    path = write(tmp_path / "a.jsonl", jsonl([{"text": "a", "Answer": "b", "custom": {"raw": "c"}}]))
    assert [list(Corpus(path, field=field)) for field in (None, "answer", "custom.raw")] == [["a"], ["b"], ["c"]]
    with pytest.raises(FormatError, match=r"no field 'nope'; found 'text', 'Answer'"):
        read(path, field="nope")
    assert list(Corpus(write(tmp_path / "a.csv", "n,said\n1,hi\n"), field="said")) == ["hi"]
    with pytest.raises(FormatError, match=r"'n', 'said'.*field="):
        read(tmp_path / "a.csv")


def test_a_table_without_a_header_takes_a_column_number(tmp_path):
    path = write(tmp_path / "metadata.csv", 'LJ001-0001|"In 1, 2|"In one, two\nLJ001-0002|b|bee\n')
    assert read(path, field="3") == [("LJ001-0001", '"In one, two', None), ("LJ001-0002", "bee", None)]


PROSE = [
    "hello world\ngood morning\n",
    "{NOISE} hello\n[LAUGH] there\n",
    "call, text, or write\nyes, no, or maybe\n",
    "text\nanother line\n",
    "we support\naudio, text\n",
    "say\tthis\nsome\twords\nand\tmore\n",
    "1999 was a good year\n",
    "mp3 players are old\n",
    "2020-01-01 a new year\n2020-01-02 back to work\n",
    "1,000 people\n2,500 more\n",
    "1. first\n2. second\n",
    "3 apples\n20 pears\nand a plum\nfor me\n",
    "well-known facts\nare few\n",
    "it fell (1999)\nit rose (2001)\n",
    "mp3 players are old\nthe rest is not\nand so on\n",
    "今天3点 开会\n明天4点 下班\n",
]
AMBIGUOUS = [
    "1 first line\n2 second line\n3 third line\n",
    "Q1 sales rose\nQ2 sales fell\nQ3 was flat\n",
    "utt1 a\nutt1 b\nutt2 c\nutt2 d\n",
    "anna_a hello\nbob_a there\n",
    "BAC009S0002W0122 你好\n",
]


@pytest.mark.parametrize("name", ["text", "corpus.txt"])
@pytest.mark.parametrize("content", PROSE)
def test_plain_text_keeps_its_first_words(tmp_path, content, name):
    assert list(Corpus(write(tmp_path / name, content))) == content.splitlines()


@pytest.mark.parametrize("content", AMBIGUOUS)
def test_where_kaldi_text_is_in_doubt_it_is_refused_until_the_format_is_named(tmp_path, content):
    path = write(tmp_path / "corpus.txt", content)
    with pytest.raises(FormatError, match=r"ambiguous.*format=.kaldi"):
        read(path)
    assert list(Corpus(path, format="plain")) == content.splitlines()
    assert list(Corpus(path, format="kaldi")) == [line.split(" ", 1)[1] for line in content.splitlines()]


@pytest.mark.parametrize(
    "key", ["BAC009S0002W012{}", "1272-128104-000{}", "utt{}", "sw02001-A_00009{}-001156", "张三_00{}"]
)
def test_real_keys_are_known(tmp_path, key):
    path = write(tmp_path / "train.txt", f"{key.format(1)}\tA B\n{key.format(2)}  C \n{key.format(3)}\n")
    assert read(path) == [(key.format(n), text, None) for n, text in enumerate(["A B", "C", ""], 1)]


@pytest.mark.parametrize("name", ["text", "data.tsv"])
def test_a_transcript_that_says_text_is_no_header(tmp_path, name):
    path = write(tmp_path / name, "utt_1\ttext\nutt_2\tyes\nutt_3\twords\nutt_4\tno\n")
    assert list(Corpus(path)) == ["text", "yes", "words", "no"]
    assert list(Corpus(write(tmp_path / "one.csv", "yes\nwords\nno\n"))) == ["yes", "words", "no"]
    assert list(Corpus(write(tmp_path / "one.csv", 'Text\nyes\n"no, thanks"\n'))) == ["yes", "no, thanks"]


def test_prose_after_kaldi_text_does_not_lose_its_first_word(tmp_path):
    path = write(tmp_path / "text", "".join(f"utt{n} a\n" for n in range(300)) + "hello world\n")
    with pytest.raises(FormatError, match=r"text:301: .*'hello'"):
        read(path)


BAD = {
    "bytes": (b"a\n\xff\nb\n", "0xFF"),
    "json": (b'{"text": "a"}\n{"text": \n{"text": "b"}\n', "not valid JSON"),
    "deep-json": (b'{"text": "a"}\n' + b"[" * 100_000 + b'\n{"text": "b"}\n', "nested"),
    "no-object": (b'{"text": "a"}\n[1]\n{"text": "b"}\n', "JSON object"),
    "no-field": (b'{"text": "a"}\n{"txet": "x"}\n{"text": "b"}\n', "no field 'text'"),
    "null": (b'{"text": "a"}\n{"text": null}\n{"text": "b"}\n', "null"),
    "cells": (b"id,text\nu2,one, two\nu1,a\nu3,b\n", "2 fields, but found 3"),
    "quote": (b'id,text\nu2,"one" two\nu1,a\nu3,b\n', "not valid CSV"),
    "table-bytes": (b"id\ttext\nu2\t\xff\nu1\ta\nu3\tb\n", "0xFF"),
    "utf-16": ("a\n\ud800\nb\n".encode("utf-16", "surrogatepass"), "not valid utf-16"),
    "parquet": (parquet({"text": ["a", None, "b"]}), "None"),
}


@pytest.mark.parametrize("fault", BAD)
def test_a_bad_record_stops_the_run_or_is_counted_and_listed(tmp_path, fault):
    content, cause = BAD[fault]
    path, heard = write(tmp_path / "data", content), Heard()
    with pytest.raises(FormatError, match=f"data:2: .*{cause}"):
        read(path)
    corpus = Corpus(path, skip_bad=True, monitor=heard)
    with pytest.warns(VocableWarning, match="skipped 1 bad record"):
        assert list(corpus) == ["a", "b"]
    assert (list(corpus), corpus.skipped, len(heard.bad)) == (["a", "b"], 1, 1)
    assert heard.bad[0].startswith(f"{path}:2: ")


@pytest.mark.parametrize("pack", [gzip.compress, lzma.compress, bz2.compress, zstandard.compress])
def test_a_cut_off_archive_is_not_taken_for_a_whole_one(tmp_path, pack):
    packed = pack("".join(f"line number {n}\n" for n in range(30_000)).encode())
    for end in (12, len(packed) // 2, -20, -4, -1):
        with pytest.raises(FormatError, match=r"data: .*cut short"):
            read(write(tmp_path / "data", packed[:end]))


def test_content_says_what_is_compressed_and_the_name_does_not(tmp_path):
    assert list(Corpus(write(tmp_path / "a.xz", gzip.compress(b"hi\n")))) == ["hi"]
    assert list(Corpus(write(tmp_path / "a.gz", "BZh is text\n"))) == ["BZh is text"]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf16_with_no_mark_is_read_once_it_is_named(tmp_path, encoding):
    # The second is valid UTF-8 too, and the third has the byte of a line end inside its first character.
    for lines in (["hi", "你好"], ["да", "нет"], ["上海", "你好"]):
        path = write(tmp_path / "a", "".join(f"{line}\n" for line in lines).encode(encoding))
        with pytest.raises(FormatError, match=r"NUL.*encoding="):
            read(path)
        assert list(Corpus(path, encoding=encoding)) == lines


@pytest.mark.parametrize("how", SAVED_AS)
def test_encode_file_reads_text_as_a_corpus_does(tmp_path, how):
    tok, path = train(iter(TEXTS), kind="char"), write(tmp_path / "a", SAVED_AS[how](SAMPLES["plain"][0]))
    assert tok.encode_file(path).tolist() == list(map(tok.encode, TEXTS))


def test_a_nul_is_text_only_if_the_encoding_is_named(tmp_path):
    tok, path = train(iter(["a\0"]), kind="char"), write(tmp_path / "a", "a\n" * 40_000 + "a\0\n")
    for reader in (read, tok.encode_file):
        with pytest.raises(FormatError, match="a:40001: there is a NUL"):
            reader(path)
        assert len(reader(path, encoding="utf-8")) == 40_001


def test_a_file_that_shrinks_is_not_taken_for_a_short_one(tmp_path):
    path = write(tmp_path / "a", "hello\n" * 100_000)
    blocks = Corpus(path).blocks(4096)
    next(blocks)
    path.write_bytes(b"")
    with pytest.raises(FileError, match="cut short"):
        list(blocks)


@pytest.mark.parametrize("typo", ["txet", "data/dev/txet", "my notes.txt"])
def test_one_missing_path_in_a_list_is_named(tmp_path, monkeypatch, typo):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "text", "a\n")
    for paths in (["text", typo], (typo, "text")):
        with pytest.raises(MissingFileError, match=typo):
            Corpus(paths)
    for texts in (["text", "a sentence"], ["text", "voice", "image", "video"]):
        assert list(Corpus(texts)) == texts


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress, zstandard.compress])
def test_a_line_past_the_limit_is_refused(tmp_path, monkeypatch, pack):
    monkeypatch.setattr(limits, "LINE_BYTES", 100_000)
    with pytest.raises(LimitError, match="data:2: "):
        read(write(tmp_path / "data", pack(b"a\n" + b"b" * 5_000_000)))
    assert len(read(write(tmp_path / "data", pack(b"b" * 100_000 + b"\na\n")), size=4096)) == 2


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"PK\x03\x04rest", "spreadsheet"),
        (b"version https://git-lfs.github.com/spec/v1\n", "lfs"),
        (b'[\n  {"text": "a"}\n]\n', "not JSON lines"),
        (b'// exported\n{\n  "u1": {"wrd": "a"}\n}\n', "other text above"),
        (parquet({"text": ["a"]})[:-9], "parquet"),
    ],
    ids=["zip", "lfs", "json", "titled-json", "parquet"],
)
def test_a_file_of_another_kind_is_named(tmp_path, content, cause):
    with pytest.raises(FormatError, match=cause):
        read(write(tmp_path / "data", content))


@pytest.mark.filterwarnings("ignore::vocable.VocableWarning")
@settings(max_examples=300, derandomize=True, deadline=None)
@given(
    st.sampled_from([text.encode() for text in (*(text for text, _ in SAMPLES.values()), *TABLES.values())]),
    st.lists(st.tuples(st.integers(0, 400), st.integers(0, 9), st.sampled_from(list(b'\0\n\r\t ",;|{}[]\\\xff1')))),
    st.sampled_from([{}, {"field": "2"}, {"format": "csv"}, {"format": "jsonl"}, {"skip_bad": True}]),
)
def test_damage_gives_a_result_or_a_clear_error(tmp_path_factory, data, edits, options):
    for at, removed, byte in edits:
        data = data[:at] + bytes([byte]) + data[at + removed :]
    path = write(tmp_path_factory.getbasetemp() / "damaged", data)

    def outcome(size):
        try:
            return read(path, size, **options)
        except VocableError as error:
            return str(error)

    assert outcome(5) == outcome(1 << 20)


def test_folders_and_globs_are_read_in_order(tmp_path):
    (tmp_path / "b").mkdir()
    for name, content in {"b/2.txt": "three\n", "b/1.jsonl": '{"text": "two"}\n', "a.txt": "one", "x.wav": "-"}.items():
        write(tmp_path / name, content)
    (tmp_path / "b/loop").symlink_to(tmp_path)
    heard = Heard()
    assert list(Corpus(tmp_path, monitor=heard)) == ["one", "two", "three"]
    assert "x.wav" in heard.notes[0]
    assert list(Corpus(f"{tmp_path}/b/[0-9].*")) == ["two", "three"]
    assert list(Corpus([f"{tmp_path}/b/2.txt", tmp_path / "a.txt"])) == ["three", "one"]
    assert list(Corpus(tmp_path.glob("*.txt"))) == ["one"]


def test_a_kaldi_data_folder_means_its_text(tmp_path):
    for name in ("text", "wav.scp", "utt2spk"):
        write(tmp_path / name, f"utt1 {name}\nutt2 b\n")
    assert list(Corpus(tmp_path)) == ["text", "b"]


@pytest.mark.parametrize("source", ["nowhere.txt", ["nowhere.txt"], [Path("nowhere")], "nowhere/*.txt", "a\0b"])
def test_a_missing_file_is_never_taken_for_text(source):
    with pytest.raises(MissingFileError):
        Corpus(source)


def test_an_iterator_is_read_once_and_a_list_twice():
    once, twice = Corpus(iter(["a\ud800"])), Corpus(["a"])
    assert (once.rereadable, twice.rereadable) == (False, True)
    assert (list(once), list(twice), list(twice)) == (["a\ufffd"], ["a"], ["a"])
    with pytest.raises(UsageError, match="already read"):
        list(once)


def test_an_open_text_file_gives_its_lines_without_their_ends():
    assert list(Corpus(io.StringIO("a\r\n\nb"))) == ["a", "", "b"]


def test_bad_arguments_are_named():
    with pytest.raises(WrongTypeError, match="item 2"):
        list(Corpus(["a b", 5]))
    with pytest.raises(WrongTypeError, match="corpus"):
        Corpus(b"bytes")
    with pytest.raises(UsageError, match="'rot13' is not an encoding"):
        Corpus([], encoding="rot13")
    with pytest.raises(UsageError, match="'xml'"):
        Corpus([], format="xml")


@settings(max_examples=300, derandomize=True)
@given(st.lists(st.sampled_from([b"\n" * 300, b"a" * 33, "好😀".encode(), b"\xed\xa0\x80"]) | st.binary(max_size=3)))
def test_the_native_passes_agree_with_python(parts):
    data = b"".join(parts)
    valid = data.decode(errors="surrogateescape").encode(errors="replace")
    first_bad = next((at for at, (one, other) in enumerate(zip(data, valid, strict=True)) if one != other), len(data))
    assert (_core.count_line_ends(data), _core.valid_prefix(data)) == (data.count(b"\n"), first_bad)


def test_shards_pickle(tmp_path):
    shards = Corpus(write(tmp_path / "text", SAMPLES["Kaldi"][0])).shards(40)
    assert [text for shard in shards for text in pickle.loads(pickle.dumps(shard)).parse().texts()] == TEXTS
