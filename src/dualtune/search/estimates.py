"""What the runs so far say of each configuration."""

import math

import numpy as np

from dualtune.search import scores
from dualtune.search.draws import Draws
from dualtune.search.encoding import Encoding
from dualtune.search.history import Feedback, Floats, History, Indices, Runs
from dualtune.search.observations import Observations, means_by
from dualtune.search.surrogate import Surrogate
from dualtune.search.tiers import TOP, Tiers

# The model forgets other configurations, which bounds the work of a fit.
_MOST_RUN_KEPT, _BEST_KEPT, _NEWEST_KEPT, _MOST_KEPT = 30, 100, 70, 240
_MOST_STEPS = 8  # up the likelihood, in a fit to which all runs are new
_FAILED_TIME, _FAILED_VALUE = 0.7, 1.4  # how far a failure scores above the worst that finished
_CHANGE_PENALTY = 0.01  # the gain by which a change earns its place
_NOISE_PENALTY = 0.03  # or this share of the noise, which makes small gains doubtful
# In log time, where nothing is known of the hard instances: for each shortcut, and for any change.
_SHORTCUT_PENALTY, _LEAVING_PENALTY = 0.4, 0.15
_MINOR, _MOST_MINOR_TIME, _MOST_MINOR_VALUE = 0.1, 0.15, 0.7  # a share of the gain, and scores
_CLEAR = 3  # standard deviations by which a loss is beyond doubt
_LENIENCE = 0.15  # the share of the penalty that holds while exploring


