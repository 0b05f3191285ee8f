"""A worker's side of `encode_parts`: from one range of one file to one part.

A part is named by a hash of all that its bytes depend on, the input's bytes included. So one that was made from
anything else is never found, whoever left it there and whenever.
"""

import hashlib
import json
import os
import time
import zlib
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from dataclasses import astuple, dataclass, field
from itertools import chain, islice
from typing import Any, BinaryIO

from vocable._io.atomic import write_bytes
from vocable._io.sinks import wrap_os_errors
from vocable._version import __version__
from vocable.corpus.block import Block
from vocable.corpus.encoding.indexed import index_path
from vocable.corpus.encoding.to_file import Encoded, Plan, Rendered, render_block, write_blocks
from vocable.corpus.encoding.writers import npy_paths
from vocable.corpus.loss import CorpusLoss, sort_by_count
from vocable.corpus.parallel.mapping import map_on_threads
from vocable.corpus.parts_folder import RECORDS, record_name
from vocable.corpus.reading.corpus import CorpusFile
from vocable.corpus.reading.file_ranges import pieces_of, shards_of, whole_lines
from vocable.corpus.reading.shard import Shard
from vocable.engine.base import BaseTokenizer
from vocable.errors import FileError, VocableError

# What a part tells the client is bounded, so that the client's work does not grow with the part's bytes.
MOST_LOST_TEXTS = 1000
MOST_SKIPPED = 100
_POLL_SECONDS = 0.5  # between checks of the run's mark, which may be on a busy file server


@dataclass(frozen=True)
class Run:
    """What all the parts of a run share."""

    tokenizer: BaseTokenizer
    plan: Plan
    recipe: dict[str, Any]  # the version, the tokenizer's hash and the options, as the index gives them
    folder: str
    mark: str
    threads: int  # for one part


@dataclass(frozen=True)
class Task:
    """One part to make."""

    number: str
    file: CorpusFile
    span: range
    after_keys: bool | None = None  # whether a row of an earlier part has a key, once that is known


@dataclass
class Record:
    """What is known of a part that is whole."""

    start: int  # of the bytes that it was made from
    end: int
    sha256: str
    files: list[dict[str, Any]] = field(default_factory=list)  # the name, bytes and CRC-32 of each
    done: Encoded = field(default_factory=Encoded)
    line_ends: int = 0  # in a range of the input, by which the client numbers the lines of the next
    skipped: int = 0
    first_skipped: list[str] = field(default_factory=list)  # each message, without the file's name
    caveats: dict[str, str] = field(default_factory=dict)
    has_keys: bool = False
    after_keys: bool | None = None  # as it was written; None if that makes no difference
    is_reused: bool = False

    def fits(self, after_keys: bool | None) -> bool:
        """Return whether the part is right after earlier rows with keys, or after none."""
        return None in (after_keys, self.after_keys) or after_keys == self.after_keys

    def to_json(self) -> bytes:
        """Return what `from_json` reads."""
        return json.dumps(self, default=vars).encode()

    @classmethod
    def from_json(cls, data: bytes) -> "Record":
        """Return a record that was stored. Raises ValueError, TypeError or KeyError if it is damaged."""
        values = json.loads(data)
        loss = CorpusLoss(**values["done"]["loss"])
        loss.unknown, loss.dropped, loss.other = map(Counter, (loss.unknown, loss.dropped, loss.other))
        return cls(**values | {"done": Encoded(**values["done"] | {"loss": loss}), "is_reused": True})


def make_part(task: Task, run: Run) -> Record:
    """Return the record of the part, which is written now unless it is already whole.

    An error's line counts from the start of the range.
    """
    if run.recipe["vocable"] != __version__:
        raise FileError(f"a worker has vocable {__version__}. Install {run.recipe['vocable']} there too.")
    check_mark(run)
    try:
        with wrap_os_errors(task.file.path, "read"), open(task.file.path, "rb") as opened:
            return _PartWriter(task, run, opened).make()
    except VocableError as error:
        if str(error).startswith(f"{task.file.path}:"):
            error.args = (task.file.name + str(error).removeprefix(task.file.path),)
        raise


def check_mark(run: Run) -> None:
    """Raise FileError unless `run` is still the one that may write to its folder."""
    if not os.path.exists(run.mark):
        raise FileError(
            f"{run.folder}: another run has taken this folder, or a worker does not see it. "
            "Every worker needs the input and the folder at the client's paths."
        )


