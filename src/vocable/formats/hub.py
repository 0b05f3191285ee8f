"""Fetching files from the Hugging Face Hub into its cache."""

import os
import re
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import NoReturn, TypeAlias, TypeVar

from vocable import limits
from vocable.errors import FileError, MissingFileError, VocableError, shown
from vocable.formats.hub_cache import COMMIT, Cache

T = TypeVar("T")
MAIN_FILE = "tokenizer.json"
_HEAD_BYTES = 1 << 16
_BUSY = (429, 502, 503, 504)
_PAUSES = (0.5, 1.0, 2.0, 4.0)  # seconds before each new try, unless the server names its own
_CONNECTIONS = 8


class _NotCached(Exception):
    pass


@dataclass(frozen=True)
class Snapshot:
    """One commit of a model. Names are paths from its top folder, with `/`."""

    repo: str
    commit: str
    files: Mapping[str, int]  # each one's size, or 0 where the Hub does not say
    token: str | bool | None = None
    online: bool = True

    @property
    def folder(self) -> str:
        """Where `get` puts the files."""
        return Cache(self.repo).snapshot(self.commit)

    def get(self, names: Iterable[str]) -> None:
        """Bring each of `names` that the model has into `folder`."""
        from huggingface_hub import hf_hub_download

        lacking = [name for name in names if name in self.files and not os.path.isfile(f"{self.folder}/{name}")]
        if lacking and not self.online:
            raise _NotCached(lacking[0])
        download = partial(hf_hub_download, self.repo, revision=self.commit, token=self.token)
        _each(lambda name: _retried(limits.HUB_FILE_SECONDS, lambda: download(name)), lacking)

    def head(self, name: str) -> bytes:
        """Return the first 64 KB of a file, without fetching the rest."""
        cache = Cache(self.repo)
        if os.path.isfile(path := f"{self.folder}/{name}"):
            with open(path, "rb") as file:
                return file.read(_HEAD_BYTES)
        if not (head := cache.head(self.commit, name)):
            if not self.online:
                raise _NotCached(name)
            cache.keep_head(self.commit, name, head := _retried(limits.HUB_FILE_SECONDS, lambda: self._start(name)))
        return head

    def _start(self, name: str) -> bytes:
        from urllib.request import Request, urlopen

        from huggingface_hub import hf_hub_url
        from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined, unused-ignore]

        url = hf_hub_url(self.repo, name, revision=self.commit)
        request = Request(url, headers={"Range": f"bytes=0-{_HEAD_BYTES - 1}"})
        for key, value in build_hf_headers(token=self.token).items():
            request.add_unredirected_header(key, value)  # the token is for the Hub, not for the host that it names
        with urlopen(request, timeout=limits.HUB_SECONDS) as response:
            return bytes(response.read(_HEAD_BYTES))


Gather: TypeAlias = Callable[[Snapshot], object]  # gets the files that it wants


def fetch(
    repo: str,
    gather: Gather,
    *,
    revision: str | None = None,
    token: str | bool | None = None,
    subfolder: str = "",
    usual: Iterable[str] = (),
) -> str:
    """Return the cache folder of `repo`, once it holds every file that `gather` asks for.

    A mirror that cannot list a model is asked for the `usual` names in `subfolder`. In offline mode, or if the Hub
    fails or does not answer within `limits.HUB_SECONDS`, the cache is used, provided that it holds all of those files.
    Raises MissingFileError if there is no such model, FileError for other failures, and what `gather` raises.
    """
    from huggingface_hub import errors

    cache, wanted = Cache(repo), revision or "main"
    paths = [f"{subfolder}/{name}".lstrip("/") for name in usual]
    try:
        snapshot = _listed(repo, wanted, token)
        only = None if snapshot else paths
        snapshot = snapshot or _probed(repo, wanted, token, paths)
        # The list goes first, so that a download that breaks off is never taken for the whole model.
        cache.keep_files(snapshot.commit, snapshot.files, only=only)
        gather(snapshot)
    except errors.HFValidationError as error:
        raise MissingFileError(f"{repo}: there is no such file or folder, and it is no Hub id: {error}") from None
    except VocableError:
        raise
    except Exception as error:  # the client's HTTP library, and so its exceptions, change between versions
        commit = cache.commit(wanted)
        if commit is None:
            _raise_for(error, repo, revision, "it is not on disk or in the cache")
        if (files := cache.files(commit, subfolder, paths)) is None:
            _raise_for(error, repo, revision, "the cache may hold only some of its tokenizer's files")
        try:
            gather(Snapshot(repo, commit, files, online=False))
        except _NotCached as lack:
            _raise_for(error, repo, revision, f"the cache lacks its {lack}")
        return cache.snapshot(commit)
    cache.keep_commit(wanted, snapshot.commit)
    return snapshot.folder


def fetch_file(repo: str, name: str) -> str:
    """Return the path of one file that never changes: from the cache if it is there. Raises as `fetch` does."""
    from huggingface_hub import try_to_load_from_cache

    if isinstance(path := try_to_load_from_cache(repo, name), str):
        return path
    return os.path.join(fetch(repo, lambda snapshot: snapshot.get([name]), usual=[name]), name)


