"""Growing a trained model: whole tokens, special tokens, their place, merged vocabularies and the model's rows."""

import base64
import json
import pickle
from functools import cache

import numpy as np
import pytest
from support import cli, shared, write
from training_samples import ALL_SIZES, lines, russian, saved

import vocable
from vocable import UnsupportedError, UsageError, WrongTypeError
from vocable.training import carry_rows

KINDS = ["char", "unigram", "bpe", "bbpe", "bytelevel"]


@cache
def model(name):
    if name == "whisper":
        return vocable.load(shared("models/whisper/multilingual.tiktoken"))
    return vocable.train(lines(0), kind=name, vocab_size=ALL_SIZES[name])


@cache
def grown_whisper(before_special):
    return model("whisper").extend(["房地产", "GPT-4"], before_special=before_special)


@pytest.mark.parametrize("name", [*ALL_SIZES, "whisper"])
def test_given_tokens_are_one_id_alone_and_in_a_sentence(name):
    tokens = ["metoprolol", "GPT-4", "covid19", " New York", "<|audio_0|>", "anlokithe"]
    new = model(name).extend(tokens)
    for token in tokens:
        for line in (token, f"the {token.strip()} ba"):
            covering = [it for it in new.text2tokens(line) if token.strip()[-4:].lower() in it.lower()]
            assert len(covering) == 1
            assert token.strip().lower() in covering[0].lower().replace("▁", " ").replace("ġ", " ")


def test_a_mark_starts_a_word_in_a_vocabulary_of_bytes():
    old = model("bytelevel")
    assert old.extend(["▁New York", "▁york"]).spec == old.extend([" New York", " york"]).spec


def test_a_token_that_cannot_be_one_id_is_an_error():
    old = model("bytelevel").extend(["a x-"])  # which takes the start of the next one, in a sentence
    with pytest.raises(UsageError, match="'x-1' cannot be made one token"):
        old.extend(["x-1"])


@pytest.mark.parametrize("name", [*KINDS, "whisper"])
def test_special_tokens_are_found_only_when_allowed(name):
    old = model(name)
    new = old.extend(["<|x|>", "<|y|>"], special=True)
    assert new.encode("<|y|>", allow_special=True) == [old.id_limit() + 1] == [new.special_ids["<|y|>"]]
    assert new.encode("a <|y|>") == old.encode("a <|y|>")
    assert new.extend(["<|x|>"], special=True).spec == new.spec
    with pytest.raises(UsageError, match="ordinary token"):
        old.extend(["7"], special=True)


def test_a_special_token_is_a_control_piece_in_a_model_file(tmp_path):
    done = model("unigram").extend(["<|km|>"], special=True).export(tmp_path / "a.model", "sentencepiece")
    assert "add their ids yourself" in done.left_to_caller[-1]
    assert vocable.load(tmp_path / "a.model").special_ids["<|km|>"] == 150


def test_before_special_moves_the_special_tokens_and_their_rows():
    old, new = model("whisper"), grown_whisper(True)
    assert sorted(new.replaces) == list(range(50257, new.eos_id))
    assert new.moved == {i: new.special_ids[token] for token, i in old.special_ids.items()}
    assert pickle.loads(pickle.dumps(new)).moved == new.moved
    assert new.encode("hi<|zh|>", allow_special=True) == [*old.encode("hi"), new.moved[50260]]
    rows = carry_rows(old, vocable.load(saved(new)), np.arange(old.id_limit() + 2.0))
    assert rows[list(new.moved.values())].tolist() == list(new.moved)
    assert rows[list(new.replaces)].tolist() == [np.mean(ids) for ids in new.replaces.values()]
    assert rows[-3:].tolist() == [51864, 51865, 51866]


def test_before_special_renumbers_merges():
    old = vocable.train(lines(0), kind="bytelevel", vocab_size=400, special_tokens=["<|end|>"])
    after, before = (old.extend(corpus=russian(1), size=450, before_special=flag) for flag in (False, True))
    assert before.moved == {399: 449}
    assert all(before.text2tokens(line) == after.text2tokens(line) for line in russian(2))


def test_whisper_exports_are_refused_unless_new_tokens_come_first(tmp_path):
    with pytest.raises(UnsupportedError, match=r"for a timestamp.*before_special=True"):
        grown_whisper(False).export(tmp_path / "late.tiktoken", "tiktoken")
    with pytest.raises(UnsupportedError, match="before_special=True"):
        grown_whisper(False).export(tmp_path / "late", "sherpa-onnx")
    new = grown_whisper(True)
    new.export(tmp_path / "early", "sherpa-onnx")
    rows = (tmp_path / "early/tokens.txt").read_text().splitlines()
    assert len(rows) == new.eos_id
    for token in ("房地产", "GPT-4"):
        assert f"{base64.b64encode(token.encode()).decode()} {new.encode(token)[0]}" in rows


@pytest.mark.parametrize("theirs", ["unigram", "bpe", "bytelevel"])
@pytest.mark.parametrize("ours", KINDS)
def test_merging_gives_the_other_language_its_tokens(ours, theirs):
    old, texts = model(ours), russian(1)
    other = vocable.train(texts, kind=theirs, vocab_size=350 if theirs == "bytelevel" else 80)
    new = old.extend(other)
    assert new.ids2tokens(range(old.id_limit())) == old.ids2tokens(range(old.id_limit()))
    assert not new.encode_batch(texts, loss=True).loss.rows
    most = 1.7 if ours == "char" else 1.3  # a table's tokens hold no space
    assert len(new.encode_batch(texts).ids) < most * len(other.encode_batch(texts).ids)


def test_rows_follow_a_pruned_vocabulary():
    old = model("unigram")
    new, new_ids = old.prune(["the ba"])
    rows = np.arange(302, dtype=np.float32).reshape(151, 2)
    carried = carry_rows(old, new, rows)
    assert carried.dtype == np.float32
    assert carried.tolist() == rows[[*new_ids, 150]].tolist()
    with pytest.raises(UsageError, match="each of the 150"):
        carry_rows(old, new, rows.T)
    with pytest.raises(WrongTypeError, match="floats"):
        carry_rows(old, new, np.arange(150))


def test_the_command_maps_moved_tokens(tmp_path):
    vocable.train(lines(0), kind="bytelevel", vocab_size=300, special_tokens=["<|end|>"]).save(tmp_path / "old.json")
    write(tmp_path / "new.txt", "<|a|>\n")
    flags = ["--tokens", tmp_path / "new.txt", "--special", "--before-special", "-o", tmp_path / "new.json"]
    done = cli("extend", tmp_path / "old.json", *flags)
    assert json.loads(done[1]) == {"299": list(b"<|a|>"), "300": [299]}
    assert vocable.load(tmp_path / "new.json").special_ids == {"<|a|>": 299, "<|end|>": 300}
