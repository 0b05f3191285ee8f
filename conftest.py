"""Docstrings' examples run in an empty folder, with `vocable` imported."""

import pytest
from support import skip_without_whisper

import vocable


@pytest.fixture(autouse=True)
def doctest_setting(request, doctest_namespace):
    if isinstance(request.node, pytest.DoctestItem):
        skip_without_whisper(request.node.dtest.docstring)
        doctest_namespace["vocable"] = vocable
        request.getfixturevalue("monkeypatch").chdir(request.getfixturevalue("tmp_path"))
