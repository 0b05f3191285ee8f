"""Running jobs and yielding their results in order, on threads or on a cluster."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias, TypeVar

from vocable.corpus.block import Block
from vocable.corpus.reading.shard import Shard
from vocable.errors import VocableError

T = TypeVar("T")
Outcome: TypeAlias = tuple[Sequence[str], list[Any]]  # the skipped records; the result, unless the block was empty


def run(function: Callable[..., Any], shard: Shard | Block, shared: Sequence[object]) -> Outcome:
    """Do one worker's job on one shard."""
    block = shard.parse() if isinstance(shard, Shard) else shard
    return block.skipped, [function(block, *shared)] if len(block) else []


@contextmanager
def thread_pool(threads: int, *, wait: bool = False) -> Iterator[Callable[..., Callable[[], Any]]]:
    """Yield a function that starts a call, and returns a function that waits for it. Exiting cancels queued calls."""
    from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(threads, "vocable")
    try:
        yield lambda *call: pool.submit(*call).result
    finally:
        pool.shutdown(wait=wait, cancel_futures=True)


def yield_in_order(started: Iterable[Callable[[], T]], window: Callable[[], int]) -> Iterator[T]:
    """Yield the result of each job, while taking (and so starting) at most `window()` more than have been yielded."""
    waiting: deque[Callable[[], T]] = deque()
    jobs = iter(started)
    failure = None
    while True:
        try:
            waiting.append(next(jobs))
        except StopIteration:
            break
        except VocableError as error:  # from reading ahead; an earlier shard's error must come first
            failure = error
            break
        while len(waiting) >= window():
            yield waiting.popleft()()
    while waiting:
        yield waiting.popleft()()
    if failure:
        raise failure
