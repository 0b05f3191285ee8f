import random

import pytest
from model_samples import FAMILIES, piece_model, texts

from vocable.compat.icefall import byte_decode, byte_encode, smart_byte_decode, tokenize_by_CJK_char
from vocable.compat.sentencepiece import SentencePieceProcessor


def test_letters():
    assert byte_encode("\x00~\x7f \t\u3000ÿ") == "Ā~Ġ ũť"
    assert (byte_decode("Ā~Ġ⁇ũť"), byte_decode("aũ"), smart_byte_decode("ťaũũť")) == ("\x00~\x7f ÿ", "", "aÿ")
    with pytest.raises(KeyError):
        byte_decode("好")


def test_the_splitter():
    assert tokenize_by_CJK_char(" a\u3000한글ß\tb𠮷 ") == "A 한 글 SS\tB 𠮷"


def test_a_recipes_calls_equal_the_one_tokenizer():
    tok, draw = FAMILIES["icefall byte BPE"](), random.Random(0)
    sp = SentencePieceProcessor(model_proto=piece_model(letters=True, user_defined_symbols="<blk>,<sos/eos>"))
    for text in texts(300):
        assert sp.encode(byte_encode(tokenize_by_CJK_char(text))) == tok.encode(text)
        ids = draw.choices(range(tok.vocab_size()), k=8)
        assert smart_byte_decode(sp.decode(ids)) == tok.decode(ids)
