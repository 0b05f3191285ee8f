"""Running a map on a Dask cluster.

Every task can be rebuilt from what the scheduler holds (nothing is scattered), so a lost worker costs only time.
"""

import pickle
import time
import warnings
import zlib
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any

from vocable._util import options
from vocable._util.extras import require
from vocable.corpus.block import Block
from vocable.corpus.parallel.ordered_jobs import Outcome, run, yield_in_order
from vocable.corpus.reading.shard import Shard
from vocable.errors import FileError, UsageError, VocableError, VocableWarning, WrongTypeError, shown

_RECOUNT_SECONDS = 2.0  # workers may join or leave during a run


@contextmanager
def connect(client: object) -> Iterator[Any]:
    """Yield `client` if it is a Dask client; for an address, one that is closed afterwards. Raises FileError."""
    distributed = require("distributed", extra="dask", purpose="running on a Dask cluster")
    if isinstance(client, distributed.Client):
        yield client
        return
    if not isinstance(client, str) or not client:
        raise WrongTypeError(f"client must be a distributed.Client or a scheduler's address, not {shown(client)}")
    try:
        # A Client that fails on its address takes a minute to close, so the address is tried first.
        distributed.comm.get_address_host_port(client)
    except (ValueError, NotImplementedError) as error:
        raise UsageError(f"{shown(client)} is no scheduler address, such as tcp://127.0.0.1:8786: {error}") from None
    try:
        opened = distributed.Client(client, set_as_default=False)
    except (OSError, RuntimeError, TypeError) as error:
        raise FileError(f"{client}: cannot reach a Dask scheduler there: {error}") from None
    with opened:
        yield opened


def map_on_cluster(
    function: Callable[..., Any], shards: Iterable[Shard | Block], shared: Sequence[object], client: object
) -> Generator[Outcome, None, None]:
    """Yield `run` of each shard, in order."""
    with cluster_job(client, function, shared) as job:
        yield from yield_in_order(map(job.start, shards), lambda: 3 * job.threads())


@contextmanager
def cluster_job(client: object, function: Callable[..., Any], shared: Sequence[object]) -> Iterator["_Job"]:
    """Yield an object that starts calls of `function` on the cluster. Its failures in the block become FileError."""
    with connect(client) as opened:
        import distributed

        try:
            yield _Job(opened, function, shared)
        except VocableError:
            raise
        except distributed.KilledWorker as error:
            raise FileError(f"Dask workers keep dying on one shard. Check their memory and logs. {error}") from None
        except (CancelledError, OSError, distributed.client.ClosedClientError) as error:
            raise FileError(f"the Dask cluster was lost during the run: {error}") from None


class _Job:
    """The client's side of one map."""

    def __init__(self, client: Any, function: Callable[..., Any], shared: Sequence[object]) -> None:
        import cloudpickle

        self._client = client
        self._by_place = True  # until a worker turns out not to see the client's files
        self._threads, self._counted = 0, -_RECOUNT_SECONDS
        self._work = self._submit(pickle.loads, cloudpickle.dumps(_Opaque((function, shared, options.flags))))
        if not client.nthreads():
            warnings.warn("the Dask cluster has no workers yet; waiting for one", VocableWarning, stacklevel=2)
        try:
            self._submit(bool, self._work).result()
        except ImportError as error:
            raise FileError(f"a Dask worker cannot load the job. Install the same vocable there. {error}") from None

    def threads(self) -> int:
        if time.monotonic() > self._counted + _RECOUNT_SECONDS:
            self._threads, self._counted = sum(self._client.nthreads().values()), time.monotonic()
        return max(self._threads, 1)

    def call(self, argument: object) -> Callable[[], Any]:
        """Start `function(argument, *shared)`, and return what waits for its result."""
        return partial(_wait_for_result, self._submit(_run_task, self._work, _Opaque(argument)))

    def start(self, shard: Shard | Block) -> Callable[[], Outcome]:
        sent, checksum = shard, None
        if self._by_place and isinstance(shard, Shard) and shard.place:
            # Where workers share the file system, the text need not pass through the scheduler.
            sent, checksum = replace(shard, data=b""), (len(shard.data), zlib.crc32(shard.data))
        return partial(self._finish, shard, self._submit(_run_task, self._work, _Opaque(sent), True, checksum))

    def _finish(self, shard: Shard | Block, future: Any) -> Outcome:
        outcome: Outcome | None = _wait_for_result(future)
        if outcome is None:
            self._by_place = False
            return self.start(shard)()
        return outcome

    def _submit(self, function: Callable[..., Any], *arguments: object) -> Any:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")  # its advice is to scatter
            return self._client.submit(function, *arguments, pure=False)


def _wait_for_result(future: Any) -> Any:
    result = future.result()
    if isinstance(result, VocableError):
        raise result
    return result


class _Opaque:
    """Hides a value from Dask, which looks inside tuples and dataclasses for tasks."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _run_task(work: _Opaque, argument: _Opaque, is_shard: bool = False, checksum: tuple[int, int] | None = None) -> Any:
    """Return the result, or the user's error, which Dask would log as a fault if it were raised.

    A shard that comes with a `checksum` is read from its file. The result is None if this worker sees other bytes.
    """
    (function, shared, flags), value = work.value, argument.value
    if checksum and (value := _reread_shard(value, *checksum)) is None:
        return None
    token = options.client_flags.set(flags)
    try:
        return run(function, value, shared) if is_shard else function(value, *shared)
    except VocableError as error:
        return error
    finally:
        options.client_flags.reset(token)


def _reread_shard(shard: Shard, size: int, crc: int) -> Shard | None:
    assert shard.place
    with suppress(OSError), open(shard.place[0], "rb") as file:
        file.seek(shard.place[1])
        if len(data := file.read(size)) == size and zlib.crc32(data) == crc:
            return replace(shard, data=data)
    return None
