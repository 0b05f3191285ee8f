"""Fetching files from the Hugging Face Hub. `huggingface_hub` makes every request and fills its own cache.

That cache does not show whether a model's files are all there, so vocable keeps each commit's list of files in the
client's assets folder.

A string of the form `owner/name` goes to the Hub if there is no such file, no folder `owner`, and the name does not
end like a model file. So do the old names with no owner, such as `gpt2` and `bert-base-uncased`. This goes through
`huggingface_hub`, with `HF_TOKEN`, `HF_ENDPOINT` and `HF_HUB_OFFLINE`.

The model's files are listed, those that a folder's rule looks at or a config names are fetched, and the folder in
the cache is read like any other. Weights are fetched only where they hold the tokenizer and no smaller file comes
first, as with a `.nemo` or a lone GGUF. A mirror that cannot list files is asked for the fixed names, so it hides a
model that has a name of its own.

`huggingface_hub` makes the requests and retries after a passing fault, so its proxy and timeout settings apply.
Offline, or if the Hub fails or does not answer within `limits.HUB_SECONDS`, the cache is used if it holds every
file that counts. Otherwise `FileError` names the file and the cause. A `revision` that is a cached commit needs no
request.
"""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Any, NoReturn
from urllib.parse import quote

from vocable import limits
from vocable._io.atomic import write_folder
from vocable._io.files import read_output
from vocable.errors import FileError, MissingFileError, VocableError, shown

MAIN_FILE = "tokenizer.json"
_COMMIT = r"[0-9a-f]{40}"
_HEAD_BYTES = 1 << 16
_RETRY_STATUSES = (408, 429, 500, 502, 503, 504)  # Older clients retry only 503 unless they are told.
# A cache with no list of files counts as complete if it holds one of these keys, and the client has either fetched
# each of that key's sidecar files or recorded that it does not exist.
_SIDECARS = {
    "tokenizer.json": ("tokenizer_config.json",),
    "tokenizer_config.json": ("tokenizer.json", "special_tokens_map.json", "added_tokens.json"),
}


class _NotCached(Exception):
    """The cache cannot stand in for the Hub. The message says why."""


@dataclass(frozen=True)
class Snapshot:
    """One commit of a model. Names are paths from its top folder, with `/`."""

    repo: str
    commit: str
    files: Mapping[str, int]  # each file's size in bytes, or 0 where the Hub does not say
    token: str | bool | None = None
    online: bool = True

    @property
    def folder(self) -> str:
        """Where `get` puts the files."""
        return _locate_cached(self.repo, "snapshots", self.commit)

    def get(self, names: Iterable[str]) -> None:
        """Bring each of `names` that the model has into `folder`."""
        for name in names:
            if name in self.files and not os.path.isfile(f"{self.folder}/{name}"):
                if not self.online:
                    raise _NotCached(f"the cache lacks its {name}")
                _download(self.repo, name, self.commit, self.token)

    def head(self, name: str) -> bytes:
        """Return the first 64 KB of a file, without fetching the rest."""
        if os.path.isfile(path := f"{self.folder}/{name}"):
            with open(path, "rb") as file:
                return file.read(_HEAD_BYTES)
        asset = _locate_asset(self.repo, self.commit, name)
        if not (head := _read(asset) or _read(_locate_cached(self.repo, ".vocable", self.commit, name))):
            if not self.online:
                raise _NotCached(f"the cache lacks its {name}")
            _write(asset, head := self._fetch_head(name))
        return head

    def _fetch_head(self, name: str) -> bytes:
        from huggingface_hub import hf_hub_url

        client, url = _import_utils(), hf_hub_url(self.repo, name, revision=self.commit)
        headers = client.build_hf_headers(token=self.token) | {"Range": f"bytes=0-{_HEAD_BYTES - 1}"}
        options = {"headers": headers, "timeout": limits.HUB_FILE_SECONDS, "retry_on_status_codes": _RETRY_STATUSES}
        # The answer is streamed because a server may ignore Range. Clients before 1.0 stream with `requests`.
        if uses_httpx := hasattr(client, "http_stream_backoff"):
            request = client.http_stream_backoff("GET", url, **options)
        else:
            request = closing(client.http_backoff("GET", url, stream=True, **options))
        with request as response:
            client.hf_raise_for_status(response)
            return bytes(next((response.iter_bytes if uses_httpx else response.iter_content)(_HEAD_BYTES), b""))


