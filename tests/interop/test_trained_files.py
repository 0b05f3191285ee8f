"""What vocable trains, extends and prunes gives the same ids in the real libraries."""

import base64
import io
import random
import unicodedata

import pytest
import sentencepiece as spm
import tiktoken
from support import real_tokenizer
from training_samples import ALL_SIZES, lines, russian, saved

import vocable
from vocable import patterns
from vocable.compat.icefall import byte_encode, tokenize_by_CJK_char
from vocable.training.normalization import BUILT_RULES, piece_normalizer, read_rules

AS_IT_IS = {"add_dummy_prefix": False, "remove_extra_whitespaces": False, "escape_whitespaces": False}
TEXTS = lines(0)
PROBES = [*lines(5, 100), *russian(2, 20), "  Ｔhe\tré ① ﬁ 鳄鱼 [X]<s> ", "theqzx THEQZX"]


def with_changes(tok):
    yield tok
    yield tok.extend(["theqzx", "鳄鱼"])
    yield tok.extend(corpus=russian(1), size=tok.vocab_size() + 14)
    yield tok.prune(TEXTS[:20])[0]


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("unigram", {}),
        ("unigram", {"case": "upper", "preset": "icefall", "user_defined_symbols": ["[X]"]}),
        ("unigram", {"normalization": {"ré": "e"}, "whitespace_as_suffix": True}),
        ("bpe", {"normalization": "nmt_nfkc_cf"}),
        ("bpe", {"byte_fallback": True, "vocab_size": 400, "normalization": "identity", "split_digits": True}),
        ("bbpe", {}),
        ("sp-char", {}),
        ("sp-word", {}),
    ],
)
def test_sentencepiece(kind, options):
    spell = (lambda text: byte_encode(tokenize_by_CJK_char(text))) if kind == "bbpe" else str
    for tok in with_changes(vocable.train(TEXTS, kind=kind, **{"vocab_size": ALL_SIZES[kind]} | options)):
        real = spm.SentencePieceProcessor(model_proto=saved(tok, "sentencepiece"))
        assert real.encode(list(map(spell, PROBES))) == tok.encode_batch(PROBES).tolist()


@pytest.mark.parametrize("pattern", patterns.NAMED)
def test_tiktoken_and_tokenizers(pattern):
    trained = vocable.train(TEXTS, kind="bytelevel", vocab_size=400, pattern=pattern, special_tokens=["<|end|>"])
    for tok in with_changes(trained):
        ours = tok.encode_batch(PROBES).tolist()
        real = real_tokenizer().from_str(saved(tok, "huggingface").decode()).compile()
        assert [list(real.encode(text).ids) for text in PROBES] == ours
        rows = map(bytes.split, saved(tok, "tiktoken").splitlines())
        ranks = {base64.b64decode(token): int(rank) for token, rank in rows}
        encoding = tiktoken.Encoding("t", pat_str=patterns.NAMED[pattern], mergeable_ranks=ranks, special_tokens={})
        assert list(map(encoding.encode_ordinary, PROBES)) == ours


def real_normalizer(**options):
    tok = vocable.train(["a"], kind="sp-char", **options)
    return spm.SentencePieceNormalizer(model_proto=saved(tok, "sentencepiece"), **AS_IT_IS).normalize


@pytest.mark.parametrize("rule", BUILT_RULES)
def test_the_character_maps_are_sentencepieces(rule):
    every = [chr(code) for code in range(1, 0x30000) if not 0xD800 <= code < 0xE000]
    apart = [parts for c in every if len(parts := unicodedata.normalize("NFD", c)) > 1]
    text = "|".join(every + apart) + "".join(random.Random(0).choices("aＡｶﾞᄀ학ㅏ\u0301\u0323ßẞİ", k=20_000))
    real = spm.SentencePieceNormalizer(rule_name=rule, **AS_IT_IS)
    assert real_normalizer(normalization=rule)(text).split("|") == real.normalize(text).split("|")


def test_a_map_carries_the_case_and_rules_from_a_file(tmp_path):
    assert real_normalizer(case="upper")("straße ｅ\u0301 ﬁ ж") == "STRASSE É FI Ж"
    (tmp_path / "rules.tsv").write_text("61 62\t58\t# ab => X\r\nU+61\t59 59\n\n63\n")
    rules = read_rules(tmp_path / "rules.tsv")
    assert real_normalizer(normalization=rules)("abacd") == "XYYd"
    assert piece_normalizer(rules).name == "user_defined"


def test_ids_are_laid_out_as_sentencepiece_lays_them_out():
    model, symbols = io.BytesIO(), {"user_defined_symbols": ["<blk>", "[X]"], "byte_fallback": True, "vocab_size": 330}
    ids = {"unk_id": 2, "bos_id": -1, "eos_id": 5, "control_symbols": ["<c>"], "minloglevel": 2}
    spm.SentencePieceTrainer.train(sentence_iterator=iter(TEXTS), model_writer=model, **symbols, **ids)
    ours = vocable.train(TEXTS, kind="unigram", special_tokens={"<unk>": 2, "</s>": 5, "<c>": None}, **symbols)
    assert ours.ids2tokens(range(261)) == vocable.load(model.getvalue()).ids2tokens(range(261))
