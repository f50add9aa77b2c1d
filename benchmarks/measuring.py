"""Peak memory and the time of single calls, for the other scripts."""

import resource
import sys


def peak_bytes(usage=None):
    """The most memory that this process has held, or the one whose `usage` is given."""
    usage = usage or resource.getrusage(resource.RUSAGE_SELF)
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def clocked(function, seconds, clock):
    """`function`, which now appends the time of each call to `seconds`."""

    def call(*arguments):
        start = clock()
        answer = function(*arguments)
        seconds.append(clock() - start)
        return answer

    return call
