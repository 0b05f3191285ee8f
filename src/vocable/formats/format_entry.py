"""What a format declares, and what its reader is given. `sources/registry.py` lists the formats."""

from collections.abc import Callable, Mapping
from enum import IntEnum
from typing import NamedTuple

from vocable._io.files import StrPath
from vocable.formats.source_file import File
from vocable.spec import Spec


class Match(IntEnum):
    """Whether a file is of a format. CERTAIN needs evidence that no other format's file has."""

    NO = 0
    POSSIBLE = 1
    CERTAIN = 2


class LoadOptions(NamedTuple):
    """The arguments of `load` that readers see."""

    format: str | None = None
    table: StrPath | Mapping[str, int] | None = None
    pattern: str | None = None
    special_tokens: Mapping[str, int] | None = None
    num_languages: int = 99
    approximate: bool = False
    language: str | None = None


class Format(NamedTuple):
    """One entry of the table.

    A format that spreads over a folder has one main file, which `recognise` and `read` are given; its `siblings` and
    `folder` lead to the rest. File names are glob patterns, on disk and on the Hub alike.
    """

    name: str  # for `format=`
    read: Callable[[File, LoadOptions], Spec]  # raises FormatError if the file turns out not to be of this format
    recognise: Callable[[File], Match] = lambda file: Match.NO  # from the name and head, unless the file is small
    files: tuple[str, ...] = ()  # a folder's files that are its tokenizer, whatever they hold
    maybe_files: tuple[str, ...] = ()  # failing those, files that count if `recognise` is certain of them
    needs: tuple[str, ...] = ()  # other files that `read` opens beside the main one
    id_tables: tuple[str, ...] = ()  # in a folder, the first of these symbol tables gives the ids
    also: tuple[str, ...] = ()  # other values of `format=` under which it may read a file
    options: tuple[str, ...] = ()  # fields of LoadOptions that are refused for any format that does not list them

    def answers_to(self, format: str | None) -> bool:
        """Return whether the entry may read a file when `load` is given this `format`."""
        return format is None or format in (self.name, *self.also)
