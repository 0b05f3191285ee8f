"""vocable: one fast, exact tokenizer for speech and language models."""

# Names are imported on first use, and `typing` not at all, so that `import vocable` costs next to nothing.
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

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vocable.batch import Batch
    from vocable.decoding import Stream
    from vocable.formats.loading import load
    from vocable.spec import Spec
    from vocable.tokenizer import Tokenizer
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

_HOMES = {
    "Batch": "batch",
    "Spec": "spec",
    "Stream": "decoding",
    "Tokenizer": "tokenizer",
    "load": "formats.loading",
    "train": "training",
}
_PACKAGES = ("compat", "corpus", "reports", "speech", "training")

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        from importlib import import_module

        if name in _PACKAGES:
            return import_module(f"vocable.{name}")
        if name not in _HOMES:
            raise AttributeError(f"module 'vocable' has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(f"vocable.{_HOMES[name]}"), name)
        return value


def __dir__() -> list[str]:
    return [*__all__, *_PACKAGES, "__version__"]
