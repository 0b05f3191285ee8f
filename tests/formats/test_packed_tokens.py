"""The core's reading of a tokenizer.json against Python's."""

import json
import random
import subprocess
import sys

import pytest
from support import ROOT

import vocable
from vocable.formats import packed_tokens
from vocable.formats.huggingface import reader
from vocable.formats.json_yaml import parse_json


@pytest.fixture(scope="module", params=["bytelevel", "bpe"])
def document(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("json") / "tokenizer.json"
    options = {"normalization": "identity"} if request.param == "bpe" else {}
    tok = vocable.train(ROOT / "examples/data/text", kind=request.param, vocab_size=400, **options)
    tok.export(path, "huggingface")
    found = json.loads(path.read_bytes())
    entry = dict.fromkeys(("single_word", "lstrip", "rstrip", "special"), False)
    more = [entry | {"id": 400 + i, "content": f'<é"{i}>', "normalized": i > 2} for i in range(6)]
    return found | {"added_tokens": [dict(sorted(token.items())) for token in found["added_tokens"] + more]}


def outcome(parse, data):
    try:
        return reader.from_json(parse(data, where="t"), where="t")
    except vocable.VocableError as error:
        return repr(error)


@pytest.mark.parametrize("layout", [{}, {"indent": 1, "ensure_ascii": False}])
@pytest.mark.parametrize("joined", [False, True])
def test_a_plain_file_is_read_by_the_core(document, layout, joined):
    merges = [merge.split(" ") if isinstance(merge, str) else merge for merge in document["model"]["merges"]]
    model = document["model"] | {"merges": [" ".join(pair) for pair in merges] if joined else merges}
    data = json.dumps(document | {"model": model}, **layout).encode()
    assert isinstance(packed_tokens.parse(data, where="t")["model"]["vocab"], packed_tokens.PackedTokens)
    assert isinstance(packed_tokens.parse(data, where="t")["added_tokens"], packed_tokens.Columns)
    assert outcome(packed_tokens.parse, data) == outcome(parse_json, data)
    assert isinstance(outcome(packed_tokens.parse, data), vocable.Spec)


@pytest.mark.filterwarnings("ignore::vocable.errors.VocableWarning")
def test_a_changed_file_gives_the_same_spec_or_error(document):
    rng, sound = random.Random(0), json.dumps(document, ensure_ascii=False).encode()
    model = document["model"]
    changed = [
        json.dumps(document | {"model": model | change}).encode()
        for change in ({"merges": model["merges"] * 2}, {"continuing_subword_prefix": "#"}, {"type": "Unigram"})
    ]
    for turn in range(800):
        at = rng.randrange(len(sound) if turn % 2 else sound.index(b'"model"'))
        changed.append(sound[:at] + rng.choice([b"", b'"', b"\\", b" ", b"1", b"a", b",", b"\xff"]) + sound[at + 1 :])
    for data in changed:
        assert outcome(packed_tokens.parse, data) == outcome(parse_json, data)


@pytest.mark.parametrize(
    ("name", "format", "more"),
    [
        ("m.vocable", "runtime", {"dataclasses", "json"}),
        ("m.model", "sentencepiece", {"vocable.formats.hub", "vocable.spec.steps"}),
    ],
)
def test_loading_and_encoding_import_only_what_they_use(tmp_path, name, format, more):
    tok = vocable.train(ROOT / "examples/data/text", kind="unigram", vocab_size=300)
    tok.export(tmp_path / name, format)
    code = f"import sys, vocable; print(vocable.load({name!r}).encode('hello'), *sys.modules, sep='\\n')"
    ids, *modules = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).splitlines()
    assert ids == str(tok.encode("hello"))
    assert ({"numpy", "click", "regex", "google.protobuf"} | more).isdisjoint(modules)
