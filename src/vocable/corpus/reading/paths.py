"""Which files a path, folder or glob stands for."""

import errno
import os
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from vocable._io import compression
from vocable._io.compression import bare_name
from vocable._io.files import make_file_error
from vocable._io.sinks import wrap_os_errors
from vocable._util.messages import format_count
from vocable.corpus.parts_folder import holds_parts
from vocable.errors import MissingFileError

STDIN = "-"
SUFFIXES = (".txt", ".text", ".jsonl", ".ndjson", ".json", ".list", ".tsv", ".csv", ".parquet", ".arrow")
_KALDI_FILES = frozenset({"wav.scp", "feats.scp", "utt2spk", "segments"})


def are_paths(items: Sequence[object]) -> bool:
    """Return whether a list names files rather than holding texts.

    It does if any item is a Path, or if each exists or is one word with a corpus file's suffix. It also does if one
    is a file and each other is one word, or lies in a folder that exists. A mistyped name is then an error, and never
    a line of the corpus.

    >>> are_paths(["no/such/file.txt"]), are_paths(["open the file.txt"]), are_paths(["."])
    (True, False, False)
    """
    items = items[:1000]  # enough to tell, and a list of texts may have millions
    if any(isinstance(item, os.PathLike) for item in items):
        return True
    names: list[Any] = list(items)
    if not names or not all(map(_may_be_path, names)):
        return False
    sure = list(filter(_is_path, names))
    # In a long list of words, one such as "test" may happen to name something in the working folder.
    are_words = len(names) > 2 * len(sure) + 1 and not any(re.search(r"\w[/\\.]\w", name) for name in sure)
    return len(sure) == len(names) or (not are_words and any(map(os.path.exists, sure)))


def _may_be_path(item: Any) -> bool:
    if not isinstance(item, str) or len(item) > 4096 or not item.strip("./\\") or "://" in item:
        return False
    is_spaced_name = item.lower().endswith(SUFFIXES) or os.path.isdir(os.path.dirname(item))
    return len(item.split()) == 1 or is_spaced_name or os.path.exists(item)


def _is_path(name: str) -> bool:
    is_named_so = name.lower().endswith(SUFFIXES + compression.SUFFIXES) or name.endswith(("/text", "/*"))
    return os.path.exists(name) or (is_named_so and len(name.split()) == 1)


def expand(path: str, note: Callable[[str], None]) -> list[str]:
    """Return the files that `path` stands for, in a fixed order. Raises FileError if there are none."""
    if path == STDIN or (os.path.exists(path) and not os.path.isdir(path)):
        return [path]
    if os.path.isdir(path):
        return _list_corpus_files(path, note)
    if any(mark in path for mark in "*?[") and "\0" not in path:
        import glob

        if matches := sorted(glob.glob(path, recursive=True)):
            # `**` finds a folder and also what is in it.
            files = [match for match in matches if not os.path.isdir(match)] if "**" in path else []
            return files or [file for match in matches if os.path.exists(match) for file in expand(match, note)]
        raise MissingFileError(f"{path}: no file matches")
    raise make_file_error(FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT)), path, action="read")


def _list_corpus_files(folder: str, note: Callable[[str], None]) -> list[str]:
    files: list[str] = []
    others: list[str] = []
    for path, is_corpus in _walk(folder, set()):
        (files if is_corpus else others).append(path)
    if not files:
        raise MissingFileError(f"{folder}: no corpus file in this folder. Name the files, or use a glob.")
    if others:
        note(
            f"{folder}: reading {format_count(len(files), 'file')}, and leaving out {len(others):,} such as {others[0]}"
        )
    return files


def _walk(folder: str, seen: set[str]) -> Iterator[tuple[str, bool]]:
    if (real := os.path.realpath(folder)) in seen:  # links can form a loop
        return
    seen.add(real)
    with wrap_os_errors(folder, "read"):
        names = sorted(name for name in os.listdir(folder) if not name.startswith("."))
    # In a Kaldi data folder, the other files hold no transcripts and the subfolders repeat them.
    is_kaldi = "text" in map(bare_name, names) and not _KALDI_FILES.isdisjoint(names)
    # Beside its rows, `datasets` keeps settings, and caches of changed rows.
    is_dataset = {"state.json", "dataset_info.json"} <= set(names)
    for name in names:
        path, bare = os.path.join(folder, name), bare_name(name)
        if is_kaldi:
            yield path, bare == "text"
        elif is_dataset:
            yield path, re.fullmatch(r"(?!cache-|indices).*\.arrow", name) is not None
        elif os.path.isdir(path):  # a folder of parts holds ids; reading it would also break a resumed run
            yield from [(path, False)] if holds_parts(path) else _walk(path, seen)
        else:
            is_about = bare.startswith(("readme", "license", "_success", "dataset_dict.json", "dataset_info"))
            yield path, not is_about and (bare.endswith(SUFFIXES) or "." not in bare)
