"""A search among several solvers: one search for each, until a single solver is left.

The solvers share the time equally. Now and then a heat runs the best settings of each on the same
draws, and drops those that are too far behind. Tuning can make up for much at first and for little
later, so each heat is stricter than the last.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from dualtune.configuring.record import Record, Standing
from dualtune.search.draws import FIRST_LIMIT, UNTIMED_LIMIT
from dualtune.search.history import Feedback
from dualtune.search.lag import Lag, Results, lag
from dualtune.search.search import LONGEST_SURVEY, Search, Trial
from dualtune.space.parameters import Configuration
from dualtune.targets.protocol import WHICH

# The share of the search at which each heat begins, and the ratio of costs that it still allows.
_HEATS = ((0.03, 12.0), (0.12, 3.0), (0.25, 1.5), (0.42, 1.0), (0.65, 1.0))
_DECIDING = 3  # the heat that leaves one solver. Any other that runs into its time becomes it.
_PAUSE = 0.08  # the least share of the search between two heats, in which the solvers are tuned
_LENGTH = 0.25  # of a heat, beside the search before it
_LONGEST = 0.3  # the share of the search after which a heat ends, however few its draws
_FEWEST_DRAWS, _MOST_DRAWS = 3, 40
_WORTH_A_CHANGE = 1.05  # the ratio by which another solver must beat the user's
_CAP, _LEAST_CAP = 2, 4  # a run stops at so many times the allowed ratio, or at this ratio
_HORIZON_GROWTH = 4  # by the end, a run on a new draw may take so many more first limits
_SECONDS_PER_RUN = 0.01  # beside the solve


@dataclass
class _Heat:
    begin: float
    champions: dict[int, Configuration]  # by solver, the one with the quickest runs first
    keys: dict[int, str]
    draws: list[int]
    asked: set[tuple[int, int]] = field(default_factory=set)  # solvers and draws
    ended: set[tuple[int, int]] = field(default_factory=set)


class Contest:
    """It stands in for a `Search`. Solvers are numbered as in the record, and 0 is the user's."""

    def __init__(
        self, searches: Sequence[Search], record: Record, instances: int, limit: float
    ) -> None:
        self._searches, self._record, self._limit = searches, record, limit
        self._cost = record.setup.cost
        self._starts = [each.start for each in record.setup.traits.entrants]
        self._numbers = {start[WHICH]: number for number, start in enumerate(self._starts)}
        self._most_draws = min(max(instances, _MOST_DRAWS // 2), _MOST_DRAWS)
        self._results: dict[str, Results] = defaultdict(dict)  # by configuration
        self._barred: set[str] = set()
        self._alive = list(range(len(searches)))  # the best first, after a heat
        self._dropped: dict[int, Standing] = {}  # the worst first
        self._heat: _Heat | None = None
        self._held, self._rested = 0, 0.0  # how many heats are over, and when the next may begin
        self._runs: Counter[int] = Counter()
        self._seconds: dict[int, float] = defaultdict(float)  # of those runs
        self._turns: Counter[int] = Counter()  # runs that were asked for since this search began
        self._horizon = min(limit, UNTIMED_LIMIT)
        self._progress = 0.0
        self._begin: float | None = None  # the search's progress when the first result was in

    def ask(self, progress: float, seconds: float = math.inf, batch: int = 1) -> Trial | None:
        if self._begin is None and self._runs:  # starting the workers may take long
            self._begin = min(progress, _LONGEST) if self._turns else 0.0
        if self._begin is not None:
            self._progress = (progress - self._begin) / (1 - self._begin)
        share = FIRST_LIMIT * seconds * (1 + _HORIZON_GROWTH * progress)
        fallback = UNTIMED_LIMIT if math.isinf(self._limit) else self._limit
        self._horizon = min(self._limit, share if math.isfinite(share) else fallback)
        if not self._heat and self._alive[1:] and self._due():
            self._heat = self._new_heat()
        if self._heat and (trial := self._heat_trial(self._heat)):
            return trial
        if self._held:  # the first heat was a survey, and the next must compare tuned solvers
            progress = max(progress, LONGEST_SURVEY)
        for solver in sorted(self._alive, key=self._spent):
            if trial := self._searches[solver].ask(progress, seconds, batch):
                self._turns[solver] += 1
                return trial
        return None

    def tell(self, configuration: Configuration, draw: int, result: Feedback) -> None:
        solver, key = self._solver(configuration), self._record.key(configuration)
        self._searches[solver].tell(configuration, draw, result)
        self._runs[solver] += 1
        self._seconds[solver] += result.cost if self._cost.cappable and result.cost > 0 else 0
        known = self._results[key].get(draw)
        if not (known and result.stopped and (not known.stopped or known.cost > result.cost)):
            self._results[key][draw] = result
        if (heat := self._heat) and heat.keys.get(solver) == key and (solver, draw) in heat.asked:
            heat.ended.add((solver, draw))

    def disqualify(self, configuration: Configuration) -> None:
        """A solver whose defaults are ruled out is out itself, and those that it beat are back."""
        solver, key = self._solver(configuration), self._record.key(configuration)
        self._searches[solver].disqualify(configuration)
        self._barred.add(key)
        if self._heat and key in self._heat.keys.values():
            self._heat = None
        if solver and configuration == self._starts[solver]:
            if solver in self._alive:
                self._alive = [each for each in range(len(self._starts)) if not self._out(each)]
                self._dropped, self._heat, self._held, self._rested = {}, None, 0, 0.0
            self._dropped.pop(solver, None)

    def baseline_on(self, draw: int) -> Trial | None:
        if draw in self._results[self._record.key(self._starts[0])]:
            return None
        return Trial(self._starts[0], draw, self._horizon if self._cost.cappable else self._limit)

    def leader(self) -> tuple[Configuration, float | None]:
        configuration, gain = self._searches[solver := self._alive[0]].leader()
        if not solver:
            return configuration, gain
        keys = map(self._record.key, (self._starts[0], self._starts[solver]))
        ahead = self._lag(*keys)
        known = self._cost.cappable and ahead.draws
        return configuration, (gain or 1) * math.exp(ahead.size) if known else None

    def best(self) -> Configuration:
        champions = self._champions()
        return champions[self._ranked(self._keys(champions))[0]]

    def standings(self, choice: Configuration) -> list[Standing]:
        """The best first. A solver that is ruled out has no place."""
        keys = self._keys(self._champions() | {self._solver(choice): choice})
        winner = self._solver(choice)
        rest = [each for each in self._ranked(keys) if each != winner]
        left = [self._standing(keys[each], keys[winner]) for each in (winner, *rest)]
        return [*left, *reversed(self._dropped.values())]

    def worth(self, configuration: Configuration) -> dict[str, float]:
        return self._searches[self._solver(configuration)].worth(configuration)

    def expected_times(self, configuration: Configuration) -> list[float]:
        """A search that was dropped has too few runs to estimate from, so its times stand in."""
        if (solver := self._solver(configuration)) in self._alive:
            return self._searches[solver].expected_times(configuration)
        results = self._results[self._record.key(configuration)].values()
        return [each.cost for each in results if not math.isnan(each.cost)]

    def _solver(self, configuration: Configuration) -> int:
        return self._numbers[configuration[WHICH]]

    def _out(self, solver: int) -> bool:
        return solver > 0 and self._record.key(self._starts[solver]) in self._barred

    def _spent(self, solver: int) -> float:
        """Runs that have not ended count too."""
        usual = self._seconds[solver] / max(self._runs[solver], 1)
        return self._turns[solver] * (usual + _SECONDS_PER_RUN)

    def _due(self) -> bool:
        begin = _HEATS[self._held][0] if self._held < len(_HEATS) else math.inf
        return self._progress >= max(begin, self._rested)

    def _number(self) -> int:
        """Of the heat that is on."""
        return max(self._held, _DECIDING * (self._progress >= _HEATS[_DECIDING][0]))

    def _allowed(self) -> float:
        return _HEATS[self._number()][1]

    def _champions(self) -> dict[int, Configuration]:
        solvers = sorted(self._alive, key=lambda each: -self._runs[each])
        return {each: self._searches[each].best() for each in solvers}

    def _keys(self, champions: dict[int, Configuration]) -> dict[int, str]:
        return {solver: self._record.key(each) for solver, each in champions.items()}

    def _new_heat(self) -> _Heat:
        """The draws that most of them have run come first, as they cost least."""
        champions = self._champions()
        if self._allowed() > 1:  # the best so far may have too few runs to be a choice yet
            champions = {solver: self._searches[solver].leader()[0] for solver in champions}
        keys = self._keys(champions)
        known = Counter(draw for key in keys.values() for draw in self._results[key])
        draws = sorted({*known, *range(self._most_draws)}, key=lambda d: (-known[d], d))
        return _Heat(self._progress, champions, keys, draws[: self._most_draws])

    def _heat_trial(self, heat: _Heat) -> Trial | None:
        """None if the heat waits for results, or has now ended."""
        lacking = {draw: list(self._lacking(heat, draw)) for draw in heat.draws}
        whole, length = sum(not each for each in lacking.values()), self._progress - heat.begin
        enough = whole >= _FEWEST_DRAWS and length > _LENGTH * heat.begin
        if enough or whole == len(lacking) or length > _LONGEST:
            self._judge(heat)
            return None
        for draw, solvers in lacking.items():
            # The quickest solver goes first, so that its time caps the others' runs.
            waits = self._cost.cappable and not self._on(heat, draw)
            for solver in solvers[:1] if waits else solvers:
                if (solver, draw) not in heat.asked:
                    heat.asked.add((solver, draw))
                    return Trial(heat.champions[solver], draw, self._limit_on(heat, draw))
        return None

    def _on(self, heat: _Heat, draw: int) -> list[Feedback]:
        return [r for key in heat.keys.values() if (r := self._results[key].get(draw))]

    def _lacking(self, heat: _Heat, draw: int) -> Iterator[int]:
        """The solvers that have not run the draw, or were stopped too soon to compare."""
        for solver, key in heat.keys.items():
            result = self._results[key].get(draw)
            short = result and result.stopped and result.cost < self._limit_on(heat, draw)
            if (short or not result) and (solver, draw) not in heat.ended:
                yield solver

    def _limit_on(self, heat: _Heat, draw: int) -> float:
        """Unfinished runs compare by their gaps, and so need the same limit."""
        if not self._cost.cappable:
            return self._limit
        results = [each for each in self._on(heat, draw) if not math.isnan(each.cost)]
        if times := [each.cost for each in results if not each.stopped]:
            cap = max(_CAP * self._allowed(), _LEAST_CAP) * min(times) + _SECONDS_PER_RUN
            return min(cap, max(self._horizon, _CAP * min(times)), self._limit)
        longest = max((each.cost for each in results), default=0)
        telling = any(0 < each.gap < 1 for each in results)
        return longest if telling or _CAP * longest > self._horizon else self._horizon

    def _judge(self, heat: _Heat) -> None:
        keys, allowed = heat.keys, self._allowed()
        winner, *others = self._ranked(keys)
        self._alive, self._heat, self._held = [winner], None, self._number() + 1
        self._rested = self._progress + _PAUSE
        for solver in reversed(others):
            behind = self._lag(keys[solver], keys[winner])
            # Runs that all tie, as when none finishes, are no ground for dropping a solver.
            last = allowed == 1 and (behind.size or behind.error)
            # One that finished nothing may be any way behind, and is too slow to tune in time.
            stuck = all(self._results[keys[solver]][draw].stopped for draw in behind.draws)
            most = min(allowed, _LEAST_CAP) if stuck else allowed
            far = behind.size - behind.error > math.log(most)
            if (last or far) and len(behind.draws) >= _FEWEST_DRAWS:
                self._dropped[solver] = self._standing(keys[solver], keys[winner])
            else:
                self._alive.insert(1, solver)

    def _ranked(self, keys: dict[int, str]) -> list[int]:
        """By the most that each lags behind another. A near tie goes to the user's solver."""

        def worst(solver: int) -> tuple[float, int]:
            lags = [self._lag(keys[solver], key) for s, key in keys.items() if s != solver]
            sizes = [each.size for each in lags if each.draws]
            if not sizes:  # the one that has run most is the quickest, or has led for longest
                return 0.0, -self._runs[solver]
            return max(sizes) - (solver == 0) * 2 * math.log(_WORTH_A_CHANGE), solver

        return sorted(sorted(keys), key=worst)

    def _lag(self, key: str, other: str) -> Lag:
        cost = self._cost
        return lag(self._results[key], self._results[other], cost.cappable, cost.logarithmic)

    def _standing(self, key: str, leader: str) -> Standing:
        return Standing(key, leader, self._lag(key, leader).draws)
