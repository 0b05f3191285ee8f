"""Writing files so that all of them are whole and new, or all are as they were.

No system call renames several files at once. So each file of a set is marked as unfinished, the old files are moved
aside, and only then are the new ones moved in. If the process is killed meanwhile, no old file lies beside a new one,
and vocable's readers refuse the marked files.
"""

import io
import os
import stat
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from itertools import count
from typing import BinaryIO

from vocable._io import inputs
from vocable._io.compression import suffix_of
from vocable._io.files import StrPath, read_output, unfinished_mark
from vocable._io.sinks import Sink, descriptor_of, wrap_os_errors
from vocable.errors import UsageError, VocableWarning

_ACL = "system.posix_acl_access"
_shared: "ContextVar[Transaction | None]" = ContextVar("transaction", default=None)


class Transaction:
    """Changes to files that take effect only when its `transaction` block ends without an exception.

    Each method raises FileError naming the path, and UsageError if it is an input or is already being changed.
    """

    def __init__(self) -> None:
        self._sources: dict[str, str | None] = {}  # for each target, the file that will take its place, if any
        self._temporaries: list[str] = []
        self._new_folders: list[str] = []
        self._unfinished = 0

    @contextmanager
    def open(self, path: StrPath, *, compress: bool = True) -> Iterator[BinaryIO]:
        """Yield a binary file that will replace `path`, compressed if the name says so and `compress` is true.

        A link is followed, and a replaced file keeps its owner, group and mode. A device or pipe is written in
        place. An error that the block itself raises passes through unchanged.
        """
        path = os.fspath(path)
        inputs.check(path)
        with wrap_os_errors(path):
            in_place = is_stream(path)
            raw = _open_stream(path) if in_place else self._open_beside(path)
        compression = suffix_of(path) if compress else None
        self._unfinished += 1
        with raw, Sink(raw, path, compression) as sink:  # closed first, so that a failed block flushes nothing
            file = io.BufferedWriter(sink, 1 << 20 if compression else 1 << 16)
            yield file
            file.flush()
            if not sink.size:
                sink.write(b"")  # an empty archive is not an empty file
            with wrap_os_errors(path):
                if not in_place:
                    os.fsync(raw.fileno())
                raw.close()
        self._unfinished -= 1

    def make_folder(self, path: StrPath) -> None:
        """Make the folder `path` and its parents now, and take them away again if the transaction fails."""
        missing = os.path.abspath(path)
        while not os.path.lexists(missing):
            self._new_folders.append(missing)
            missing = os.path.dirname(missing)
        with wrap_os_errors(path, "make the folder"):
            os.makedirs(path, exist_ok=True)

    def keep(self, path: str) -> None:
        """Count `path`, as it is, among the outputs, so that no other takes its place."""
        self._claim(os.path.realpath(path), os.path.realpath(path))

    def remove(self, path: str, *, keep_as: str | None = None) -> str | None:
        """Set the file `path` aside as `keep_as`, or else under a free name such as NAME.old, and return that name.

        It is never deleted, since it may be the user's own. If it is not there or is already going, return None.
        """
        folder, name = os.path.split(path)
        source = os.path.join(os.path.realpath(folder), name)
        if not os.path.isfile(path) or source in self._sources.values():
            return None
        inputs.check(path)
        free = (it for n in count(1) if not os.path.lexists(it := f"{path}.old{n if n > 1 else ''}"))
        self._claim(keep_as := keep_as or next(free), source)
        self._claim(source, None)
        return keep_as

    def _claim(self, target: str, source: str | None) -> None:
        if self._sources.get(target) is not None:
            raise UsageError(f"{target}: two outputs would go to this one file. Give each its own name.")
        self._sources[target] = source

    def _open_beside(self, path: str) -> io.FileIO:
        target = os.path.realpath(path)
        self._temporaries.append(temporary := _make_hidden_name(target, "part"))
        self._claim(target, temporary)
        file = io.FileIO(temporary, "x")
        if os.path.exists(target):
            _copy_access(path, temporary)
        return file

    def _commit(self) -> None:
        assert not self._unfinished, "the failure of a write must end its transaction"
        moves = [(source, target) for target, source in self._sources.items() if source and source != target]
        backups, marks = [], []
        if len(moves) > 1:
            leaving = {source for source, _ in moves}
            old = [target for _, target in moves if os.path.isfile(target) and target not in leaving]
            backups = [(target, _make_hidden_name(target, "old")) for target in old]
            # An input that stays as it is is not marked, or the command could not be run again.
            marked = [it for it, source in self._sources.items() if source != it or not inputs.holds(it)]
            marks = [mark for mark in map(unfinished_mark, marked) if not os.path.exists(mark)]
        try:
            for mark in marks:
                with wrap_os_errors(mark), open(mark, "wb"):
                    pass
            for source, target in backups + moves:
                with wrap_os_errors(target):
                    os.replace(source, target)
        except BaseException:
            with suppress(OSError):  # if undoing fails, the files stay marked as unfinished
                for source, target in reversed(backups + moves) if len(moves) > 1 else ():
                    if os.path.lexists(target) and not os.path.lexists(source):
                        os.replace(target, source)
                self._temporaries += marks
            raise
        self._temporaries += [*map(unfinished_mark, self._sources), *(backup for _, backup in backups)]
        self._new_folders.clear()

    def _clean_up(self) -> None:
        for remove, paths in ((os.unlink, self._temporaries), (os.rmdir, self._new_folders)):
            for path in paths:
                with suppress(OSError):
                    remove(path)


