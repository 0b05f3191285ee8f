"""vocable: one fast, exact tokenizer for speech and language models."""

from importlib import import_module
from typing import TYPE_CHECKING

from vocable import _pickles
from vocable._version import __version__ as __version__

# What loading and encoding need is imported here, and the rest on first use.
from vocable.engine.caching import cache_budget, set_cache_budget
from vocable.engine.decoding import Stream
from vocable.errors import (
    BrokenTextError,
    FileError,
    FormatError,
    IdError,
    LimitError,
    MissingExtraError,
    MissingFileError,
    UnsupportedError,
    UsageError,
    VocableError,
    VocableWarning,
    WrongTypeError,
)
from vocable.loading import load
from vocable.tokenizer import Tokenizer

if TYPE_CHECKING:
    from vocable.batch import Batch
    from vocable.spec import Spec
    from vocable.training import train

__all__ = [
    "Batch",
    "BrokenTextError",
    "FileError",
    "FormatError",
    "IdError",
    "LimitError",
    "MissingExtraError",
    "MissingFileError",
    "Spec",
    "Stream",
    "Tokenizer",
    "UnsupportedError",
    "UsageError",
    "VocableError",
    "VocableWarning",
    "WrongTypeError",
    "cache_budget",
    "load",
    "set_cache_budget",
    "train",
]

_pickles.register()
_PACKAGES = ("audio", "batch", "chat", "compat", "corpus", "reports", "spec", "speech", "training", "vocabulary")
_HOMES = {"Batch": "batch", "Spec": "spec", "train": "training"}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name in _PACKAGES:
            return import_module(f"vocable.{name}")
        if name in _HOMES:
            return getattr(import_module(f"vocable.{_HOMES[name]}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, *_PACKAGES, "__version__"]