class Estimates:
    def __init__(
        self, history: History, draws: Draws, tiers: Tiers, encoding: Encoding, timed: bool
    ) -> None:
        self._history, self._draws, self._encoding, self._timed = history, draws, encoding, timed
        self._tiers = tiers
        self.model = Surrogate(encoding)
        self.numbers: Indices = np.empty(0, np.intp)  # the configurations in the model
        self.points: Floats = np.empty((0, encoding.size))
        self.means: dict[int, float] = {}  # by configuration
        self.exploring = True
        self.most_changes = math.inf
        self._tier_means: dict[int, Floats] = {}  # by configuration
        self._effects: dict[int, float] = {}  # by draw
        self._references: dict[int, float] = {}  # by draw; other costs than times are relative
        self._unit = 1.0  # the difference of such costs that makes a score of about 1
        self._fresh: dict[int, None] = {}
        self._runs_seen = 0

    @property
    def stale(self) -> bool:
        return bool(self._fresh)

    @property
    def change_penalty(self) -> float:
        penalty = max(_CHANGE_PENALTY, _NOISE_PENALTY * self.model.noise)
        return penalty * (_LENIENCE if self.exploring else 1)

    def penalty(self, points: Floats) -> Floats:
        changes = self._encoding.changes(points)
        excess = 0 if self.exploring and self._encoding.wide else changes - self.most_changes
        return self.change_penalty * changes + np.maximum(excess, 0) + self._risks(points)

    def _risks(self, points: Floats) -> Floats:
        """What changes may cost on harder instances than those that were run."""
        risks = _SHORTCUT_PENALTY * self._encoding.shortcuts(points)
        if not self.exploring:  # small gains must first get the chance to add up
            risks += _LEAVING_PENALTY * (self._encoding.changes(points) > 0)
        return self._tiers.unexplored * risks

    def ranked(self) -> list[int]:
        """The configurations in the model that may be chosen, best first."""
        history = self._history
        order = np.argsort(self.model.means + self.penalty(self.points))
        order = order[~self._encoding.thaws(self.points[order])]
        return [
            number
            for number in self.numbers[order].tolist()
            if number in history.measured and number not in history.disqualified
        ]

    def points_of(self, numbers: list[int]) -> Floats:
        return self.points[[np.flatnonzero(self.numbers == each)[0] for each in numbers]]

    def places(self, points: Floats) -> Indices:
        """Where each point is in the model, or -1."""
        known = {point.tobytes(): place for place, point in enumerate(self.points)}
        return np.array([known.get(point.tobytes(), -1) for point in points])

    def posterior(self, points: Floats) -> tuple[Floats, Floats]:
        return self.model.posterior(points, self.places(points))

    def minor(self, gain: float) -> float:
        """The loss that a shorter file is worth, while that loss is in doubt."""
        if self._timed:
            return min(_MINOR * gain, _MOST_MINOR_TIME)
        return min(_MINOR * math.sinh(gain), _MOST_MINOR_VALUE)

    def losses(self, points: Floats, minor: float) -> Floats:
        """What each point loses against the first. Below 1, that is both doubtful and minor."""
        mean, covariance = self.posterior(points)
        mean += self._risks(points)
        variances = covariance[0, 0] + covariance.diagonal() - 2 * covariance[0]
        doubt = np.minimum(_CLEAR * np.sqrt(np.abs(variances)), minor)
        return (mean - mean[0]) / np.maximum(doubt, self.change_penalty)

    def in_units(self, score: float) -> float:
        """A difference of scores as a ratio of times, or as a difference of other costs."""
        return math.exp(score) if self._timed else self._unit * math.sinh(score)

    def expected(self, number: int, draw: int) -> float | None:
        """The score of a run, if the model knows both."""
        if number not in self.means or draw not in self._effects:
            return None
        return self._effects[draw] + float(self._tier_means[number][self._tiers.of(draw)])

    def score(self, draw: int, result: Feedback) -> float:
        """Of a run on a known draw. It is infinite if the run has no cost."""
        if result.stopped or math.isnan(result.cost):
            return math.inf
        if self._timed:
            return math.log(max(result.cost, scores.SHORTEST_TIME))
        return math.asinh((result.cost - self._references.get(draw, result.cost)) / self._unit)

    def notice(self, number: int) -> None:
        self._fresh[number] = None

    def update(self, leader: int, keep: list[int], rng: np.random.Generator) -> None:
        """Fit the model to the history. The leader and those in `keep` stay in it."""
        self._select([leader, *keep], rng)
        runs = self._history.runs(self.numbers)
        draws, draw = np.unique(runs.draw, return_inverse=True)
        usual = self.means.get(leader, 0.0)
        means = _looked_up(self.means, self.numbers, np.nan)[runs.configuration]
        if self._timed:
            limits = _looked_up(self._draws.limits, draws, np.nan)
            expected = self._all_expected(runs, draws, draw)
            score = scores.of_times(runs, limits[draw], expected, self.model.noise)
            score = scores.with_failures(score, draw, _FAILED_TIME)
            compared = scores.comparable(runs, limits[draw], draw)
            logs = means_by(draw, score - np.nan_to_num(means - usual))
            sizes = np.fmin(np.exp(logs), limits)
            sizes[means_by(draw, np.isnan(runs.cost) * 1.0) == 1] = np.median(sizes)  # all failed
        else:
            score = scores.with_failures(
                self._relative(runs, means, draws, draw), draw, _FAILED_VALUE
            )
            sizes, compared = np.ones(len(draws)), draw
        self._tiers.arrange(_table(draws, sizes))
        tier = self._tiers_of(draws)[draw]
        news = 1 - self._runs_seen / len(self._history)  # much is new at first and on resuming
        self._runs_seen = len(self._history)
        steps = 1 + int(_MOST_STEPS * news) + (len(self.numbers) < _BEST_KEPT)
        model, seen = self.model, Observations(runs.configuration, tier, compared, score)
        model.fit(self.points, seen, self._tiers.shares, steps)
        self.means = _table(self.numbers, model.means)
        self._tier_means = dict(zip(self.means, model.tier_means, strict=True))
        effects = means_by(draw, score - model.tier_means[runs.configuration, tier])
        self._effects = _table(draws, effects)

    def _all_expected(self, runs: Runs, draws: Indices, draw: Indices) -> Floats:
        unknown = np.full(TOP + 1, np.nan)
        means = np.array([self._tier_means.get(each, unknown) for each in self.numbers.tolist()])
        tier = self._tiers_of(draws)[draw]
        return means[runs.configuration, tier] + _looked_up(self._effects, draws, np.nan)[draw]

    def _tiers_of(self, draws: Indices) -> Indices:
        return np.fromiter(map(self._tiers.of, draws.tolist()), np.intp)

    def _relative(self, runs: Runs, means: Floats, draws: Indices, draw: Indices) -> Floats:
        self._references = scores.references(runs, means)
        differences = runs.cost - _looked_up(self._references, draws, 0.0)[draw]
        self._unit = scores.usual_difference(differences) or self._unit
        return scores.of_differences(differences, self._unit)

    def _select(self, keep: list[int], rng: np.random.Generator) -> None:
        results = self._history.results
        points = dict(zip(self.numbers.tolist(), self.points, strict=True))
        numbers = list(dict.fromkeys([*points, *self._fresh]))
        if len(numbers) > _MOST_KEPT:
            ranked = sorted(self.means, key=self.means.__getitem__)[:_BEST_KEPT]
            most_run = sorted(numbers, key=lambda each: -len(results[each]))[:_MOST_RUN_KEPT]
            newest = list(self._fresh)[-_NEWEST_KEPT:], numbers[-_NEWEST_KEPT:]
            others = rng.permutation(numbers).tolist()
            order = dict.fromkeys([*keep, *most_run, *ranked, *newest[0], *newest[1], *others])
            kept = set([each for each in order if results[each]][:_MOST_KEPT])
            numbers = [each for each in numbers if each in kept]
        self._fresh = {}
        self.numbers = np.array(numbers)
        point, configurations = self._encoding.point, self._history.configurations
        self.points = np.array(
            [points[each] if each in points else point(configurations[each]) for each in numbers]
        )


def _table(keys: Indices, values: Floats) -> dict[int, float]:
    return dict(zip(keys.tolist(), values.tolist(), strict=True))


def _looked_up(table: dict[int, float], keys: Indices, missing: float) -> Floats:
    return np.array([table.get(each, missing) for each in keys.tolist()])