def _listed(repo: str, revision: str, token: str | bool | None) -> Snapshot | None:
    """Return the model as the Hub lists it, or None if this server serves only files."""
    from huggingface_hub import errors, model_info

    ask = partial(model_info, repo, revision=revision, token=token, files_metadata=True, timeout=limits.HUB_SECONDS)
    try:
        info = _retried(limits.HUB_SECONDS, ask)
    except (errors.RepositoryNotFoundError, errors.RevisionNotFoundError):
        raise
    except Exception as error:
        if _status(error) in (400, 404, 405, 501):
            return None
        raise
    if info.siblings is None or not re.fullmatch(COMMIT, info.sha or ""):
        return None
    files = {file.rfilename: file.size or 0 for file in info.siblings if _is_inside(file.rfilename)}
    return Snapshot(repo, str(info.sha), files, token)


def _is_inside(name: str) -> bool:
    return not {"", ".."}.intersection(re.split(r"[/\\:]", name))


def _probed(repo: str, revision: str, token: str | bool | None, names: list[str]) -> Snapshot:
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    snapshot, files, misses = Snapshot(repo, "", {}, token), {}, []

    def probe(name: str) -> str:
        ask = partial(
            get_hf_file_metadata, hf_hub_url(repo, name, revision=revision), token, timeout=limits.HUB_SECONDS
        )
        try:
            metadata = _retried(limits.HUB_SECONDS, ask)
        except Exception as error:
            if _status(error) != 404:
                raise
            misses.append(error)
            return ""
        files[name] = metadata.size or 0
        return metadata.commit_hash or ""

    commits = set(_each(probe, names)) - {""}
    if not files:
        raise misses[0]
    if len(commits) != 1 or not re.fullmatch(COMMIT, commit := commits.pop()):
        raise ConnectionError("the server does not say which commit its files are of")
    return replace(snapshot, commit=commit, files=dict(sorted(files.items())))


def _each(call: Callable[[str], T], names: list[str]) -> list[T]:
    from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(_CONNECTIONS)
    try:
        return list(pool.map(call, names))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _retried(seconds: float, call: Callable[[], T]) -> T:
    """Return `call()`, trying again while the server is busy. Each try has `seconds`."""
    for pause in _PAUSES:
        try:
            return _within(seconds, call)
        except Exception as error:
            if _status(error) not in _BUSY:
                raise
            named = str(getattr(_response(error), "headers", {}).get("Retry-After", ""))
            time.sleep(min(int(named), limits.HUB_SECONDS) if re.fullmatch("[0-9]{1,9}", named) else pause)
    return _within(seconds, call)


def _within(seconds: float, call: Callable[[], T]) -> T:
    """Return `call()`, or raise TimeoutError. A call that is given up on does not keep the process alive."""
    from concurrent.futures import Future

    result: Future[T] = Future()

    def run() -> None:
        try:
            result.set_result(call())
        except Exception as error:
            result.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return result.result(seconds)


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__


def _response(error: Exception) -> object:
    # urllib's error is its own response.
    found = (cause if hasattr(cause, "getcode") else getattr(cause, "response", None) for cause in _causes(error))
    return next((response for response in found if response is not None), None)


def _status(error: Exception) -> int | None:
    response = _response(error)
    return getattr(response, "status_code", None) or getattr(response, "code", None)


def _raise_for(error: Exception, repo: str, revision: str | None, state: str) -> NoReturn:
    from concurrent.futures import TimeoutError  # not the built-in one before Python 3.11

    from huggingface_hub import errors

    status, causes = _status(error), list(_causes(error))
    if isinstance(error, errors.RevisionNotFoundError):
        raise MissingFileError(f"{repo}: the Hub has no revision {shown(revision)} of this model") from None
    if isinstance(error, errors.GatedRepoError):
        raise FileError(f"{repo}: this model is gated. Accept its terms on the Hub, then set HF_TOKEN.") from None
    if status in (401, 403, 404):
        said = getattr(_response(error), "headers", {}).get("X-Error-Message")
        raise MissingFileError(
            f"{repo}: there is no such file or folder, and the Hub has no such model or file for you "
            f"(HTTP {status}{f': {shown(said, 200)}' if said else ''}). For a private one, set HF_TOKEN."
        ) from None
    if any(isinstance(cause, errors.OfflineModeIsEnabled) for cause in causes):
        cause = "the Hub cannot be reached: offline mode is on"
    elif isinstance(error, TimeoutError) or "Timeout" in type(error).__name__:
        cause = "the Hub cannot be reached: no answer in time"
    elif status:
        cause = f"the Hub answers with HTTP {status}" + (f", after {len(_PAUSES) + 1} tries" * (status in _BUSY))
    else:  # the client wraps each fault, a full disk or a bad certificate too, in advice to check the connection
        cause = f"fetching it failed: {(str(causes[-1]) or type(causes[-1]).__name__).splitlines()[0][:300]}"
    raise FileError(f"{repo}: {state}, and {cause}") from None
