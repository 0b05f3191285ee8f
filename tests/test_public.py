"""What is public: the modules that docs/api.md lists, and the names in their `__all__`."""

import doctest
import inspect
import pickle
import re
import typing
from functools import cached_property
from importlib import import_module
from pathlib import Path

import pytest

import vocable

_PAGE = (Path(__file__).parents[1] / "docs/api.md").read_text(encoding="utf-8")
_SECTION = _PAGE.partition("## What is public")[2].partition("\n## ")[0]
MODULES = re.findall(r"`(vocable[a-z.]*)`", "".join(re.findall(r"(?m)^\|[^|]*", _SECTION)))


def annotated(thing):
    """Yield a function; or a class, and its constructor, public methods and properties."""
    if inspect.isclass(thing):
        yield thing
        for name, member in inspect.getmembers(thing):
            if name in ("__init__", "__call__", "__getitem__", "__iter__") or not name.startswith("_"):
                if isinstance(member, property | cached_property):
                    yield getattr(member, "fget", None) or member.func
                elif inspect.isfunction(member) or inspect.ismethod(member):
                    yield member
    elif callable(thing) and inspect.isfunction(inspect.unwrap(thing)):
        yield thing


def test_the_page_lists_the_modules():
    assert {"vocable", "vocable.spec", "vocable.speech", "vocable.compat.wenet"} <= set(MODULES)


@pytest.mark.parametrize("name", MODULES)
def test_every_public_name_has_type_hints_that_resolve(name):
    module = import_module(name)
    found = [each for public in module.__all__ for each in annotated(getattr(module, public))]
    hints = [typing.get_type_hints(each) for each in found]
    assert any(hints)


CLASSES = {
    cls: name
    for name in MODULES
    for cls in map(import_module(name).__dict__.get, import_module(name).__all__)
    if inspect.isclass(cls) and cls is not vocable.Stream  # which does not pickle
}


@pytest.mark.parametrize("cls", CLASSES)
def test_a_public_class_pickles_under_a_public_module(cls):
    assert cls.__module__ in MODULES
    assert pickle.loads(pickle.dumps(cls)) is cls


def test_the_examples_in_public_classes():
    """pytest's own collector passes over a class whose `__module__` is not its file's."""
    runner = doctest.DocTestRunner()
    for cls in CLASSES:
        methods = [member for member in vars(cls).values() if inspect.isfunction(member)]
        scope = {name: value for method in methods for name, value in method.__globals__.items()}
        for test in doctest.DocTestFinder().find(cls, module=False, globs=scope):
            runner.run(test)
    assert runner.tries > 0 == runner.failures
