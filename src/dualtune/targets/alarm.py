"""Stop Python code at a time limit, without ending its process."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType

_LONGEST_WAIT = 1e6  # seconds; timers refuse much more
_SHORTEST_WAIT = 1e-3
_AGAIN = 0.05  # for code that swallows the exception


class OutOfTime(BaseException):
    """Not an Exception, so that it passes through `except Exception`."""


@contextmanager
def stopped_after(seconds: float, clock: Callable[[], float]) -> Iterator[None]:
    """Raise OutOfTime in the block once `clock` has advanced by `seconds`.

    Compiled code is stopped only when it returns to Python. Nothing is stopped on Windows, outside
    the main thread, or while another alarm is set.
    """
    if seconds > _LONGEST_WAIT or not _alarm_is_free():
        yield
        return
    end, running, stopped = clock() + seconds, True, False

    def check(number: int, frame: FrameType | None) -> None:
        nonlocal stopped
        if not running:
            return
        left = end - clock()
        stopped = left <= 0
        signal.setitimer(signal.ITIMER_REAL, _AGAIN if stopped else max(left, _SHORTEST_WAIT))
        if stopped:
            raise OutOfTime

    previous = signal.signal(signal.SIGALRM, check)
    try:
        try:
            signal.setitimer(signal.ITIMER_REAL, max(seconds, _SHORTEST_WAIT))
            yield
        except Exception:
            if not stopped:  # compiled code may turn OutOfTime into an error of its own
                raise
        finally:
            running = False
    finally:  # reached also when the alarm interrupts the clause above
        running = False
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
    if stopped:  # the code swallowed the exception, so its result is not to be trusted
        raise OutOfTime


def _alarm_is_free() -> bool:
    return (
        hasattr(signal, "setitimer")
        and threading.current_thread() is threading.main_thread()
        and not signal.getitimer(signal.ITIMER_REAL)[0]
    )
