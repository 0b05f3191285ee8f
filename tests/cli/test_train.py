"""vocable train, extend and prune."""

import json
import os
import random
import signal
import subprocess
import sys

import pytest
from support import cli, write
from training_samples import lines, russian, saved

import vocable

TEXTS = lines(0)


@pytest.fixture
def corpus(tmp_path):
    return write(tmp_path / "corpus.txt", "\n".join(TEXTS) + "\n")


@pytest.mark.parametrize(
    ("kind", "name", "format"),
    [("unigram", "a.model", "sentencepiece"), ("bytelevel", "a.json", "vocable"), ("dlib", "a.vocab", "dlib")],
)
def test_the_name_chooses_the_format(tmp_path, corpus, kind, name, format):
    status, out, err = cli(
        "train", "--kind", kind, "--vocab-size", 300, "-o", tmp_path / name, stdin=corpus.read_bytes()
    )
    assert (status, out) == (0, ""), err
    assert (tmp_path / name).read_bytes() == saved(vocable.train(TEXTS, kind=kind, vocab_size=300), format)


@pytest.mark.parametrize(
    ("preset", "kind", "size", "files"),
    [
        ("icefall", "bbpe", 300, ["bbpe.model", "bbpe.vocab", "tokens.txt"]),
        ("wenet", "unigram", 99, ["bpe.model", "train.yaml", "units.txt"]),
        ("wenet", "char", None, ["train.yaml", "units.txt"]),
    ],
)
def test_presets_write_the_recipes_files(tmp_path, corpus, preset, kind, size, files):
    sized = ["--vocab-size", size] if size else []
    status, _, err = cli("train", corpus, "--preset", preset, "--kind", kind, *sized, "-o", tmp_path / "lang")
    assert status == 0, err
    assert sorted(os.listdir(tmp_path / "lang")) == files
    expected = vocable.train(TEXTS, kind=kind, vocab_size=size, preset=preset)
    assert vocable.load(tmp_path / "lang").encode_batch(TEXTS).tolist() == expected.encode_batch(TEXTS).tolist()


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["--vocab-size", 5, "-o", "out.model"], 1, "the least that works is"),
        (["--vocab-size", 5, "-o", "missing/out.model"], 1, "missing/out.model: cannot write"),
        (["--vocab-size", 99, "-o", "corpus.txt", "--to", "table"], 2, "both an input and the output"),
        (["--vocab-size", 99, "-o", "out", "--to", "tiktoken"], 2, "cannot hold a bpe"),
    ],
)
def test_a_refusal_leaves_nothing(tmp_path, corpus, arguments, status, message):
    found, _, err = cli("train", "corpus.txt", "--kind", "bpe", *arguments, cwd=tmp_path)
    assert (found, message in err, os.listdir(tmp_path)) == (status, True, ["corpus.txt"]), err


def test_options_and_the_cap_reach_the_trainer(tmp_path, corpus):
    options = ["--special-token", "<pad>=-1", "--no-dummy-prefix", "--vocab-size", 999, "--at-most"]
    command = ["train", corpus, "--kind", "bpe", *options, "-o", tmp_path / "out.json", "--memory"]
    status, _, err = cli(*command, "100K")
    assert (status, "memory cap is too small" in err) == (2, True)
    assert cli(*command, "100M")[0] == 0
    tok = vocable.load(tmp_path / "out.json")
    assert tok.special_ids == {"<unk>": 0, "<pad>": tok.vocab_size() - 1}
    assert tok.spans("a") == ["a"]


def test_ctrl_c_leaves_no_file(tmp_path):
    rng = random.Random(0)
    text = "\n".join("".join(rng.choices("abcdefgh", k=60)) for _ in range(60_000))
    command = [sys.executable, "-m", "vocable", "train", "--kind", "unigram", "--vocab-size", "30000", "-o", "a.model"]
    with subprocess.Popen(command, cwd=tmp_path, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdin.write(text.encode())
        process.stdin.close()
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.5)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    assert os.listdir(tmp_path) == []


def test_extend_and_prune(tmp_path, corpus):
    old = vocable.train(TEXTS, kind="unigram", vocab_size=150)
    old.export(tmp_path / "old.model", "sentencepiece")
    write(tmp_path / "tokens.txt", "\ufeff▁kibaloq \r\n\r\n鳄\r\n")
    write(tmp_path / "new.txt", "\n".join(russian(1)))
    arguments = ["--tokens", "tokens.txt", "--corpus", "new.txt", "--size", 190, "-o", "new.model"]
    status, out, err = cli("extend", "old.model", *arguments, cwd=tmp_path)
    new = old.extend(["▁kibaloq", "鳄"], corpus=russian(1), size=190)
    assert (status, json.loads(out)) == (0, {str(i): ids for i, ids in new.replaces.items()}), err
    assert vocable.load(tmp_path / "new.model").symbol_table == new.symbol_table

    status, _, err = cli("prune", "new.model", "new.txt", "-o", "small.model", "--map", "ids.json", cwd=tmp_path)
    small, new_ids = new.prune(russian(1))
    assert (status, json.loads((tmp_path / "ids.json").read_text())) == (0, {str(a): b for a, b in new_ids.items()}), (
        err
    )
    assert vocable.load(tmp_path / "small.model").symbol_table == small.symbol_table
