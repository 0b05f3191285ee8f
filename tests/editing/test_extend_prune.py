"""Extending and pruning every kind, and files that others trained."""

from functools import cache

import pytest
from support import shared
from training_samples import ALL_SIZES, lines, russian, saved

import vocable
from vocable import UnsupportedError, UsageError
from vocable.editing.bare_model import BareModel
from vocable.training import SizeError

TEXTS, NEW = lines(0), russian(1)
FILES = {
    "libri": "models/wenet/librispeech.train_960_unigram5000.bpemodel",
    "fallback": "models/sentencepiece/bpe32k_byte_fallback.model",
    "whisper": "models/whisper/gpt2.tiktoken",
    "wenet": "models/wenet/bpe.yaml",
    "icefall": "models/bbpe/bbpe.model",
}
SUBWORDS = ["unigram", "bpe", "bbpe", "bytelevel", "dlib", *FILES]


@cache
def model(name):
    if name in FILES:
        return vocable.load(shared(FILES[name]))
    return vocable.train(TEXTS, kind=name, vocab_size=ALL_SIZES[name])


def check_extension(old, new):
    assert new.ids2tokens(range(old.id_limit())) == old.ids2tokens(range(old.id_limit()))
    assert new.special_ids == old.special_ids
    assert sorted(new.replaces) == list(range(old.id_limit(), new.id_limit()))
    bare, pieces = BareModel(new.spec), list((new.spec.pieces or new.spec.vocabulary).tokens)
    for new_id, old_ids in new.replaces.items():
        assert old_ids
        assert max(old_ids) < old.id_limit()
        data = new.spec.vocabulary.tokens[new_id]
        if new.spec.vocabulary.kinds[new_id] != vocable.vocabulary.Kind.ADDED:
            assert [pieces[i] for i in bare.cut(data)] == [data]
        if old.unknown_id not in old_ids and old.spec.vocabulary.spelling != "text":
            assert b"".join(old.spec.vocabulary.tokens[i] for i in old_ids).strip().upper() == data.strip().upper()
    assert vocable.load(saved(new)).spec == new.spec


@pytest.mark.parametrize("name", [*SUBWORDS, "char", "sp-char", "sp-word"])
def test_given_tokens_are_produced(name):
    old, tokens = model(name), ["THEQZX", " KIBALOQ", "鳄", "鳄鱼", "QUOKKA ZED", "<|new|>", "ZYZZYVA"]
    new = old.extend(tokens)
    check_extension(old, new)
    for token in tokens:
        ids = new.encode(token)
        assert ids[-1] >= old.id_limit() or ids == old.encode(token)
        assert set(new.ids2tokens(ids[:-1])) <= {"▁"}, token
        assert new.unknown_id not in ids
    assert new.extend(tokens).vocab_size() == new.vocab_size()


@pytest.mark.parametrize("name", SUBWORDS)
def test_learning_a_new_language(name):
    old = model(name)
    corpus = [text.upper() for text in NEW] if name == "libri" else NEW
    new = old.extend(corpus=corpus, size=old.vocab_size() + 60)
    assert new.vocab_size() == old.vocab_size() + 60
    check_extension(old, new)
    ids = new.encode_batch(corpus).ids.tolist()
    assert new.unknown_id not in ids
    assert len(ids) < 0.4 * len("".join(corpus))
    assert new.encode("THE LOAN") == old.encode("THE LOAN")


def test_learned_pieces_do_not_hide_a_given_one():
    old = model("unigram")
    check_extension(old, old.extend(["приветмирдано"], corpus=NEW, size=250))


def test_wenet_gains_a_non_language_symbol(tmp_path):
    old = vocable.train(TEXTS, kind="unigram", vocab_size=99, preset="wenet", user_defined_symbols=["[NOISE]"])
    old.extend(["[laugh]", "鳄"]).export(tmp_path, "wenet")
    assert vocable.load(tmp_path).encode("[NOISE][laugh]鳄") == [3, 100, 99]


def test_learning_characters_and_words():
    new = model("char").extend(corpus=["xyx"])
    assert new.ids2tokens(new.replaces) == ["x", "y"]
    assert list(new.replaces.values()) == [[1], [1]]
    assert model("sp-word").extend(corpus=["yy zz zz"], size=61).ids2tokens([60]) == ["▁zz"]


def test_extend_refuses():
    old = model("bpe")
    with pytest.raises(SizeError, match="150 tokens already"):
        old.extend(corpus=NEW, size=20)
    with pytest.raises(SizeError, match="the most that this corpus gives is 154"):
        old.extend(corpus=["xy"], size=999)
    with pytest.raises(UsageError, match="leaves nothing"):
        old.extend(["\x01"])
    with pytest.raises(UsageError, match="size"):
        old.extend(corpus=NEW)
    with pytest.raises(UnsupportedError, match="dlib"):
        saved(model("dlib").extend(["xy"]), "dlib")


@pytest.mark.parametrize("name", [*SUBWORDS, "char", "sp-word"])
def test_a_pruned_tokenizer_cuts_the_corpus_as_before(name):
    old, corpus = model(name), [*TEXTS[:3], "THE LOAN 鳄"]
    new, new_ids = old.prune(corpus)
    assert new.vocab_size() < old.vocab_size() or name == "char"
    assert list(new_ids.values()) == list(range(new.vocab_size()))
    assert new.ids2tokens(new_ids.values()) == old.ids2tokens(new_ids)
    assert new.special_ids == {token: new_ids[i] for token, i in old.special_ids.items()}
    for text in corpus:
        assert new.encode(text) == [new_ids[i] for i in old.encode(text)]
    if name in ("bbpe", "bytelevel", "dlib", "whisper", "fallback"):
        assert new.decode(new.encode("Ж☃")) == "Ж☃"


@pytest.mark.parametrize("name", ["unigram", "bpe", "bbpe", "bytelevel", "dlib"])
@pytest.mark.parametrize("corpus", [TEXTS, TEXTS[:2]], ids=["needs more", "needs fewer"])
def test_pruning_to_a_size(name, corpus):
    old = model(name)
    new, _ = old.prune(corpus, size=old.vocab_size() - 30)
    assert new.vocab_size() == old.vocab_size() - 30
    assert new.decode_batch(new.encode_batch(corpus)) == old.decode_batch(old.encode_batch(corpus))
    assert len(new.encode_batch(corpus).ids) < 1.2 * len(old.encode_batch(corpus).ids)
    with pytest.raises(SizeError, match="the least that works"):
        old.prune(corpus, size=4)
