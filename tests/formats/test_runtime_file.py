"""The .vocable file, as Python writes and reads it. tests/runtime has the C library's side."""

import dataclasses
import io
import json
from pathlib import Path

import pytest
from model_samples import FAMILIES, HUGGING_FACE, piece_model
from runtime_files import split_file, with_checksum
from support import ROOT
from toolkit_samples import FILES

import vocable
from vocable._native import _core
from vocable.formats.own import stored
from vocable.spec import Spec, Split, Unigram, WordPiece
from vocable.vocabulary import Vocabulary

KEPT = sorted(Path(__file__).parents[1].glob("fixtures/runtime_v*/*.vocable"))
PROBE = "the  Straße, 你好 e\u0301 😀 [X] <unk> 12345 isn't HELLO WORLD"
EVERY = FAMILIES | {name: lambda make=make: vocable.load(make()) for name, make in (HUGGING_FACE | FILES).items()}


def exported(tok):
    tok.export(out := io.BytesIO(), "runtime")
    return out.getvalue()


def open_directly(data):
    tok = vocable.Tokenizer.__new__(vocable.Tokenizer)
    tok._open(data)
    return tok


@pytest.mark.filterwarnings("ignore::vocable.VocableWarning")
@pytest.mark.parametrize("family", EVERY)
def test_a_spec_comes_back_exactly(family):
    tok = EVERY[family]()
    loaded = vocable.load(exported(tok))
    assert (loaded.spec, stored.write(loaded.spec)) == (tok.spec, stored.write(tok.spec))


@pytest.mark.parametrize("path", KEPT, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_stored_files_still_load(path):
    """Never make these files again: they stand for the ones that users ship."""
    expected, tok = json.loads((path.parent / "expected.json").read_bytes()), vocable.load(path)
    for text, (ids, decoded) in zip(expected["texts"], expected["results"][path.stem], strict=True):
        assert (tok.encode(text, allow_special=True, add_special=True), tok.decode(ids)) == (ids, decoded)


@pytest.mark.parametrize("path", KEPT, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_tables_change_only_with_their_stamp(path):
    """If this fails, raise kTableLayout."""
    spec, stamp, tables = split_file(path.read_bytes())
    _, new_stamp, new_tables = split_file(_core.write_file(spec))
    assert stamp != new_stamp or tables == new_tables


@pytest.mark.filterwarnings("ignore::vocable.VocableWarning")
@pytest.mark.parametrize("family", EVERY)
def test_stored_tables_give_the_ids_of_built_ones(family):
    tok = EVERY[family]()
    data = exported(tok)
    assert data == with_checksum(data[:-4]) == exported(open_directly(data))
    spec, stamp, tables = split_file(data)
    assert _core.Spec.of_file(data).has_tables == bool(tables)
    assert tables or not isinstance(tok.spec.segmenter, Unigram | WordPiece)
    texts = [PROBE, *(ROOT / "examples/data/text").read_text().splitlines()[:300]]
    for file in (data, with_checksum(spec), with_checksum(spec + b"0.0." + stamp + b"\n" + bytes(len(tables)))):
        opened = open_directly(file)
        assert _core.Spec.of_file(file).has_tables == (file is data and bool(tables))
        assert opened._encoder.fast_paths() == tok._encoder.fast_paths()
        assert list(map(opened.explain, texts)) == list(map(tok.explain, texts))
        assert opened.encode_batch(texts, loss=True).tolist() == tok.encode_batch(texts, loss=True).tolist()


def test_tables_of_another_spec_are_not_used():
    specs = [Spec("", Vocabulary.of(tokens, scores=[0, 0]), (), Unigram()) for tokens in ([b"a", b"b"], [b"b", b"a"])]
    (_, stamp, tables), (other, _, _) = (split_file(exported(vocable.Tokenizer(spec))) for spec in specs)
    assert open_directly(with_checksum(other + stamp + b"\n" + tables)).encode("ab") == [1, 0]


def test_damage_and_a_newer_version_are_named(tmp_path):
    data, path = exported(vocable.load(piece_model())), tmp_path / "model.vocable"
    for damaged in (data[:-1], data[:40] + b"?" + data[41:], data[:-9] + b"?" + data[-8:]):
        path.write_bytes(damaged)
        with pytest.raises(vocable.FormatError, match=r"model\.vocable: the file is damaged or cut short"):
            vocable.load(path)
    newer = data[:8] + b"\3" + data[9:-4]
    with pytest.raises(vocable.UnsupportedError, match=r"version 3.*Upgrade"):
        vocable.load(with_checksum(newer))


def test_a_regex_that_needs_python_is_refused_by_name():
    spec = dataclasses.replace(vocable.load(b"a 0\n").spec, steps=[Split(r"\p{Han}+")])
    with pytest.raises(vocable.UnsupportedError, match=r"cannot run the regex .*Han"):
        exported(vocable.Tokenizer(spec))
