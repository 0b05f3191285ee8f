"""Corpora as people keep them, read in constant memory, and a map over them on local cores or Dask."""

from importlib import import_module
from typing import TYPE_CHECKING

from vocable._util.public import publish
from vocable.corpus.block import Block, Utterance
from vocable.corpus.manifests.schema import FORMATS
from vocable.corpus.parallel.mapping import map_blocks
from vocable.corpus.parts_folder import part_paths
from vocable.corpus.reading.corpus import Corpus, CorpusLike, Monitor, as_corpus
from vocable.corpus.reading.languages import Languages

if TYPE_CHECKING:
    from vocable.corpus.encoding.to_file import Encoded, EncodedParts, encode_corpus
    from vocable.corpus.encoding.to_parts import encode_parts

__all__ = [
    "FORMATS",
    "Block",
    "Corpus",
    "CorpusLike",
    "Encoded",
    "EncodedParts",
    "Languages",
    "Monitor",
    "Utterance",
    "as_corpus",
    "encode_corpus",
    "encode_parts",
    "map_blocks",
    "part_paths",
]
publish(__name__, Block, Corpus, Languages, Monitor, Utterance)
# Late, since training and every command import this package.
_WRITERS = {"Encoded": "to_file", "EncodedParts": "to_file", "encode_corpus": "to_file", "encode_parts": "to_parts"}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name in _WRITERS:
            return getattr(import_module(f"vocable.corpus.encoding.{_WRITERS[name]}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
