"""The program of a worker process: read a task, say that it has begun, send its result."""

import ctypes
import os
import pickle
import signal
import sys
import threading
from queue import SimpleQueue
from typing import Any, BinaryIO

import cloudpickle

_PR_SET_PDEATHSIG = 1


def serve() -> None:
    if sys.platform == "linux":
        # This ends an orphan even inside a kernel that holds the interpreter's lock.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    requests, replies = _private_pipes()
    tasks: SimpleQueue[tuple[bytes | None, bytes]] = SimpleQueue()
    threading.Thread(target=_listen, args=(requests, tasks), daemon=True).start()
    while True:
        job, item = tasks.get()
        try:
            if job is not None:
                work, family = pickle.loads(job)
                family._warm_up()
            argument = pickle.loads(item)
        except Exception as error:
            _send(replies, f"{type(error).__name__}: {error}")
            return
        _send(replies, None)
        _send(replies, cloudpickle.dumps(work(family, argument)))


def _private_pipes() -> tuple[BinaryIO, BinaryIO]:
    """Keep the standard streams for messages. What an algorithm prints goes to standard error."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return requests, replies


def _listen(requests: BinaryIO, tasks: SimpleQueue[Any]) -> None:
    try:
        while True:
            tasks.put(pickle.load(requests))
    finally:
        os._exit(0)  # the parent is gone


def _send(replies: BinaryIO, message: Any) -> None:
    try:
        pickle.dump(message, replies)
        replies.flush()
    except BrokenPipeError:
        os._exit(0)
