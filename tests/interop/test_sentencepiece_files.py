"""Model files that the real SentencePiece trained give its ids and its text."""

import random

import pytest
import sentencepiece
from model_samples import edited, piece_model, texts

import vocable
from vocable.vocabulary import Kind

OPTIONS = {
    "default": {},
    "identity": {"normalization_rule_name": "identity"},
    "case-folded": {"normalization_rule_name": "nmt_nfkc_cf"},
    "byte-fallback": {"byte_fallback": True},
    "no-prefix": {"add_dummy_prefix": False},
    "all-spaces": {"remove_extra_whitespaces": False, "allow_whitespace_only_pieces": True},
    "raw-spaces": {"remove_extra_whitespaces": False, "add_dummy_prefix": False, "normalization_rule_name": "identity"},
    "suffix": {"treat_whitespace_as_suffix": True},
    "across-spaces": {"split_by_whitespace": False},
    "symbols": {"user_defined_symbols": "<sep>,ﬁ,tok,▁the,[NOISE]", "control_symbols": "<mask>", "unk_surface": "?"},
}


def assert_same(model):
    ours, theirs = vocable.load(model), sentencepiece.SentencePieceProcessor(model_proto=model)
    for text in texts(400):
        ids = theirs.encode(text)
        assert ours.encode(text) == ids, text
        assert ours.decode(ids) == theirs.decode(ids), text
    draw = random.Random(0)
    for _ in range(200):
        ids = [draw.randrange(draw.choice([12, len(theirs)])) for _ in range(draw.randrange(6))]
        assert ours.decode(ids) == theirs.decode(ids), ids


@pytest.mark.parametrize("options", OPTIONS)
@pytest.mark.parametrize("model_type", ["unigram", "bpe", "char", "word"])
def test_trained_with(model_type, options):
    assert_same(piece_model(model_type=model_type, **OPTIONS[options]))


@pytest.mark.parametrize("model_type", ["unigram", "bpe", "char", "word"])
def test_unused_pieces(model_type):
    def mark(model):
        for piece in model.pieces[5::4]:
            piece.type = Kind.UNUSED

    assert_same(edited(piece_model(model_type=model_type), mark))


def test_spaces_that_are_not_escaped():
    assert_same(edited(piece_model(), lambda model: setattr(model.normalizer, "escape_whitespaces", False)))


def test_a_denormalizer(tmp_path):
    rules = tmp_path / "rules.tsv"
    rules.write_text("74 68 65\t54 48 45 21\n4F60\t60A8\n")
    model = piece_model(denormalization_rule_tsv=str(rules))
    assert vocable.load(model).decode(vocable.load(model).encode("the 你好")) == "THE! 您好"
    assert_same(model)
