"""After any run a folder holds one tokenizer, and nothing in it is lost."""

import pytest
import yaml
from support import cli, write

import vocable

CONFIG = """# the recipe
encoder: conformer  # large
tokenizer: char
tokenizer_conf:
  symbol_table_path: old.txt
  special_tokens:
    <unk>: 1

# how long
max_epoch: !ref 100
"""


@pytest.fixture(autouse=True)
def corpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "d").mkdir()
    return write(tmp_path / "corpus.txt", "the quick brown fox jumps over the lazy dog\nhello other world\n" * 9)


def train(*options, preset="icefall"):
    return cli("train", "corpus.txt", "--preset", preset, "-o", "d", *options)


def bpe(size):
    return train("--kind", "bpe", "--vocab-size", size)


def lang(*options):
    return cli("lang", "d", "--no-fst", "-o", "d", *(options or ("--corpus", "corpus.txt")))


def files(folder):
    return {path.name: path.read_bytes() for path in (folder / "d").iterdir()}


def test_retraining_into_a_lang_dir_sets_the_old_files_aside(tmp_path):
    assert (bpe(50)[0], lang()[0]) == (0, 0)
    before = files(tmp_path)
    assert (bpe(50)[0], lang()[0], files(tmp_path)) == (0, 0, before)  # the same tokenizer changes nothing
    status, _, err = bpe(40)
    after = files(tmp_path)
    assert (status, "now end in .old: vocable.json, lexicon.txt" in err, vocable.load("d").vocab_size()) == (
        0,
        True,
        40,
    )
    assert (after["vocable.json.old"], "L.fst.txt" in after) == (before["vocable.json"], False)
    assert (lang()[0], files(tmp_path)["bpe.model"], vocable.load("d").vocab_size()) == (0, after["bpe.model"], 40)
    assert (train("--kind", "char")[0], vocable.load("d").text2tokens("the")) == (0, ["t", "h", "e"])
    assert files(tmp_path)["vocable.json.old"] == before["vocable.json"]


def test_one_file_written_into_a_lang_dir_is_not_lost(tmp_path):
    assert (bpe(50)[0], lang()[0]) == (0, 0)
    status, _, err = cli("train", "corpus.txt", "--kind", "bpe", "--vocab-size", 40, "-o", "d/bpe.model")
    assert (status, "also holds another tokenizer, in vocable.json" in err) == (0, True)
    before = files(tmp_path)
    status, _, err = lang()
    assert (status, "several tokenizers" in err, files(tmp_path)) == (1, True, before)


def test_someone_elses_tokenizer_that_would_win_is_refused_and_the_training_rescued(tmp_path):
    vocable.load(b"<unk> 0\na 1\n").save("d/mine.json")
    write(tmp_path / "d/results.json", '{"wer": 3}')
    before = files(tmp_path)
    status, _, err = bpe(40)
    assert (status, "mine.json holds another tokenizer" in err, files(tmp_path)) == (2, True, before)
    assert vocable.load("d.json").vocab_size() == 40


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_only_the_tokenizers_keys_of_a_config_change(tmp_path, line_end):
    config = write(tmp_path / "d/train.yaml", CONFIG.replace("\n", line_end))
    assert train("--kind", "char", preset="wenet")[0] == 0
    head, rest = config.read_bytes().decode().replace(line_end, "\0").split("tokenizer: char\0")
    block, tail = rest.split("\0\0")
    assert (head, tail) == ("# the recipe\0encoder: conformer  # large\0", "# how long\0max_epoch: !ref 100\0")
    assert yaml.safe_load(block.replace("\0", "\n"))["tokenizer_conf"]["symbol_table_path"] == "units.txt"


@pytest.mark.parametrize("text", ["{a: 1}", "a: [", "tokenizer: &kind char\nother: *kind\n"])
def test_a_config_that_cannot_be_changed_safely_stays(tmp_path, text):
    write(tmp_path / "d/train.yaml", text)
    status, _, err = train("--kind", "char", preset="wenet")
    assert (status, "only the tokenizer's keys" in err, files(tmp_path)) == (1, True, {"train.yaml": text.encode()})


def test_no_file_that_a_model_was_loaded_from_is_replaced(tmp_path):
    write(tmp_path / "d/train.yaml", CONFIG.replace("!ref ", ""))
    write(tmp_path / "d/old.txt", "<blank> 0\n<unk> 1\na 2\n")
    before = files(tmp_path)
    for line in ("convert d/train.yaml d --to wenet", "encode d corpus.txt -o d/old.txt"):
        status, _, err = cli(*line.split())
        assert (status, "both an input and the output" in err, files(tmp_path)) == (2, True, before)


def test_lang_replaces_no_input_but_may_add_to_a_table(tmp_path):
    assert bpe(40)[0] == 0
    write(tmp_path / "d/words.txt", "hello world\n")
    before = files(tmp_path)
    assert (lang("--corpus", "d/words.txt")[0], files(tmp_path)) == (2, before)
    assert (lang("--corpus", "corpus.txt", "--report", "d/lexicon.txt")[0], files(tmp_path)) == (2, before)
    write(tmp_path / "d/words.txt", "<eps> 0\nhello 7\n")
    assert (lang("--words", "d/words.txt")[0], b"\nhello 7\n" in files(tmp_path)["words.txt"]) == (0, True)