class _PartWriter:
    def __init__(self, task: Task, run: Run, opened: BinaryIO) -> None:
        self._task, self._run, self._opened = task, run, opened
        self._polled = time.monotonic()
        self._stamp = _read_stamp(os.fstat(opened.fileno()))
        # Times are compared in whole seconds, because network mounts differ in their precision.
        if (self._stamp[0], self._stamp[1] // 10**9) != (task.file.size, task.file.modified // 10**9):
            raise FileError(f"{task.file.name}: the file has changed during the run, or a worker sees another there")
        self._lines = whole_lines(opened, task.span, task.file.size)
        digest = hashlib.sha256()
        for piece in pieces_of(opened, self._lines):
            digest.update(piece)
            self._poll_mark()
        self._record = Record(self._lines.start, self._lines.stop, digest.hexdigest())

    def make(self) -> Record:
        for is_marked in (False, True):
            if (found := self._find_finished(is_marked)) and found.fits(self._task.after_keys):
                return found
        record, plan = self._record, self._run.plan
        with closing(self._render_blocks()) as blocks:
            first = list(islice(blocks, 1))
            if plan.marks_keyless and first and not first[0].has_keys:
                record.after_keys = bool(self._task.after_keys)
            path = self._name_part(bool(record.after_keys))
            record.done = write_blocks(chain(first, blocks), path, plan, self._note, after_keys=bool(record.after_keys))
        loss = record.done.loss
        loss.unknown = Counter(sort_by_count(loss.unknown, MOST_LOST_TEXTS))
        loss.dropped = Counter(sort_by_count(loss.dropped, MOST_LOST_TEXTS))
        record.files = self._measure_files(path, record)
        write_bytes(self._name_record(path), record.to_json())
        return record

    def _name_part(self, is_marked: bool) -> str:
        file, record, plan = self._task.file, self._record, self._run.plan
        reading = [file.options, file.schema and astuple(file.schema), file.is_divisible, file.text_start]
        made_from = [self._run.recipe, reading, record.start, record.end, record.sha256, is_marked]
        key = hashlib.sha256(json.dumps(made_from).encode()).hexdigest()[:16]
        suffix = "txt" if plan.format == "text" else plan.format
        return os.path.join(self._run.folder, f"part-{self._task.number}-{key}.{suffix}{plan.compression or ''}")

    def _name_record(self, path: str) -> str:
        return os.path.join(self._run.folder, RECORDS, record_name(os.path.basename(path)))

    def _find_finished(self, is_marked: bool) -> Record | None:
        """Return the stored record, if the part's files are as it says."""
        path = self._name_part(is_marked)
        with suppress(OSError, ValueError, TypeError, LookupError), open(self._name_record(path), "rb") as file:
            record = Record.from_json(file.read())
            if record.files == self._measure_files(path, record):
                return record
        return None

    def _measure_files(self, path: str, record: Record) -> list[dict[str, Any]]:
        paths = npy_paths(path)[: 3 if record.has_keys else 2] if self._run.plan.format == "npy" else [path]
        paths = [*paths, index_path(path)] if self._run.plan.format == "bin" else paths
        return list(map(_measure_file, paths))

    def _render_blocks(self) -> Generator[Rendered, None, None]:
        record, run, file = self._record, self._run, self._task.file
        outcomes = map_on_threads(render_block, self._read_shards(), (run.tokenizer, run.plan), run.threads)
        with closing(outcomes):
            for skipped, rendered in outcomes:
                record.skipped += len(skipped)
                room = MOST_SKIPPED - len(record.first_skipped)
                record.first_skipped += [message.removeprefix(file.path) for message in skipped[:room]]
                record.has_keys |= any(block.has_keys for block in rendered)
                yield from rendered
                self._poll_mark()
        # These checks run before the temporary file is renamed, so a failure leaves no part.
        check_mark(run)
        if _read_stamp(os.stat(file.path)) != self._stamp:
            raise FileError(f"{file.name}: the file has changed during the run")

    def _read_shards(self) -> Iterator[Shard | Block]:
        for shard in shards_of(self._task.file, self._opened, self._lines):
            self._record.line_ends += len(shard.lines)
            yield shard

    def _note(self, caveats: dict[str, str]) -> None:
        self._record.caveats = caveats | self._record.caveats

    def _poll_mark(self) -> None:
        if time.monotonic() > self._polled + _POLL_SECONDS:
            check_mark(self._run)
            self._polled = time.monotonic()


def _measure_file(path: str) -> dict[str, Any]:
    size = crc = 0
    with wrap_os_errors(path, "read"), open(path, "rb") as file:
        while piece := file.read(1 << 20):
            size, crc = size + len(piece), zlib.crc32(piece, crc)
    return {"name": os.path.basename(path), "bytes": size, "crc32": crc}


def _read_stamp(status: os.stat_result) -> tuple[int, int, int, int]:
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino
