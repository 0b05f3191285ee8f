"""Write the type stub of the core, with nanobind's generator. The build runs this: make_stub.py FOLDER OUT."""

import inspect
import re
import sys
from importlib import import_module
from pathlib import Path
from types import MethodDescriptorType

from nanobind.stubgen import StubGen

# The methods that bypass nanobind for speed have parameters in their docstrings, but no types.
RESULTS = {"encode": "list[int]", "tokenize": "tuple[list[str], list[int]]", "step": "tuple[int, float]"}
RESULTS |= {"decode": "str", "push": "str", "flush": "str", "reset": "None", "copy": "Self"}


class Generator(StubGen):
    def put_value(self, value, name, parent=None, abbrev=True):
        if not isinstance(value, MethodDescriptorType):
            return super().put_value(value, name, parent, abbrev)
        _, *rest = inspect.signature(value).parameters.values()
        typed = inspect.Signature([parameter.replace(annotation=object) for parameter in rest])
        result = RESULTS.get(name, "Self").replace("Self", parent.__name__)
        return self.write_ln(f"def {name}(self, {str(typed)[1:]} -> {result}: ...")


def make_stub(core):
    generator = Generator(core, include_docstrings=False, include_private=True, quiet=True)
    generator.put(core)
    text = re.sub(r"Annotated\[(NDArray\[[\w.]+\]), dict\(.*?\)\]", r"\1", generator.get())
    # What the binding leaves open may be anything.
    text = re.sub(r"(?<=[:>] )(list|dict|tuple|Iterable)\b(?!\[)", r"\1[Any]", text).replace("-> object", "-> Any")
    text = text.replace("dict[Any]", "dict[Any, Any]").replace("tuple[Any]", "tuple[Any, ...]")
    return f'"""The native core. The build generates this file."""\n\nfrom typing import Any\n{text}'


if __name__ == "__main__":
    sys.path.insert(0, sys.argv[1])
    Path(sys.argv[2]).write_text(make_stub(import_module("_core")), encoding="utf-8")
