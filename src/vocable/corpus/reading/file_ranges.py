"""Ranges of a corpus's files, which a worker reads with no help from the client.

A range holds the lines whose LF lies in it, and starts at a multiple of the block size. Its blocks are then those that
reading the whole file gives.
"""

from collections.abc import Generator, Iterator
from dataclasses import replace
from typing import BinaryIO

from vocable._io.line_chunks import cut_lines
from vocable.corpus.block import Block
from vocable.corpus.reading.corpus import BLOCK_BYTES, Corpus, CorpusFile
from vocable.corpus.reading.shard import Shard

_BACK_BYTES = 1 << 16  # bytes read at a time when searching backwards for a line's start


def ranges_of(file: CorpusFile, size: int) -> list[range]:
    """Return ranges of `size` bytes, rounded up to whole blocks; or just one, if `file` must be read from its start."""
    if not file.is_divisible or not file.size:
        return [range(file.size)]
    step = -(-size // BLOCK_BYTES) * BLOCK_BYTES
    return [range(start, min(start + step, file.size)) for start in range(0, file.size, step)]


def whole_lines(opened: BinaryIO, span: range, size: int) -> range:
    """Return the bytes of the lines that `span` holds, in a file of `size` bytes."""
    stop = size if span.stop == size else _find_last_line_end(opened, span)
    if stop is None:
        return range(span.start, span.start)
    return range(_find_last_line_end(opened, range(span.start)) or 0, stop)


def _find_last_line_end(opened: BinaryIO, span: range) -> int | None:
    for stop in range(span.stop, span.start, -_BACK_BYTES):
        start = opened.seek(max(stop - _BACK_BYTES, span.start))
        if past := opened.read(stop - start).rfind(b"\n") + 1:
            return start + past
    return None


def pieces_of(opened: BinaryIO, span: range) -> Iterator[bytes]:
    """Yield the bytes of `span`, cut at each multiple of the block size."""
    at = opened.seek(span.start)
    while at < span.stop and (piece := opened.read(min(BLOCK_BYTES - at % BLOCK_BYTES, span.stop - at))):
        at += len(piece)
        yield piece


def shards_of(file: CorpusFile, opened: BinaryIO, lines: range) -> Generator[Shard | Block, None, None]:
    """Yield the shards of the bytes `lines`. Their source is the file's `path`, and their first line is number 1."""
    if file.schema is None or not file.is_divisible:
        yield from Corpus._of_file(file).shards(BLOCK_BYTES)
        return
    schema = replace(file.schema, header_line=0) if lines.start else file.schema
    pieces = pieces_of(opened, range(max(lines.start, file.text_start), lines.stop))
    for data, numbers, _ in cut_lines(pieces, file.path, refuses_nul=file.options["encoding"] is None):
        yield Shard(file.path, data, numbers, schema, "utf-8", file.options["skip_bad"], None)
