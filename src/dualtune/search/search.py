"""Which run to make next, and which configuration is best so far.

The baseline first surveys some instances, and settings that often win are tried. The search then
explores: a model of the cost proposes changes to the leader by Thompson sampling. A configuration
starts on cheap draws and moves up while it keeps pace with the leader. In the finals, only the best
configurations and the leader with changes undone are run.
"""

import math
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dualtune.search import moves
from dualtune.search.choice import eligible
from dualtune.search.draws import Draws
from dualtune.search.encoding import Encoding
from dualtune.search.estimates import Estimates
from dualtune.search.history import Feedback, Floats, History
from dualtune.search.proposals import Proposals
from dualtune.search.scores import SHORTEST_TIME
from dualtune.search.scouting import Scouting
from dualtune.search.tiers import Tiers
from dualtune.space.parameters import Configuration, Value
from dualtune.space.space import Space

# Shares of the budget: where the survey ends, the last start is tried, and the finals begin.
_SURVEY, LONGEST_SURVEY, _STARTS, _FINALS = 0.03, 0.12, 0.4, 0.75
# Where times are noisy, known configurations get a share of the runs, which falls as runs pile up.
_RACING, _RUNNER_UP = 400, 0.5
_UNEVEN = 6  # the least ratio of two times in an uneven family
_BASELINE_RUNS = 3  # that may all tell nothing before the search goes on without it
_BASELINE_SHARE = 1 / 3  # of the leader's runs, on which the baseline joins it in the finals
_RANDOM_TIMES, _RANDOM_VALUES = 2, 6  # configurations that stand in for starts
_BOLD = 0.7  # the share of proposals that combine several promising changes
_WIDE = 0.4  # and of those that change a great many at random, if there are a great many
_SPREAD = 1.3  # widens the model's doubt, which tends to be too narrow
_GROWTH = 15  # a plan adds at least one run for so many that have been made
_MOST_PROPOSALS, _RUNS_PER_REPEAT = 48, 10  # in a large plan, each proposal runs more than once
_PARENTS, _FINALISTS, _RIVALS = 16, 8, 4
_RUNS_PER_CHANGE = 20  # with so many, each change is undone once to see what it is worth
_LEADER_RUNS = 1 / 3  # times the root of all runs
_MARGIN = 0.3  # standard errors by which a configuration may trail the leader
# A run is stopped at the leader's expected log time plus so much, and so many times the noise.
_SLACK, _NOISE_SLACK, _MOST_SLACK = 0.25, 1.2, 1.6
_FINAL_SLACK = 1.0  # more in the finals, where slowdowns and the worth of changes must show
_LEADER_SLACK = 3.0
_STRETCH = 2  # times a draw's limit
_PLAN_SHARE = 0.07  # of the budget, after which a plan is made anew
_PLANS = 4  # that may all come to nothing before the space counts as used up


class Trial(NamedTuple):
    configuration: Configuration
    draw: int
    limit: float  # in seconds, perhaps infinite


@dataclass
class _Entry:
    """A configuration that is due some runs."""

    number: int
    runs: int = 1  # unless it is raced, cheap runs on the way to the main tier do not count
    raced: bool = False  # it loses the rest of its runs if it falls behind
    draw: int | None = None


