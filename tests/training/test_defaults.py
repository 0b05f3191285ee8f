"""Default options give the right vocabulary, or an error that names the cause."""

import io

import numpy as np
import pytest
from model_samples import corpus
from support import shared

import vocable
from vocable import patterns
from vocable.spec import Split
from vocable.training import SizeError, carry_rows

KOREAN = ["오늘 날씨 좋다"] * 5


def byte_level(**options):
    return vocable.train(corpus(), kind="bytelevel", vocab_size=300, **options)


@pytest.mark.parametrize(("name", "regex"), [("llama3", patterns.LLAMA3), ("CL100K_base", patterns.CL100K)])
def test_a_patterns_name_stands_for_it(name, regex):
    assert byte_level(pattern=name).spec.steps == (Split(regex),)


@pytest.mark.parametrize("name", ["lama3", "gpt-4", "meta/llama 3.1"])
def test_a_mistyped_name_is_no_regex(name):
    with pytest.raises(vocable.UsageError, match="a regex or one of gpt2"):
        byte_level(pattern=name)


def test_a_byte_level_vocabulary_has_roles():
    tok = byte_level(special_tokens=["<|im_end|>", "<pad>", "<|endoftext|>"])
    assert (tok.bos_id, tok.eos_id, tok.pad_id) == (None, 299, 298)
    assert byte_level(special_tokens=["<a>", "<|endoftext|>"], roles={"eos": "<a>"}).eos_id == 298


@pytest.mark.parametrize("kind", ["bytelevel", "bpe"])
def test_a_role_for_no_token_is_an_error(kind):
    with pytest.raises(vocable.UsageError, match="'<typo>'"):
        vocable.train(corpus(), kind=kind, vocab_size=300, roles={"eos": "<typo>"})


@pytest.mark.parametrize(
    ("options", "decoded"),
    [({}, "오늘 날씨"), ({"preset": "icefall"}, "오 늘 날 씨"), ({"keep_korean_spaces": False}, "오 늘 날 씨")],
)
def test_byte_bpe_keeps_korean_words_unless_asked(options, decoded):
    tok = vocable.train(iter(KOREAN), kind="bbpe", vocab_size=260, exact_size=False, **options)
    assert tok.decode(tok.encode("오늘 날씨")) == decoded


def test_korean_words_are_not_lost_in_an_export():
    with pytest.raises(vocable.UnsupportedError, match="keep_korean_spaces"):
        vocable.train(iter(KOREAN), kind="bbpe", vocab_size=260, exact_size=False).export(io.BytesIO(), "sentencepiece")


def test_extending_leaves_characters_unknown_only_when_asked():
    tok, text = vocable.load(b"<unk> 0\na 1\n"), {"b": 98, "c": 1, "d": 1}
    with pytest.raises(SizeError, match=r"too small by 2.*character_coverage"):
        tok.extend(corpus=text, size=3)
    assert tok.extend(corpus=text, size=3, character_coverage=0.95).encode("bc") == [2, 0]


def test_new_tokens_get_rows_of_their_own():
    old = vocable.load(b"<unk> 0\na 1\nb 2\n")
    new = old.extend(["ab", "ba", "x", "y"]).extend(["<ab>", "<ba>"], special=True)
    rows = np.random.default_rng(0).normal(size=(3, 16)).astype(np.float16)
    carried = carry_rows(old, new, rows)
    assert len(np.unique(carried[3:], axis=0)) == 6 and carried.dtype == rows.dtype
    assert np.abs(carried[-2:] - rows.mean(0)).max() < 0.5
    assert np.array_equal(carried, carry_rows(old, new, rows))


def test_a_wordpiece_gguf_is_extended():
    old = vocable.load(shared("models/gguf/ggml-vocab-bert-bge.gguf.xz"))
    assert old.extend(["zzqq"]).encode("a zzqq")[1:] == [old.id_limit()]


def test_a_table_that_refuses_unknown_text_is_audited_and_extended():
    tok = vocable.load(shared("models/speechbrain/ctc"))
    assert vocable.reports.audit(tok, iter(["鳄"])).dropped == {"鳄": 1}
    assert tok.extend(["鳄"]).encode("鳄") == [tok.id_limit()]


def test_a_byte_bpe_model_opens_with_the_case_that_it_was_trained_with():
    cased, lower = (
        vocable.train(corpus(), kind="bbpe", vocab_size=300, preset="icefall", case=case) for case in ("keep", "lower")
    )
    cased.export(out := io.BytesIO(), "sentencepiece")
    assert vocable.load(out.getvalue()).encode("The fox") == cased.encode("The fox")
    with pytest.raises(vocable.UnsupportedError, match="lower case"):
        lower.export(io.BytesIO(), "sentencepiece")
