"""GGUF out. With llama.cpp's llama-tokenize on the PATH, as from conda-forge, its ids are compared too."""

import json
import shutil
import subprocess
from dataclasses import replace

import pytest
from support import ROOT, shared

import vocable
from vocable import patterns
from vocable.spec import PieceNormalize

TEXT = (ROOT / "examples/data/transcripts.txt").read_text(encoding="utf-8")
SIDECARS = (("chat_template.jinja", "{{ bos_token }}{{ messages[0].content }}"),)


def trained(pattern):
    if pattern:
        tok = vocable.train([TEXT], kind="bytelevel", vocab_size=600, pattern=pattern, special_tokens=["<s>", "</s>"])
        return vocable.Tokenizer(replace(tok.spec, sidecars=SIDECARS))
    spec = vocable.train(TEXT.splitlines(), kind="bpe", vocab_size=600, byte_fallback=True).spec
    return vocable.Tokenizer(replace(spec, steps=(PieceNormalize(remove_extra_whitespaces=False),)))


@pytest.mark.parametrize("pattern", ["o200k", "llama3", "qwen", "gpt2", None])
def test_llama_cpp_gives_the_same_ids(pattern, tmp_path):
    (tok := trained(pattern)).export(path := tmp_path / "x.gguf", "gguf")
    text = TEXT + " It's 12345,\r\n\n  naïve 🦦 camelCase  "
    again = vocable.load(path)
    assert (again.encode(text), again.eos_id, again.bos_id) == (tok.encode(text), tok.eos_id, tok.bos_id)
    assert again.spec.sidecars == tok.spec.sidecars
    if not shutil.which("llama-tokenize"):
        pytest.skip("needs llama-tokenize, to compare with llama.cpp itself")
    command = ["llama-tokenize", "-m", path, "--stdin", "--ids", "--no-bos", "--no-escape", "--log-disable"]
    text += "a</s>b" if pattern else ""
    printed = subprocess.run(command, input=text.encode(), capture_output=True, check=True).stdout
    assert json.loads(printed) == tok.encode(text, allow_special=True)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"kind": "bytelevel", "pattern": "cl100k"}, "no name for the split"),
        ({"kind": "bytelevel", "superwords": 0.2}, "no name for the split"),
        ({"kind": "bpe"}, "does not normalize"),
        ({"kind": "unigram"}, "only byte-level BPE"),
    ],
)
def test_what_llama_cpp_would_cut_otherwise_is_refused(options, cause, tmp_path):
    with pytest.raises(vocable.UnsupportedError, match=cause):
        vocable.train(TEXT.splitlines(), vocab_size=400, **options).export(tmp_path / "x.gguf", "gguf")
    assert not (tmp_path / "x.gguf").exists()


@pytest.mark.parametrize(("text", "size"), [("ÜBER ÜBER", 260), ("कि कि", 260), ("aб aв aг aд", 257)])
def test_what_llama_cpp_would_cut_otherwise_under_o200k_is_refused(text, size, tmp_path):
    tok = vocable.train([text], kind="bytelevel", vocab_size=size, special_tokens=[])
    with pytest.raises(vocable.UnsupportedError, match=r"(?s)ids differ.*llama3"):
        tok.export(tmp_path / "x.gguf", "gguf")


def test_a_gguf_exports_with_the_usual_spelling_of_its_split(tmp_path):
    tok = vocable.load(shared("models/gguf/ggml-vocab-qwen2.gguf.xz"))
    tok.export(path := tmp_path / "tokenizer.json", "huggingface", verify=["it'ſabc 'ſ'S'ſé"])
    assert json.loads(path.read_bytes())["pre_tokenizer"]["pretokenizers"][0]["pattern"] == {"Regex": patterns.QWEN}
