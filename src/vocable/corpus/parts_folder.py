"""A folder of parts: its names, its index, and what may be removed from it.

docs/reference/stored-format.md has the format.
"""

import json
import os
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from vocable._io.atomic import write_bytes
from vocable._io.files import StrPath
from vocable._io.sinks import wrap_os_errors
from vocable.engine.base import BaseTokenizer
from vocable.errors import FormatError, MissingFileError, UnsupportedError, UsageError, shown

FORMAT, VERSION = "vocable-parts", 1
INDEX = "index.json"
RECORDS = ".vocable-parts"  # holds a record of each part that is whole, and the mark of the run that is under way
_PART = r"part-[0-9]{6,}-[0-9a-f]{16}(\.[a-z0-9]+)+"
# The names of parts, and of the temporary files that a killed writer leaves.
_OURS = re.compile(rf"{_PART}|\.({_PART}|index\.json\.[0-9a-f]{{8}})\.(part|old|unfinished)")


def part_paths(folder: StrPath) -> list[str]:
    """Return the file of each part that `encode_parts` wrote to `folder`, in order. Of several, it is that of the ids.

    Args:
        folder: The folder of parts.

    Raises:
        MissingFileError: The run did not finish.
        FormatError: A part is missing, or has another size than the index says.
        UnsupportedError: A later version of vocable wrote the index.

    Examples:
        >>> from pathlib import Path
        >>> _ = Path("lines.txt").write_text("hello world")
        >>> tok = vocable.train(["hello world"], kind="char")
        >>> done = vocable.corpus.encode_parts(tok, "lines.txt", "ids")
        >>> len(vocable.corpus.part_paths("ids"))
        1
    """
    folder, paths = os.fspath(folder), []
    index = os.path.join(folder, INDEX)
    if os.path.isdir(folder) and not os.path.exists(index):
        raise MissingFileError(f"{folder}: there is no {INDEX}, so the run did not finish. Run the encoding again.")
    try:
        for part in _read_index(index)["parts"]:
            paths.append(os.path.join(folder, part["files"][0]["name"]))
            for file in part["files"]:
                if not re.fullmatch(_PART, file["name"]):
                    raise FormatError(f"{index}: {shown(file['name'])} is not the name of a part")
                path = os.path.join(folder, file["name"])
                if not os.path.isfile(path) or os.path.getsize(path) != file["bytes"]:
                    raise FormatError(f"{path}: this part is missing or has changed. Run the encoding again.")
    except (LookupError, TypeError):
        raise FormatError(f"{index}: the list of parts is damaged") from None
    return paths


def check_tokenizer(paths: Collection[str], tokenizer: BaseTokenizer) -> None:
    """Raise FormatError if one of `paths` is a folder of parts, or a part in one, that another tokenizer made."""
    named = {path for path in paths if holds_parts(path)}
    around = {os.path.dirname(path) for path in paths if re.fullmatch(_PART, os.path.basename(path))}
    for folder in sorted(named | around):
        if not os.path.exists(path := os.path.join(folder, INDEX)):
            continue
        from vocable.corpus.fingerprints import is_made_by

        # An early index's hash may differ although the ids do not, so naming the part files skips that check.
        is_sure = "vocabulary" in (index := _read_index(path))
        if (is_sure or folder in named) and not is_made_by(index, tokenizer):
            other = "" if is_sure else f" If it is the same one, name the parts: {os.path.join(folder, 'part-*')}"
            raise FormatError(f"{path}: these parts were made with another tokenizer. Name that model.{other}")


def _read_index(path: str) -> dict[str, Any]:
    with wrap_os_errors(path, "read"), open(path, "rb") as file:
        data = file.read()
    try:
        index = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise FormatError(f"{path}: not valid JSON: {error}") from None
    if not isinstance(index, dict) or index.get("format") != FORMAT:
        raise FormatError(f"{path}: this is not an index of parts")
    if index.get("version") != VERSION:
        raise UnsupportedError(
            f"{path}: this is version {shown(index.get('version'))}, and this vocable reads {VERSION}. Upgrade it."
        )
    return index


def holds_parts(folder: str) -> bool:
    """Return whether `encode_parts` wrote to `folder`, to the end or not."""
    with suppress(OSError, ValueError), open(os.path.join(folder, INDEX), "rb") as file:
        return FORMAT.encode() in file.read(100)
    return os.path.isdir(os.path.join(folder, RECORDS))


def check_folder(folder: str, sources: Collection[str]) -> None:
    """Raise UsageError unless parts may go to `folder`, where those of another run would be removed."""
    inside = os.path.join(os.path.realpath(folder), "")
    for source in sources:
        if os.path.realpath(source).startswith(inside):
            raise UsageError(f"{source} is an input, and lies in the folder for the parts. Name another folder.")
    if os.path.exists(folder) and not holds_parts(folder):
        with wrap_os_errors(folder):
            if names := sorted(os.listdir(folder)):
                raise UsageError(f"{folder}: this folder holds other files, such as {shown(names[0])}. Name a new one.")


def new_mark(folder: str) -> str:
    """Return the path of a file whose presence will say that one run, and no other, may write to `folder`."""
    return os.path.join(folder, RECORDS, f"run-{os.urandom(8).hex()}")


@contextmanager
def claim_folder(folder: str, mark: str) -> Iterator[None]:
    """Create the file `mark` for the block. Remove the old index, and any earlier run's mark, which stops that run."""
    records = os.path.join(folder, RECORDS)
    with wrap_os_errors(folder):
        os.makedirs(records, exist_ok=True)
        for name in os.listdir(records):
            if name.startswith("run-"):
                _remove(os.path.join(records, name))
        _remove(os.path.join(folder, INDEX))
    try:
        with wrap_os_errors(folder), open(mark, "xb"):
            pass
        yield
    finally:
        with suppress(OSError):
            os.unlink(mark)


def finish(folder: str, index: dict[str, Any]) -> None:
    """Remove every part that `index` does not list, and then write it."""
    names = {file["name"] for part in index["parts"] for file in part["files"]}
    names |= {record_name(name) for name in names}
    for place in (folder, os.path.join(folder, RECORDS)):
        with wrap_os_errors(place):
            for name in os.listdir(place):
                if _OURS.fullmatch(name) and name not in names:
                    _remove(os.path.join(place, name))
    text = json.dumps({"format": FORMAT, "version": VERSION, **index}, indent=1)
    write_bytes(os.path.join(folder, INDEX), f"{text}\n".encode())


def record_name(name: str) -> str:
    """Return the name of the record of the part that has a file called `name`."""
    return f"{name.partition('.')[0]}.json"


def _remove(path: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(path)
