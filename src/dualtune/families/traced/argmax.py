"""The best of many scores, without a Python object for each."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from dualtune.errors import InputError
from dualtune.families.traced.line import Line
from dualtune.families.traced.probe import ROUNDING
from dualtune.piecewise.dual import Floats


def argmax(intercepts: ArrayLike, slopes: ArrayLike, r: Any) -> int:
    """The first index at which `intercepts + r * slopes` is largest.

    Only a change of the winner starts a new piece, where `max` and `sorted` start one whenever
    two losers change places.

    Args:
        intercepts: Each item's score at r = 0. An intercept of -inf rules its item out.
        slopes: How fast each item's score grows with r.
        r: The parameter, plain or traced.
    """
    intercepts, slopes = np.asarray(intercepts, dtype=float), np.asarray(slopes, dtype=float)
    if intercepts.ndim != 1 or intercepts.shape != slopes.shape or not intercepts.size:
        raise InputError("argmax needs two lists of numbers, of one length and not empty")
    if not (np.isfinite(slopes).all() and intercepts.max() < np.inf):
        raise InputError("argmax needs finite slopes, and intercepts that are finite or -inf")
    if not isinstance(r, Line):
        return int((intercepts + r * slopes).argmax())
    winner = int((intercepts + (r.intercept + r.slope * r.probe.at) * slopes).argmax())
    if intercepts[winner] == -np.inf:
        return winner
    # The few close rivals go through ordinary comparisons, which know about ties and rounding.
    scores = {
        index: intercepts.item(index) + r * slopes.item(index)
        for index in _contenders(intercepts, slopes, r, winner)
    }
    best = scores[winner]
    if all(best > score if index < winner else best >= score for index, score in scores.items()):
        return winner
    return max(scores, key=scores.__getitem__)


def _contenders(intercepts: Floats, slopes: Floats, r: Line, winner: int) -> list[int]:
    """The items that come within rounding of the winner before it stops winning."""
    probe = r.probe
    low, high = sorted(r.intercept + r.slope * end for end in (probe.start, probe.end))
    lead, gain = intercepts[winner] - intercepts, slopes - slopes[winner]
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        crossings = lead / gain
    low = crossings.max(where=gain < 0, initial=low)
    high = crossings.min(where=gain > 0, initial=high)
    least_lead = lead - np.maximum(gain * low, gain * high)
    error = r.error + r.error_slope * probe.reach + ROUNDING * max(abs(low), abs(high))
    margin = 1000 * (ROUNDING * abs(intercepts[winner]) + error * np.abs(slopes).max())
    close: dict[tuple[float, float], int] = {}
    for index in np.flatnonzero(least_lead <= margin).tolist():
        close.setdefault((intercepts.item(index), slopes.item(index)), index)
    return sorted({winner, *close.values()})
