"""What `encode` writes, `decode` reads back."""

import json

import pytest
from support import cli, write

import vocable

TEXTS = ["AB 1", "", "1", "B", "A 1B"]
KEYS = {
    "usual": ["utt1", "utt2", "utt3", "utt4", "utt5"],
    "numbers": ["101", "102", "1.5", "[3]", "-1"],
    "words and tokens": ["A", "bob", "{x}", "B", "AB"],
    "some missing": [None, "utt2", None, "7", None],
    "none": [None] * 5,
}


@pytest.fixture
def table(tmp_path):
    return write(tmp_path / "units.txt", "<unk> 0\nA 1\nB 2\n1 3\n▁ 4\n")


def round_trip(table, sources, name, *options):
    out = table.with_name(name)
    assert cli("encode", table, *sources, "-o", out, *options)[0] == 0
    status, text, err = cli("decode", table, out)
    assert (status, "warning" in err) == (0, False), err
    return text.replace("▁", " ").split("\n")[:-1]


@pytest.mark.parametrize("form", ["a.txt", "a.txt --tokens", "a.jsonl --tokens", "a.npy", "a.parquet"])
@pytest.mark.parametrize("keys", KEYS)
def test_every_form_with_every_kind_of_key(table, tmp_path, keys, form):
    rows = list(zip(KEYS[keys], TEXTS, strict=True))
    manifest = write(tmp_path / "in.jsonl", "".join(json.dumps({"key": k, "text": t}) + "\n" for k, t in rows))
    assert round_trip(table, [manifest], *form.split()) == [" ".join(filter(None, row)) for row in rows]


@pytest.mark.parametrize("name", ["a.txt", "a.txt.gz"])
def test_files_with_and_without_keys_in_one_output(table, tmp_path, name):
    plain, kaldi = write(tmp_path / "plain", "AB\n"), write(tmp_path / "text", "utt1 A\nutt2 B\n")
    assert round_trip(table, [plain, kaldi, plain], name) == ["AB", "utt1 A", "utt2 B", "AB"]


def test_only_a_key_that_could_pass_for_an_id_gets_a_tab(table):
    assert cli("encode", table, "--input-format", "kaldi", stdin="101 AB\nu1 AB\n")[1] == "101\t1 2\nu1 1 2\n"
    assert cli("decode", table, stdin="1\t2\t1\n2\t1\n")[1] == "ABA\nBA\n"


def test_tokens_keep_unknown_text(table):
    assert round_trip(table, [write(table.with_name("in"), "AB吗\tB\n")], "out", "--tokens") == ["AB吗\tB"]


def test_tokens_that_are_digits_are_read_as_tokens_or_refused(tmp_path):
    table = write(tmp_path / "units.txt", "<unk> 0\n1 1\n2 2\n9 3\nx 4\n")
    for texts in (["19", "2"], ["121", "1x2", "22"], ["x12"]):
        assert round_trip(table, [write(tmp_path / "in", "\n".join(texts))], "out", "--tokens") == texts
    status, _, err = cli("decode", table, stdin="2 1\n")
    assert (status, "--ids for ids, or --tokens" in err) == (1, True)
    assert cli("decode", table, "--tokens", stdin="2 1\n")[:2] == (0, "21\n")
    assert cli("decode", table, stdin="2 3\n")[:2] == (0, "29\n")


@pytest.mark.parametrize("name", ["a.txt", "a.npy"])
def test_a_key_with_blanks_comes_back(table, tmp_path, name):
    keys = ["take 2.wav", "take%202.wav", "100%"]
    manifest = write(tmp_path / "in.jsonl", "".join(json.dumps({"key": key, "text": "AB"}) + "\n" for key in keys))
    assert cli("encode", table, manifest, "-o", tmp_path / name)[0] == 0
    assert cli("decode", table, tmp_path / name)[1] == "".join(f"{key} AB\n" for key in keys)
    assert [
        json.loads(line)["key"] for line in cli("decode", table, tmp_path / name, "--to", "json")[1].splitlines()
    ] == keys


def test_a_line_end_is_kept_in_json_and_escaped_only_if_text_is_asked_for(tmp_path):
    vocable.train(iter(["a"]), kind="bytelevel", vocab_size=256).save(model := tmp_path / "model.json")
    ids = cli("encode", model, write(tmp_path / "in.jsonl", '{"text": "a\\nb"}\n'))[1]
    status, out, err = cli("decode", model, stdin=ids)
    assert (status, out, "--to json" in err) == (1, "", True)
    assert json.loads(cli("decode", model, "--to", "json", stdin=ids)[1])["text"] == "a\nb"
    assert cli("decode", model, "--to", "text", stdin=ids)[:2] == (0, "a\\nb\n")


def test_an_output_has_the_format_that_its_name_means(table, tmp_path):
    result = '{"ids": [1, 2], "times": [0, 0.5]}\n'
    for name, sign in (("a.srt", "-->"), ("a.vtt", "WEBVTT"), ("a.jsonl", '"text": "AB"'), ("a.txt", "AB\n")):
        assert cli("decode", table, "-o", tmp_path / name, stdin=result)[0] == 0
        assert sign in (tmp_path / name).read_text()
    assert json.loads(cli("decode", table, "--to", "sherpa-onnx", stdin=result)[1])["timestamps"] == [0, 0.5]
    for command, name, *options in (["decode", "b.srt", "--to", "json"], ["decode", "b.npy"], ["encode", "b.srt"]):
        status, _, err = cli(command, table, "-o", tmp_path / name, *options, stdin=result)
        assert (status, "this name means" in err, (tmp_path / name).exists()) == (2, True, False)