def _make_hidden_name(target: str, suffix: str) -> str:
    folder, name = os.path.split(target)
    return os.path.join(folder, f".{name[:50]}.{os.urandom(4).hex()}.{suffix}")


@contextmanager
def transaction() -> Iterator[Transaction]:
    """Yield a Transaction that takes effect at the end of the block, or of a `write_together` block around it."""
    if (shared := _shared.get()) is not None:
        yield shared
        return
    changes = Transaction()
    try:
        yield changes
        changes._commit()
    finally:
        changes._clean_up()


@contextmanager
def write_together() -> Iterator[Transaction]:
    """Make all that the block writes one transaction. Until it ends, the block cannot read those files back."""
    with transaction() as changes:
        token = _shared.set(changes)
        try:
            yield changes
        finally:
            _shared.reset(token)


@contextmanager
def atomic_write(path: StrPath, *, compress: bool = True) -> Iterator[BinaryIO]:
    """Yield a file that replaces `path` only if the block ends without an exception. See `Transaction.open`.

    One that cannot be created fails on entry, before any work is done.
    """
    with transaction() as changes, changes.open(path, compress=compress) as file:
        yield file


def write_bytes(target: "StrPath | BinaryIO", data: bytes) -> None:
    """Write all of `data` to a path, atomically, or to a binary stream, which stays open. Raises FileError."""
    with atomic_write(target) if isinstance(target, str | os.PathLike) else Sink(target) as file:
        file.write(data)


def write_folder(folder: StrPath, contents: Mapping[str, bytes]) -> None:
    """Write each named file into `folder`, which is made if missing, all or none. Other files in it stay.

    A file that already holds its content is left alone, and so may be an input. Raises as a Transaction does.
    """
    with transaction() as changes:
        changes.make_folder(folder)
        for name, data in contents.items():
            path = os.path.join(folder, name)
            if os.path.isfile(path) and os.path.getsize(path) == len(data) and read_output(path) == data:
                changes.keep(path)
                continue
            with changes.open(path) as file:
                file.write(data)


def is_stream(path: StrPath) -> bool:
    """Return whether `path` cannot be replaced: a device, a pipe, or a file that the shell opened for this process."""
    return descriptor_of(path) is not None or (os.path.exists(path) and not os.path.isfile(path))


def _open_stream(path: str) -> io.FileIO:
    # Opening /dev/stdout anew would empty the shell's file, and forget its place in it.
    descriptor = descriptor_of(path)
    return io.FileIO(path, "w") if descriptor is None else io.FileIO(descriptor, "w", closefd=False)


def _copy_access(old: str, new: str) -> None:
    wanted = os.stat(old)
    for owner, group in ((-1, wanted.st_gid), (wanted.st_uid, -1)):  # one may be allowed without the other
        with suppress(OSError, AttributeError):
            os.chown(new, owner, group)
    os.chmod(new, stat.S_IMODE(wanted.st_mode))  # after chown, which clears the set-id bits
    with suppress(OSError, AttributeError):
        os.setxattr(new, _ACL, os.getxattr(old, _ACL))
    given = os.stat(new)
    if (given.st_uid, given.st_gid) != (wanted.st_uid, wanted.st_gid):
        message = f"{old}: its owner and group change from {wanted.st_uid}:{wanted.st_gid} to {given.st_uid}:"
        warnings.warn(f"{message}{given.st_gid}, since you may not give a file away", VocableWarning, stacklevel=2)
