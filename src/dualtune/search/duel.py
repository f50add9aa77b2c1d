"""Direct comparisons of two configurations on the same draws, without the model."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from dualtune.search.history import History

_FEWEST_PAIRS = 2


class Lead(NamedTuple):
    """By how much one configuration's mean cost is lower than another's."""

    size: float
    error: float  # the standard error, which is 0 once every draw has been run
    pairs: int


def lead(history: History, one: int, other: int, draws: Iterable[int], unit: float | None) -> Lead:
    """The lead of `one`, in `unit` or else relative to the mean cost. Failures decide first."""
    ours, theirs = history.costs[one], history.costs[other]
    pairs = np.array([(ours[k], theirs[k]) for k in draws if k in ours and k in theirs])
    failed = np.isnan(pairs.reshape(-1, 2))
    if surplus := int(failed[:, 1].sum() - failed[:, 0].sum()):
        return Lead(math.copysign(math.inf, surplus), 0.0, len(pairs))
    pairs = pairs[~failed.any(axis=1)]
    if not len(pairs):
        return Lead(0.0, math.inf, 0)
    gains = (pairs[:, 1] - pairs[:, 0]) / (unit or pairs.mean() or 1)
    error = (
        gains.std() / math.sqrt(max(len(gains) - 1, 1)) if len(gains) < history.most_draws else 0
    )
    return Lead(float(gains.mean()), float(error), len(gains))


@dataclass
class Duel:
    """The favourite against its core. Luck helped to choose the favourite, so they run afresh."""

    full: int
    core: int
    minor: float  # the loss that a shorter file is worth while that loss is in doubt
    first: int  # draw
    draws: list[int] = field(default_factory=list)

    def over(self, history: History) -> bool:
        return self.full == self.core or len(self.draws) >= history.most_draws

    def next_runs(self, history: History) -> list[tuple[int, int]]:
        """Configurations and draws for one more pair. With few draws, old ones follow the new."""
        while not self.over(history):
            draw = int((self.first + len(self.draws)) % history.most_draws)
            self.draws.append(draw)
            missing = [each for each in (self.core, self.full) if draw not in history.started[each]]
            if missing:
                return [(each, draw) for each in missing]
        return []

    def winner(self, history: History, unit: float | None, penalty: float) -> int | None:
        if {self.full, self.core} & history.disqualified:
            return None
        size, error, pairs = lead(history, self.full, self.core, self.draws, unit)
        if pairs < min(_FEWEST_PAIRS, history.most_draws):
            return self.full
        return self.full if size > max(min(2 * error, self.minor), penalty) else self.core
