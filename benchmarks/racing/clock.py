"""CPU time, which other work on the machine disturbs less than the time on the clock."""

import resource
import time


def cpu_seconds():
    """Of this process, and of its children that have ended."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def pace():
    """The CPU seconds of some fixed work. They grow when a neighbour shares the core or cache."""
    start = time.process_time()
    for _ in range(10):
        sorted(each * 7919 % 10_007 for each in range(30_000))
    return time.process_time() - start
