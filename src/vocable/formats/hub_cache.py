"""What vocable keeps in the Hub's cache beside a model's files: the list of them, which shows when some are missing."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress

from vocable._io.atomic import write_folder
from vocable._io.files import read_output
from vocable.errors import VocableError

COMMIT = r"[0-9a-f]{40}"
_OWN = ".vocable"
# With no list, a cache is whole if it holds one of these files, and knows of each of its others whether it exists.
_TELLING = {
    "tokenizer.json": ("tokenizer_config.json",),
    "tokenizer_config.json": ("tokenizer.json", "special_tokens_map.json", "added_tokens.json"),
}


class Cache:
    """The folder of one model in the cache. It may be read-only: what cannot be written is not kept."""

    def __init__(self, repo: str) -> None:
        from huggingface_hub import constants

        self._root = os.path.join(constants.HF_HUB_CACHE, "--".join(["models", *repo.split("/")]))

    def snapshot(self, commit: str) -> str:
        """Return the folder that holds the files of `commit`."""
        return os.path.join(self._root, "snapshots", commit)

    def commit(self, revision: str) -> str | None:
        """Return the commit that `revision` last stood for, if it is known."""
        found = revision if re.fullmatch(COMMIT, revision) else self._read("refs", revision).decode("latin-1").strip()
        return found if re.fullmatch(COMMIT, found) else None

    def keep_commit(self, revision: str, commit: str) -> None:
        """Note that `revision` stands for `commit`, as the Hub's client does."""
        if self.commit(revision) != commit and ".." not in revision:
            self._write(commit.encode(), "refs", revision)

    def files(self, commit: str, subfolder: str, usual: Sequence[str]) -> dict[str, int] | None:
        """Return the size of each file of `commit` (0 if unknown), or None if the cache cannot tell what they are.

        The answer covers at least the `usual` paths, which lie in `subfolder`.
        """
        for place in (_OWN, "trees"):  # the second is the client's own list, in recent versions
            with suppress(ValueError, LookupError, TypeError, AttributeError):
                listing = json.loads(self._read(place, f"{commit}.json"))
                if listing.get("only") is None or {*usual} <= {*listing["only"]}:
                    return {name: int(entry["size"]) for name, entry in listing["files"].items()}
        folder, absent = (os.path.join(self._root, place, commit, subfolder) for place in ("snapshots", ".no_exist"))
        held, lacked = (os.listdir(path) if os.path.isdir(path) else [] for path in (folder, absent))
        if any(name in held and {*held, *lacked}.issuperset(others) for name, others in _TELLING.items()):
            return {f"{subfolder}/{name}".lstrip("/"): 0 for name in held}
        return None

    def keep_files(self, commit: str, files: Mapping[str, int], *, only: Sequence[str] | None) -> None:
        """Keep the list of files. `only` has the paths that were tried, if the server gave no list."""
        listing = {"only": only, "files": {name: {"size": size} for name, size in files.items()}}
        self._write(json.dumps(listing).encode(), _OWN, f"{commit}.json")

    def head(self, commit: str, name: str) -> bytes:
        """Return the start of a large file, or nothing if it was not kept."""
        return self._read(_OWN, commit, name)

    def keep_head(self, commit: str, name: str, head: bytes) -> None:
        """Keep the start of a large file."""
        self._write(head, _OWN, commit, name)

    def _read(self, *parts: str) -> bytes:
        try:
            return read_output(os.path.join(self._root, *parts))
        except VocableError:
            return b""

    def _write(self, data: bytes, *parts: str) -> None:
        folder, name = os.path.split(os.path.join(self._root, *parts))
        with suppress(VocableError):
            if self._read(*parts) != data:
                write_folder(folder, {name: data})