def fetch(
    repo: str,
    gather: Callable[[Snapshot], object],
    *,
    revision: str | None = None,
    token: str | bool | None = None,
    subfolder: str = "",
    usual: Iterable[str] = (),
) -> str:
    """Return the cache folder of `repo`, once it holds every file that `gather` asks for.

    A mirror that cannot list a model is asked for the `usual` names in `subfolder`. In offline mode, or if the Hub
    fails or does not answer in time, the cache is used, provided that it holds all of those files.
    Raises MissingFileError if there is no such model, FileError for other failures, and what `gather` raises.
    """
    from huggingface_hub import errors

    wanted, paths = revision or "main", [f"{subfolder}/{name}".lstrip("/") for name in usual]
    try:
        _import_utils().validate_repo_id(repo)
    except errors.HFValidationError as error:
        raise MissingFileError(f"{repo}: there is no such file or folder, and it is no Hub id: {error}") from None
    commit = wanted if re.fullmatch(_COMMIT, wanted) else _read(_locate_cached(repo, "refs", wanted)).decode("latin-1")
    commit = commit.strip()

    def use_cache() -> str:
        if not re.fullmatch(_COMMIT, commit):
            raise _NotCached("it is not on disk or in the cache")
        files = _read_listing(repo, commit, paths) or _infer_listing(repo, commit, subfolder)
        gather(cached := Snapshot(repo, commit, files, online=False))
        return cached.folder

    folder = None
    with suppress(_NotCached, VocableError):
        folder = use_cache()
    if folder and commit == wanted and _read_listing(repo, commit, paths):
        return folder  # A commit never changes.
    try:
        listed = _list_repo(repo, wanted, token, retry=folder is None)
        snapshot = listed or _probe_repo(repo, wanted, token, paths)
        # The list is saved first, so that a download that breaks off is never taken for the whole model.
        listing = {"only": None if listed else paths, "files": {n: {"size": s} for n, s in snapshot.files.items()}}
        _write(_locate_asset(repo, f"{snapshot.commit}.json"), json.dumps(listing).encode())
        gather(snapshot)
    except VocableError:
        raise
    except errors.RevisionNotFoundError:
        raise MissingFileError(f"{repo}: the Hub has no revision {shown(wanted)} of this model") from None
    except Exception as error:  # The client's HTTP library, and so its exceptions, change between versions.
        try:
            return folder or use_cache()
        except _NotCached as lack:
            _raise_for(error, repo, str(lack))
    if snapshot.commit != commit:
        # Asking for a file by the revision's name makes the client record which commit that is, for offline use.
        with suppress(Exception):
            _download(repo, next(n for n in snapshot.files if os.path.isfile(f"{snapshot.folder}/{n}")), wanted, token)
    return snapshot.folder


def fetch_file(repo: str, name: str) -> str:
    """Return the path of one file that never changes: from the cache if it is there. Raises as `fetch` does."""
    from huggingface_hub import try_to_load_from_cache

    if isinstance(path := try_to_load_from_cache(repo, name), str):
        return path
    return os.path.join(fetch(repo, lambda snapshot: snapshot.get([name]), usual=[name]), name)


def _import_utils() -> Any:
    from huggingface_hub import utils

    return utils


def _choose_timeout() -> float:
    return float(os.environ.get("HF_HUB_ETAG_TIMEOUT") or limits.HUB_SECONDS)


def _download(repo: str, name: str, revision: str, token: str | bool | None) -> None:
    from huggingface_hub import hf_hub_download

    hf_hub_download(repo, name, revision=revision, token=token, etag_timeout=_choose_timeout())


def _list_repo(repo: str, revision: str, token: str | bool | None, *, retry: bool) -> Snapshot | None:
    """Return the model as the Hub lists it, or None if this server serves only files."""
    from huggingface_hub import constants, errors

    client = _import_utils()
    try:
        # This is the request that `model_info` makes, but that function never retries.
        response = client.http_backoff(
            "GET",
            f"{constants.ENDPOINT}/api/models/{repo}/revision/{quote(revision, safe='')}?blobs=true",
            headers=client.build_hf_headers(token=token),
            timeout=_choose_timeout(),
            max_retries=5 if retry else 0,
            retry_on_status_codes=_RETRY_STATUSES,
        )
        client.hf_raise_for_status(response)
    except (errors.RepositoryNotFoundError, errors.RevisionNotFoundError):
        raise
    except Exception as error:
        if _find_status(error) in (400, 404, 405, 501):
            return None
        raise
    info = response.json()
    if info.get("siblings") is None or not re.fullmatch(_COMMIT, info.get("sha") or ""):
        return None
    files = {file["rfilename"]: file.get("size") or 0 for file in info["siblings"] if _is_inside(file["rfilename"])}
    return Snapshot(repo, info["sha"], files, token)


def _is_inside(name: str) -> bool:
    return not {"", ".."}.intersection(re.split(r"[/\\:]", name))


