import pytest
import sentencepiece
from model_samples import HUGGING_FACE, piece_model, texts
from speech_samples import in_worker, whisper_vocab
from support import write

from vocable import FormatError, UnsupportedError
from vocable.compat import wenet

UNITS = {"<blank>": 0, "<unk>": 1, "你": 2, "▁THE": 3, "[NOISE]": 4, "hel@@": 5, "lo": 6, "▁": 7}


def check(tok, line, tokens, ids, text):
    """Assert all eight members, here and in a worker."""
    assert isinstance(tok, wenet.BaseTokenizer)
    assert tok.tokenize(line) == in_worker(tok.tokenize, line) == (tokens, ids)
    assert (tok.text2tokens(line), tok.tokens2ids(tokens)) == (tokens, ids)
    known = tok.ids2tokens(ids)
    assert [tok.symbol_table[token] for token in known] == ids
    assert tok.detokenize(ids) == in_worker(tok.detokenize, ids) == (text, known)
    assert (tok.tokens2text(known), tok.vocab_size()) == (text, len(tok.symbol_table))


@pytest.fixture
def conf(tmp_path):
    return {
        "symbol_table_path": write(tmp_path / "units.txt", "".join(f"{unit} {i}\n" for unit, i in UNITS.items())),
        "non_lang_syms_path": write(tmp_path / "noise.txt", "[NOISE]\n"),
        "seg_dict_path": write(tmp_path / "seg_dict", "hello\thel@@ lo\n"),
        "bpe_path": write(tmp_path / "bpe.model", piece_model()),
        "model_path": tmp_path / "bpe.model",
        "special_tokens": {"<blank>": 0},
    }


def build(kind, conf):
    """Return the config's tokenizer, with its files gone: a worker must not need them."""
    tok = wenet.init_tokenizer({"tokenizer_conf": conf, "encoder": "conformer"} | ({"tokenizer": kind} if kind else {}))
    for path in conf["bpe_path"].parent.iterdir():
        path.unlink()
    return tok


def test_char(conf):
    tok = build(None, conf | {"connect_symbol": "|"})
    check(tok, "你 x[noise]", ["你", "▁", "X", "[NOISE]"], [2, 7, 1, 4], "你|▁|<unk>|[NOISE]")
    assert (type(tok), tok.char_dict[2], tok.non_lang_syms, tok.unk) == (
        wenet.CharTokenizer,
        "你",
        ["[NOISE]"],
        "<unk>",
    )
    check(wenet.CharTokenizer(UNITS, None, True, " ", "lo"), "你 xy", ["你", "xy"], [2, 6], "你 lo")


def test_bpe(conf):
    tok = build("bpe", conf | {"split_with_space": True})
    check(tok, "the你[noise]", ["▁THE", "你", "[NOISE]"], [3, 2, 4], "THE你[NOISE]")


def test_paraformer(conf):
    check(build("paraformer", conf), "你hello", ["你", "hel@@", "lo"], [2, 5, 6], "你hello")
    assert wenet.ParaformerTokenizer(UNITS, {"a": "lo"}).tokenize("a") == (["lo"], [6])


def test_sentencepiece(conf):
    tok, real = build("sentencepiece", conf), sentencepiece.SentencePieceProcessor(model_proto=piece_model())
    for line in texts(30):
        check(tok, line, real.encode(line, out_type=str), real.encode(line), real.decode(real.encode(line)))
    assert tok.vocab_size() == tok.vocab_size() == real.get_piece_size()


def test_whisper(conf):
    tok = build("whisper", conf | {"is_multilingual": True, "num_languages": 100, "vocab": whisper_vocab()})
    check(tok, " the鳄", ["b'<space>the'", r"b'\xe9\xb3'", r"b'\x84'"], [264, 47238, 226], " the鳄")
    assert (tok.vocab_size(), tok.i2t[50256], tok.tokenizer.transcribe) == (51866, "b''", 50360)
    with pytest.raises(KeyError, match="'the'"):
        tok.tokens2ids(["the"])


def test_hugging_face(tmp_path):
    write(tmp_path / "tokenizer.json", HUGGING_FACE["whisper"]())
    tok = wenet.HuggingFaceTokenizer(tmp_path)
    tokens = ["<s>", "the"]
    check(tok, "<s>the", tokens, [tok.symbol_table[token] for token in tokens], "<s>the")


class Backwards(wenet.BaseTokenizer):
    symbol_table = property(lambda self: {"a": 0, "b": 1})

    def text2tokens(self, line):
        return list(line[::-1])

    def tokens2text(self, tokens):
        return "".join(tokens)[::-1]

    def tokens2ids(self, tokens):
        return [self.symbol_table[token] for token in tokens]

    def ids2tokens(self, ids):
        return ["ab"[i] for i in ids]

    def vocab_size(self):
        return 2


def test_subclasses():
    class Doubling(wenet.CharTokenizer):
        def text2tokens(self, line):
            return super().text2tokens(line) * 2

        def tokens2text(self, tokens):
            return f"{len(self._symbol_table)}:{super().tokens2text(tokens)}"

    assert (Backwards().tokenize("ab"), Backwards().detokenize([1, 0])) == ((["b", "a"], [1, 0]), ("ab", ["b", "a"]))
    assert (Doubling(UNITS).tokenize("你"), Doubling(UNITS).detokenize([2])) == ((["你"] * 2, [2, 2]), ("8:你", ["你"]))
    with pytest.raises(TypeError, match="abstract"):
        wenet.BaseTokenizer()


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: wenet.init_tokenizer({}), FormatError, "tokenizer_conf"),
        (lambda: wenet.init_tokenizer({"tokenizer": "bpe", "tokenizer_conf": {}}), FormatError, "bpe_path"),
        (lambda: wenet.init_tokenizer({"tokenizer": "x", "tokenizer_conf": {}}), NotImplementedError, "'x'"),
        (lambda: wenet.SentencepieceTokenizer("m", alpha=1), UnsupportedError, "alpha=1"),
        (lambda: wenet.HuggingFaceTokenizer("m", trust_remote_code=True), UnsupportedError, "trust_remote_code"),
        (lambda: wenet.WhisperTokenizer(True, non_lang_syms=["[A]"]), UnsupportedError, "non_lang_syms"),
    ],
)
def test_what_is_refused(make, error, message):
    with pytest.raises(error, match=message):
        make()
