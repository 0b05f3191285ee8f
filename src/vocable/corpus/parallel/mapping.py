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

    It runs on `jobs` threads (all cores by default), so it gains where `function` releases the GIL. With `client`,
    a `distributed.Client` or a scheduler's address, it runs on that cluster: `function` and `shared` must then
    pickle, and are sent once. The blocks are the same either way, and so is the first error. Only a few are
    in flight for each worker. Raises what reading and `function` raise, and FileError if the cluster fails.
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
