"""What became of one item."""

from dataclasses import dataclass
from enum import Enum
from typing import Any


class Status(Enum):
    DONE = "done"
    FAILED = "failed"  # the job raised an exception
    CRASHED = "crashed"  # its process died, or the executor lost it
    TIMED_OUT = "timed out"
    CANCELLED = "cancelled"


@dataclass(frozen=True)
class Outcome:
    status: Status
    value: Any = None  # what the job returned, if it is done
    cause: str = ""  # why it is not done
    cpu_seconds: float = 0.0  # with the processes that the job started
    wall_seconds: float = 0.0


def cause_of(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".removesuffix(": ")
