"""Encoding a corpus to a folder of parts. The client lists ranges and adds up records, and sees no text and no id."""

import hashlib
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

from vocable._io.compression import SUFFIXES
from vocable._io.files import StrPath
from vocable._io.sinks import wrap_os_errors
from vocable._util.options import option
from vocable._util.sizes import parse_size
from vocable._version import __version__
from vocable.corpus import parts_folder
from vocable.corpus.encoding.part_writer import Record, Run, Task, check_mark, make_part
from vocable.corpus.encoding.to_file import Encoded, EncodedParts, Plan, choose_dtype, find_eod, warn_once
from vocable.corpus.fingerprints import hash_vocabulary
from vocable.corpus.parallel.ordered_jobs import thread_pool, yield_in_order
from vocable.corpus.reading.corpus import Corpus, CorpusFile, CorpusLike, as_corpus
from vocable.corpus.reading.file_ranges import ranges_of
from vocable.engine.base import AllowSpecial, BaseTokenizer, thread_count
from vocable.engine.packing import pack_spec
from vocable.errors import FileError, UsageError, VocableError, shown

_Map: TypeAlias = Callable[[Sequence[Task]], Iterator[Record]]
_AHEAD = 16  # parts in flight for each thread: records are small, and one long part must not idle the rest


def encode_parts(
    tokenizer: BaseTokenizer,
    corpus: CorpusLike,
    folder: StrPath,
    *,
    format: str | None = None,
    compression: str | None = None,
    part_size: int | str = "256M",
    tokens: bool = False,
    dtype: str | None = None,
    allow_special: AllowSpecial = False,
    add_special: bool = False,
    eod: bool | str = False,
    jobs: int | None = None,
    client: object = None,
) -> EncodedParts:
    """Write what `encode_corpus` would as parts in `folder`, and last of all an index, which `part_paths` reads.

    Joined in order, the parts are the single file: byte for byte in text and JSON lines, and row for row in Parquet
    and arrays, where each part has its own keys and its offsets from 0. Totals are exact, but each part lists only
    its first 100 bad records and its 1,000 most frequent lost texts. `vocable decode` reads the folder only with the
    vocabulary that made it, in any format.

    A run that was cut short goes on when it is called again. A part's name holds its number and a hash of its
    input's bytes, the tokenizer, the options and vocable's version, and it is kept if its size and CRC-32 are as
    recorded. So a rerun reads the input and the parts once more, but encodes nothing twice. Touching or moving an
    input costs nothing, but a file put in before others renumbers them, and they are made again. A run removes
    `index.json` first, and removes other runs' parts just before it writes it again. A second run in the same folder
    stops the first.

    With `client`, workers read the input and write the parts themselves, so they need both at the caller's paths, on
    a mounted file system; object stores are not supported. A worker that sees other files stops the run. The client
    reads only the first 64 KiB of each file, so its work follows the number of files and parts.

    These limits are estimates, and were not measured at this size. A trillion tokens are about 4 TB of text in
    15,000 parts, and 2 to 4 TB of ids, so storage sets the time: 2 hours at 1 GB/s. "uint16" and zstd input reduce
    it. A worker reads its range twice and its part once, which is cheap if they fit its page cache. A compressed
    file, a table or Parquet is one task on one core, so keep those to a few hundred MB. Join very small files: each
    costs a task, two or more synced files and about 350 bytes of index, and at up to 10 ms a file, a million take
    hours.

    Args:
        tokenizer: The tokenizer.
        corpus: A `Corpus` of files, a path or several paths.
        folder: The folder for the parts. A new one must be empty, and it may hold no input.
        format: "text" (the default), "jsonl", "parquet", "npy" or "bin".
        compression: "gz", "xz", "bz2" or "zst", for text and JSON lines.
        part_size: The bytes of input for each part, rounded up to whole MiB. Only an uncompressed UTF-8 file of lines
            is cut, at line ends; any other file is one part.
        tokens: Write tokens instead of ids in text, and beside them in JSON lines and Parquet.
        dtype: As for `encode_corpus`.
        allow_special: The special tokens to find in the text, as in `Tokenizer.encode`.
        add_special: Add the tokenizer's special tokens around each text, as in `Tokenizer.encode`.
        eod: As for `encode_corpus`.
        jobs: The number of local cores to use; all by default. It does not change the result.
        client: A Dask client or a scheduler's address, to run on that cluster. It does not change the result.

    Raises:
        UsageError: The corpus is not files, or the folder holds other files.
        FileError: An input changed during the run.

    Examples:
        >>> from pathlib import Path
        >>> _ = Path("lines.txt").write_text("hello world")
        >>> tok = vocable.train(["hello world"], kind="char")
        >>> done = vocable.corpus.encode_parts(tok, "lines.txt", "ids")
        >>> done.parts, done.reused
        (1, 0)
    """
    corpus, folder, threads = as_corpus(corpus), os.fspath(folder), thread_count(jobs)
    if compression is not None and f".{compression}" not in SUFFIXES:
        raise UsageError(f"compression must be gz, xz, bz2 or zst, not {shown(compression)}")
    options = {"allow_special": _normalize_allow_special(allow_special), "add_special": bool(add_special)}
    format = format or "text"
    dtype = choose_dtype(tokenizer, format, dtype)
    plan = Plan(format, compression and f".{compression}", bool(tokens), dtype, options, find_eod(tokenizer, eod))
    plan.check(tokenizer)
    size = parse_size(part_size, option("part_size"))
    parts_folder.check_folder(folder, corpus.paths)
    files = list(corpus._describe_files())
    spans = [(file, span) for file in files for span in ranges_of(file, size)]
    digits = max(len(str(len(spans))), 6)
    tasks = [Task(f"{number:0{digits}}", *it) for number, it in enumerate(spans)]

    place = os.path.abspath(folder)
    inner = 1 if client is not None else -(-threads // max(len(tasks), 1))
    run = Run(tokenizer, plan, _make_recipe(tokenizer, plan), place, parts_folder.new_mark(place), inner)
    # On exit the run's mark is removed first, which tells the workers that are still writing to stop.
    with _start_workers(run, threads, client) as make_all, parts_folder.claim_folder(folder, run.mark):
        total, records = _gather(corpus, tasks, make_all(tasks))
        again = dict(_find_parts_to_redo(tasks, records))
        for at, record in zip(again, make_all(list(again.values())), strict=True):
            records[at] = record
        _check_unchanged(files)
        check_mark(run)
        parts = list(map(_make_index_entry, tasks, records))
        content = {"vocabulary": hash_vocabulary(tokenizer), "lines": total.lines, "tokens": total.tokens}
        parts_folder.finish(folder, run.recipe | content | {"parts": parts})
    total.parts, total.reused = len(records), sum(record.is_reused for record in records)
    return total


def _normalize_allow_special(allow_special: Any) -> Any:
    """Return `allow_special` in a form that is the same in every process."""
    if isinstance(allow_special, str):
        return allow_special == "all" or [allow_special]
    return sorted(allow_special, key=str) if hasattr(allow_special, "__iter__") else bool(allow_special)


def _make_recipe(tokenizer: BaseTokenizer, plan: Plan) -> dict[str, Any]:
    digest = hashlib.sha256(pack_spec(tokenizer.spec))
    kind = type(tokenizer)
    if kind.__module__ not in ("vocable", "vocable.tokenizer", BaseTokenizer.__module__):  # a subclass may differ
        digest.update(f"{kind.__module__}.{kind.__qualname__}".encode())
    output = {
        "format": plan.format,
        "compression": plan.compression and plan.compression[1:],
        "dtype": plan.dtype or ("int32" if plan.format == "npy" else None),
        "tokens": plan.tokens,
        **({} if plan.eod is None else {"eod": plan.eod}),
    }
    return {"vocable": __version__, "tokenizer": digest.hexdigest(), "options": output | plan.options}


@contextmanager
def _start_workers(run: Run, threads: int, client: object) -> Iterator[_Map]:
    if client is None:
        with thread_pool(threads, wait=True) as start:
            yield lambda tasks: yield_in_order(
                (start(make_part, task, run) for task in tasks), lambda: _AHEAD * threads
            )
        return
    from vocable.corpus.parallel.cluster import cluster_job

    with cluster_job(client, make_part, [run]) as job:
        yield lambda tasks: yield_in_order(map(job.call, tasks), lambda: _AHEAD * job.threads())


def _gather(corpus: Corpus, tasks: Sequence[Task], made: Iterator[Record]) -> tuple[EncodedParts, list[Record]]:
    """Add up the records as they come, and give bad records and errors their lines in the whole file."""
    total, records, warned = EncodedParts(), [], set[str]()

    def number_records() -> Iterator[tuple[list[str], tuple[Task, Record]]]:
        before = 0
        for task in tasks:
            before = before if task.span.start else 0
            renumber = partial(_renumber_line, task.file.name, before)
            try:
                record = next(made)
            except VocableError as error:
                error.args = (renumber(str(error)),)
                raise
            corpus.skipped += record.skipped - len(record.first_skipped)  # those that are counted and not listed
            yield [renumber(task.file.name + rest) for rest in record.first_skipped], (task, record)
            before += record.line_ends

    with corpus._monitor.progress(sum(len(task.span) for task in tasks)) as update:
        done = 0
        for task, record in corpus.tally(number_records()):
            total.add(record.done)
            warn_once(warned, record.caveats)
            records.append(replace(record, done=Encoded(record.done.lines, record.done.tokens), first_skipped=[]))
            update(done := done + len(task.span))
    return total, records


def _renumber_line(name: str, before: int, message: str) -> str:
    return re.sub(rf"^{re.escape(name)}:([0-9]+)", lambda line: f"{name}:{before + int(line[1])}", message)


def _find_parts_to_redo(tasks: Sequence[Task], records: Sequence[Record]) -> Iterator[tuple[int, Task]]:
    """Yield the parts that guessed wrongly whether an earlier row has a key. That needs rows with and without keys."""
    after_keys = False
    for at, (task, record) in enumerate(zip(tasks, records, strict=True)):
        if not record.fits(after_keys):
            yield at, replace(task, after_keys=after_keys)
        after_keys |= record.has_keys


def _check_unchanged(files: Sequence[CorpusFile]) -> None:
    for file in files:
        with wrap_os_errors(file.name, "read"):
            status = os.stat(file.path)
        if (status.st_size, status.st_mtime_ns) != (file.size, file.modified):
            raise FileError(f"{file.name}: the file has changed during the run")


def _make_index_entry(task: Task, record: Record) -> dict[str, Any]:
    source = {"name": task.file.name, "start": record.start, "end": record.end, "sha256": record.sha256}
    return {"source": source, "lines": record.done.lines, "tokens": record.done.tokens, "files": record.files}
