"""Docstrings' examples run in an empty folder, with `vocable` imported."""

import pytest

import vocable


@pytest.fixture(autouse=True)
def doctest_setting(request, doctest_namespace):
    if isinstance(request.node, pytest.DoctestItem):
        doctest_namespace["vocable"] = vocable
        request.getfixturevalue("monkeypatch").chdir(request.getfixturevalue("tmp_path"))
