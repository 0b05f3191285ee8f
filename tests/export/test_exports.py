import io
import json
import re
from dataclasses import replace

import pytest
import yaml
from model_samples import BYTES, FAMILIES, HUGGING_FACE, byte_bpe, corpus, over_bytes, piece_model, texts, units
from support import ROOT, cli, shared, write

import vocable
from vocable.formats import TARGETS
from vocable.formats.tables import symbols
from vocable.formats.toolkits import wenet
from vocable.spec import Append, Unknown

pytestmark = pytest.mark.filterwarnings("ignore:tokenizers .*SentencePiece")
SOURCES = FAMILIES | {"Whisper": lambda: vocable.load(shared("models/whisper/gpt2.tiktoken"))}


def documented():
    """Return {source: {target: whether it works}} from the table in the manual."""
    section = (ROOT / "docs/guides/converting.md").read_text(encoding="utf-8").partition("## From and to")[2]
    rows = re.findall(r"(?m)^\| (.+) \| (`.+`) \|$", section)
    listed = {source: set(re.findall(r"`(.+?)`", targets)) for source, targets in rows}
    assert set().union(*listed.values()) <= set(TARGETS)
    others = [target for target in TARGETS if target not in ("vocable", "runtime")]
    return {source: {target: target in works for target in others} for source, works in listed.items()}


def test_the_table_in_the_manual_is_complete():
    assert documented().keys() == SOURCES.keys()


@pytest.mark.parametrize("source", SOURCES)
def test_the_table_in_the_manual_is_true(source, tmp_path):
    tok = SOURCES[source]()
    for target, works in documented()[source].items():
        if works:
            tok.export(tmp_path / target, target)
        else:
            with pytest.raises(vocable.UnsupportedError, match=f"to {target}: "):
                tok.export(tmp_path / target, target)
        assert (tmp_path / target).exists() == works


@pytest.mark.parametrize("source", [name for name in FAMILIES if name.startswith(("WeNet", "Para", "Sent", "char"))])
def test_a_wenet_folder_loads_with_the_same_ids(source, tmp_path):
    tok = FAMILIES[source]()
    tok.export(tmp_path, "wenet")
    assert vocable.load(tmp_path).encode_batch(texts(200)).tolist() == tok.encode_batch(texts(200)).tolist()


def test_wenets_symbols_and_options_survive(tmp_path):
    spec = wenet.char({"<unk>": 0, "[N]": 1, "A": 2}, ["[N]"], split_with_space=True, connect_symbol=" ")
    vocable.Tokenizer(spec).export(tmp_path, "wenet")
    assert vocable.load(tmp_path).spec == spec


def test_a_table_in_the_working_folder_does_not_fool_the_proof(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "units.txt", "a 0\n")
    assert FAMILIES["WeNet char"]().export("out", "wenet").probes > 0


@pytest.mark.parametrize(
    ("kind", "targets"),
    [
        ("char", ["wenet", "sherpa-onnx", "huggingface"]),
        ("unigram", ["wenet", "sherpa-onnx", "sentencepiece"]),
        ("bpe", ["wenet", "sherpa-onnx", "sentencepiece"]),
        ("bbpe", ["sherpa-onnx", "sentencepiece"]),
        ("bytelevel", ["huggingface", "tiktoken"]),
        ("dlib", ["dlib", "huggingface", "tiktoken"]),
    ],
)
def test_trained_and_extended_tokenizers(kind, targets, tmp_path):
    size = {"char": None, "unigram": 120, "bpe": 120}.get(kind, 300)
    tok = vocable.train(corpus(), kind=kind, vocab_size=size, preset="icefall" if kind == "bbpe" else None)
    grown = [] if kind == "dlib" else [tok.extend(corpus=["zebra zoo ☃ ☃"] * 9, size=size and size + 5)]
    for each in (tok, *grown):
        for target in (*targets, "table", "vocab"):
            done = each.export(tmp_path / target, target, verify=corpus())
            assert done.verified == (len(corpus()) if done.probes else 0)


def test_a_table_of_characters_with_a_longer_symbol(tmp_path):
    tok = vocable.train(corpus(), kind="char", user_defined_symbols=["[NOISE]"])
    assert tok.export(tmp_path / "h", "huggingface", verify=texts(200)).verified == 200
    with pytest.raises(vocable.UnsupportedError, match=r"would cut '\[NOISE\]'"):
        tok.export(tmp_path / "w", "wenet")


def test_a_difference_on_a_probe_fails_the_export():
    # No merge reaches "xyz", so only tiktoken, which takes a whole span at once, would give it.
    vocab = byte_bpe()["vocab"] | {"xyz": len(byte_bpe()["vocab"])}
    out = io.BytesIO()
    with pytest.raises(vocable.UnsupportedError, match=r"(?s)'xyz'.*\[120, 121, 122\] became \[406\]"):
        vocable.load(over_bytes(BYTES, model={"vocab": vocab})).export(out, "tiktoken")
    assert not out.getvalue()


def test_a_difference_in_the_corpus_fails_the_export():
    tok = FAMILIES["SentencePiece unigram"]()
    with pytest.raises(vocable.UnsupportedError, match=r"(?s)1 of the first 2 lines.*line 2: 'a<s>'"):
        tok.export(io.BytesIO(), "huggingface", verify=["the fox", "a<s>"])


