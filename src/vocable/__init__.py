"""vocable: one fast, exact tokenizer for speech and language models."""

# What loading and encoding need is imported here, and the rest on first use. None of it imports `typing`, `re`,
# `enum` or `dataclasses`, which together would triple the time.
from vocable.batch import Batch
from vocable.decoding import Stream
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
from vocable.formats.loading import load
from vocable.spec import Spec
from vocable.tokenizer import Tokenizer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vocable.training import train

__version__ = "0.1.0"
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
    "load",
    "train",
]

_PACKAGES = ("compat", "corpus", "reports", "speech", "training")

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        from importlib import import_module

        if name in _PACKAGES:
            return import_module(f"vocable.{name}")
        if name == "train":
            return import_module("vocable.training").train
        raise AttributeError(f"module 'vocable' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, *_PACKAGES, "__version__"]
