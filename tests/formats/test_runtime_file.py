"""The .vocable file, as Python writes and reads it. tests/runtime has the C library's side."""

import dataclasses
import io
import json
import zlib
from pathlib import Path

import pytest
from model_samples import FAMILIES, HUGGING_FACE
from toolkit_samples import FILES

import vocable
from vocable.formats.own import stored
from vocable.spec import Split

KEPT = Path(__file__).parents[1] / "fixtures/runtime_v1"
EVERY = FAMILIES | {name: lambda make=make: vocable.load(make()) for name, make in (HUGGING_FACE | FILES).items()}


def exported(tok):
    tok.export(out := io.BytesIO(), "runtime")
    return out.getvalue()


@pytest.mark.filterwarnings("ignore::vocable.VocableWarning")
@pytest.mark.parametrize("family", EVERY)
def test_a_spec_comes_back_exactly(family):
    tok = EVERY[family]()
    loaded = vocable.load(exported(tok))
    assert (loaded.spec, stored.write(loaded.spec)) == (tok.spec, stored.write(tok.spec))


@pytest.mark.parametrize("path", sorted(KEPT.glob("*.vocable")), ids=lambda path: path.stem)
def test_files_of_version_1_still_load(path):
    """Never make these files again: they stand for the ones that users ship."""
    expected, tok = json.loads((KEPT / "expected.json").read_bytes()), vocable.load(path)
    for text, (ids, decoded) in zip(expected["texts"], expected["results"][path.stem], strict=True):
        assert (tok.encode(text, allow_special=True, add_special=True), tok.decode(ids)) == (ids, decoded)


def test_damage_and_a_newer_version_are_named(tmp_path):
    data, path = exported(vocable.load(b"a 0\n")), tmp_path / "model.vocable"
    for damaged in (data[:-1], data[:40] + b"?" + data[41:]):
        path.write_bytes(damaged)
        with pytest.raises(vocable.FormatError, match=r"model\.vocable: the file is damaged or cut short"):
            vocable.load(path)
    newer = data[:8] + b"\2" + data[9:-4]
    with pytest.raises(vocable.UnsupportedError, match=r"version 2.*Upgrade"):
        vocable.load(newer + zlib.crc32(newer).to_bytes(4, "little"))


def test_a_regex_that_needs_python_is_refused_by_name():
    spec = dataclasses.replace(vocable.load(b"a 0\n").spec, steps=[Split(r"\p{Han}+")])
    with pytest.raises(vocable.UnsupportedError, match=r"cannot run the regex .*Han"):
        exported(vocable.Tokenizer(spec))
