"""Writing a tokenizer's files into a folder that may hold those of an earlier one."""

import os
import re
import warnings
from collections.abc import Mapping
from fnmatch import fnmatchcase
from itertools import count

from vocable._io import inputs
from vocable._io.atomic import write_folder, write_together
from vocable._io.files import StrPath, read_output
from vocable._io.sinks import wrap_os_errors
from vocable.errors import UsageError, VocableError, VocableWarning
from vocable.export import transformers_folder
from vocable.export.draft import write_scratch_folder
from vocable.formats.format_entry import LoadOptions, Match
from vocable.formats.huggingface import sidecars
from vocable.formats.own import stored
from vocable.formats.source_file import File
from vocable.formats.sources import registry
from vocable.formats.sources.any_source import read_spec
from vocable.spec import Spec

# The names that vocable itself gives to a tokenizer's files in a folder, and to what a lang dir derives from them.
_MODELS = ("vocable.json", "bpe.model", "bbpe.model", "bpe.vocab", "bbpe.vocab", "tokens.txt", "units.txt")
_LEXICONS = ("lexicon.txt", "lexicon_disambig.txt", "L.fst.txt", "L_disambig.fst.txt")
# What icefall and k2 compile from a lexicon. They read these, and not the files that they came from.
_GRAPHS = ("L.pt", "Linv.pt", "L_disambig.pt", "LG.pt", "HLG*.pt", "L*.fst", "H.fst", "HL.fst", "HLG.fst")
_CONFIG = "train.yaml"


def write_tokenizer_folder(folder: StrPath, contents: Mapping[str, bytes], spec: Spec) -> None:
    """Write `contents`, the files of `spec`, all or none, so that loading `folder` gives no other tokenizer.

    In a config that is there, only the tokenizer's keys change. An earlier tokenizer's files under vocable's own
    names are renamed to NAME.old, with a warning. Raises UsageError for any other file that `load` would prefer,
    FormatError for a config that cannot be changed, and what `write_folder` raises.
    """
    folder, contents = os.fspath(folder), dict(contents)
    with wrap_os_errors(folder, "list"):
        names = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
    others = [name for name in names if name not in contents and os.path.isfile(os.path.join(folder, name))]
    _refuse_rivals(folder, [name for name in others if name not in _MODELS], contents, spec)
    stale = find_stale_files(folder, others, spec)
    if _CONFIG in contents and _CONFIG in names:
        from vocable.export.wenet_config import merge_config

        path = os.path.join(folder, _CONFIG)
        contents[_CONFIG] = merge_config(read_output(path), contents[_CONFIG], where=path)
    if (name := sidecars.CONFIG) in contents and name in names:
        path = os.path.join(folder, name)
        contents[name] = transformers_folder.merge_config(read_output(path), contents[name], spec, where=path)
    if "lexicon_disambig.txt" in others:
        old = read_output(os.path.join(folder, "tokens.txt"))
        if stale or not re.fullmatch(rb"(#[0-9]+ [0-9]+\n)*", old.removeprefix(contents.get("tokens.txt", old))):
            stale += [name for name in _LEXICONS if name in others]
        elif "tokens.txt" in contents:
            contents["tokens.txt"] = old  # with the symbols that the lexicons need
    sources = ("tokens.txt", "words.txt", "lexicon.txt", "lexicon_disambig.txt", "L_disambig.fst.txt")
    if stale or any(name in contents and read_output(os.path.join(folder, name)) != contents[name] for name in sources):
        stale += [name for name in others if any(fnmatchcase(name, pattern) for pattern in _GRAPHS)]
    if sidecars.CONFIG in contents and "chat_template" in sidecars.config_of(spec):  # the file would outrank it
        stale += [name for name in others if name == sidecars.CHAT_TEMPLATE]
    with write_together() as changes:
        for inner in {os.path.dirname(name) for name in contents} - {""}:
            changes.make_folder(os.path.join(folder, inner))
        write_folder(folder, contents)
        if stale:
            suffixes = (f".old{number if number > 1 else ''}" for number in count(1))
            suffix = next(suffix for suffix in suffixes if not any(name + suffix in names for name in stale))
            for path in (os.path.join(folder, name) for name in stale):
                changes.remove(path, keep_as=path + suffix)
            message = f"{folder}: these no longer fit the new files, and now end in {suffix}: {', '.join(stale)}"
            warnings.warn(message, VocableWarning, stacklevel=2)


def find_stale_files(folder: str, names: list[str], spec: Spec) -> list[str]:
    """Return those of `names` that vocable's folders use, and that hold another tokenizer than `spec`."""
    return [name for name in names if name in _MODELS and not _holds_same_tokenizer(os.path.join(folder, name), spec)]


def find_stale_beside(path: str, spec: Spec) -> list[str]:
    """Return the files of another tokenizer that lie beside `path`, if it is one of a folder's usual files."""
    folder, own = os.path.split(path)
    names = [name for name in _MODELS if name != own and os.path.isfile(os.path.join(folder, name))]
    return find_stale_files(folder, names, spec) if own in _MODELS else []


def _refuse_rivals(folder: str, names: list[str], contents: Mapping[str, bytes], spec: Spec) -> None:
    # The files are written out because a format may look at those beside the one that it is asked about.
    with write_scratch_folder(contents) as draft:
        ours = min(_rank(File(os.path.join(draft, name), siblings=list(contents))) for name in contents)
    for name in names:
        path = os.path.join(folder, name)
        if (
            not name.startswith(".")
            and _rank(File(path, siblings=names)) <= ours
            and not _holds_same_tokenizer(path, spec)
        ):
            raise UsageError(
                f"{path} holds another tokenizer, and loading the folder would find it before the new one. "
                "Move it away, or write to another folder."
            )


def _rank(file: File) -> int:
    """Return the place in the table of the first format that takes `file` for a folder's tokenizer."""
    with inputs.protect():  # looking at a file does not make it an input
        for rank, entry in enumerate(registry.TABLE):
            if any(fnmatchcase(file.name, pattern) for pattern in entry.files) or (
                any(fnmatchcase(file.name, pattern) for pattern in entry.maybe_files)
                and entry.recognise(file) == Match.CERTAIN
            ):
                return rank
    return len(registry.TABLE)


def _holds_same_tokenizer(path: str, spec: Spec) -> bool:
    """Return whether the file holds `spec`, as far as its format can say."""
    try:
        with inputs.protect(), warnings.catch_warnings():
            warnings.simplefilter("ignore", VocableWarning)
            other = read_spec(os.path.abspath(path), LoadOptions())[0]
            if stored.recognise(File(path)) == Match.CERTAIN:
                return stored.write(other) == stored.write(spec)
    except VocableError:
        return False
    return any(
        vocabulary is not None and list(vocabulary.spelled()) == list(other.vocabulary.spelled())
        for vocabulary in (spec.vocabulary, spec.pieces)
    )
