"""Which configurations may be chosen, by their own runs. The model makes light of rare harm."""

import math

import numpy as np

from dualtune.search.history import Feedback, History
from dualtune.search.tiers import Tiers

_ENOUGH = 1 / 3  # of the most runs that any has, where they count most
_ENOUGH_ROOT = 1 / 5  # or so much of the root of all runs there


def eligible(
    history: History, tiers: Tiers, ranked: list[int], baseline: int | None, timed: bool
) -> list[int]:
    """Those that have been run often enough, and have done no harm."""
    safe = [
        each for each in ranked if baseline is None or not _harms(history, each, baseline, timed)
    ]
    counts = {each: tiers.counts(each)[tiers.main] for each in safe}
    most = max(counts.values(), default=0)
    enough = min(_ENOUGH * most, 1 + _ENOUGH_ROOT * math.sqrt(tiers.main_runs))
    return [each for each in safe if counts[each] >= enough or each == baseline]


def _harms(history: History, number: int, baseline: int, timed: bool) -> bool:
    """Whether it fails or lacks a solution more often than the baseline, or took longer."""
    ours, theirs = history.results[number], history.results[baseline]
    pairs = [(ours[draw], theirs[draw]) for draw in ours.keys() & theirs.keys()]
    failures = sum(math.isnan(each.cost) for each in ours.values())
    if failures > sum(math.isnan(usual.cost) for _, usual in pairs):
        return True
    if sum(_lacks_solution(*pair) - _lacks_solution(*pair[::-1]) for pair in pairs) > 0:
        return True
    losses = [
        run.cost - usual.cost for run, usual in pairs if not usual.stopped or run.cost < usual.cost
    ]
    return timed and bool(np.nansum(losses) > 0)


def _lacks_solution(run: Feedback, other: Feedback) -> bool:
    return run.gap == 1 and 0 < other.gap < 1 and run.cost >= other.cost
