"""Write src/vocable/_native/_core.pyi from the built core, with nanobind's generator: `make stub`."""

import inspect
import re
import subprocess
import sys
from pathlib import Path
from types import MethodDescriptorType

from nanobind.stubgen import StubGen

from vocable._native import _core

TARGET = Path(__file__).resolve().parents[1] / "src/vocable/_native/_core.pyi"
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


def make_stub():
    generator = Generator(_core, include_docstrings=False, include_private=True, quiet=True)
    generator.put(_core)
    text = re.sub(r"Annotated\[(NDArray\[[\w.]+\]), dict\(.*?\)\]", r"\1", generator.get())
    # What the binding leaves open may be anything.
    text = re.sub(r"(?<=[:>] )(list|dict|tuple|Iterable)\b(?!\[)", r"\1[Any]", text).replace("-> object", "-> Any")
    text = text.replace("dict[Any]", "dict[Any, Any]").replace("tuple[Any]", "tuple[Any, ...]")
    text = f'"""The native core. `make stub` generates this file."""\n\nfrom typing import Any\n{text}'
    for command in (["check", "--fix-only"], ["format"]):
        ruff = [sys.executable, "-m", "ruff", *command, "-q", "--stdin-filename", TARGET]
        text = subprocess.run(ruff, input=text, capture_output=True, text=True, check=True).stdout
    return text


if __name__ == "__main__":
    TARGET.write_text(make_stub(), encoding="utf-8")
