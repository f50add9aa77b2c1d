"""Run one function on many items: in this process, on local workers or on any executor."""

import math
import pickle
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from numbers import Real
from queue import Empty, SimpleQueue
from typing import Any
from uuid import uuid4

import cloudpickle
import loky
from threadpoolctl import threadpool_limits

from dualtune.checks import check_whole
from dualtune.errors import InputError, UnsettledError
from dualtune.families.protocol import Family
from dualtune.workers import worker
from dualtune.workers.cluster import connected

Work = Callable[[Family[Any], Any], Any]
# Results that arrived together, each with its item's index. A result may be `worker.Lost`.
Batch = list[tuple[int, Any]]
Runner = Callable[[Work, Family[Any], Sequence[Any]], Iterator[Batch]]

_JOBS_OF_UNKNOWN_EXECUTOR = 64
# Each job has a task waiting, or this much work if tasks are quick, so a commit stalls none.
_SECONDS_AHEAD = 0.05
_MOST_PER_JOB = 64


@dataclass(frozen=True, kw_only=True)
class Resources:
    """Where the work runs. None of this changes a dual."""

    jobs: int | None = None
    executor: Executor | None = None
    scheduler: str | None = None
    time_limit: float | None = None

    def __post_init__(self) -> None:
        if self.jobs is not None:
            check_whole(self.jobs, "jobs")
        limit = self.time_limit
        if limit is not None and not (isinstance(limit, Real) and limit > 0):
            raise InputError(f"the time limit must be a positive number of seconds, not {limit!r}")
        if self.executor is not None and self.scheduler is not None:
            raise InputError("give an executor or a scheduler, not both")
        if self.executor is not None and not isinstance(self.executor, Executor):
            raise InputError(
                "executor must be a concurrent.futures.Executor, such as Dask's "
                f"client.get_executor(), not a {type(self.executor).__name__}"
            )

    @contextmanager
    def runner(self) -> Iterator[Runner]:
        if self == Resources(jobs=1):
            yield _run_here
            return
        name = uuid4().hex
        with ExitStack() as stack:
            executor = self.executor
            size = self.jobs or getattr(executor, "_max_workers", _JOBS_OF_UNKNOWN_EXECUTOR)
            if executor is None:
                size = self.jobs or loky.cpu_count()
            local = stack.enter_context(ThreadPoolExecutor(size))
            pool = _Pool(name, executor or local, local, lambda: size, self.time_limit or math.inf)
            if self.scheduler is not None:
                pool.executor, threads = stack.enter_context(connected(self.scheduler, name))
                pool.jobs = lambda: self.jobs or threads()
            stack.callback(pool.stop)
            yield pool.run


def _run_here(work: Work, family: Family[Any], items: Sequence[Any]) -> Iterator[Batch]:
    family._warm_up()
    with threadpool_limits(1):  # as in a worker, so that sums round alike
        for index, item in enumerate(items):
            yield [(index, work(family, item))]


@dataclass
class _Pool:
    name: str
    executor: Executor
    spare: Executor  # this machine's own workers, which start only when they are given a task
    jobs: Callable[[], int]
    time_limit: float
    _flying: dict[Future[Any], int] = field(default_factory=dict)
    _landed: SimpleQueue[Future[Any]] = field(default_factory=SimpleQueue)

    def run(self, work: Work, family: Family[Any], items: Sequence[Any]) -> Iterator[Batch]:
        """Every item's result, as it arrives. An item that is lost is tried once more."""
        job = _pickled((work, family))
        waiting = deque(range(len(items)))
        retried: set[int] = set()
        start, done = time.monotonic(), 0
        while waiting or self._flying:
            jobs = self.jobs()
            ahead = int(_SECONDS_AHEAD * done / max(time.monotonic() - start, _SECONDS_AHEAD))
            room = min(max(2 * jobs, ahead), _MOST_PER_JOB * jobs)
            while waiting and len(self._flying) < room:
                index = waiting.popleft()
                self._flying[self._submit(job, items[index])] = index
            batch = []
            for future in self._arrivals():
                index, result = self._flying.pop(future), _result(future)
                if isinstance(result, worker.Lost) and index not in retried:
                    retried.add(index)
                    waiting.append(index)
                else:
                    batch.append((index, result))
            done += len(batch)
            yield batch

    def stop(self) -> None:
        for future in self._flying:
            future.cancel()
        worker.end(self.name)

    def _submit(self, job: bytes, item: Any) -> Future[Any]:
        task = self.name, job, _pickled(item), self.time_limit
        try:
            future = self.executor.submit(worker.attempt, *task)
        except BrokenProcessPool:
            # One dead process breaks such a pool for good. It ran here, so the rest may too.
            self.executor = self.spare
            future = self.executor.submit(worker.attempt, *task)
        except Exception as error:
            raise UnsettledError(f"the executor takes no more work ({error})") from error
        future.add_done_callback(self._landed.put)
        return future

    def _arrivals(self) -> list[Future[Any]]:
        try:
            first = self._landed.get(timeout=0.5)  # wakes for Ctrl-C and for a cluster that grew
        except Empty:
            return []
        return [first, *(self._landed.get() for _ in range(self._landed.qsize()))]


def _result(future: Future[Any]) -> Any:
    if future.cancelled():
        return worker.Lost("the executor cancelled it")
    error = future.exception()
    if isinstance(error, InputError):
        raise error
    if error is not None:
        return worker.Lost(f"the executor failed with {type(error).__name__}: {error}")
    result = future.result()
    return result if isinstance(result, worker.Lost) else pickle.loads(result)


def _pickled(value: Any) -> bytes:
    try:
        return cloudpickle.dumps(value)
    except (pickle.PicklingError, TypeError) as error:
        raise InputError(
            f"the family and its instances must pickle for a worker: {error}"
        ) from error
