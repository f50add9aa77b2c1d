"""What the runs so far say of each configuration.

The model works on scores. A time's score is its logarithm. Any other cost is taken relative to a
good configuration's on the same draw, and large differences are compressed, so that a few terrible
runs do not hide the small differences among good ones.
"""

import math

import numpy as np
from scipy.special import erfcx

from dualtune.search.encoding import Encoding
from dualtune.search.history import Floats, History, Indices, Runs
from dualtune.search.model import Model
from dualtune.search.noise import length_weights, relative_variances
from dualtune.search.observations import Observations

# The model forgets other configurations, which bounds the work of a fit.
_BEST_KEPT, _NEWEST_KEPT, _MOST_KEPT = 100, 70, 240
_RECENT_RUNS = 120
_SHORTEST_PERIOD, _MOST_PERIODS = 12, 48  # a period is so many runs, at one speed of the machine
_SHORTEST_TIME = 1e-5
_LARGEST = 1e12  # multiple of the usual difference that is told from larger ones
_LEAST_WORTH = 0.01
_FAILURE = 0.7  # how far a failure scores above the worst that finished


class Estimates:
    def __init__(
        self, history: History, encoding: Encoding, timed: bool, most_changes: int | None
    ) -> None:
        self._history, self._encoding, self._timed = history, encoding, timed
        self.model = Model(encoding)
        self.numbers: Indices = np.empty(0, np.intp)  # the configurations in the model
        self.points: Floats = np.empty((0, encoding.size))
        self.means: dict[int, float] = {}  # by configuration
        self.effects: dict[int, float] = {}  # by draw
        self.exploring = True  # changes are then nearly free
        self._most_changes = most_changes or math.inf
        self._scale = 1.0
        self._drifts: Floats = np.zeros(1)  # by period
        self._period = _SHORTEST_PERIOD
        self._variances: dict[int, float] = {}  # by draw, and only of times
        self._references: dict[int, float] = {}
        self._fresh: dict[int, None] = {}
        self._runs_seen = 0

    @property
    def stale(self) -> bool:
        return bool(self._fresh)

    @property
    def unit(self) -> float | None:
        """The difference of costs that makes a score of about 1. Times have ratios instead."""
        return None if self._timed else self._scale

    @property
    def change_penalty(self) -> float:
        """The gain by which a change earns its place. Noise makes small gains doubtful."""
        doubt = min(0.06, 2 / math.sqrt(len(self._history))) * self.model.noise
        return max(_LEAST_WORTH, doubt) * (0.15 if self.exploring else 1)

    def penalty(self, points: Floats) -> Floats:
        changes = self._encoding.changes(points)
        return self.change_penalty * changes + np.maximum(changes - self._most_changes, 0)

    def ranked(self) -> list[int]:
        """The configurations in the model that may be chosen, best first."""
        history = self._history
        order = np.argsort(self.model.means + self.penalty(self.points))
        return [
            number
            for number in self.numbers[order].tolist()
            if number in history.finished and number not in history.disqualified
        ]

    def points_of(self, numbers: list[int]) -> Floats:
        return self.points[[np.flatnonzero(self.numbers == each)[0] for each in numbers]]

    def places(self, points: Floats) -> Indices:
        """Where each point is in the model, or -1."""
        known = {point.tobytes(): place for place, point in enumerate(self.points)}
        return np.array([known.get(point.tobytes(), -1) for point in points])

    def posterior(self, points: Floats) -> tuple[Floats, Floats]:
        return self.model.posterior(points, self.places(points))

    def in_units(self, score: float) -> float:
        """A difference of scores as a ratio of times, or as a difference of other costs."""
        return math.exp(score) if self._timed else self._scale * math.sinh(score)

    def notice(self, number: int) -> None:
        self._fresh[number] = None

    def update(self, keep: list[int], rng: np.random.Generator) -> None:
        """Fit the model to the history. The configurations in `keep` stay in it."""
        self._select(keep, rng)
        runs = self._history.runs(self.numbers)
        draws, draw = np.unique(runs.draw, return_inverse=True)
        means = _looked_up(self.means, self.numbers, np.nan)[runs.configuration]
        if self._timed:
            effects = _looked_up(self.effects, draws, np.nan)[draw]
            variances = _looked_up(self._variances, draws, 1.0)[draw]
            drifts = self._drifts.take(runs.order // self._period, mode="clip")
            scores, doubts = self._logarithms(runs, means + effects + drifts, variances)
            self._period = max(_SHORTEST_PERIOD, len(self._history) // _MOST_PERIODS)
            period = runs.order // self._period
            weights = length_weights(effects) / variances
        else:
            scores, weights = self._compressed(runs.cost, means, draws, draw), np.ones(len(draw))
            period = np.zeros_like(draw)
        scores = self._with_failures(scores, draw)
        news = 1 - self._runs_seen / len(self._history)  # much is new at first and on resuming
        self._runs_seen = len(self._history)
        steps = 1 + int(8 * news) + (len(self.numbers) < 100)
        model, seen = self.model, Observations(runs.configuration, draw, period, scores, weights)
        model.fit(self.points, seen, steps)
        effects, self._drifts = seen.effects_and_drifts(model.means)
        self.means, self.effects = _table(self.numbers, model.means), _table(draws, effects)
        if self._timed:
            fitted = model.means[runs.configuration] + effects[draw] + self._drifts[period]
            squares = (scores - fitted) ** 2
            variances = relative_variances(draw, squares + doubts, weights, model.noise)
            self._variances = _table(draws, variances)

    @property
    def drift(self) -> float:
        """By how much the machine's present speed raises a score."""
        return float(self._drifts[-1])

    def noise_on(self, draw: int) -> float:
        """The standard deviation of a run's score."""
        return self.model.noise * math.sqrt(self._variances.get(draw, 1))

    def score(self, draw: int, cost: float) -> float | None:
        """What one run says of its configuration's score, if the draw is known."""
        if draw not in self.effects:
            return None
        if self._timed:
            return math.log(max(cost, _SHORTEST_TIME)) - self.effects[draw] - self.drift
        return math.asinh((cost - self._references[draw]) / self._scale) - self.effects[draw]

    def _select(self, keep: list[int], rng: np.random.Generator) -> None:
        points = dict(zip(self.numbers.tolist(), self.points, strict=True))
        numbers = list(dict.fromkeys([*points, *self._fresh]))
        if len(numbers) > _MOST_KEPT:
            ranked = sorted(self.means, key=self.means.__getitem__)[:_BEST_KEPT]
            most_run = sorted(numbers, key=lambda each: -len(self._history.costs[each]))[:30]
            newest = list(self._fresh)[-_NEWEST_KEPT:], numbers[-_NEWEST_KEPT:]
            others = rng.permutation(numbers).tolist()
            order = dict.fromkeys([*keep, *most_run, *ranked, *newest[0], *newest[1], *others])
            kept = set([each for each in order if self._history.costs[each]][:_MOST_KEPT])
            numbers = [each for each in numbers if each in kept]
        self._fresh = {}
        self.numbers = np.array(numbers)
        point, configurations = self._encoding.point, self._history.configurations
        self.points = np.array(
            [points[each] if each in points else point(configurations[each]) for each in numbers]
        )

    def _with_failures(self, scores: Floats, draw: Indices) -> Floats:
        failed = np.isnan(scores)
        worst = np.full(draw.max() + 1, -np.inf)
        np.maximum.at(worst, draw[~failed], scores[~failed])
        worst[np.isinf(worst)] = scores[~failed].max(initial=0) if self._timed else 0
        return np.where(failed, worst[draw] + _FAILURE * (1 if self._timed else 2), scores)

    def _logarithms(self, runs: Runs, expected: Floats, variances: Floats) -> tuple[Floats, Floats]:
        """Each log time's mean and variance. That of a stopped run is a normal's upper tail."""
        scores, doubts = np.log(np.maximum(runs.cost, _SHORTEST_TIME)), np.zeros(len(expected))
        caps, expected = scores[runs.capped], expected[runs.capped]
        spread = np.maximum(self.model.noise * np.sqrt(variances[runs.capped]), 0.25)
        expected = np.where(np.isnan(expected), caps, np.minimum(expected, caps + 1))
        start = (caps - expected) / spread
        tail = math.sqrt(2 / math.pi) / erfcx(start / math.sqrt(2))
        scores[runs.capped] = expected + spread * tail
        doubts[runs.capped] = spread**2 * (1 + tail * (start - tail))
        return scores, doubts

    def _compressed(self, costs: Floats, means: Floats, draws: Indices, draw: Indices) -> Floats:
        # On each draw, the run of the configuration that was thought best is assigned last.
        order = np.lexsort((-costs, -np.nan_to_num(means, nan=np.inf)))
        order = order[~np.isnan(costs[order])]
        references = np.zeros(len(draws))
        references[draw[order]] = costs[order]
        self._references = _table(draws, references)
        differences = costs - references[draw]
        sizes = np.abs(differences[np.abs(differences) > 0])
        if len(sizes):
            self._scale = float(np.median(sizes[-max(_RECENT_RUNS, len(sizes) // 3) :]))
        return np.arcsinh(
            np.clip(differences, -_LARGEST * self._scale, _LARGEST * self._scale) / self._scale
        )


def _table(keys: Indices, values: Floats) -> dict[int, float]:
    return dict(zip(keys.tolist(), values.tolist(), strict=True))


def _looked_up(table: dict[int, float], keys: Indices, missing: float) -> Floats:
    return np.array([table.get(each, missing) for each in keys.tolist()])
