"""A corpus: files or texts, and how to read them."""

import io
import os
import sys
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from itertools import chain, islice
from typing import Any, BinaryIO, NamedTuple, TypeAlias

from vocable import limits
from vocable._io.files import StrPath, check_not_shrunk, resolve_codec
from vocable._io.line_chunks import HEAD_BYTES, Chunk, Source, find_encoding_fault
from vocable._io.sinks import wrap_os_errors
from vocable._util.messages import format_count
from vocable._util.options import option
from vocable.corpus.block import Block, BlockBuilder, Utterance
from vocable.corpus.manifests.detection import detect
from vocable.corpus.manifests.json_document import read_document
from vocable.corpus.manifests.schema import FORMATS, PLAIN, Schema
from vocable.corpus.reading.paths import STDIN, are_paths, expand
from vocable.corpus.reading.shard import Shard
from vocable.errors import UsageError, VocableWarning, WrongTypeError, shown

BLOCK_BYTES = 1 << 20
# Arrow has one for a file, and one for a stream.
_SIGNATURES = {"parquet": (b"PAR1\x15", b"PAR1\0"), "arrow": (b"ARROW1\0\0", b"\xff\xff\xff\xff")}
_MOST_NOTES = 10  # after this many files, only a new format is reported


class Monitor:
    """Receives events while a corpus is read. By default it only warns of skipped records; subclass it for more."""

    def note(self, message: str) -> None:
        """Receive a note, such as a file's format.

        Args:
            message: The note.

        Examples:
            >>> vocable.corpus.Monitor().note("text: Kaldi text")
        """

    def skipped(self, message: str) -> None:
        """Receive the location and cause of one bad record.

        Args:
            message: The file, line and cause.

        Examples:
            >>> vocable.corpus.Monitor().skipped("data.list:3: there is no text")
        """

    def skipped_in_all(self, count: int, first: Sequence[str]) -> None:
        """Receive the number of bad records, and the first few, at the end.

        Args:
            count: The number of bad records.
            first: The messages about the first ten.

        Examples:
            >>> class Printer(vocable.corpus.Monitor):
            ...     def skipped_in_all(self, count, first):
            ...         print(count, "skipped")
            >>> list(vocable.corpus.Corpus([], monitor=Printer()).tally([(["data.list:3: there is no text"], 0)]))
            1 skipped
            [0]
        """
        heading = f"skipped {format_count(count, 'bad record')}:"
        warnings.warn("\n".join([heading, *first]), VocableWarning, stacklevel=2)

    def progress(self, total: int | None) -> AbstractContextManager[Callable[[float], None]]:
        """Return a context for one pass over `total` bytes of files. It gives a function that takes the bytes read.

        Args:
            total: The size of the files, or None if it is unknown.

        Examples:
            >>> with vocable.corpus.Monitor().progress(100) as update:
            ...     update(50)
        """
        return nullcontext(lambda done: None)


class CorpusFile(NamedTuple):
    """One file of a corpus, with all that another machine needs to read it."""

    name: str  # as the user gave it
    path: str  # absolute
    size: int
    modified: int  # in nanoseconds
    options: dict[str, Any]  # those of its Corpus
    schema: Schema | None  # None for parquet and Arrow
    is_divisible: bool  # whether reading can start at any line
    text_start: int  # past a byte order mark


