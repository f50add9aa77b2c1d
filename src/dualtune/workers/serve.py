"""The program of a worker process: read an item, say that it has started, send its outcome."""

import os
import pickle
import sys
from typing import Any, BinaryIO

import cloudpickle

from dualtune.workers.guardian import fork_worker
from dualtune.workers.outcome import cause_of, cpu_seconds, outcome_of


def serve(lifeline: int, owner: int) -> None:
    if sys.platform != "win32":
        fork_worker(lifeline, owner)
    requests, replies = _private_pipes()
    try:
        while True:
            new_job, pickled_item = pickle.load(requests)
            try:
                if new_job is not None:
                    job, prepare = pickle.loads(new_job)
                    if prepare is not None:
                        prepare()
                if pickled_item is None:
                    continue
                item = pickle.loads(pickled_item)
            except Exception as error:
                _send(replies, cause_of(error))
                requests.read()  # stay until the owner has read why
                return
            _send(replies, cpu_seconds())
            _send(replies, outcome_of(job, item, cloudpickle.dumps))
    except (EOFError, BrokenPipeError, pickle.UnpicklingError):
        os._exit(0)  # the owner is gone


def _private_pipes() -> tuple[BinaryIO, BinaryIO]:
    """Keep the standard streams for messages. What an algorithm prints goes to standard error."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return requests, replies


def _send(replies: BinaryIO, message: Any) -> None:
    pickle.dump(message, replies)
    replies.flush()
