"""Counting tokens, and cutting a text by them."""

import pytest
from model_samples import piece_model, texts
from speech_samples import LINES

import vocable

TEXT = " ".join([*LINES[:6], *texts(12), "你好😀 ㍻"])


@pytest.fixture(scope="module", params=["unigram", "fallback", "bytes"])
def tok(request):
    if request.param == "bytes":
        return vocable.train(LINES, kind="bytelevel", vocab_size=400)
    return vocable.load(piece_model(byte_fallback=request.param == "fallback"))


def test_count_is_the_length_of_encode(tok):
    for text in [TEXT * 40, *texts(30)]:
        assert tok.count(text) == len(tok.encode(text))


@pytest.mark.parametrize("size", [40, 41, 100, 10**6])
def test_chunks_fit_and_join_to_the_text(tok, size):
    chunks = tok.chunks(TEXT, size)
    assert "".join(chunks) == TEXT and all(chunks) and max(map(tok.count, chunks)) <= size
    assert len(chunks) <= tok.count(TEXT) / size * 1.2 + 1


def test_chunks_by_hand():
    tok = vocable.train(["x"], kind="bytelevel", vocab_size=256)
    assert tok.chunks("abcdefg", 4, overlap=2) == ["abcd", "cdef", "efg"]
    assert tok.chunks("a你好b", 4) == ["a你", "好b"]
    assert tok.chunks("ab你好c", 4, overlap=2) == ["ab", "你", "好c"]
    assert tok.chunks("", 1) == []
    with pytest.raises(vocable.UsageError, match="'你' at 1 alone has 3 tokens"):
        tok.chunks("a你", 2)
    with pytest.raises(vocable.UsageError, match="overlap"):
        tok.chunks("a", 2, overlap=2)
