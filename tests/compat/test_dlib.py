import io

import numpy as np
import pytest
from speech_samples import in_worker
from support import shared

from vocable import FormatError, UsageError, WrongTypeError
from vocable.compat.dlib import bpe_tokenizer, deserialize, serialize


@pytest.fixture
def tokenizer():
    made = bpe_tokenizer()
    made.train(b"ab ab ab\xff\xfe \xff\xfe", 286)
    return made


def sizes(tokenizer):
    return tokenizer.get_vocab_size(), tokenizer.get_specials_size(), tokenizer.get_vocab_without_specials_size()


def test_a_new_one_has_only_bytes():
    tokenizer = bpe_tokenizer()
    assert (sizes(tokenizer), tokenizer.encode("a<pad>")[:2]) == ((284, 28, 256), [97, 60])
    assert tokenizer.get_special_token_id("<text>") == 256
    with pytest.raises(RuntimeError, match="'<nope>'"):
        tokenizer.get_special_token_id("<nope>")


def test_encode_and_decode(tokenizer):
    assert (sizes(tokenizer), tokenizer.encode("ab é")) == ((286, 28, 258), [256, 32, 0xC3, 0xA9])
    assert tokenizer.encode(b"\xff\xfeab \xc3\xa9") == [257, 256, 32, 0xC3, 0xA9]
    assert tokenizer.decode([258, 256, -1, 286, 257]) == "<text>ab<unk><unk>\ufffd\ufffd"
    assert (tokenizer.decode(np.array([258, 256, 999]), False), tokenizer.decode(256)) == ("ab<unk>", "ab")
    assert tokenizer.decode([258, 256, -1], False) == "ab<unk>"
    assert tokenizer.decode_bytes(257) == b"\xff\xfe"
    assert in_worker(tokenizer.encode, b"ab\xff\xfe") == [256, 257]


def test_training_again(tokenizer, capsys):
    tokenizer.encode(b"x")
    tokenizer.train("", 300)
    assert tokenizer.get_vocab_size() == 286
    tokenizer.train("xy zz zz", 300, 2, True)
    assert (tokenizer.encode(b"xyzz"), tokenizer.get_vocab_size()) == ([256, 122, 122], 285)
    assert "1 merges from 2 bytes" in capsys.readouterr().err
    tokenizer.train(" \n", 300)
    assert tokenizer.get_vocab_size() == 284


@pytest.mark.parametrize(
    ("args", "error"),
    [
        (("a", 300, True), WrongTypeError),
        (("a", 283), ValueError),
        (("a", 70000), ValueError),
        (("a", 300, -1), UsageError),
        ((["a"], 300), WrongTypeError),
    ],
)
def test_bad_training(args, error):
    with pytest.raises(error):
        bpe_tokenizer().train(*args)


def test_streams_and_files(tokenizer, tmp_path):
    stream = io.BytesIO()
    serialize(tokenizer, stream)
    serialize(bpe_tokenizer(), stream)
    stream = io.BytesIO(stream.getvalue() + b"rest")
    assert (deserialize(stream).encode("ab"), deserialize(stream).encode("ab"), stream.read()) == (
        [256],
        [97, 98],
        b"rest",
    )
    with pytest.raises(FormatError, match="file ends"):
        deserialize(stream)
    with pytest.raises(WrongTypeError):
        deserialize(io.StringIO("x"))
    serialize(tokenizer, tmp_path / "bpe.dat")
    assert deserialize(tmp_path / "bpe.dat").encode("ab") == [256]


def test_training_gives_dlibs_own_file():
    tokenizer, out = bpe_tokenizer(), io.BytesIO()
    tokenizer.train(shared("models/dlib/v20.0.1-1200.corpus.txt").read_bytes(), 1200)
    serialize(tokenizer, out)
    assert out.getvalue() == shared("models/dlib/v20.0.1-1200.vocab").read_bytes()
