"""A map over a corpus's blocks, in order and in bounded memory, on local cores or a Dask cluster."""

import sys
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing
from typing import Any, TypeVar

from vocable.corpus.block import Block
from vocable.corpus.parallel.ordered_jobs import Outcome, run, thread_pool, yield_in_order
from vocable.corpus.reading.corpus import BLOCK_BYTES, CorpusLike, as_corpus
from vocable.corpus.reading.paths import STDIN
from vocable.corpus.reading.shard import Shard
from vocable.engine.base import thread_count

T = TypeVar("T")


def map_blocks(
    function: Callable[..., T],
    corpus: CorpusLike,
    *shared: object,
    jobs: int | None = None,
    client: object = None,
    size: int = BLOCK_BYTES,
) -> Generator[T, None, None]:
    """Yield `function(block, *shared)` for each block of about `size` bytes, in the corpus's order.

    Locally it runs on threads, so it gains where `function` releases the GIL. The blocks are the same on a cluster,
    and so is the first error. Only three are in flight for each worker thread, so memory does not grow. A worker
    that finds an uncompressed UTF-8 file of lines at the client's path reads its blocks itself, and checks them
    against a checksum. Other text passes through the scheduler.

    At a billion lines, or about 100 GB, the client sets the limit. It reads all the input once to number the lines,
    and on one core it decompresses, converts encodings, parses TSV, CSV and Parquet, and receives every result. So
    use a fast, shared file system, with plain lines, Kaldi text or JSON lines, uncompressed or in zstd. For
    encoding, `encode_parts` takes all of this off the client.

    Args:
        function: The function to call with each `Block`.
        corpus: A `Corpus`, a path, several paths or an iterable of texts.
        *shared: Further arguments for `function`. On a cluster, they and `function` must pickle, and are sent once, so
            workers need none of a tokenizer's files.
        jobs: The number of local cores to use; all by default. It does not change the result.
        client: A Dask client or a scheduler's address, to run on that cluster. It does not change the result.
        size: The approximate number of bytes in a block.

    Raises:
        FormatError: The corpus has a bad record.
        FileError: A file cannot be read, or the cluster fails.

    Examples:
        >>> sum(vocable.corpus.map_blocks(len, ["one text", "another"]))
        2
    """
    corpus, threads = as_corpus(corpus), thread_count(jobs)
    shards = corpus.shards(size)
    if client is not None:
        from vocable.corpus.parallel.cluster import map_on_cluster

        outcomes = map_on_cluster(function, shards, shared, client)
    else:
        is_typed = STDIN in corpus.paths and sys.stdin.isatty()  # a typed line is answered at once
        outcomes = map_on_threads(function, shards, shared, 1 if is_typed else threads)
    with closing(shards), closing(outcomes):
        for results in corpus.tally(outcomes):
            yield from results


def map_on_threads(
    function: Callable[..., Any], shards: Iterable[Shard | Block], shared: Sequence[object], threads: int
) -> Generator[Outcome, None, None]:
    """Yield `run` of each shard, in order."""
    if threads == 1:
        yield from (run(function, shard, shared) for shard in shards)
        return
    with thread_pool(threads) as start:
        yield from yield_in_order((start(run, function, shard, shared) for shard in shards), lambda: 2 * threads)
