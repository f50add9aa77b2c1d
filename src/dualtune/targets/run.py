"""The facts of one run. A cost turns them into a number, and a study stores them."""

from dataclasses import KW_ONLY, dataclass, field
from typing import Any, NamedTuple

from dualtune.workers.outcome import Status

# The words of each line on which a program printed a number, and whether that was the run's value.
# The value's own line is the last.
Lines = tuple[tuple[str, bool], ...]


class Progress(NamedTuple):
    """A solver's state, which holds until the next one. The clock is that of its limit."""

    seconds: float
    incumbent: float | None
    bound: float | None


@dataclass(frozen=True)
class Run:
    """What became of one configuration on one instance."""

    status: Status  # from a target: DONE, TIMED_OUT at the limit, or FAILED
    value: float | None = None  # the number that it gave. A solver's is its incumbent.
    answer: Any = None  # JSON data that must agree with the instance's other runs
    _: KW_ONLY
    cause: str = ""  # of a failure, in our own words, so that the page may show it
    detail: str = ""  # the command and what it printed. It may hold secrets, so no page shows it.
    rejected: bool = False  # the program says that this configuration must never be chosen
    # Of the work itself, without reading the instance. By default, the worker's clocks.
    cpu_seconds: float | None = None
    wall_seconds: float | None = None
    reported_seconds: float | None = None  # as a program says itself
    lines: Lines = ()
    # The rest is a solver's, and is kept at a timeout too.
    solver: bool = False  # it has a gap
    bound: float | None = None
    maximize: bool = False
    trace: tuple[Progress, ...] = ()
    # Any of rows, columns, integers, nonzeros, nodes, iterations, presolve_seconds, root_seconds
    # and first_solution_seconds.
    counts: dict[str, float] = field(default_factory=dict)

    @property
    def gap(self) -> float | None:
        """A proof that there is no optimum leaves no gap."""
        if not self.solver:
            return None
        if self.status is Status.DONE and None in (self.value, self.bound):
            return 0.0
        return gap_between(self.value, self.bound)

    @property
    def lacks_solution(self) -> bool:
        return self.solver and self.status is Status.TIMED_OUT and self.value is None

    @property
    def account(self) -> str:
        """All that is known of a failure, for the terminal."""
        return f"{self.cause}. {self.detail}" if self.detail else self.cause

    @property
    def failed(self) -> bool:
        return self.status in (Status.FAILED, Status.CRASHED)


def gap_between(incumbent: float | None, bound: float | None) -> float:
    if incumbent is None or bound is None:
        return 1.0
    return min(abs(incumbent - bound) / (max(abs(incumbent), abs(bound)) or 1), 1.0)