def _probe_repo(repo: str, revision: str, token: str | bool | None, names: list[str]) -> Snapshot:
    """Return a snapshot of those `names` that exist, by asking for each in turn."""
    from concurrent.futures import ThreadPoolExecutor
    from inspect import signature

    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    options: dict[str, Any] = {"token": token, "timeout": _choose_timeout()}
    if "retry_on_errors" in signature(get_hf_file_metadata).parameters:  # Older clients lack it.
        options["retry_on_errors"] = True

    def probe(name: str) -> Any:
        try:
            return get_hf_file_metadata(hf_hub_url(repo, name, revision=revision), **options)
        except Exception as error:
            if _find_status(error) != 404:
                raise
            return error

    with ThreadPoolExecutor(8) as pool:
        answers = dict(zip(names, pool.map(probe, names), strict=True))
    if not (found := {name: answer for name, answer in sorted(answers.items()) if not isinstance(answer, Exception)}):
        raise answers[names[0]]
    commits = {metadata.commit_hash for metadata in found.values() if metadata.commit_hash}
    if len(commits) != 1 or not re.fullmatch(_COMMIT, commit := commits.pop()):
        raise ConnectionError("the server does not say which commit its files are of")
    return Snapshot(repo, commit, {name: metadata.size or 0 for name, metadata in found.items()}, token)


def _read_listing(repo: str, commit: str, usual: Sequence[str]) -> dict[str, int]:
    """Return each file's size from a saved list that covers the `usual` paths, or nothing if there is no such list."""
    # Earlier releases saved the list in `.vocable`, and recent clients keep their own in `trees`.
    name = f"{commit}.json"
    for path in (_locate_asset(repo, name), *(_locate_cached(repo, place, name) for place in (".vocable", "trees"))):
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            listing = json.loads(_read(path))
            # A list from a probe has the paths that were tried under "only".
            if listing.get("only") is None or {*usual} <= {*listing["only"]}:
                return {name: int(entry["size"]) for name, entry in listing["files"].items()}
    return {}


def _infer_listing(repo: str, commit: str, subfolder: str) -> dict[str, int]:
    """Return the files in a cache that another program filled. Raises _NotCached unless they are surely complete."""
    folders = (_locate_cached(repo, place, commit, subfolder) for place in ("snapshots", ".no_exist"))
    held, absent = (os.listdir(path) if os.path.isdir(path) else [] for path in folders)
    if not any(name in held and {*held, *absent}.issuperset(others) for name, others in _SIDECARS.items()):
        raise _NotCached("the cache may hold only some of its tokenizer's files")
    return {f"{subfolder}/{name}".lstrip("/"): 0 for name in held}


def _locate_cached(repo: str, *parts: str) -> str:
    from huggingface_hub import constants

    return os.path.join(constants.HF_HUB_CACHE, "--".join(["models", *repo.split("/")]), *parts)


def _locate_asset(repo: str, *parts: str) -> str:
    from huggingface_hub import constants

    return os.path.join(constants.HF_ASSETS_CACHE, "vocable", repo.replace("/", "--"), *parts)


def _read(path: str) -> bytes:
    try:
        return read_output(path)
    except VocableError:
        return b""


def _write(path: str, data: bytes) -> None:
    with suppress(VocableError):  # A read-only home must not stop a load.
        if _read(path) != data:
            write_folder(os.path.dirname(path), {os.path.basename(path): data})


def _walk_causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__


def _find_response(error: Exception) -> object:
    responses = (getattr(cause, "response", None) for cause in _walk_causes(error))
    return next((response for response in responses if response is not None), None)


def _find_status(error: Exception) -> int | None:
    return getattr(_find_response(error), "status_code", None)


def _raise_for(error: Exception, repo: str, state: str) -> NoReturn:
    from huggingface_hub import errors

    status, causes = _find_status(error), list(_walk_causes(error))
    if isinstance(error, errors.GatedRepoError):
        raise FileError(f"{repo}: this model is gated. Accept its terms on the Hub, then set HF_TOKEN.") from None
    if status in (401, 403, 404):
        said = getattr(_find_response(error), "headers", {}).get("X-Error-Message")
        raise MissingFileError(
            f"{repo}: there is no such file or folder, and the Hub has no such model or file for you "
            f"(HTTP {status}{f': {shown(said, 200)}' if said else ''}). For a private one, set HF_TOKEN."
        ) from None
    if any(isinstance(cause, errors.OfflineModeIsEnabled) for cause in causes):
        cause = "the Hub cannot be reached: offline mode is on"
    elif any("Timeout" in type(cause).__name__ for cause in causes):
        cause = "the Hub cannot be reached: no answer in time"
    elif status:
        cause = f"the Hub answers with HTTP {status}"
    else:  # The client blames the connection even for a full disk or a bad certificate, so show the first cause.
        cause = f"fetching it failed: {(str(causes[-1]) or type(causes[-1]).__name__).splitlines()[0][:300]}"
    raise FileError(f"{repo}: {state}, and {cause}") from None
