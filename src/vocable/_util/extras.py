"""Late imports: of optional packages, and of heavy modules that annotations name."""

import importlib
from types import ModuleType

from vocable.errors import MissingExtraError


def require(module: str, *, extra: str, purpose: str) -> ModuleType:
    """Return the imported `module`, or raise MissingExtraError with the command that installs `extra`."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        # Not `pip install 'vocable[...]'`, which could fetch another release over one installed from a file.
        package = module.partition(".")[0]
        raise MissingExtraError(
            f"{purpose} needs the package {package}, of vocable's {extra} extra. Run: pip install {package}"
        ) from error


class LateModule:
    """Stands for a module until one of its names is read, so that annotations resolve and yet the import is late."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> object:
        if attribute.startswith("_"):  # tools such as doctest probe every global
            raise AttributeError(attribute)
        return getattr(importlib.import_module(self._name), attribute)