class Search:
    """`timed` says that costs are times, which end at `limit`. Only seeds make more draws than
    there are instances. These are a `sample` if the choice must also suit others."""

    def __init__(
        self,
        space: Space,
        baseline: Configuration | None,
        instances: int,
        *,
        timed: bool,
        seeded: bool = True,
        sample: bool = True,
        limit: float = math.inf,
        seed: int = 0,
    ) -> None:
        self._timed = timed
        self._rng = np.random.default_rng([seed, 2])
        self._history = history = History(math.inf if seeded or timed else instances)
        self._draws = Draws(history, instances, limit, timed)
        self._tiers = Tiers(history, self._draws, sample)
        self._scouting = Scouting(history, self._draws, self._tiers, timed)
        self._encoding = Encoding(space, baseline)
        self._estimates = Estimates(history, self._draws, self._tiers, self._encoding, timed)
        self._proposals = Proposals(history, self._encoding, self._estimates, self._rng)
        self._baseline = None if baseline is None else history.number(baseline)
        self._leader = self._baseline or 0
        self._starts: deque[Configuration] = deque()
        self._hopefuls: deque[int] = deque()  # starts that have yet to try a hard draw
        self._opened = False
        self._agenda: deque[_Entry] = deque()
        self._climbing: set[int] = set()
        self._stale_at = math.inf  # the progress at which the agenda is given up
        # By how much each run since the last plan trailed the leader.
        self._lags: dict[int, list[float]] = {}

    def advise(
        self,
        starts: Sequence[Configuration] = (),
        weights: Mapping[str, float] | None = None,
        most_changes: int | None = None,
        shortcuts: Mapping[str, Sequence[Value]] | None = None,
    ) -> None:
        """This replaces earlier advice. A parameter of weight 0 is never changed."""
        self._encoding.weigh(weights or {})
        self._encoding.mark_shortcuts(shortcuts or {})
        self._estimates.most_changes = most_changes or math.inf
        self._starts = deque(starts)

    def ask(self, progress: float, seconds: float = math.inf, batch: int = 1) -> Trial | None:
        """The next run, when the share `progress` of the budget is spent.

        `seconds` is the time of all the search's runs, if the budget is a time. At least about
        `batch` runs are planned at once. None means that no run is worth making until another
        result arrives, or ever if none is awaited.
        """
        self._draws.progress, self._draws.seconds = progress, seconds
        if self._surveying(progress) and (draw := self._draws.unused()) is not None:
            return self.baseline_on(draw)
        if progress > self._stale_at:
            self._drop_plan()
        for _ in range(_PLANS):
            if trial := self._next_planned():
                return trial
            self._plan(progress, max(batch, 1 + self._tiers.main_runs // _GROWTH))
        return self._next_planned()

    def tell(self, configuration: Configuration, draw: int, result: Feedback) -> None:
        """Runs that were never asked for are welcome."""
        history, draws, estimates = self._history, self._draws, self._estimates
        number = history.number(configuration)
        history.add(number, draw, result)
        draws.tell(draw, result)
        self._scouting.tell(draw, result)
        estimates.notice(number)
        if (expected := estimates.expected(self._leader, draw)) is not None:
            self._lags.setdefault(number, []).append(estimates.score(draw, result) - expected)
        suspect = number == self._leader and math.isnan(result.cost)
        if self._baseline is not None and (suspect or draws.needs_baseline(draw)):
            self._agenda.append(_Entry(self._baseline, draw=draw))
        if number in self._climbing:
            if self._tiers.counts(number)[self._tiers.main] or self._behind(number):
                self._climbing.remove(number)
            elif all(entry.number != number for entry in self._agenda):
                self._agenda.append(_Entry(number, raced=True))

    def disqualify(self, configuration: Configuration) -> None:
        number = self._history.number(configuration)
        self._history.disqualify(number)
        self._estimates.notice(number)
        if number == self._leader and self._baseline is not None:
            self._leader = self._baseline

    def baseline_on(self, draw: int) -> Trial | None:
        """A run on a draw in use, with the draw's whole limit, unless it has been made."""
        if self._baseline is None or draw in self._history.started[self._baseline]:
            return None
        self._history.started[self._baseline].add(draw)
        return Trial(self._history.configurations[self._baseline], draw, self._draws.limit(draw))

    def leader(self) -> tuple[Configuration, float | None]:
        """The best at the last plan, and an estimate of its gain. This takes no time."""
        if not self._history.configurations:  # there is no baseline, and nothing has been asked
            return {}, None
        means, configuration = self._estimates.means, self._history.configurations[self._leader]
        if self._baseline is None or not {self._leader, self._baseline} <= means.keys():
            return configuration, None
        return configuration, self._estimates.in_units(means[self._baseline] - means[self._leader])

    def best(self) -> Configuration:
        """The choice: of those that are about as good as the best, the one with fewest changes."""
        history, estimates, numbers = self._history, self._estimates, []
        if len(history):
            estimates.exploring = False
            self._update()
            numbers = eligible(
                history, self._tiers, estimates.ranked(), self._baseline, self._timed
            )
        if not numbers:
            return history.configurations[
                self._leader if self._baseline is None else self._baseline
            ]
        points = estimates.points_of(numbers)
        close = estimates.losses(points, self._minor(numbers[0])) < 1
        shortest = np.argmin(np.where(close, self._encoding.changes(points), np.inf))
        return history.configurations[numbers[shortest]]

    def worth(self, configuration: Configuration) -> dict[str, float]:
        """For each change, an estimate of the gain that undoing it alone would lose."""
        point, estimates = self._encoding.point(configuration), self._estimates
        names, undone = moves.undoing_one(point, self._encoding)
        if not names or not estimates.means:
            return {}
        means = estimates.posterior(np.vstack([point, undone]))[0]
        return dict(zip(names, map(estimates.in_units, means[1:] - means[0]), strict=True))

    def expected_times(self, configuration: Configuration) -> list[float]:
        """Estimates for the instances that have been run, up to the limit."""
        if not self._history.configurations:  # so `leader` has only a placeholder
            return []
        number, times = self._history.number(configuration), []
        for draw in self._draws.latest.values():
            result, score = (
                self._history.results[number].get(draw),
                self._estimates.expected(number, draw),
            )
            if result and not result.stopped:
                times += [] if math.isnan(result.cost) else [result.cost]
            elif score is not None and draw in self._history.costed:
                times.append(max(math.exp(score), result.cost if result else 0))
            elif result:
                times.append(result.cost)
        return [min(each, self._draws.longest) for each in times]

    def _next_planned(self) -> Trial | None:
        while self._agenda:
            entry = self._agenda.popleft()
            if entry.raced and self._behind(entry.number):
                continue
            due = self._tiers.due(entry.number)[0]
            if trial := self._trial(entry.number, entry.draw):
                cheap = self._tiers.main != due == self._tiers.of(trial.draw)
                entry.runs -= entry.raced or entry.draw is not None or not cheap
                if entry.runs:
                    self._agenda.append(entry)
                return trial
        return None

    def _surveying(self, progress: float) -> bool:
        if self._baseline is None:
            return False
        results = self._history.results[self._baseline]
        if not any(map(self._draws.informative, results)):
            failures = sum(not each.stopped for each in results.values())
            vain = sum(each.cost >= self._draws.longest for each in results.values())
            return failures + vain < _BASELINE_RUNS and (progress < _STARTS or not results)
        times = [each.cost for each in results.values()]
        uneven = max(times) > _UNEVEN * min(times)
        end = LONGEST_SURVEY if uneven or len(times) < _BASELINE_RUNS else _SURVEY
        return self._timed and progress < end and self._draws.unseen and not self._opened

    def _plan(self, progress: float, batch: int) -> None:
        history = self._history
        self._lags, self._stale_at = {}, math.inf
        self._estimates.exploring = progress < _FINALS
        if not self._opened:
            self._open()
        if len(history):
            self._update()
        while self._starts and len(self._agenda) < batch and (progress < _STARTS or not history):
            start = {**(self._encoding.baseline or {}), **self._starts.popleft()}
            number = self._proposals.number(point := self._encoding.point(start))
            if number is not None and not history.started[number]:
                self._enter(number)
                if not self._encoding.shortcuts(point[None])[0]:
                    self._hopefuls.append(number)
        if not len(history):
            if not self._agenda:
                self._agenda.extend(map(_Entry, self._proposals.random(1)))
            return
        busy = bool(self._agenda)
        if not busy and self._try_hopeful():
            return
        while (
            len(self._agenda) <= 2 * batch and (draw := self._scouting.new_draw(busy)) is not None
        ):
            self._agenda.append(_Entry(self._leader, draw=draw))
            if len(self._agenda) > batch // _RIVALS:
                break
        if not busy:
            (self._explore if self._estimates.exploring else self._finals)(batch)
            self._stale_at = progress + _PLAN_SHARE

    def _try_hopeful(self) -> bool:
        """What loses on easy instances may be the only thing that finishes hard ones."""
        self._hopefuls = deque(filter(self._history.can_run, self._hopefuls))
        while self._hopefuls and self._estimates.exploring:
            if (draw := self._scouting.hardest()) is None:
                return False
            if draw not in self._history.started[number := self._hopefuls.popleft()]:
                self._agenda.append(_Entry(number, draw=draw))
                return True
        return False

    def _drop_plan(self) -> None:
        """Its runs have proved long, so the next are worth choosing with what they showed."""
        self._agenda = deque(entry for entry in self._agenda if entry.draw is not None)
        self._climbing, self._stale_at = set(), math.inf

    def _open(self) -> None:
        """Without advice, the middle of the space and random points stand in for starts."""
        encoding, self._opened = self._encoding, True
        count = min(2 + encoding.size // 2, _RANDOM_TIMES if self._timed else _RANDOM_VALUES)
        others = [] if self._starts else [encoding.space.sample(self._rng) for _ in range(count)]
        if encoding.baseline is None:
            middle = encoding.configuration(
                encoding.snapped(np.full(encoding.size, 0.5)), self._rng
            )
            others = [middle, *others] if middle else others
        self._starts.extend(others)

    def _enter(self, number: int, runs: int = 1) -> None:
        self._agenda.append(_Entry(number, runs, raced=True))
        self._climbing.add(number)

    def _update(self) -> None:
        if self._estimates.stale:
            keep = [] if self._baseline is None else [self._baseline]
            self._estimates.update(self._leader, keep, self._rng)
        self._leader = next(iter(self._estimates.ranked()), self._leader)

    def _minor(self, number: int) -> float:
        means = self._estimates.means
        if self._baseline not in means or number not in means:
            return 0
        return self._estimates.minor(means[self._baseline or 0] - means[number])

    def _good(self) -> Floats:
        ranked = self._estimates.ranked()[:_PARENTS]
        return self._estimates.points_of(ranked) if ranked else self._estimates.points[-_PARENTS:]

    def _explore(self, batch: int) -> None:
        history, proposals, rng = self._history, self._proposals, self._rng
        repeats = 1 + batch // _RUNS_PER_REPEAT
        good, count = self._good(), min(batch, _MOST_PROPOSALS)
        doubt = _RACING * self._estimates.model.noise**2 * self._timed
        closed = {self._leader}
        if self._baseline is not None and self._runs(self._baseline) > self._runs(self._leader):
            closed.add(self._baseline)  # another run of it would compare with nothing
        if self._baseline is not None:
            closed |= history.echoes(self._baseline)
        if raced := int(rng.binomial(count, doubt / (doubt + self._tiers.main_runs + 1))):
            old = self._runner_up(closed) if rng.random() < _RUNNER_UP else []
            old += proposals.thompson(good, raced - len(old), _SPREAD, {*closed, *old})
            self._agenda.extend(_Entry(each, repeats) for each in old)
            count -= len(old)
        wide = int(rng.binomial(count, _WIDE)) if self._encoding.wide else 0
        bold = int(rng.binomial(count - wide, _BOLD))
        points = [*moves.scattered(good[0], wide, self._encoding, rng)] if wide else []
        points += [*proposals.combined(good[0], bold)] if bold else []
        made = dict.fromkeys(map(proposals.number, points))
        numbers = [each for each in made if each is not None and history.can_run(each)]
        if len(numbers) < count:
            near = np.vstack([good, proposals.near(good)])
            numbers += proposals.thompson(near, count - len(numbers), _SPREAD, {*closed, *numbers})
        numbers += proposals.random(count - len(numbers))  # a small space is nearly used up
        if numbers and all(history.started[each] for each in numbers):  # the model may be too sure
            numbers += proposals.untried(good[0])
        for number in numbers:
            self._enter(number, repeats)
        self._enter_leader(repeats)

    def _enter_leader(self, runs: int) -> None:
        """It needs no more runs than it takes to compare it with the others that are due."""
        rivals = {entry.number for entry in self._agenda} - {self._leader, self._baseline}
        enough = max([_LEADER_RUNS * math.sqrt(len(self._history)), *map(self._runs, rivals)])
        if self._runs(self._leader) <= enough or not (rivals or self._estimates.exploring):
            self._agenda.appendleft(_Entry(self._leader, runs))

    def _runs(self, number: int) -> int:
        return len(self._history.started[number])

    def _runner_up(self, closed: set[int]) -> list[int]:
        """The best that has fewer runs than the leader where they count most, if any has."""
        counts, main = self._tiers.counts, self._tiers.main
        most = counts(self._leader)[main]
        finalists = self._estimates.ranked()[:_FINALISTS]
        return [k for k in finalists if k not in closed and counts(k)[main] < most][:1]

    def _finals(self, batch: int) -> None:
        proposals, baseline = self._proposals, self._baseline
        good = self._good()
        core = proposals.core(good[0], self._minor(self._leader))
        seeded = dict.fromkeys([self._leader, proposals.number(core)])
        leaders = [each for each in seeded if each is not None]
        undone = moves.undoing_one(core, self._encoding)[1]
        points = np.vstack([good[:_FINALISTS], proposals.most_promising(good), undone])
        rivals = proposals.thompson(points, min(1 + batch // _RIVALS, _RIVALS), 1, set(leaders))
        runs = 1 + batch // (len(rivals) + len(leaders))
        # The model may be sure and wrong.
        if self._tiers.main_runs > _RUNS_PER_CHANGE * len(undone):
            untried = [each for each in map(proposals.number, undone) if each is not None]
            untried = [each for each in untried if not self._history.started[each]]
            self._agenda.extend(_Entry(each) for each in untried[:1] if each not in rivals)
        self._agenda.extend(_Entry(each, runs) for each in [*leaders[1:], *rivals])
        self._enter_leader(runs)
        if baseline is not None:
            due = _BASELINE_SHARE * self._tiers.counts(self._leader) - self._tiers.counts(baseline)
            if due[self._tiers.main] > 0:
                self._agenda.append(_Entry(baseline))

    def _trial(self, number: int, draw: int | None) -> Trial | None:
        history = self._history
        if not history.can_run(number):
            return None
        if draw is None:
            draw = self._tiers.next_for(number, self._rng)
        if draw is None or draw in history.started[number]:
            return None
        history.started[number].add(draw)
        return Trial(history.configurations[number], draw, self._limit(number, draw))

    def _limit(self, number: int, draw: int) -> float:
        """The draw's, or once a run has finished there, a time past which another is of no use."""
        limit, expected = self._draws.limit(draw), self._estimates.expected(self._leader, draw)
        if not self._timed or expected is None or draw not in self._history.solved:
            # A new draw's limit may be far above every time so far, and only the baseline needs it.
            longest = max(self._draws.sizes.values(), default=math.inf)
            new = self._timed and self._baseline not in (None, number) and expected is None
            return min(limit, math.exp(_LEADER_SLACK) * longest) if new else limit
        slack = min(_SLACK + _NOISE_SLACK * self._estimates.model.noise, _MOST_SLACK)
        if number == self._leader:
            slack = _LEADER_SLACK
        elif not self._estimates.exploring:
            slack += _FINAL_SLACK
        least = math.log(max(self._history.solved[draw], SHORTEST_TIME)) + _SLACK
        return min(math.exp(max(expected + slack, least)), _STRETCH * limit, self._draws.longest)

    def _behind(self, number: int) -> bool:
        lags = self._lags.get(number)
        margin = _MARGIN * self._estimates.model.noise
        return bool(lags) and sum(lags or ()) > margin * math.sqrt(len(lags or ()))
