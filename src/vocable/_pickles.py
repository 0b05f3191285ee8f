"""The migration of stored pickles, which name the module that a class had when they were written.

Public classes now pickle under their public package, so this table only grows if another class that they hold moves.
tests/test_pickles.py proves it on every public class of each release.
"""

import sys
from importlib import import_module
from types import ModuleType

# The module in a pickle, and where its names are now.
MOVED = {
    "compat.encoding": "compat.tiktoken_encoding",
    "compat._tiktoken_encoding": "compat.tiktoken_encoding",
    "compat.sentencepiece._normalizer": "compat.sentencepiece",
    "compat.sentencepiece._settings": "compat.sentencepiece",
    "compat.transformers._auto": "compat.transformers.auto",
    "compat.transformers._hotwords": "compat.transformers",
    "corpus._column": "corpus.column",
    "corpus._encode_corpus": "corpus",
    "corpus._encode_parts": "corpus",
    "corpus._languages": "corpus",
    "corpus._native_readers": "corpus.manifests.native_readers",
    "corpus._schema": "corpus.manifests.schema",
    "corpus.layout": "corpus.manifests.schema",
    "formats.exports": "export",
    "reports._report": "reports",
    "reports._sweep": "reports",
    "reports.document": "reports",
    "reports.results": "reports",
    "reports.showing": "reports",
    "speech._hotword_graph": "speech.hotwords.graph",
    "speech._live": "speech",
    "speech._token_reader": "speech.token_reader",
    "training._reserved_ids": "errors",
    "training.layout": "errors",
}
RENAMED = {"Layout": "Schema"}


class _Moved(ModuleType):
    def __getattr__(self, name: str) -> object:
        if name.startswith("__"):  # tools that walk sys.modules must not set off imports
            raise AttributeError(name)
        home = MOVED[self.__name__.removeprefix("vocable.")]
        return getattr(import_module(f"vocable.{home}"), RENAMED.get(name, name))


def register() -> None:
    """Let pickle find each module of the table."""
    sys.modules.update({f"vocable.{old}": _Moved(f"vocable.{old}") for old in MOVED})
