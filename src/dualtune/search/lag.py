"""How far one configuration is behind another, by their runs on the same draws alone."""

import math
from typing import NamedTuple

import numpy as np

from dualtune.search.history import Feedback
from dualtune.search.tiers import BY_COUNT

Results = dict[int, Feedback]  # by draw

_FAILED = math.log(30)  # how far a failure is behind
_LOST = math.log(4)  # and a worse cost that has no scale, such as an objective
_UNFINISHED = 1.5  # a stopped run is taken to need so many times as long
_TRIVIAL_SECONDS, _TRIVIAL_GAP = 1e-3, 1e-4


class Lag(NamedTuple):
    size: float  # the logarithm of a ratio of costs
    error: float  # its standard error
    draws: list[int]


def lag(ours: Results, theirs: Results, timed: bool, ratios: bool) -> Lag:
    """`ratios` says that costs which are no times are logarithms."""
    draws = sorted(ours.keys() & theirs.keys())
    if not draws:
        return Lag(0.0, 0.0, draws)
    pairs = [(ours[draw], theirs[draw]) for draw in draws]
    lags = np.array([_between(*pair, timed, ratios) for pair in pairs])
    weights = np.full(len(draws), 1 / len(draws))
    if timed:
        times = np.nan_to_num([[each.cost for each in pair] for pair in pairs]) + _TRIVIAL_SECONDS
        sizes = np.sqrt(times.prod(axis=1))
        weights = BY_COUNT * weights + (1 - BY_COUNT) * sizes / sizes.sum()
    size = float(weights @ lags)
    if len(draws) == 1:
        return Lag(size, math.inf, draws)
    variance = weights**2 @ (lags - size) ** 2 / (1 - weights @ weights)
    return Lag(size, math.sqrt(variance), draws)


def _between(ours: Feedback, theirs: Feedback, timed: bool, ratios: bool) -> float:
    if math.isnan(ours.cost) or math.isnan(theirs.cost):
        return _FAILED * (math.isnan(ours.cost) - math.isnan(theirs.cost))
    if not timed:
        difference = ours.cost - theirs.cost
        return difference if ratios else _LOST * float(np.sign(difference))
    longer = math.log((ours.cost + _TRIVIAL_SECONDS) / (theirs.cost + _TRIVIAL_SECONDS))
    if ours.stopped and theirs.stopped:
        wider = math.log((ours.gap + _TRIVIAL_GAP) / (theirs.gap + _TRIVIAL_GAP))
        return wider if wider * longer >= 0 else 0.0  # more time explains a smaller gap
    sign = ours.stopped - theirs.stopped
    # A run that was stopped before the other ended may yet have won.
    return longer + sign * math.log(_UNFINISHED) if sign * longer >= 0 else 0.0
