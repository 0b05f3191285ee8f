"""The files that a run reads, which none of its outputs may replace."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeAlias

from vocable.errors import UsageError

_File: TypeAlias = str | os.PathLike[str] | int  # a path or a descriptor
_names: ContextVar[dict[tuple[int, int], str] | None] = ContextVar("inputs", default=None)  # by device and inode


@contextmanager
def protect(paths: Iterable[_File] = ()) -> Iterator[None]:
    """Within the block, let `check` refuse `paths`, those of an outer block, and each file given to `add`."""
    token = _names.set(dict(_names.get() or {}))
    try:
        for path in paths:
            add(path)
        yield
    finally:
        _names.reset(token)


def add(file: _File) -> None:
    """Note that `file` is an input; 0 and "-" are stdin. Outside `protect`, this does nothing."""
    file = 0 if file == "-" else file
    if (names := _names.get()) is not None and (identity := _identify(file)):
        names.setdefault(identity, "stdin" if isinstance(file, int) else os.fspath(file))


def release(file: _File) -> None:
    """Let this block replace `file`, because the new content includes all of the old."""
    if (names := _names.get()) and (identity := _identify(file)):
        names.pop(identity, None)


def holds(file: _File) -> bool:
    """Return whether `file` is one of the inputs, by any name."""
    return _identify(file) in (_names.get() or {})


def check(output: _File) -> None:
    """Raise UsageError if `output` is one of the inputs, by any name."""
    if (names := _names.get()) and (identity := _identify(output)) in names:
        raise UsageError(f"{names[identity]} is both an input and the output, and would be lost. Name another output.")


def _identify(file: _File) -> tuple[int, int] | None:
    try:
        status = os.stat(file)
    except (OSError, ValueError):
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None
