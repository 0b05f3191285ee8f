"""The transformers layer without transformers. The tests with it are in examples/."""

import subprocess
import sys

import pytest

from vocable import MissingExtraError
from vocable.compat.transformers import AutoTokenizer, accelerate


def test_importing_it_imports_nothing_heavy():
    code = "import sys, vocable.compat.transformers; print({'transformers', 'tokenizers', 'torch'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "set()\n"


@pytest.mark.parametrize("call", [AutoTokenizer.from_pretrained, accelerate])
def test_the_missing_extra_is_named(call, monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(MissingExtraError, match="pip install transformers"):
        call("gpt2")
