"""A Dask scheduler as an executor."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager, suppress

from dualtune.errors import InputError, UnsettledError
from dualtune.workers import worker

_SECONDS_TO_CONNECT = 10
_SECONDS_BETWEEN_COUNTS = 2


@contextmanager
def connected(address: str, run: str) -> Iterator[tuple[Executor, Callable[[], int]]]:
    """The executor, and a function that counts its threads as workers come and go."""
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError("a scheduler needs Dask: pip install 'dualtune[dask]'") from error
    try:
        client = Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address!r}: {error}") from error
    threads, counted_at = 1, -float("inf")

    def count_threads() -> int:
        nonlocal threads, counted_at
        if time.monotonic() - counted_at > _SECONDS_BETWEEN_COUNTS:
            try:
                threads, counted_at = sum(client.nthreads().values()), time.monotonic()
            except Exception as error:
                raise UnsettledError(f"lost the Dask scheduler at {address}") from error
        return max(threads, 1)  # with no work queued, an adaptive cluster would never start

    with client:
        try:
            yield client.get_executor(pure=False), count_threads
        finally:
            # Dask cannot stop a running task. This frees the workers that can still be reached.
            with suppress(Exception):
                client.sync(client.run, worker.end, run, on_error="ignore", callback_timeout=0.5)
