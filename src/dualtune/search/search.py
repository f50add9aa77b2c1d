"""Which run to make next, and which configuration is best so far.

The search first runs the baseline and a few settings that often win. It then explores: a model of
the cost proposes changes to the leader by Thompson sampling, and a run is stopped once it is
clearly slower than the leader's. In the finals, only the best configurations and the leader with
one change undone are run. Each change carries a small penalty throughout, so few survive.
"""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dualtune.search import moves
from dualtune.search.encoding import Encoding
from dualtune.search.estimates import Estimates
from dualtune.search.history import Floats, History
from dualtune.search.model import sampled
from dualtune.space.parameters import Configuration
from dualtune.space.space import Space

P = dict(  # noqa: C408
    finals=0.8,
    pen=0.01,
    pennoise=0.08,
    cand=160,
    spread=1.0,
    cap0=0.25,
    cap1=1.5,
    lead=0.5,
    draws=1.2,
    rand=0.1,
    init=1.0,
    gens=1,
)
_BASELINE_RUNS = 3
_MOST_PROPOSALS = 48


class Trial(NamedTuple):
    configuration: Configuration
    draw: int
    cap: float  # a time past which the run is of no interest


@dataclass
class _Entry:
    """A configuration that is due some runs."""

    number: int
    runs: int
    raced: bool = True  # it loses the rest of its runs if it falls behind


