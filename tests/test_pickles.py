"""Pickles of every public class, as each release wrote them. Never make these files again: users keep their like."""

import json
import pickle
from pathlib import Path

import pytest

FIXTURES = Path(__file__).parent / "fixtures/pickles"
# For each object, expressions about it and what they gave in the release that pickled it.
EXPECTED = {release: json.loads((FIXTURES / f"{release}.json").read_bytes()) for release in ("b8996c0", "15d3037")}


@pytest.mark.parametrize(("release", "name"), [(release, name) for release in EXPECTED for name in EXPECTED[release]])
def test_a_stored_object_works_as_it_did(release, name, monkeypatch):
    monkeypatch.chdir(FIXTURES)  # a Corpus names its files
    stored = pickle.loads(pickle.loads((FIXTURES / f"{release}.pickle").read_bytes())[name])
    for it in (pickle.loads(pickle.dumps(stored)), stored):
        for expression, value in EXPECTED[release][name].items():
            assert repr(eval(expression, {"it": it, "json": json})) == value, expression
