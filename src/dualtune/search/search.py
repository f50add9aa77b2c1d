"""Which run to make next, and which configuration is best so far.

The search first runs the baseline and a few settings that often win. It then explores: a model of
the cost proposes changes to the leader by Thompson sampling, and a run is stopped once it is
clearly slower than the leader's. In the finals, only the best configurations and the leader with
one change undone are run. Last, the favourite meets its core, which lacks every change of doubtful
worth, and the core is chosen unless it loses clearly.
"""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dualtune.search import moves
from dualtune.search.duel import Duel, lead
from dualtune.search.encoding import Encoding
from dualtune.search.estimates import Estimates
from dualtune.search.history import Floats, History
from dualtune.search.proposals import Proposals
from dualtune.space.parameters import Configuration
from dualtune.space.space import Space

_FINALS, _DUEL = 0.75, 0.87  # the shares of the budget at which they begin
_BOLD = 0.7  # the share of proposals that combine several promising changes
_SPREAD = 1.3  # widens the model's doubt, which tends to be too narrow
_FEW_RUNS = 200
_BASELINE_RUNS = 3
_RUNS_PER_CHANGE = 40
_RUNS_FOR_A_DUEL = 30
_FEWEST_PAIRS = 8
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
    draw: int | None = None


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
        self._timed = timed
        self._rng = np.random.default_rng([seed, 2])
        self._history = History(draws)
        self._encoding = Encoding(space, baseline)
        self._estimates = Estimates(self._history, self._encoding, timed, most_changes)
        self._proposals = Proposals(self._history, self._encoding, self._estimates, self._rng)
        self._baseline = None if baseline is None else self._history.number(baseline)
        self._starts = deque(self._opening(starts))
        self._agenda: deque[_Entry] = deque()
        self._leader = self._starts[0] if self._baseline is None else self._baseline
        self._duel: Duel | None = None
        self._least_runs = 0  # before a configuration can fall behind
        self._uncapped: set[int] = set()
        self._scores: dict[int, list[float]] = {}  # of the runs since the last plan

    def ask(self, progress: float, batch: int = 1) -> Trial | None:
        """The next run, when the share `progress` of the budget is spent.

        At least about `batch` runs are planned at once. None means that no run is worth making
        until another result arrives, or ever if none is awaited.
        """
        history = self._history
        if self._baseline is not None and not self._measured(self._baseline):
            return self._trial(self._baseline)
        for _ in range(4):
            while self._agenda:
                entry = self._agenda.popleft()
                if entry.raced and self._behind(entry.number):
                    continue
                if trial := self._trial(entry.number, entry.draw):
                    entry.runs -= 1
                    if entry.runs:
                        self._agenda.append(entry)
                    return trial
            if self._duel and (pair := self._duel.next_runs(history)):
                self._agenda.extend(_Entry(each, 1, False, draw) for each, draw in pair)
            else:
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
        """The best at the last plan, and an estimate of its gain. This takes no time."""
        gain = self._gain(self._leader)
        configuration = self._history.configurations[self._leader]
        return configuration, None if gain is None else self._estimates.in_units(gain)

    def best(self) -> Configuration:
        """The choice, which may be another than the leader."""
        history, estimates = self._history, self._estimates
        if not len(history):
            return history.configurations[self._leader]
        estimates.exploring = False
        self._update()
        duel = self._duel
        winner = duel.winner(history, estimates.unit, estimates.change_penalty) if duel else None
        return history.configurations[self._favourite() if winner is None else winner]

    def worth(self, configuration: Configuration) -> dict[str, float]:
        """For each change, an estimate of the gain that undoing it alone would lose."""
        point, estimates = self._encoding.point(configuration), self._estimates
        names, undone = moves.undoing_one(point, self._encoding)
        if not names or not estimates.means:
            return {}
        means = estimates.posterior(np.vstack([point, undone]))[0]
        return dict(zip(names, map(estimates.in_units, means[1:] - means[0]), strict=True))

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
            count = min(2 + encoding.size // 2, 2 if self._timed else 6)
            opening += [encoding.sample(rng) for _ in range(count)]
        return [self._history.number(each) for each in opening if each is not None]

    def _measured(self, number: int) -> bool:
        """Whether it has a cost, or has failed often enough to go on without one."""
        history = self._history
        costs = history.costs[number].values()
        if len(costs) >= min(_BASELINE_RUNS, history.most_draws):
            return True
        return any(not math.isnan(cost) for cost in costs) and bool(self._history.solved)

    def _plan(self, progress: float, batch: int) -> None:
        history = self._history
        self._scores = {}
        # With few runs, one more new configuration is worth more than a careful final.
        self._estimates.exploring = progress < _FINALS + 0.2 * max(0, 1 - len(history) / _FEW_RUNS)
        if len(history):
            self._update()
        while self._starts and len(self._agenda) < batch and (progress < 0.5 or not history):
            if not history.started[number := self._starts.popleft()]:
                self._agenda.append(_Entry(number, 1))
        if self._agenda:
            return
        if not len(history):
            self._agenda.append(_Entry(history.number(self._encoding.sample(self._rng)), 1))
        elif self._estimates.exploring:
            self._explore(batch)
        else:
            duel, due = self._duel, progress >= _DUEL and self._baseline is not None
            idle = duel is None or (duel.full == duel.core != self._leader and progress < 0.95)
            if due and idle and len(history) >= _RUNS_FOR_A_DUEL:
                self._begin_duel()
            if self._duel is None or self._duel.over(history):
                self._finals(batch)

    def _update(self) -> None:
        if self._estimates.stale:
            keep = [each for each in (self._leader, self._baseline) if each is not None]
            self._estimates.update(keep, self._rng)
        self._leader = next(iter(self._estimates.ranked()), self._leader)

    def _favourite(self) -> int:
        """The best of the configurations that have been run often enough."""
        history, estimates = self._history, self._estimates
        counts = {each: len(history.costs[each]) for each in estimates.ranked()}
        enough = min(max(counts.values(), default=0) / 3, 1 + math.sqrt(len(history)) / 5)
        finalists = [each for each in counts if counts[each] >= enough or each == self._baseline]
        best = finalists[0] if finalists else self._leader
        for rival in finalists[1:5]:  # the model's scores make light of rare slow runs
            size, error, pairs = lead(history, rival, best, history.costs[best], estimates.unit)
            penalties = estimates.penalty(estimates.points_of([best, rival]))
            clear = size - 2 * error > max(penalties[1] - penalties[0], 0)
            if clear and pairs >= min(_FEWEST_PAIRS, history.most_draws):
                best = rival
        return best

    def _explore(self, batch: int) -> None:
        history = self._history
        leader_runs = len(history.started[self._leader])
        if leader_runs < 1 + math.sqrt(len(history)) / 3 or history.draws < self._in_use():
            self._agenda.append(_Entry(self._leader, 1 + batch // 5, raced=False))
        good, count = self._good(), min(batch, _MOST_PROPOSALS)
        proposals, bold = self._proposals, int(self._rng.binomial(count, _BOLD))
        combined = map(proposals.number, proposals.combined(good[0], bold)) if bold else []
        numbers = [
            each for each in dict.fromkeys(combined) if each is not None and history.can_run(each)
        ]
        if len(numbers) < count:
            points = np.vstack([good, proposals.near(good)])
            numbers += proposals.thompson(points, count - len(numbers), _SPREAD, set(numbers))
        if len(numbers) < count:  # a small space is nearly used up
            numbers += [
                history.number(self._encoding.sample(self._rng))
                for _ in range(count - len(numbers))
            ]
        self._least_runs = batch // _MOST_PROPOSALS
        self._agenda.extend(_Entry(number, 1 + batch // 10) for number in numbers)

    def _good(self) -> Floats:
        ranked = self._estimates.ranked()[:12]
        return self._estimates.points_of(ranked) if ranked else self._estimates.points[-12:]

    def _finals(self, batch: int) -> None:
        history, proposals, baseline = self._history, self._proposals, self._baseline
        # The caller plans the confirming runs by the baseline's time.
        wanted = _BASELINE_RUNS * (1 + (len(history) > _FEW_RUNS))
        if baseline is not None and len(history.started[baseline]) < wanted:
            self._agenda.append(_Entry(baseline, 1, raced=False))
        good = self._good()
        undone = moves.undoing_one(good[0], self._encoding)[1]
        points = np.vstack(
            [good[:8], proposals.pruned(good[0]), proposals.most_promising(good), undone]
        )
        numbers = proposals.thompson(points, min(1 + batch // 4, 4), 1.0, {self._leader})
        runs = 1 + batch // (len(numbers) + 1)
        self._agenda.extend(_Entry(each, runs, raced=False) for each in [self._leader, *numbers])

    def _begin_duel(self) -> None:
        """Settle on a favourite, find its core, and measure what each change is worth."""
        history, proposals, full = self._history, self._proposals, self._favourite()
        gain, point = max(self._gain(full) or 0, 0), self._estimates.points_of([full])[0]
        minor = self._minor(gain)
        core = proposals.core(point, minor)
        means = self._estimates.posterior(np.vstack([point, core]))[0]
        minor = math.inf if means[1] - means[0] < minor / 2 else minor
        same = np.array_equal(core, point, equal_nan=True)
        number = full if same else proposals.number(core)
        self._duel = Duel(full, full if number is None else number, minor, history.draws)
        undone = moves.undoing_one(core, self._encoding)[1]
        if not self._uncapped and len(history) > _RUNS_PER_CHANGE * len(undone):
            self._uncapped = {each for each in map(proposals.number, undone) if each is not None}
            self._agenda.extend(_Entry(each, 2, raced=False) for each in self._uncapped)
        self._uncapped |= {self._duel.full, self._duel.core}

    def _minor(self, gain: float) -> float:
        """Below this worth a doubtful change is undone. It is small if the duel will be weak."""
        minor = min(0.1 * gain, 0.15) if self._timed else min(0.1 * math.sinh(gain), 0.7)
        pairs = (1 - _DUEL) / 2 * len(self._history)
        error = self._estimates.model.noise * math.sqrt(2 / pairs)
        return minor * min(1, minor / (3 * error)) ** 2

    def _in_use(self) -> float:
        """How many draws new configurations share. With few, each draw's effect is well known."""
        history = self._history
        return min(max(1, 1.2 * math.sqrt(len(history)) - 2), history.most_draws)

    def _trial(self, number: int, draw: int | None = None) -> Trial | None:
        if not self._history.can_run(number):
            return None
        history = self._history
        if draw is None or draw in history.started[number]:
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
        some = self._rng.integers(shared, size=8).tolist()
        if some := [draw for draw in some if draw not in done and draw in history.solved]:
            # A draw's chance goes with its precision.
            noises = np.array([self._estimates.noise_on(draw) for draw in some])
            return some[np.argmin(noises**2 * self._rng.exponential(size=len(some)))]
        for draws in history.solved, range(history.draws + 1):
            for draw in draws:
                if draw not in done and (draw < history.most_draws):
                    return draw
        raise AssertionError("a configuration that can run has a draw left")

    def _cap(self, number: int, draw: int) -> float:
        estimates = self._estimates
        if not self._timed or number == self._baseline or self._leader not in estimates.means:
            return math.inf
        effect, mean = estimates.effects.get(draw), estimates.means[self._leader]
        if effect is None or number == self._leader or number in self._uncapped:
            return 20 * math.exp(mean + max(estimates.effects.values()))
        slack = min(0.25 + 1.2 * estimates.noise_on(draw), 1.6)
        cap = math.exp(mean + effect + estimates.drift + slack)
        return max(cap, 1.2 * self._history.solved.get(draw, 0))

    def _behind(self, number: int) -> bool:
        scores = self._scores.get(number)
        if not scores or self._leader not in self._estimates.means:
            return False
        if len(scores) < self._least_runs and math.isfinite(scores[-1]):
            return False
        margin = 0.3 * self._estimates.model.noise / math.sqrt(len(scores))
        return sum(scores) / len(scores) > self._estimates.means[self._leader] + margin

    def _gain(self, number: int) -> float | None:
        means = self._estimates.means
        if self._baseline is None or not {number, self._baseline} <= means.keys():
            return None
        return means[self._baseline] - means[number]
