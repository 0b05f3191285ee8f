"""Each toolkit's manifest is read as its own tool reads it, and no row goes missing unseen."""

import gzip
import json
import random

import pyarrow
import pyarrow.parquet
import pytest
from support import write

from vocable import FormatError, VocableWarning
from vocable.corpus import Corpus


def read(path, **options):
    return [(one.key, one.text, one.duration) for one in Corpus(path, **options).utterances()]


def jsonl(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.mark.parametrize("name", ["train.txt", "metadata.csv", "train.tsv"])
@pytest.mark.parametrize("between", ["|", " | ", " :: ", "\t"])
def test_a_file_list_is_a_key_and_a_text(tmp_path, between, name):
    rows = [("wavs/a.wav", "Good day, you."), ("my clips/b.FLAC", "text"), ("c.pcm", "")]
    content = "\ufeff" + "".join(f"{key}{between}{text}\r\n\r\n" for key, text in rows)
    assert read(write(tmp_path / name, content)) == [(*row, None) for row in rows]


@pytest.mark.parametrize("between", [" ", "\t"])
def test_wav2letter(tmp_path, between):
    content = f"one{between}/d/a.flac{between}1500.00{between}20 good days\nu2 /d/b.flac 250\n"
    assert read(write(tmp_path / "train.lst", content)) == [("one", "20 good days", 1.5), ("u2", "", 0.25)]


def test_a_line_that_breaks_a_file_list_is_a_bad_record(tmp_path):
    path = write(tmp_path / "list", "a.wav|one\n" * 9 + "b.wav|3|two\n")
    with pytest.raises(FormatError, match=r"list:10: .*path\|text"):
        read(path)


@pytest.mark.parametrize("line", ["wavs/a.wav|7|hello", "u|wavs/a.wav|hello", "a.wav\t1.5\thello"])
def test_a_list_of_more_columns_needs_the_one_with_the_text(tmp_path, line):
    path = write(tmp_path / "list", f"{line}\n" * 3)
    with pytest.raises(FormatError, match=r"ambiguous.*field=3"):
        read(path)
    assert list(Corpus(path, field="3")) == ["hello"] * 3


@pytest.mark.parametrize("line", ["{}.wav,hello", "utt_0000{1} /d/{0}.wav", "hello d/{}.wav"])
def test_a_path_is_never_read_as_speech_unseen(tmp_path, line):
    path = write(tmp_path / "list", "".join(line.format(name, n) + "\n" for n, name in enumerate("abc")))
    with pytest.raises(FormatError, match=r"audio files such as.*field=2"):
        read(path)
    assert len(read(path, format="plain")) == 3


def test_prose_may_name_an_audio_file(tmp_path):
    texts = ["please play song.mp3", "now play other.mp3", "that is all"]
    assert list(Corpus(write(tmp_path / "a.txt", "\n".join(texts)))) == texts


@pytest.mark.parametrize("key", ["19-198-000{}", "8-1234-001{}", "103-1240-000{}"])
def test_librispeech(tmp_path, key):
    path = write(tmp_path / "a.txt", "".join(f"{key.format(n)} NORTHANGER ABBEY\n" for n in range(3)))
    assert read(path) == [(key.format(n), "NORTHANGER ABBEY", None) for n in range(3)]


@pytest.mark.parametrize("first", ["1{}-10-2020", "00:00:0{}.500", "0.12345{}"])
def test_a_date_or_a_time_is_still_no_key(tmp_path, first):
    lines = [f"{first.format(n)} hello" for n in range(3)]
    assert list(Corpus(write(tmp_path / "a.txt", "\n".join(lines)))) == lines


def test_funasr(tmp_path):
    record = {"key": "u1", "source": "a.wav", "source_len": 9, "target": "你好", "target_len": 2}
    assert read(write(tmp_path / "a.jsonl", jsonl(record))) == [("u1", "你好", None)]
    with pytest.raises(FormatError, match="field="):  # a translation pair: either could be meant
        read(write(tmp_path / "a.jsonl", jsonl({"source": "hello", "target": "你好"})))


def test_nemo_chooses_the_text_of_each_record(tmp_path):
    content = jsonl(
        {"audio_filename": "a.wav", "normalized_text": "one"},
        {"audio_filepath": "b.wav", "text": "2", "normalized_text": "two"},
    )
    path = write(tmp_path / "a.json", content)
    assert read(path) == [("a.wav", "one", None), ("b.wav", "2", None)]
    assert list(Corpus(path, field="normalized_text")) == ["one", "two"]


@pytest.mark.parametrize("indent", [None, 0, 2])
@pytest.mark.parametrize("count", [1, 3000])
def test_speechbrain(tmp_path, indent, count):
    records = {f"u{n}": {"wav": "{root}/a.wav", "length": 2.5, "words": f"DAY {n}", "phn": "d"} for n in range(count)}
    path = write(tmp_path / "train.json", json.dumps(records, indent=indent))
    assert read(path) == [(f"u{n}", f"DAY {n}", 2.5) for n in range(count)]
    assert list(Corpus(path, field="phn")) == ["d"] * count


def test_a_fault_in_a_json_document_has_its_line(tmp_path):
    start = '{\n"a": {"wrd": "A"},\n"a": {"wrd": "again"},\n'
    assert list(Corpus(write(tmp_path / "a.json", start + '"b": {"wrd": "B"}}'))) == ["A", "again", "B"]
    for end, fault in (('"b": {}}', "no field 'wrd'"), ('"b": {"wrd": "B"}', "not valid JSON")):
        with pytest.raises(FormatError, match=f"a.json:4: .*{fault}"):
            read(write(tmp_path / "a.json", start + end))


def supervision(key, **more):
    return {"id": key, "recording_id": "r", "start": 0, "duration": 1, **more}


def test_lhotse_leaves_out_muted_tracks_unless_all_are(tmp_path):
    def mixed(*mutes):
        cuts = [{"supervisions": [supervision("s", text=str(n))]} for n in range(len(mutes))]
        return {"type": "MixedCut", "tracks": [{"cut": c, "mute": m} for c, m in zip(cuts, mutes, strict=True)]}

    assert list(Corpus(write(tmp_path / "a", jsonl(mixed(True, False), mixed(True, True))))) == ["1", "0", "1"]


def test_a_lhotse_supervision_needs_no_text(tmp_path):
    rows = [supervision("a"), supervision("b", text="hi"), supervision("c", text=None)]
    for content in (jsonl(*rows), jsonl({"id": "cut", "supervisions": rows})):
        assert read(write(tmp_path / "a", content)) == [("a", "", 1), ("b", "hi", 1), ("c", "", 1)]
    with pytest.warns(VocableWarning, match="have no text"):
        assert read(write(tmp_path / "a", jsonl(rows[0]))) == [("a", "", 1)]


def test_supervisions_whose_text_may_be_a_custom_field_are_refused(tmp_path):
    path = write(tmp_path / "a", jsonl(supervision("a", custom={"transcript": "hi"})))
    with pytest.raises(FormatError, match=r"custom\.transcript"):
        read(path)
    assert read(path, field="custom.transcript") == [("a", "hi", 1)]
    with pytest.warns(VocableWarning, match="have no text"):
        assert read(path, field="text") == [("a", "", 1)]


def test_a_padding_cut_keeps_its_place(tmp_path):
    cuts = [{"id": "p", "duration": 2, "type": "PaddingCut"}, {"supervisions": [supervision("a", text="hi")]}]
    assert read(write(tmp_path / "a", jsonl(*cuts))) == [("p", "", 2), ("a", "hi", 1)]


@pytest.mark.parametrize(
    ("name", "line", "keys"),
    [
        ("text", "{} {}", ["1", "2", "3"]),
        ("text", "{} {}", ["10", "9", "250"]),
        ("a.txt", "{}\t{}", ["1", "2", "3"]),
        ("a.txt", "{} {}", ["a/x.wav", "a/y.wav", "z.flac"]),
        ("a.txt", "{} {}", ["anna/1", "anna/2", "bob/1"]),
        ("a.txt", "{} {}", ["spk1_utt1", "spk_intro", "spk2_utt1"]),
        ("a.txt", "{} {}", ["utt1", "uttX", "utt3"]),
        ("text", "{} {}", ["intro", "utt1", "utt2"]),
        ("text", "{} {}", ["anna_a", "anna_b", "bob_a"]),
        ("metadata.csv", "{}|{}", ["LJ001-0001", "LJ001-0002", "LJ002-0001"]),
        ("a.txt", "{} | {}", ["1", "2", "3"]),
        ("a.trn", "{1} ({0})", ["spk1_001", "spk1_002", "spk2_001"]),
        ("txt.done.data", '( {} "{}" )', ["arctic_a0001", "arctic_a0002", "arctic_b0001"]),
    ],
)
def test_an_utterance_id_is_never_text(tmp_path, name, line, keys):
    rows = list(zip(keys, ["hello, world", "the park", "20 good days"], strict=True))
    path = write(tmp_path / name, "".join(line.format(*row) + "\n" for row in rows))
    assert read(path) == [(*row, None) for row in rows]


@pytest.mark.parametrize(
    "line",
    ["u{}|anna|hello", "utt_0{},hello", "{},hello", '"u_{}"|"hello"', "hello you|LJ001-000{}", "utt_0{}\tanna\thello"],
)
def test_an_id_and_columns_need_the_one_with_the_text(tmp_path, line):
    path = write(tmp_path / "a.txt", "".join(line.format(n) + "\n" for n in range(3)))
    with pytest.raises(FormatError, match=r"ambiguous.*field="):
        read(path)


def test_any_word_is_an_id_in_a_kaldi_data_folder(tmp_path):
    write(tmp_path / "wav.scp", "bob b.wav\nanna a.wav\n")
    assert list(Corpus(write(tmp_path / "text", "bob hello\nanna there\n"))) == ["hello", "there"]


def test_a_word_that_may_be_an_id_or_a_lost_line_is_named(tmp_path):
    path = write(tmp_path / "text", "utt1 a\nhello there\nutt3 b\n")
    with pytest.raises(FormatError, match=r"text:2: .*'hello'"):
        read(path)


@pytest.mark.parametrize("open_writer", [pyarrow.ipc.new_stream, pyarrow.ipc.new_file])
def test_arrow(tmp_path, open_writer):
    table = pyarrow.table({"id": [f"u{n}" for n in range(3000)], "text": [f"say {n}" for n in range(3000)]})
    with open_writer(tmp_path / "data", table.schema) as writer:
        writer.write_table(table, 2000)
    whole = (tmp_path / "data").read_bytes()
    for path in (tmp_path / "data", write(tmp_path / "packed", gzip.compress(whole))):
        assert read(path) == [(f"u{n}", f"say {n}", None) for n in range(3000)]
    with pytest.raises(FormatError, match="cut: cannot be read as arrow"):
        read(write(tmp_path / "cut", whole[:-99]))


def test_a_folder_that_datasets_saved_means_its_rows(tmp_path):
    write(tmp_path / "dataset_dict.json", '{"splits": ["train"]}')
    (tmp_path / "train").mkdir()
    for name in ("state.json", "dataset_info.json"):
        write(tmp_path / "train" / name, '{\n  "text": "settings"\n}')
    for name in ("data-00000-of-00002", "data-00001-of-00002", "cache-1f"):
        table = pyarrow.table({"text": [name]})
        with pyarrow.ipc.new_stream(tmp_path / f"train/{name}.arrow", table.schema) as writer:
            writer.write_table(table)
    assert list(Corpus(tmp_path)) == ["data-00000-of-00002", "data-00001-of-00002"]


@pytest.mark.parametrize("again", ["\ufeffid,text", '\ufeff"ID","Text"', "id, text,"])
def test_a_repeated_header_is_no_utterance(tmp_path, again):
    assert list(Corpus(write(tmp_path / "a.csv", f"id,text\nu1,a\n{again}\nu2,b\n"))) == ["a", "b"]


def test_joined_files_may_order_their_columns_otherwise(tmp_path):
    assert list(Corpus(write(tmp_path / "a.csv", "id,text\nu1,a\ntext,id\nb,u2\n"))) == ["a", "b"]
    assert list(Corpus(write(tmp_path / "text", "utt_id text\nu1 a\nu2 b\nutt_id text\nu3 c\n"))) == ["a", "b", "c"]
    with pytest.raises(FormatError, match=r"b.csv:3: .*header again"):
        read(write(tmp_path / "b.csv", "text\na\ntext\nb\n"))


@pytest.mark.parametrize("row", ["u2,world,2.5", "u2,s1,hello, world,", "u2,s1,hello, world,2.5"])
def test_a_row_of_too_few_or_too_many_fields_is_named(tmp_path, row):
    with pytest.raises(FormatError, match=r"a.csv:3: expected 4 fields"):
        read(write(tmp_path / "a.csv", f"id,speaker,text,duration\nu1,s1,hello,1.0\n{row}\n"))


def test_bytes_in_parquet_are_a_key_only_if_they_are_named_an_id(tmp_path):
    for columns, key in (({"audio": [b"RIFF\0"]}, None), ({"wav": [b"RIFF"], "id": [b"u1"]}, "u1")):
        pyarrow.parquet.write_table(pyarrow.table(columns | {"text": ["hi"]}), tmp_path / "a")
        assert read(tmp_path / "a") == [(key, "hi", None)]


@pytest.mark.parametrize("seed", range(20))
def test_rows_read_and_skipped_add_up_whatever_the_stray_quotes(tmp_path, seed):
    draw = random.Random(seed)
    texts = [f"hello {n}" for n in range(1000)]
    for at in draw.sample(range(1000), 1 + seed // 2):
        texts[at] = draw.choice(['"{}', '"{}', '{}"', '"{}" x']).format(texts[at])
    texts[0] = '"open'
    path = write(tmp_path / "a.csv", "id,text\n" + "".join(f"u{n},{text}\n" for n, text in enumerate(texts)))
    corpus, good = Corpus(path, skip_bad=True), [text for text in texts if not text.startswith('"')]
    with pytest.warns(VocableWarning, match="a.csv:2: not valid CSV: a quote opens here"):
        assert (list(corpus), corpus.skipped) == (good, 1000 - len(good))


def test_a_quoted_text_may_still_run_over_lines(tmp_path):
    path = write(tmp_path / "a.csv", 'id,text\nu1,"Well,\nyes, he said"\nu2,no\n')
    assert list(Corpus(path)) == ["Well,\nyes, he said", "no"]
