"""What is public: the modules that the API reference lists, and the names in their `__all__`."""

import dataclasses
import doctest
import inspect
import pickle
import re
import typing
from functools import cached_property
from importlib import import_module

import pytest
from support import ROOT, skip_without_whisper

import vocable

# The reference has a line `::: module` for each.
MODULES = [
    name
    for page in sorted((ROOT / "docs/reference/api").glob("*.md"))
    for name in re.findall(r"(?m)^::: (\S+)", page.read_text(encoding="utf-8"))
]


def annotated(thing):
    """Yield a function; or a class, and its constructor, public methods and properties."""
    if inspect.isclass(thing):
        yield thing
        for name, member in inspect.getmembers(thing):
            if name in ("__init__", "__call__", "__getitem__", "__iter__") or not name.startswith("_"):
                if isinstance(member, property | cached_property):
                    yield from filter(inspect.isfunction, [getattr(member, "fget", None) or member.func])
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


@pytest.mark.parametrize("cls", CLASSES)
def test_the_examples_in_a_public_class(cls, tmp_path, monkeypatch):
    """pytest's own collector passes over a class whose `__module__` is not its file's."""
    monkeypatch.chdir(tmp_path)
    skip_without_whisper("".join(str(member.__doc__) for member in vars(cls).values()))
    methods = [member for member in vars(cls).values() if inspect.isfunction(member)]
    scope = {name: value for method in methods for name, value in method.__globals__.items()} | {"vocable": vocable}
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS)
    assert not sum(runner.run(test).failed for test in doctest.DocTestFinder().find(cls, module=False, globs=scope))


def public_functions():
    """Yield each public function and constructor, and each method but those that copy another library's."""
    for name in MODULES:
        for public in (module := import_module(name)).__all__:
            thing = getattr(module, public)
            if inspect.isfunction(inspect.unwrap(thing)):
                yield pytest.param(thing, thing.__doc__, id=f"{name}.{public}")
            elif inspect.isclass(thing) and not issubclass(thing, Exception):
                own = {
                    key: it for key, it in inspect.getmembers(thing, inspect.isfunction) if "vocable" in it.__module__
                }
                if "__init__" in own and not dataclasses.is_dataclass(thing):
                    yield pytest.param(
                        own["__init__"], f"{thing.__doc__}{own['__init__'].__doc__}", id=f"{name}.{public}"
                    )
                for key, method in own.items() if "compat" not in name else ():
                    if not key.startswith("_"):
                        yield pytest.param(method, inspect.getdoc(method), id=f"{name}.{public}.{key}")


@pytest.mark.parametrize(("function", "doc"), list(public_functions()))
def test_a_docstring_has_the_arguments_and_an_example(function, doc):
    described = " ".join(re.findall(r"(?m)^ +([*\w, ]+):", doc.partition("Args:")[2]))
    arguments = set(inspect.signature(function).parameters) - {"self"}
    assert arguments <= set(re.findall(r"\w+", described))
    assert ">>> " in doc
