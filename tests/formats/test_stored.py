import copy
import io
import json
import pickle
from pathlib import Path

import pytest
from model_samples import FAMILIES, HUGGING_FACE, piece_model

import vocable
from vocable.formats.own import stored

KEPT = Path(__file__).parents[1] / "fixtures/stored_v1"
EVERY = FAMILIES | {name: lambda make=make: vocable.load(make()) for name, make in HUGGING_FACE.items()}
EVERY["character map"] = lambda: vocable.load(piece_model())


@pytest.mark.parametrize("family", EVERY)
def test_a_spec_comes_back_exactly_and_gives_the_same_bytes(family):
    tok, out = EVERY[family](), io.BytesIO()
    tok.save(out)
    loaded = vocable.load(out.getvalue())
    assert loaded.spec == tok.spec
    assert stored.write(loaded.spec) == out.getvalue()


def test_one_token_a_line():
    lines = stored.write(vocable.load("a 0\n\u2028 2\n".encode()).spec).decode().split("\n")
    assert lines[1:3] == ['"format": "vocable",', '"version": 1,']
    assert {'["a", "normal"],', '["", "gap"],', '["\u2028", "normal"]'} <= set(lines)


@pytest.mark.parametrize("name", sorted(path.stem for path in KEPT.glob("*.pickle")))
def test_files_from_the_first_release_still_load(name):
    """Never make these files again: they stand for the ones that users keep."""
    expected = json.loads((KEPT / "expected.json").read_bytes())
    for tok in (vocable.load(KEPT / f"{name}.json"), pickle.loads((KEPT / f"{name}.pickle").read_bytes())):
        for text, (ids, decoded) in zip(expected["texts"], expected["results"][name], strict=True):
            assert tok.encode(text, allow_special=True, add_special=True) == ids
            assert tok.decode(ids) == decoded


def changed(**fields):
    return json.dumps(json.loads(stored.write(vocable.load(b"a 0\nb 1\n").spec)) | fields).encode()


def test_a_newer_version_asks_for_an_upgrade():
    with pytest.raises(vocable.UnsupportedError, match=r"version 2.*Upgrade"):
        vocable.load(changed(version=2, more=1))


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"more": 1}, "'more' is not known"),
        ({"steps": [{"type": "Spec"}]}, r"steps\[0\]: the type 'Spec'"),
        ({"steps": [{"type": "Case"}]}, r"steps\[0\]: the field 'to' is missing"),
        ({"steps": [{"type": "Case", "to": "title"}]}, "to: expected one of upper"),
        ({"steps": [{"type": "GraphemeMap", "charsmap": "é"}]}, "base64"),
        ({"steps": [{"type": "SpaceAround", "ranges": [[1]]}]}, "expected 2 items"),
        ({"unknown": {"id": True}}, "id: expected a whole number"),
        ({"unknown": {"id": 2**40}}, "out of range"),
        ({"unknown": {"id": 2}}, "2"),
        ({"segmenter": {"type": "Bpe", "rank": "merges", "merges": [[0, 1]]}}, r"merges\[0\]"),
        ({"vocabulary": {"spelling": "text", "tokens": [["a", "normal", 1], ["b", "normal"]]}}, r"tokens\[1\]"),
        ({"vocabulary": {"spelling": "text", "tokens": [["a", "normal", float("nan")]]}}, r"tokens\[0\]"),
        ({"vocabulary": {"spelling": "gpt2", "tokens": [["你", "normal"]]}}, "letters of gpt2"),
    ],
)
def test_a_bad_field_is_named(fields, cause):
    with pytest.raises(vocable.FormatError, match=f"^the data: .*{cause}"):
        vocable.load(changed(**fields))


def places(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(min(len(value), 2)):
            yield from places(value[key], (*path, key))


@pytest.mark.filterwarnings("ignore::vocable.errors.VocableWarning")
@pytest.mark.parametrize(
    "make",
    [
        *(lambda name=name: stored.write(FAMILIES[name]().spec) for name in ("WeNet BPE", "Paraformer")),
        *(HUGGING_FACE[name] for name in ("bert", "llama2", "roberta", "unigram-bytes", "ctc")),
    ],
)
def test_any_value_in_any_field_gives_a_tokenizer_or_a_clear_error(make):
    document, refused = json.loads(make()), 0
    for *path, last in list(places(document))[1:]:
        parent = document
        for key in path:
            parent = parent[key]
        original = parent[last]
        for value in (None, -1, 2**70, "", [[]], {}):
            parent[last] = copy.copy(value)
            try:
                tok = vocable.load(json.dumps(document).encode())
                tok.decode(tok.encode("the 你 x", add_special=True))
            except vocable.VocableError:
                refused += 1
        parent[last] = original
    assert refused > 100
