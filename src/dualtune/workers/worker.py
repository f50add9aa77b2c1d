"""What an executor runs: one task, in a child process that may crash or be killed.

No executor can stop a task inside a kernel, and some do not survive a dead worker. So each of an
executor's threads, here or on another machine, only supervises a child that it keeps between tasks.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from dualtune.errors import InputError

# A fresh interpreter never runs the user's script again, so that needs no `__main__` guard.
_PROGRAM = (
    "import sys; sys.path[:] = sys.argv[1:]; from dualtune.workers.child import serve; serve()"
)
# Starting a process and compiling kernels do not count against the time limit, up to this.
_SECONDS_TO_START = 600
_ONE_THREAD = dict.fromkeys(
    [
        "OMP_NUM_THREADS",
        "OPENBLAS_NUM_THREADS",
        "MKL_NUM_THREADS",
        "BLIS_NUM_THREADS",
        "VECLIB_MAXIMUM_THREADS",
        "NUMBA_NUM_THREADS",
    ],
    "1",
)


class Lost(NamedTuple):
    """A task whose process ended without a result."""

    cause: str


class _Child:
    def __init__(self) -> None:
        self.run = ""  # the run that it last worked for
        self._job = b""
        self._timed_out = False
        self._process = subprocess.Popen(
            [sys.executable, "-u", "-c", _PROGRAM, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | _ONE_THREAD,
            process_group=0,  # Ctrl-C is for the parent, which decides what stops
        )

    def usable(self) -> bool:
        return not self._timed_out and self._process.poll() is None

    def compute(self, job: bytes, item: bytes, time_limit: float) -> bytes | Lost:
        requests, replies = self._process.stdin, self._process.stdout
        assert requests and replies
        ready = job == self._job
        try:
            with self._within(time_limit if ready else time_limit + _SECONDS_TO_START):
                pickle.dump((None if ready else job, item), requests)
                requests.flush()
                refusal = pickle.load(replies)
            if refusal:
                self.close()
                raise InputError(f"a worker cannot load the family or an instance: {refusal}")
            self._job = job
            with self._within(time_limit):
                return pickle.load(replies)
        except (EOFError, OSError, pickle.UnpicklingError):
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(1)  # for its own exit status
            self.close()
            if self._timed_out:
                return Lost(f"over the time limit of {time_limit:g} s")
            return Lost(f"its worker died: {_ending(self._process.returncode)}")

    def close(self) -> None:
        self._kill()
        self._process.wait()
        for pipe in filter(None, (self._process.stdin, self._process.stdout)):
            with suppress(OSError):
                pipe.close()

    @contextmanager
    def _within(self, seconds: float) -> Iterator[None]:
        timer = threading.Timer(seconds, self._time_out)
        timer.daemon = True
        if seconds < threading.TIMEOUT_MAX:
            timer.start()
        try:
            yield
        finally:
            timer.cancel()

    def _time_out(self) -> None:
        self._timed_out = True
        self._kill()

    def _kill(self) -> None:
        if sys.platform == "win32":
            self._process.kill()
        elif self._process.poll() is None:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)  # with any solver that it started


_children: dict[int, _Child] = {}  # by the thread that supervises each
_ended_runs: set[str] = set()
_guard = threading.Lock()


def attempt(run: str, job: bytes, item: bytes, time_limit: float) -> bytes | Lost:
    """`work(family, item)`, where `job` is the pair of the first two. All bytes are pickles."""
    thread = threading.get_native_id()
    with _guard:
        if run in _ended_runs:
            return Lost("the run has ended")
        child = _children.get(thread)
        if child is None or not child.usable():
            if child:
                child.close()
            child = _children[thread] = _Child()
        child.run = run
    return child.compute(job, item, time_limit)


def end(run: str) -> None:
    """Stop this process's children that work for `run`, whatever they are doing."""
    with _guard:
        _ended_runs.add(run)
        for thread in [thread for thread, child in _children.items() if child.run == run]:
            _children.pop(thread).close()


def _ending(status: int) -> str:
    return f"exit status {status}" if status >= 0 else str(signal.strsignal(-status))
