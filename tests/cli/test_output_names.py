"""A name means its format, in every command."""

import pytest
from model_samples import corpus
from support import cli, write

import vocable


@pytest.fixture(autouse=True)
def in_a_folder_with_a_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "text", "\n".join(corpus()) + "\n")
    vocable.train(corpus(), kind="bpe", vocab_size=120).save("m.json")


@pytest.mark.parametrize(
    "arguments",
    [
        "train text --kind bytelevel --vocab-size 300 -o x.model",
        "train text --kind bpe --vocab-size 120 -o tokens.txt",
        "train text --kind bpe --vocab-size 120 -o X.SRT",
        "train text --kind char --to vocable -o units.txt",
        "train text --kind char --case upper -o units.txt",
        "prune m.json text -o x.txt",
        "convert m.json x.vocable --to vocable",
        "convert m.json tokenizer.json --to vocable",
        "convert m.json x.gguf --to runtime",
        "audit m.json text --html x.npy",
        "encode m.json text -o x.srt",
        "decode m.json text -o x.model",
    ],
)
def test_a_name_never_gets_another_format(arguments, tmp_path):
    status, _, message = cli(*arguments.split())
    name = next(word for word in reversed(arguments.split()) if "." in word and word != "m.json")
    assert status != 0 and name in message
    assert not (tmp_path / name).exists()


@pytest.mark.parametrize(
    ("name", "start"), [("x.vocable", b"vocable\x1a"), ("x.MODEL", b"\n"), ("x.any", b'{\n"format"')]
)
def test_a_name_chooses_the_format(name, start, tmp_path):
    assert cli("train", "text", "--kind", "bpe", "--vocab-size", "120", "-o", name)[0] == 0
    assert (tmp_path / name).read_bytes().startswith(start)


def test_save_and_export_keep_to_the_name():
    tok = vocable.load("m.json")
    with pytest.raises(vocable.UsageError, match="means the sentencepiece format"):
        tok.save("x.model")
    with pytest.raises(vocable.UsageError, match="means the runtime format"):
        tok.export("x.vocable", "sentencepiece")