@pytest.mark.filterwarnings("error")
def test_a_known_gap_between_the_tools_is_a_warning():
    with pytest.warns(vocable.VocableWarning, match="ties"):
        FAMILIES["SentencePiece unigram"]().export(io.BytesIO(), "huggingface")


def test_a_step_that_the_target_lacks_is_named():
    with pytest.raises(vocable.UnsupportedError, match="upper case"):
        vocable.load(piece_model(), case="upper").export(io.BytesIO(), "sentencepiece")
    with pytest.raises(vocable.UnsupportedError, match="NFC"):
        vocable.load(HUGGING_FACE["qwen"]()).export(io.BytesIO(), "tiktoken")


def test_steps_left_to_the_caller():
    pattern, special = FAMILIES["tiktoken"]().export(io.BytesIO(), "tiktoken").left_to_caller
    assert "cl100k" in pattern
    assert json.loads(special.partition(": ")[2]) == {"<|end|>": 406}
    (letters,) = FAMILIES["icefall byte BPE"]().export(io.BytesIO(), "sentencepiece").left_to_caller
    assert re.search("upper-case.*CJK.*byte_encode", letters)


def test_a_sherpa_onnx_folder(tmp_path):
    tok = FAMILIES["icefall byte BPE"]()
    assert "=bbpe" in tok.export(tmp_path, "sherpa-onnx").left_to_caller[0]
    assert symbols.load(tmp_path / "tokens.txt").ids == tok.symbol_table
    assert symbols.load(tmp_path / "bpe.vocab").scores == pytest.approx(tok.spec.vocabulary.score_list(), rel=1e-8)


def test_sherpa_onnx_gets_whisper_in_base64(tmp_path):
    source = shared("models/whisper/multilingual.tiktoken")
    vocable.load(source).export(tmp_path, "sherpa-onnx")
    assert (tmp_path / "tokens.txt").read_bytes() == source.read_bytes()


@pytest.mark.parametrize(("tokens", "format"), [(["a", "b"], "bbpe"), (["ş", "ư"], "sentencepiece")])
def test_a_table_that_sherpa_onnx_would_misread_is_refused(tokens, format, tmp_path):
    with pytest.raises(vocable.UnsupportedError, match="for byte BPE"):
        vocable.load(units(tokens).encode(), format=format).export(tmp_path, "sherpa-onnx")


def test_a_token_that_a_line_cannot_hold(tmp_path):
    with pytest.raises(vocable.UnsupportedError, match=r"token 1 is '\\n'"):
        vocable.load(b'{"a": 0, "\\n": 1}').export(tmp_path / "t", "table")
    with pytest.raises(vocable.UnsupportedError, match="no whitespace"):
        vocable.load("a 0\n\u3000 1\n".encode()).export(tmp_path / "w", "wenet")


def test_arguments_that_cannot_work():
    tok = FAMILIES["WeNet char"]()
    with pytest.raises(vocable.UsageError, match="huggingface"):
        tok.export(io.BytesIO(), "hf")
    with pytest.raises(vocable.UsageError, match="folder"):
        tok.export(io.BytesIO(), "wenet")
    with pytest.raises(vocable.WrongTypeError, match="verify"):
        tok.export(io.BytesIO(), "table", verify="corpus.txt")


def test_wenets_config_names_the_symbols_that_its_models_look_up(tmp_path):
    def special(tok):
        tok.export(tmp_path / tok.spec.family, "wenet")
        return yaml.safe_load((tmp_path / tok.spec.family / "train.yaml").read_bytes())["tokenizer_conf"][
            "special_tokens"
        ]

    found = special(vocable.train(iter(["你好"]), kind="char", preset="wenet"))
    assert (found["<sos>"], found["<eos>"]) == (2, 2)
    assert any("<sos/eos>" in step for step in FAMILIES["WeNet char"]().export(tmp_path / "x", "wenet").left_to_caller)
    found = special(SOURCES["Whisper"]())
    assert (found["sot"], found["eot"], found["timestamp_begin"]) == (50257, 50256, 50363)


def test_icefalls_characters_have_no_whitespace(tmp_path):
    text = write(tmp_path / "text", "你好 世\u3000界\n")
    assert cli("train", text, "--kind", "char", "--preset", "icefall", "-o", tmp_path / "lang")[0] == 0
    assert (tmp_path / "lang/tokens.txt").read_text(encoding="utf-8").split()[::2][3:] == sorted("你好世界")
    tok = vocable.load(tmp_path / "lang")
    assert (tok.text2tokens("你 好"), tok.blank_id, tok.bos_id) == (["你", "好"], 0, 1)


def test_a_part_that_the_target_lacks_is_refused_or_named(tmp_path):
    spec = vocable.load(b"a 0\nb 1\n").spec
    for change in ({"after_each": (1,)}, {"steps": (*spec.steps, Append("b"))}):
        with pytest.raises(vocable.UnsupportedError, match="nothing like"):
            vocable.Tokenizer(replace(spec, **change)).export(io.BytesIO(), "huggingface")
    changes = {"unknown": Unknown(refuse=True), "decoder": replace(spec.decoder, attach=","), "before": (1,)}
    left = " ".join(vocable.Tokenizer(replace(spec, **changes)).export(tmp_path, "wenet").left_to_caller)
    assert all(part in left for part in ("refuses a character", "After decoding", "[1] before a text"))
