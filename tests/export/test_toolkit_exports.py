"""Exports for ESPnet, NeMo and fairseq, read by each toolkit's rules with the real SentencePiece."""

import pytest
import sentencepiece
import yaml
from model_samples import piece_model, rank_file, units
from toolkit_samples import FILES, pieces

import vocable

TEXT = "the quick  fox ☃"


def renumbered(*first):
    return vocable.load(piece_model(), table={token: i for i, token in enumerate(dict.fromkeys([*first, *pieces()]))})


def cut(path, **options):
    return sentencepiece.SentencePieceProcessor(model_file=str(path)).encode(TEXT, **options)


def looked_up(tokens, strings):
    return [tokens.index(each if each in tokens else "<unk>") for each in strings]


def lines(path):
    return path.read_text(encoding="utf-8").splitlines()


def test_espnet_pieces(tmp_path):
    tok = renumbered("<blank>", "<unk>")
    tok.export(tmp_path, "espnet")
    tokens = lines(tmp_path / "tokens.txt")
    assert (tokens[0], tokens[-1]) == ("<blank>", "<sos/eos>")
    assert looked_up(tokens, cut(tmp_path / "bpe.model", out_type=str)) == tok.encode(TEXT)
    assert vocable.load(tmp_path).encode(TEXT) == tok.encode(TEXT)


@pytest.mark.parametrize("space", ["<space>", "▁", " "])
def test_espnet_characters(space, tmp_path):
    vocable.load(units(["<blank>", "<unk>", space, "a"]).encode()).export(tmp_path, "espnet")
    config = yaml.safe_load((tmp_path / "tokenizer.yaml").read_bytes())
    assert (config["token_type"], config["preprocessor_conf"]["space_symbol"]) == ("char", space)
    assert vocable.load(tmp_path).encode("a b") == [3, 2, 1]


def test_espnet_would_take_the_unknown_token_for_its_blank(tmp_path):
    with pytest.raises(vocable.UnsupportedError, match="blank is id 0"):
        vocable.load(piece_model()).export(tmp_path, "espnet")


def test_nemo(tmp_path):
    tok = vocable.load(piece_model())
    tok.export(tmp_path, "nemo")
    assert cut(tmp_path / "tokenizer.model") == tok.encode(TEXT)
    assert {"▁", "the", "##s"} <= set(listed := lines(tmp_path / "vocab.txt"))
    assert len(listed) + 3 == len(lines(tmp_path / "tokenizer.vocab")) == vocable.load(tmp_path).blank_id


def test_fairseq_pieces(tmp_path):
    tok = renumbered(*(first := ["<s>", "<pad>", "</s>", "<unk>"]))
    tok.export(tmp_path, "fairseq")
    tokens = first + [line.removesuffix(" 1") for line in lines(tmp_path / "dict.txt")]
    assert looked_up(tokens, cut(tmp_path / "sentencepiece.bpe.model", out_type=str)) == tok.encode(TEXT)
    assert vocable.load(tmp_path).encode(TEXT) == tok.encode(TEXT)


def test_fairseq_letters(tmp_path):
    vocable.load(FILES["fairseq"](), format="fairseq").export(tmp_path, "fairseq")
    assert lines(tmp_path / "dict.ltr.txt") == ["| 1", "a 1", "b 1", "c 1"]


@pytest.mark.parametrize(
    ("make", "target", "cause"),
    [
        (lambda: vocable.load(piece_model()), "fairseq", "ids 0 to 3.*table="),
        (lambda: vocable.load(b"a 0\n<unk> 1\n"), "espnet", "blank is id 0"),
        (lambda: renumbered("<blank>", "<unk>"), "nemo", "separate symbol table"),
        (lambda: vocable.load(piece_model(), case="upper"), "nemo", "upper case"),
        (lambda: vocable.load(rank_file(), pattern="gpt2"), "espnet", "over bytes"),
    ],
)
def test_what_would_change_an_id_is_refused(make, target, cause, tmp_path):
    with pytest.raises(vocable.UnsupportedError, match=cause):
        make().export(tmp_path / "out", target)
    assert not (tmp_path / "out").exists()
