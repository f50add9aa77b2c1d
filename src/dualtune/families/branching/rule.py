"""The branching rule: from the drops of a node's candidates to the winner at each r."""

from typing import NamedTuple

import numpy as np

from dualtune.jit import cached_njit
from dualtune.piecewise.dual import Floats

SCORES = ("largest", "smallest", "achterberg", "product")

_TIE = 1e-9
_NOISE = 1e-12  # a drop below this share of the node's bound is rounding error
# r is read to 44 binary places. Breakpoints then lie on the same grid, and a plain run agrees
# with the dual at the ends and at breakpoints, unless rounding moves a crossing by one step.
_GRID = 2.0**44


class Rule(NamedTuple):
    first: int  # positions in SCORES
    second: int
    infeasible_drop: float

    def lines(self, down: Floats, up: Floats, bound: float) -> Floats:
        """Each candidate's score at r = 0 and at r = 1, as two rows."""
        return _lines(down, up, bound, self.first, self.second, self.infeasible_drop)


def rule_for(scores: tuple[str, ...], cost: Floats) -> Rule:
    return Rule(SCORES.index(scores[0]), SCORES.index(scores[1]), 1.0 + float(abs(cost).sum()))


def share_of_largest(scores: tuple[str, ...], at: float) -> float | None:
    """The mix as w·largest + (1 − w)·smallest, if it can be written so."""
    if "product" in scores:
        return None
    first, second = ({"largest": 1.0, "smallest": 0.0, "achterberg": 1 / 6}[s] for s in scores)
    return (1 - at) * first + at * second


@cached_njit
def _lines(
    down: Floats, up: Floats, bound: float, first: int, second: int, infeasible: float
) -> Floats:
    for drops in (down, up):
        for drop in drops:
            if drop < np.inf:
                infeasible = max(infeasible, 2.0 * drop)
    noise = _NOISE * max(1.0, abs(bound))
    lines = np.empty((2, len(down)))
    for index in range(len(down)):
        one = min(down[index], infeasible) if down[index] > noise else 0.0
        other = min(up[index], infeasible) if up[index] > noise else 0.0
        largest, smallest = max(one, other), min(one, other)
        product = max(one, 1e-6) * max(other, 1e-6)
        scores = largest, smallest, (largest + 5.0 * smallest) / 6.0, product
        lines[0, index], lines[1, index] = scores[first], scores[second]
    return lines


@cached_njit
def winner(lines: Floats, at: float) -> int:
    """The first candidate whose score ties with the highest."""
    at = (min(np.floor(at * _GRID), _GRID - 1.0) + 0.5) / _GRID
    highest = 0.0
    for index in range(lines.shape[1]):
        highest = max(highest, (1.0 - at) * lines[0, index] + at * lines[1, index])
    for index in range(lines.shape[1]):
        if (1.0 - at) * lines[0, index] + at * lines[1, index] >= (1.0 - _TIE) * highest:
            return index
    return 0


@cached_njit
def winner_until(lines: Floats, at: float) -> tuple[int, float]:
    """The winner at `at` < 1, and the r at which it stops winning (1 if it never does)."""
    until = 1.0
    for index in range(lines.shape[1]):
        start, end = _tie_interval(lines, index)
        if start <= at < end:
            return index, min(until, end)
        if at < start < end:
            until = min(until, start)
    # The highest line always ties with itself, so only rounding can lead here.
    return winner(lines, at), (np.floor(at * _GRID) + 1.0) / _GRID


@cached_njit
def _tie_interval(lines: Floats, index: int) -> tuple[float, float]:
    """Where a candidate ties with or beats every other one."""
    start, end = 0.0, 1.0
    for other in range(lines.shape[1]):
        lead_at_0 = lines[0, index] - (1.0 - _TIE) * lines[0, other]
        lead_at_1 = lines[1, index] - (1.0 - _TIE) * lines[1, other]
        if lead_at_0 < 0.0 and lead_at_1 < 0.0:
            return 1.0, 0.0
        if lead_at_0 < 0.0:
            start = max(start, lead_at_0 / (lead_at_0 - lead_at_1))
        elif lead_at_1 < 0.0:
            end = min(end, lead_at_0 / (lead_at_0 - lead_at_1))
    return np.rint(start * _GRID) / _GRID, np.rint(end * _GRID) / _GRID