class Search:
    """`draws` is how many different draws exist, and `timed` says that costs are times."""

    def __init__(
        self,
        space: Space,
        baseline: Configuration | None,
        *,
        timed: bool,
        starts: Sequence[Configuration] = (),
        draws: float = math.inf,
        most_changes: int | None = None,
        seed: int = 0,
    ) -> None:
        self._timed, self._draws, self._most_changes = timed, draws, most_changes or math.inf
        self._rng = np.random.default_rng([seed, 2])
        self._history = History()
        self._encoding = Encoding(space, baseline)
        self._estimates = Estimates(self._history, self._encoding, timed)
        self._baseline = None if baseline is None else self._history.number(baseline)
        self._starts = deque(self._opening(starts))
        self._agenda: deque[_Entry] = deque()
        self._leader = self._starts[0] if self._baseline is None else self._baseline
        self._scores: dict[int, list[float]] = {}  # of the runs since the last plan

    def ask(self, progress: float, batch: int = 1) -> Trial | None:
        """The next run, when the share `progress` of the budget is spent.

        At least about `batch` runs are planned at once. None means that no run is worth making
        until another result arrives, or ever if none is awaited.
        """
        history = self._history
        if self._baseline is not None and not self._measured(self._baseline):
            return self._trial(self._baseline)
        for _ in range(3):
            while self._agenda:
                entry = self._agenda.popleft()
                if entry.raced and self._behind(entry.number):
                    continue
                if trial := self._trial(entry.number):
                    entry.runs -= 1
                    if entry.runs:
                        self._agenda.append(entry)
                    return trial
            self._plan(progress, max(batch, 1 + len(history) // 20))
        return None

    def tell(
        self, configuration: Configuration, draw: int, cost: float | None, capped: bool = False
    ) -> None:
        """A run's cost, or None if it failed. Runs that were never asked for are welcome."""
        number = self._history.number(configuration)
        self._history.add(number, draw, math.nan if cost is None else cost, capped)
        self._estimates.notice(number)
        score = math.inf if cost is None or capped else self._estimates.score(draw, cost)
        if score is not None:
            self._scores.setdefault(number, []).append(score)

    def disqualify(self, configuration: Configuration) -> None:
        number = self._history.number(configuration)
        self._history.disqualified.add(number)
        self._estimates.notice(number)
        if number == self._leader and self._baseline is not None:
            self._leader = self._baseline

    def baseline_on(self, draw: int) -> Trial | None:
        """A run that the caller needs, unless it has been made."""
        if self._baseline is None or draw in self._history.started[self._baseline]:
            return None
        self._history.start(self._baseline, draw)
        return Trial(self._history.configurations[self._baseline], draw, math.inf)

    def leader(self) -> tuple[Configuration, float | None]:
        """The favourite at the last plan, and an estimate of its gain. This takes no time."""
        return self._history.configurations[self._leader], self._gain(self._leader, self._baseline)

    def best(self) -> Configuration:
        """The choice: the favourite among the configurations that have been run often enough."""
        if not len(self._history):
            return self._history.configurations[self._leader]
        self._update()
        ranked = self._ranked()
        counts = {each: len(self._history.costs[each]) for each in ranked}
        enough = min(max(counts.values(), default=0) / 3, 1 + math.sqrt(len(self._history)) / 5)
        finalists = [each for each in ranked if counts[each] >= enough or each == self._baseline]
        best = finalists[0] if finalists else self._leader
        for rival in finalists[1:5]:
            if self._beats(rival, best):
                best = rival
        return self._history.configurations[best]

    def worth(self, configuration: Configuration) -> dict[str, float]:
        """For each change, an estimate of the gain that undoing it alone would lose."""
        point, model = self._encoding.point(configuration), self._estimates.model
        names, undone = moves.undoing_one(point, self._encoding)
        if not names or not self._estimates.means:
            return {}
        means = model.mean(np.vstack([point, undone]))
        return dict(zip(names, map(self._in_units, means[1:] - means[0]), strict=True))

    def expected_times(self, configuration: Configuration) -> list[float]:
        """On each draw that has been run."""
        mean = self._estimates.means.get(self._history.number(configuration))
        effects = self._estimates.effects.values()
        return [] if mean is None else [math.exp(mean + effect) for effect in effects]

    def _opening(self, starts: Sequence[Configuration]) -> list[int]:
        encoding, rng = self._encoding, self._rng
        opening = [
            encoding.configuration(encoding.point({**(encoding.baseline or {}), **start}), rng)
            for start in starts
        ]
        if encoding.baseline is None:
            opening = [encoding.space.completed(start, {}) for start in starts]
            opening.append(
                encoding.configuration(encoding.snapped(np.full(encoding.size, 0.5)), rng)
            )
        if not starts:
            count = int(P["init"] * min(2 + encoding.size // 2, 4 if self._timed else 8))
            opening += [encoding.sample(rng) for _ in range(count)]
        return [self._history.number(each) for each in opening if each is not None]

    def _measured(self, number: int) -> bool:
        """Whether it has a cost, or has failed often enough to go on without one."""
        costs = self._history.costs[number].values()
        if len(costs) >= min(_BASELINE_RUNS, self._draws):
            return True
        return any(not math.isnan(cost) for cost in costs) and bool(self._history.solved)

    def _plan(self, progress: float, batch: int) -> None:
        history = self._history
        self._scores = {}
        if len(history):
            self._update()
        while self._starts and len(self._agenda) < batch and (progress < 0.5 or not history):
            if not history.started[number := self._starts.popleft()]:
                self._agenda.append(_Entry(number, 1))
        if self._agenda:
            return
        if not len(history):
            self._agenda.append(_Entry(history.number(self._encoding.sample(self._rng)), 1))
        elif progress < P["finals"]:
            self._explore(progress, batch)
        else:
            self._finals(batch)

    def _update(self) -> None:
        if self._estimates.stale:
            keep = [each for each in (self._leader, self._baseline) if each is not None]
            self._estimates.update(keep, self._rng)
            self._leader = next(iter(self._ranked()), self._leader)

    def _ranked(self) -> list[int]:
        estimates, history = self._estimates, self._history
        order = np.argsort(estimates.model.means + self._penalty(estimates.points))
        return [
            number
            for number in estimates.numbers[order].tolist()
            if number not in history.disqualified
            and not all(map(math.isnan, history.costs[number].values()))
        ]

    def _penalty(self, points: Floats) -> Floats:
        if self._baseline is None:
            return np.zeros(len(points))
        changes = (self._encoding.changed(points) & ~np.isnan(points)).sum(axis=1)
        each = max(P["pen"], P["pennoise"] * self._estimates.model.noise)
        return each * changes + np.maximum(changes - self._most_changes, 0)

    def _explore(self, progress: float, batch: int) -> None:
        history, rng = self._history, self._rng
        leader_runs = len(history.started[self._leader])
        if leader_runs < 1 + P["lead"] * math.sqrt(len(history)) or history.draws < self._in_use():
            self._agenda.append(_Entry(self._leader, 1 + batch // 5, raced=False))
        rivals = self._ranked()[:12]
        points = self._candidates(rivals)
        count = min(batch, _MOST_PROPOSALS)
        numbers = self._thompson(rivals, points, count, P["spread"])
        if len(numbers) < count:  # a small space is nearly used up
            numbers += [history.number(self._encoding.sample(rng)) for _ in range(count)]
        self._agenda.extend(_Entry(number, 1 + batch // 10) for number in numbers)

    def _candidates(self, rivals: list[int]) -> Floats:
        encoding, model, rng = self._encoding, self._estimates.model, self._rng
        good, size = self._points(rivals or [self._leader]), int(P["cand"])

        def some(points: Floats, count: int, greed: float) -> Floats:
            return points[np.minimum(rng.geometric(greed, count), len(points)) - 1]

        first = np.vstack(
            [
                moves.mutated(some(good, size, 0.5), model.relevance, encoding, rng),
                moves.crossed(
                    some(good, size // 4, 0.6), some(good, size // 4, 0.15), encoding, rng
                ),
            ]
        )
        points = first
        for _ in range(int(P["gens"])):
            points = points[np.argsort(model.mean(points) + self._penalty(points))]
            mixed = moves.crossed(
                some(points, size // 4, 0.3), some(points, size // 4, 0.05), encoding, rng
            )
            further = moves.mutated(some(points, size // 4, 0.2), model.relevance, encoding, rng)
            points = np.vstack([mixed, further, points[: size // 4]])
        anywhere = encoding.snapped(rng.random((int(size * P["rand"]), encoding.size)))
        return np.vstack([points, first[: size // 2], anywhere, self._pruned(points[0])])

    def _finals(self, batch: int) -> None:
        history, encoding, leader = self._history, self._encoding, self._leader
        baseline = self._baseline
        if baseline is not None and len(history.started[baseline]) < _BASELINE_RUNS:
            self._agenda.append(_Entry(baseline, 1, raced=False))
        point = self._points([leader])[0]
        points = np.vstack([self._pruned(point), moves.undoing_one(point, encoding)[1]])
        rivals = [each for each in self._ranked()[:8] if each != leader]
        numbers = self._thompson(rivals, points, min(1 + batch // 4, 4), 1.0, but=leader)
        runs = 1 + batch // (len(numbers) + 1)
        self._agenda.extend(_Entry(each, runs, raced=False) for each in [leader, *numbers])

    def _pruned(self, point: Floats) -> Floats:
        """The point with every change undone that the model does not think worth its penalty."""
        for _ in range(12):
            options = np.vstack([point, moves.undoing_one(point, self._encoding)[1]])
            values = self._estimates.model.mean(options) + self._penalty(options)
            better = np.argsort(values)[: (values < values[0]).sum()]
            if not len(better):
                break
            undone = options[better[: (len(better) + 1) // 2]]
            point = np.where(
                self._encoding.changed(undone).all(axis=0), point, self._encoding.origin
            )
        return point

    def _thompson(
        self, rivals: list[int], points: Floats, count: int, spread: float, but: int | None = None
    ) -> list[int]:
        """Up to `count` configurations, each the best in one draw from the model."""
        history, estimates = self._history, self._estimates
        place = {number: place for place, number in enumerate(estimates.numbers.tolist())}
        known = {point.tobytes(): at for at, point in enumerate(estimates.points)}
        rows = [*estimates.points[[place[each] for each in rivals]], *points]
        distinct = {point.tobytes(): point for point in rows}
        points = np.array(list(distinct.values()))
        places = np.array([known.get(key, -1) for key in distinct])
        mean, covariance = estimates.model.posterior(points, places)
        values = sampled(mean + self._penalty(points), spread**2 * covariance, count, self._rng)
        chosen: dict[int, None] = {}
        spent: set[int] = set()
        for order in np.argsort(values, axis=1).tolist():
            for index in order:
                if index in spent:
                    continue
                spent.add(index)
                if places[index] >= 0:
                    number = int(estimates.numbers[places[index]])
                elif (found := self._encoding.configuration(points[index], self._rng)) is not None:
                    number = history.number(found)
                else:
                    continue
                if number != but and number not in chosen and self._runnable(number):
                    chosen[number] = None
                    break
        return list(chosen)

    def _points(self, numbers: list[int]) -> Floats:
        estimates = self._estimates
        return estimates.points[[np.flatnonzero(estimates.numbers == n)[0] for n in numbers]]

    def _runnable(self, number: int) -> bool:
        history = self._history
        return number not in history.disqualified and len(history.started[number]) < self._draws

    def _in_use(self) -> float:
        """How many draws new configurations share. With few, each draw's effect is well known."""
        return min(max(1, P["draws"] * math.sqrt(len(self._history)) - 2), self._draws)

    def _trial(self, number: int) -> Trial | None:
        if not self._runnable(number):
            return None
        history = self._history
        draw = self._next_draw(number)
        history.start(number, draw)
        return Trial(history.configurations[number], draw, self._cap(number, draw))

    def _next_draw(self, number: int) -> int:
        history = self._history
        done, leading = history.started[number], number == self._leader
        if leading and history.draws < self._in_use():
            return history.draws
        if leading and self._baseline is not None:  # where its answers can be checked
            for draw in history.started[self._baseline] - done:
                return draw
        shared = max(1, min(int(self._in_use()), history.draws))
        for draw in self._rng.integers(shared, size=8).tolist():
            if draw not in done and draw in history.solved:
                return draw
        for draws in history.solved, range(history.draws + 1):
            for draw in draws:
                if draw not in done and (draw < self._draws):
                    return draw
        raise AssertionError("a configuration that can run has a draw left")

    def _cap(self, number: int, draw: int) -> float:
        estimates = self._estimates
        if not self._timed or number == self._baseline or self._leader not in estimates.means:
            return math.inf
        effect, mean = estimates.effects.get(draw), estimates.means[self._leader]
        if effect is None or number == self._leader:
            return 20 * math.exp(mean + max(estimates.effects.values()))
        slack = min(P["cap0"] + P["cap1"] * estimates.model.noise, 1.6)
        return max(math.exp(mean + effect + slack), 1.2 * self._history.solved.get(draw, 0))

    def _behind(self, number: int) -> bool:
        scores = self._scores.get(number)
        if not scores or self._leader not in self._estimates.means:
            return False
        margin = 0.3 * self._estimates.model.noise / math.sqrt(len(scores))
        return sum(scores) / len(scores) > self._estimates.means[self._leader] + margin

    def _beats(self, rival: int, number: int) -> bool:
        """Whether its mean cost is clearly lower. Scores alone would overlook rare slow runs."""
        ours, theirs = self._history.costs[number], self._history.costs[rival]
        pairs = np.array([(ours[draw], theirs[draw]) for draw in ours.keys() & theirs.keys()])
        if len(pairs) < min(8, self._draws) or np.isnan(pairs).all(axis=0).any():
            return False
        failures = np.isnan(pairs).sum(axis=0)
        if failures[0] != failures[1]:
            return bool(failures[1] < failures[0])
        pairs = pairs[~np.isnan(pairs).any(axis=1)]
        if not len(pairs):
            return False
        gains = pairs[:, 0] - pairs[:, 1]
        unit = pairs.mean() if self._timed else self._estimates.scale
        penalties = self._penalty(self._points([number, rival]))
        doubt = 2 * gains.std() / math.sqrt(len(gains)) if len(gains) < self._draws else 0
        return bool(gains.mean() - doubt > unit * max(penalties[1] - penalties[0], 0))

    def _gain(self, number: int, other: int | None) -> float | None:
        means = self._estimates.means
        if other is None or not {number, other} <= means.keys():
            return None
        return self._in_units(means[other] - means[number])

    def _in_units(self, score: float) -> float:
        """A difference of scores as a ratio of times, or as a difference of other costs."""
        return math.exp(score) if self._timed else self._estimates.scale * math.sinh(score)