class Corpus:
    """Utterances in order, read as they are needed. Iterating gives each text.

    A file is Kaldi text if the first words of its first 200 lines are distinct and look like utterance ids, such as
    `BAC009S0002W0122`, `19-198-0000` or `spk1_utt07`. Plain numbers are ids in a file named `text`, or before a
    line's only tab. In a `text` beside a `wav.scp`, any first word is an id. An id needs no digit if it has a joiner
    (`spk_intro`), or if the file is a sorted `text` with such a word in its first 200 lines. Any other line that
    starts with a plain word is a bad record, so that no word is cut off unseen.

    A Lhotse cut with no supervision, such as a padding cut, is an empty text under its id. So is a supervision with
    no text, unless the first ones have a `custom` text, in which case `field` must choose. Muted tracks are left
    out, as in Lhotse. A JSON array is refused, with the command that turns it into JSON lines. A file list with
    further columns, or whose audio files would be read as text, needs the text's number in `field`.

    A table's header must be in its first 12 lines, and a repeated header may order its columns differently. Quotes
    between tabs are text, unless the file is just as a CSV writer would have written it; in Common Voice they are
    always text. A stray quote in CSV costs only the row that it opens in. Bytes in Parquet are a key only under a
    name for ids, and not under one for audio or paths. Parquet or Arrow that is compressed or piped is first copied
    to a temporary file, of 16 GiB at most.

    Lines end at LF or CRLF, or at CR in a file with no LF, and never at U+2028 or U+0085. Kaldi text and JSON lines
    are parsed natively. A block with a bad record, a lone surrogate, `NaN` or a Lhotse cut, or with a `field` that
    is a path, is parsed in Python, which gives the same result several times more slowly.

    Args:
        source: A file, folder or glob ("-" is stdin), a list of them, or an iterable of texts. A list of `str` is paths
            if each exists or is one word with a corpus file's suffix. It is also paths if some exist and the others
            look like names, so that a mistyped one is an error. `iter(texts)` is always texts.
        format: One of `FORMATS`, in place of the format that is detected in each file. With "document", each file is
            one text, with LF between its lines.
        field: The text's field, as a name, a path in JSON or a column's number.
        encoding: The files' encoding. A NUL byte is a sign of UTF-16 or a binary file, and is refused unless this is
            given as "utf-8".
        skip_bad: Leave bad records out, count them in `skipped`, and report them to `monitor`.
        monitor: The receiver of notes, bad records and progress.

    Raises:
        FileError: A file is missing. This is raised at once.
        FormatError: Reading met a bad record. The message has its file and line.

    Examples:
        >>> list(vocable.corpus.Corpus(["one text", "", "another"]))
        ['one text', '', 'another']
    """

    def __init__(
        self,
        source: "StrPath | Iterable[StrPath] | Iterable[str]",
        *,
        format: str | None = None,
        field: str | None = None,
        encoding: str | None = None,
        skip_bad: bool = False,
        monitor: Monitor | None = None,
    ) -> None:
        if format is not None and format not in FORMATS:
            raise UsageError(f"the input format must be one of {', '.join(FORMATS)}, not {shown(format)}")
        if field is not None and format in ("plain", "kaldi", "document"):
            raise UsageError(f"{format} text has no fields, so {option('field')} cannot apply")
        self._format, self._field, self._skip_bad = format, None if field is None else str(field), skip_bad
        self._encoding = None if encoding is None else resolve_codec(encoding)
        self._monitor = monitor or Monitor()
        self._passes = self._files_named = 0
        self._labels: set[str] = set()
        self._schemas: dict[str, Schema] = {}  # so that a second pass does not warn again
        self.skipped = 0  # bad records in the latest pass
        self.paths: list[str] = []  # the files, in order; none for texts
        self._texts: Iterable[Any] | None = None
        if isinstance(source, str | os.PathLike):
            self._add_paths([source])
        elif isinstance(source, bytes) or not isinstance(source, Iterable):
            raise WrongTypeError(f"a corpus is a path, several paths or an iterable of str, not {shown(source)}")
        else:
            self._add_items(source)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({"_schemas": {}} | state)  # the first release's pickles lack it

    @classmethod
    def of_paths(cls, paths: Iterable[StrPath], **options: Any) -> "Corpus":
        """Return the corpus in `paths`, which are never taken for texts. The options are the constructor's.

        Args:
            paths: Files, folders or globs.
            **options: The keyword arguments of `Corpus`.
        """
        corpus = cls((), **options)
        corpus._add_paths(paths)
        return corpus

    @classmethod
    def _of_file(cls, file: CorpusFile) -> "Corpus":
        corpus = cls.of_paths([file.path], **file.options)
        if file.schema:
            corpus._schemas[file.path] = file.schema
        return corpus

    def _add_paths(self, paths: Iterable[Any]) -> None:
        self._texts = None
        for path in paths:
            if not isinstance(path, str | os.PathLike):
                raise WrongTypeError(f"expected a path, not {shown(path)}")
            self.paths += expand(os.fsdecode(path), self._monitor.note)

    def _add_items(self, items: Iterable[Any]) -> None:
        if isinstance(items, io.TextIOBase):
            items = (line.removesuffix("\n").removesuffix("\r") for line in items)
        if isinstance(items, Iterator):  # such as Path.glob
            first = list(islice(items, 1))
            is_paths, items = bool(first) and isinstance(first[0], os.PathLike), chain(first, items)
        else:
            is_paths = isinstance(items, list | tuple) and are_paths(items)
        if is_paths:
            self._add_paths(items)
        else:
            self._texts = items

    @property
    def rereadable(self) -> bool:
        """Whether a second pass is possible. It is not for stdin, a pipe or an iterator."""
        if self._texts is not None:
            return not isinstance(self._texts, Iterator)
        return all(path != STDIN and os.path.isfile(path) for path in self.paths)

    @property
    def size(self) -> int | None:
        """The bytes that the files take on disk, or None for texts and pipes."""
        return sum(map(os.path.getsize, self.paths)) if self._texts is None and self.rereadable else None

    def __iter__(self) -> Iterator[str]:
        for block in self.blocks():
            yield from block.texts()

    def utterances(self) -> Iterator[Utterance]:
        """Yield each text with its key, duration and place.

        Examples:
            >>> [(it.text, it.line) for it in vocable.corpus.Corpus(["a", "b"]).utterances()]
            [('a', 1), ('b', 2)]
        """
        for block in self.blocks():
            yield from block.utterances()

    def blocks(self, size: int = BLOCK_BYTES) -> Iterator[Block]:
        """Yield the utterances in blocks of about `size` bytes. None is empty.

        Args:
            size: The approximate number of bytes in each.

        Examples:
            >>> [block.texts() for block in vocable.corpus.Corpus(["a", "b"]).blocks()]
            [['a', 'b']]
        """
        blocks = (shard.parse() if isinstance(shard, Shard) else shard for shard in self.shards(size))
        return (block for block in self.tally((block.skipped, block) for block in blocks) if len(block))

    def tally(self, results: Iterable[tuple[Sequence[str], Any]]) -> Iterator[Any]:
        """Yield the result of each (skipped records, result) pair, and count and report the skipped records.

        Args:
            results: For each block, the messages about its bad records, and its result.

        Examples:
            >>> list(vocable.corpus.Corpus(["a", "b"]).tally([([], 2)]))
            [2]
        """
        self.skipped = 0
        first: list[str] = []
        for skipped, result in results:
            self.skipped += len(skipped)
            if self._passes <= 1:
                first += skipped[: 10 - len(first)]
                for message in skipped:
                    self._monitor.skipped(message)
            yield result
        if first:
            self._monitor.skipped_in_all(self.skipped, first)

    def shards(self, size: int = BLOCK_BYTES) -> Generator[Shard | Block, None, None]:
        """Yield the corpus in parts that pickle. Where a worker can do the parsing, it is left undone.

        Args:
            size: The approximate number of bytes in each.

        Raises:
            UsageError: The corpus can be read only once, and was already read.

        Examples:
            >>> len(list(vocable.corpus.Corpus(["a", "b"]).shards()))
            1
        """
        if self._passes and not self.rereadable:
            raise UsageError("the corpus is a pipe or an iterator, and was already read. Use a file or a list.")
        self._passes += 1
        if self._texts is not None:
            yield from _group_texts(self._texts, size)
            return
        done = 0
        with self._monitor.progress(self.size) as update:
            for path in self.paths:
                with _open(path) as file:
                    length = os.path.getsize(path) if path != STDIN and os.path.isfile(path) else 0
                    source = Source(file, "stdin" if path == STDIN else path, size)
                    for shard in self._read_shards(source, path, size):
                        update(done + source.position)
                        yield shard
                    if length:
                        check_not_shrunk(file, length, path)
                    done += source.position

    def _read_shards(self, source: Source, path: str, size: int) -> Iterator[Shard | Block]:
        regular = os.path.abspath(path) if path != STDIN and os.path.isfile(path) else None
        builder = BlockBuilder(source.name, skip_bad=self._skip_bad)
        if kind := self._detect_columnar(source):
            from vocable.corpus.manifests.parquet import read_parquet

            seekable, note = regular if source.is_verbatim else None, partial(self._report_schema, source)
            yield from read_parquet(source, kind, seekable, self._field, builder, size, note)
            return
        chunks = source.chunks(self._encoding)
        schema = self._detect_schema(source, path)
        if schema.format == "json":
            yield from read_document(source, chunks, schema, builder, size)
            return
        if schema.format == "document":
            yield _read_as_one_text(source, chunks, builder)
            return
        if schema.columns:
            from vocable.corpus.manifests.tables import read_table

            yield from read_table(source, chunks, schema, builder, size)
            return
        for data, lines, offset in chunks:
            place = (regular, offset) if regular and source.is_verbatim else None
            yield Shard(source.name, data, lines, schema, source.encoding, self._skip_bad, place)

    def _describe_files(self) -> Iterator[CorpusFile]:
        """Yield a description of each file for workers to read, from its first bytes alone. Raises UsageError."""
        if self._texts is not None or not self.rereadable:
            raise UsageError("parts are made from files, which can be read again, and not from a pipe or from texts")
        self._passes += 1
        options = {"format": self._format, "field": self._field, "encoding": self._encoding, "skip_bad": self._skip_bad}
        for path in self.paths:
            with _open(path) as file:
                status, source, schema = os.fstat(file.fileno()), Source(file, path, HEAD_BYTES), None
                if kind := self._detect_columnar(source):
                    self._report_schema(source, kind)
                else:
                    source.chunks(self._encoding)
                    schema = self._detect_schema(source, path)
            is_divisible = (
                source.is_verbatim
                and schema is not None
                and schema.format not in ("json", "document")
                and not schema.columns
            )
            place = os.path.abspath(path), status.st_size, status.st_mtime_ns
            yield CorpusFile(path, *place, options, schema, is_divisible, source.text_start)

    def _detect_columnar(self, source: Source) -> str | None:
        if self._format is not None:
            return self._format if self._format in _SIGNATURES else None
        return next((kind for kind, starts in _SIGNATURES.items() if source.head.startswith(starts)), None)

    def _detect_schema(self, source: Source, path: str) -> Schema:
        if source.is_typed and self._format is None:
            schema = PLAIN
        else:
            schema = self._schemas.get(path) or detect(source.head, source.name, format=self._format, field=self._field)
            self._schemas[path] = schema
        self._report_schema(source, schema.label)
        return schema

    def _report_schema(self, source: Source, label: str) -> None:
        """Tell the monitor a file's schema, but not for each of a thousand files that are alike."""
        if self._passes > 1:
            return
        encoding = "" if source.encoding == "utf-8" else source.encoding.upper()
        details = [label, "compressed" * source.is_compressed, encoding]
        self._files_named += 1
        if self._files_named <= _MOST_NOTES or label not in self._labels:
            self._monitor.note(f"{source.name}: {', '.join(filter(None, details))}")
        elif self._files_named == _MOST_NOTES + 1:
            self._monitor.note(f"of the {len(self.paths):,} files, only those in another format are named from here on")
        self._labels.add(label)


