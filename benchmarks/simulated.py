"""Made-up families whose times are spread like those of public ones, for trying the search cheaply.

A change has one effect on easy instances and a related one on hard instances, a further effect on
each instance, and noise. A few changes are shortcuts, which tend to help on easy instances and to
hurt on hard ones. The starts are changes that tend to help.
"""

import math
from dataclasses import dataclass

import numpy as np

from dualtune.search.history import Feedback
from dualtune.space.parameters import Choice
from dualtune.space.space import Space

PARAMETERS, VALUES, STARTS, SHORTCUTS, FRESH = 24, 3, 10, 4, 400
_GAP_NOISE = 0.4
_MOST_EFFECT = 4  # on the log time, of all changes together


@dataclass(frozen=True)
class Kind:
    quantiles: dict  # the baseline's seconds, by the share of instances that are quicker
    instances: int
    seconds: float  # of the search
    limit: float = 10
    effect: float = 0.15
    likeness: float = 0.6  # of a change's effects on easy and on hard instances
    particular: float = 1.5  # its effect on one instance, against its usual size
    noise: float = 0.2
    shortcut: float = 0.3  # the mean size of its gain on easy instances, and its loss on hard ones
    blind: float = math.inf  # a run that needs so many times its limit has no solution by then
    tails: float = 0.5  # the larger, the more a few parameters matter


KINDS = {
    "assignment": Kind(
        {0: 0.005, 0.5: 0.1, 0.92: 0.6, 0.93: 1.5, 1: 12}, 15, 60, likeness=0.3, noise=0.4
    ),
    "j30": Kind(
        {0: 0.005, 0.4: 0.08, 0.7: 0.6, 0.8: 5, 1: 300}, 100, 120, effect=0.25, tails=0.8, blind=10
    ),
    "netlib": Kind({0: 0.001, 0.6: 0.02, 0.9: 0.3, 1: 5}, 45, 45, noise=0.08, blind=1),
    "unfinished": Kind(
        {0: 200, 1: 3000},
        25,
        200,
        limit=3,
        effect=0.25,
        likeness=1,
        noise=0.6,
        shortcut=0,
        tails=1.2,
    ),
    "even": Kind(
        {0: 0.25, 0.5: 0.5, 1: 1}, 100, 60, effect=0.2, likeness=1, particular=0.3, shortcut=0
    ),
}


class Family:
    def __init__(self, kind, seed):
        self.kind, self.rng = kind, np.random.default_rng([seed, 7])
        rng, count, shape = self.rng, kind.instances + FRESH, (PARAMETERS, VALUES)
        weights = np.exp(rng.normal(0, 0.8, PARAMETERS))
        sizes = kind.effect * (weights * rng.exponential(size=PARAMETERS))[:, None] ** kind.tails
        sizes = np.minimum(sizes, 1) * (np.arange(VALUES) > 0)
        easy, other = rng.normal(0.3, 1, (2, *shape))
        hard = kind.likeness * easy + (1 - kind.likeness**2) ** 0.5 * other
        logs = np.log(list(kind.quantiles.values()))
        self.logs = np.interp(rng.random(count), list(kind.quantiles), logs)
        angle = np.pi / 2 * np.clip((self.logs[:, None, None] + 3) / 4, 0, 1)
        usual = np.cos(angle) ** 2 * easy + np.sin(angle) ** 2 * hard
        self.effects = sizes * (usual + kind.particular * rng.normal(size=(count, *shape)))
        saved, lost = rng.exponential(kind.shortcut, (2, SHORTCUTS))
        self.effects[:, :SHORTCUTS, 1] += np.sin(angle[:, 0]) ** 2 * (saved + lost) - saved
        names = [f"p{k}" for k in range(PARAMETERS)]
        self.space = Space(
            Choice(name=name, values=tuple(range(VALUES)), weight=weight)
            for name, weight in zip(names, weights, strict=True)
        )
        self.shortcuts = {name: [1] for name in names[:SHORTCUTS]}
        self.baseline, self.starts = dict.fromkeys(names, 0), []
        for _ in range(STARTS):
            guess = sizes * (easy + hard + 2.5 * rng.normal(size=shape))
            best = np.argsort(guess.min(axis=1))[: rng.integers(1, 8)]
            self.starts.append({names[k]: int(guess[k].argmin()) for k in best})

    def times(self, configuration, instances):
        values = list(map(configuration.get, self.baseline))
        effects = self.effects[instances][:, range(PARAMETERS), values].sum(axis=1)
        noise = self.rng.normal(0, self.kind.noise, len(effects))
        return np.exp(self.logs[instances] + _MOST_EFFECT * np.tanh(effects / _MOST_EFFECT) + noise)

    def run(self, configuration, draw, limit):
        seconds = float(self.times(configuration, [draw % self.kind.instances])[0])
        if seconds <= limit:
            return Feedback(seconds)
        luck = self.rng.lognormal(0, _GAP_NOISE)
        left = 1.0 if seconds > self.kind.blind * limit else min(luck * gap(seconds, limit), 1.0)
        return Feedback(limit, stopped=True, gap=float(left))

    def gain(self, configuration):
        """On fresh instances: the ratio of total times, or of mean gaps, and the share of wins."""
        fresh, limit = np.arange(FRESH) + self.kind.instances, self.kind.limit
        before, after = (self.times(each, fresh) for each in (self.baseline, configuration))
        if before.min() > limit:
            return gap(before, limit).mean() / gap(after, limit).mean(), np.mean(after < before)
        total = np.minimum(before, limit).sum() / np.minimum(after, limit).sum()
        return total, np.mean(after < before)


def gap(seconds, limit):
    return np.minimum(0.03 * (np.sqrt(seconds / limit) - 1), 1)
