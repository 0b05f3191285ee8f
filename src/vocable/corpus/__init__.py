"""Corpora as people keep them, read in constant memory, and a map over them on local cores or Dask."""

from importlib import import_module
from typing import TYPE_CHECKING

from vocable import _moved
from vocable.corpus._encode_corpus import Encoded, encode_corpus
from vocable.corpus._languages import Languages
from vocable.corpus._parts_folder import part_paths
from vocable.corpus._schema import FORMATS
from vocable.corpus.block import Block, Utterance
from vocable.corpus.mapping import map_blocks
from vocable.corpus.reading import Corpus, CorpusLike, Monitor, as_corpus

if TYPE_CHECKING:
    from vocable.corpus._encode_parts import EncodedParts, encode_parts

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

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name in ("EncodedParts", "encode_parts"):  # late, since every command imports this package
            return getattr(import_module("vocable.corpus._encode_parts"), name)
        return _moved.lookup(__name__, name)