CorpusLike: TypeAlias = Corpus | StrPath | Iterable[StrPath] | Iterable[str]


def as_corpus(corpus: CorpusLike) -> Corpus:
    """Return `corpus` if it is a Corpus, and else `Corpus(corpus)`.

    Args:
        corpus: A `Corpus`, a path, several paths or an iterable of texts.

    Raises:
        FileError: A file is missing.

    Examples:
        >>> list(vocable.corpus.as_corpus(["one text"]))
        ['one text']
    """
    return corpus if isinstance(corpus, Corpus) else Corpus(corpus)


def _open(path: str) -> AbstractContextManager[BinaryIO]:
    with wrap_os_errors(path, "read"):
        return nullcontext(sys.stdin.buffer) if path == STDIN else open(path, "rb")


def _read_as_one_text(source: Source, chunks: Iterable[Chunk], builder: BlockBuilder) -> Block:
    data = bytearray()
    for chunk in chunks:
        data += chunk.data.replace(b"\r\n", b"\n")
        limits.check(len(data), limits.LINE_BYTES, what="the document's size in bytes", where=source.name)
    try:
        builder.add(data.decode(), 1)
    except UnicodeDecodeError as error:
        builder.reject(data.count(b"\n", 0, error.start) + 1, find_encoding_fault(bytes(data), source.encoding) or "")
    return builder.take()


def _group_texts(texts: Iterable[Any], size: int) -> Iterator[Block]:
    held: list[str] = []
    start, held_size = 1, 0
    for text in texts:
        if not isinstance(text, str):
            raise WrongTypeError(f"item {start + len(held):,} of the corpus should be a str, but is {shown(text)}")
        held.append(text)
        held_size += len(text) + 1
        if held_size >= size:
            yield Block.of(held, source="texts", lines=range(start, start + len(held)))
            held, start, held_size = [], start + len(held), 0
    yield Block.of(held, source="texts", lines=range(start, start + len(held)))
