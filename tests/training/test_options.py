"""What each option of `train` does, and what it refuses."""

import re

import pytest
from training_samples import ALL_SIZES, SUBWORD_SIZES, lines

import vocable
from vocable import FormatError, UsageError, WrongTypeError
from vocable.training import SizeError

TEXTS = lines(0)


def pieces(kind="bpe", texts=TEXTS, **options):
    return list(vocable.train(texts, kind=kind, **{"vocab_size": ALL_SIZES[kind]} | options).symbol_table)


@pytest.mark.parametrize("kind", ["unigram", "bpe", "bbpe", "bytelevel", "char"])
def test_a_size_that_cannot_work_names_the_nearest_that_does(kind):
    for size, words, step in ((4, "the least that works is", -1), (50_000, "the most that this corpus gives is", 1)):
        with pytest.raises(SizeError, match=words) as refused:
            pieces(kind, vocab_size=size)
        nearest = int(re.search(words + r" (\d+)", str(refused.value))[1])
        assert len(pieces(kind, vocab_size=nearest)) == nearest
        with pytest.raises(SizeError):
            pieces(kind, vocab_size=nearest + step)


@pytest.mark.parametrize("size", [283, 65537])
def test_dlib_refuses_what_dlib_cannot_use(size):
    with pytest.raises(SizeError, match=r"284|65536"):
        pieces("dlib", vocab_size=size)


@pytest.mark.parametrize("kind", ALL_SIZES)
def test_an_empty_corpus(kind):
    with pytest.raises(FormatError, match="empty"):
        pieces(kind, ["", ""])


def test_special_tokens_take_their_ids():
    assert pieces()[:3] == ["<unk>", "<s>", "</s>"]
    assert pieces(special_tokens=["<pad>"], user_defined_symbols=["[X]"])[:3] == ["<pad>", "<unk>", "[X]"]
    placed = pieces("unigram", special_tokens={"<blank>": 0, "<unk>": 7, "<sos/eos>": -1})
    assert (placed[0], placed[7], placed[149]) == ("<blank>", "<unk>", "<sos/eos>")
    assert pieces(byte_fallback=True, vocab_size=400)[3:259] == [f"<0x{byte:02X}>" for byte in range(256)]
    tok = vocable.train(TEXTS, kind="bytelevel", vocab_size=300, special_tokens={"<pad>": 0, "<|end|>": None})
    assert tok.special_ids == {"<pad>": 0, "<|end|>": 299}
    assert tok.decode(tok.encode(TEXTS[0])) == TEXTS[0]


@pytest.mark.parametrize("kind", ["unigram", "bpe", "bbpe", "bytelevel", "char"])
def test_a_user_defined_symbol_is_one_token_and_teaches_nothing(kind):
    texts = [f"{text} [QZ]{text}" for text in TEXTS]
    tok = vocable.train(texts, kind=kind, vocab_size=ALL_SIZES[kind], user_defined_symbols=["[QZ]"])
    assert "[QZ]" in tok.text2tokens("the[QZ]a")
    assert [token for token in tok.symbol_table if "QZ" in token] == ["[QZ]"]


@pytest.mark.parametrize("kind", ["unigram", "bpe"])
@pytest.mark.parametrize(
    ("options", "shape", "usually"),
    [
        ({"split_digits": True}, r".+\d|\d.+", True),
        ({"max_piece_length": 4}, r".{5,}", True),
        ({"split_by_script": False}, r".*[a-z][好中].*", False),
        ({"split_by_number": False}, r".*([a-z]\d|\d[a-z]).*", False),
        ({"split_by_whitespace": False}, r".*\w▁\w.*", False),
        ({"whitespace_as_suffix": True}, r"\w+▁", False),
        ({"whitespace_pieces": True}, r"▁▁+", False),
    ],
)
def test_the_shapes_of_pieces(kind, options, shape, usually):
    texts = TEXTS + ["of the    of the"] * 50
    for given, expected in (({}, usually), (options, not usually)):
        learned = pieces(kind, texts, remove_extra_whitespaces=False, exact_size=False, **given)[3:]
        assert any(re.fullmatch(shape, piece) for piece in learned) == expected


def test_rare_characters_become_unknown_or_bytes():
    texts = [*TEXTS, "鳄"]
    tok = vocable.train(texts, kind="unigram", vocab_size=99, character_coverage=0.999)
    assert tok.encode("鳄")[-1] == tok.unknown_id
    tok = vocable.train(texts, kind="unigram", vocab_size=400, character_coverage=0.999, byte_fallback=True)
    assert tok.text2tokens("鳄")[1:] == ["<0xE9>", "<0xB3>", "<0x84>"]


def test_byte_bpe_has_no_unknown_text_and_can_keep_korean_words():
    tok = vocable.train(TEXTS, kind="bbpe", vocab_size=300)
    assert list(tok.symbol_table)[:3] == ["<blk>", "<sos/eos>", "<unk>"]
    assert sum(len(piece) == 1 for piece in tok.symbol_table) == 243
    assert 2 not in tok.encode("".join(chr(code) for code in range(0, 0x110000, 61) if not 0xD800 <= code < 0xE000))
    assert tok.decode(tok.encode("안녕 세상")) == "안 녕 세 상"
    kept = vocable.train(TEXTS, kind="bbpe", vocab_size=300, keep_korean_spaces=True)
    assert kept.decode(kept.encode("안녕 세상 中国")) == "안녕 세상 中 国"


@pytest.mark.parametrize("kind", ["unigram", "bpe", "bbpe", "bytelevel", "char"])
def test_case_and_normalization(kind):
    tok = vocable.train(TEXTS, kind=kind, vocab_size=ALL_SIZES[kind], case="lower", normalization="nfkc")
    assert tok.decode(tok.encode("ＴHE RE\u0301")) == "the ré"


@pytest.mark.parametrize("kind", ["unigram", "bytelevel"])
def test_progress_rises_and_can_stop_the_run(kind):
    shares, options = [], {"kind": kind, "vocab_size": 900 if kind == "bytelevel" else 99, "exact_size": False}
    vocable.train(TEXTS, progress=shares.append, **options)
    assert 0 == shares[0] < shares[-1] <= 1
    assert shares == sorted(shares)
    with pytest.raises(ZeroDivisionError):
        vocable.train(TEXTS, progress=lambda done: done and 1 / 0, **options)


def test_wenet_preset():
    tok = vocable.train(
        [*TEXTS, "[NOISE]"], kind="unigram", vocab_size=99, preset="wenet", user_defined_symbols=["[NOISE]"]
    )
    table = list(tok.symbol_table)
    assert table[:4] == ["<blank>", "<unk>", "<sos/eos>", "[NOISE]"]
    assert table[4:] == sorted(table[4:])
    assert len(table) == 99
    assert tok.text2tokens("中国[noise]the") == ["中", "国", "[NOISE]", "▁THE"]
    assert not any(1 in tok.encode(text) for text in TEXTS)


@pytest.mark.parametrize("kind", SUBWORD_SIZES)
def test_a_very_long_line_is_learned_from(kind):
    tok = vocable.train(["QZ" * 100_000, *TEXTS], kind=kind, vocab_size=SUBWORD_SIZES[kind])
    assert len(tok.encode("QZ" * 800)) <= 200


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"kind": "wordpiece"}, UsageError, "kind must be one of"),
        ({"vocab_size": None}, UsageError, "needs a size"),
        ({"vocab_size": 1.5}, WrongTypeError, "whole number"),
        ({"character_coverage": 99.95}, UsageError, "at most 1"),
        ({"normalization": "nfd"}, UsageError, "nmt_nfkc"),
        ({"normalization": {"": "a"}}, UsageError, "a rule must"),
        ({"pattern": "gpt2"}, UsageError, "It is for bytelevel"),
        ({"kind": "dlib", "special_tokens": ["<x>"]}, UsageError, "dlib has no option special_tokens"),
        ({"special_tokens": "<s>"}, WrongTypeError, "list of str"),
        ({"special_tokens": ["<s>", "<s>"]}, UsageError, "twice"),
        ({"special_tokens": {"a": 149, "b": -1}}, UsageError, "both have the id 149"),
        ({"special_tokens": {"a": 150}}, UsageError, "cannot have the id 150"),
        ({"user_defined_symbols": ["<unk>"]}, UsageError, "unknown token"),
        ({"user_defined_symbols": [""]}, UsageError, "not empty"),
        ({"memory": "lots"}, UsageError, "like 500M"),
        ({"threads": 0}, UsageError, "threads"),
    ],
)
def test_bad_options(options, error, message):
    with pytest.raises(error, match=message):
        vocable.train(TEXTS, **{"kind": "bpe", "vocab_size": 150} | options)
