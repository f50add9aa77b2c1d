"""Pairs of runs of the choice and the baseline, in a fixed order. It may stop anywhere."""

import math
from collections import Counter, deque
from statistics import fmean

from dualtune.configuring.evidence import Evidence
from dualtune.configuring.findings import Findings
from dualtune.configuring.pairs import Pair, ended, in_rounds, pair_on
from dualtune.configuring.record import SEARCH, Draw, Measurement
from dualtune.configuring.runner import Runner
from dualtune.configuring.split import USUAL_PAIRS, baseline_first, search_draw
from dualtune.errors import InputError
from dualtune.text import counted
from dualtune.workers.outcome import Status

_SECONDS_BETWEEN_REPORTS = 0.25
_TRIES = 3
_LOST_CLEARLY = 4  # the baseline may be stopped at this many times the choice's time
_LONGER = 4  # a check's limit over that of the run which it repeats
_CHECKS_WITHOUT_CLOCK = 2  # of one pair, where no budget in time would end them
_LEAST_LEFT, _FEWEST_PAIRS = 0.2, 20  # another choice needs this share of the budget, and pairs


class ConfirmStage:
    def __init__(self, runner: Runner) -> None:
        self._runner, self._record, self._budget = runner, runner.record, runner.budget
        self._number, self._look = len(self._record.looks), self._record.looks[-1]
        self._baseline = self._record.baseline or self._look.choice
        self._solver = self._record.setup.traits.solver
        self._keys = list(dict.fromkeys([self._look.choice, self._baseline]))
        runs = self._record.runs_of(self._number)
        self._ended = ended(runs)
        self._waiting = deque(n for n in range(len(self._look.draws)) if not self._pair(n))
        self._running: Counter[int] = Counter()  # runs, by draw
        self._tickets: dict[int, int] = {}  # of each draw's first run, where the second must wait
        self._pairs: list[Pair] = []
        self._unchecked: dict[int, Measurement] = {}  # by draw: the baseline's last stopped run
        self._checks: Counter[int] = Counter()
        self._checking_seconds = 0.0
        for made in runs:
            self._notice(made)

    def run(self) -> None:
        """Run what the look still lacks, as far as the budget goes."""
        runner, look = self._runner, self._look
        try:
            self._check_search_failures()
            self._repeat_suspects()
            while self._budget.seconds_left > 0 and not self._decided():
                while len(self._running) < runner.jobs and (self._check() or self._next_pair()):
                    pass
                if not runner.running:
                    break
                stage = f"Confirming, {len(self._pairs)} of {len(look.draws)}"
                runner.report(stage, len(look.draws) * len(self._keys))
                if made := runner.wait(min(self._budget.seconds_left, _SECONDS_BETWEEN_REPORTS)):
                    self._running -= Counter([made.draw])
                    self._notice(made)
                    self._follow(made)
                    self._check_baseline(made)
        finally:
            runner.stop()

    def _pair(self, draw: int) -> Pair | None:
        return pair_on(draw, self._ended, self._record, self._look)

    def _evidence(self) -> Evidence:
        pairs = in_rounds(self._pairs, self._look)
        return Evidence(pairs, self._record.setup.cost, self._look, self._record.delta)

    def _runs_left(self) -> float:
        owed = self._runner.running + len(self._tickets)
        return (self._budget.runs or math.inf) - len(self._record.measurements) - owed

    def _notice(self, made: Measurement) -> None:
        self._ended |= ended([made])
        while pair := self._pair(len(self._pairs)):
            self._pairs.append(pair)
        self._checks[made.draw] += made.check
        self._checking_seconds += made.seconds * made.check
        if not (pair := self._pair(made.draw)) or len(self._keys) == 1:
            return
        last, ours = made if made.check else pair.baseline.made, pair.choice.run
        own_limit = (last.limit or math.inf) < (self._record.setup.time_limit or math.inf)
        stopped = last.run.status in (Status.TIMED_OUT, Status.CANCELLED) and own_limit
        self._unchecked.pop(made.draw, None)
        if stopped and ours.status is Status.DONE and ours.answer is not None:
            self._unchecked[made.draw] = last

    def _next_pair(self) -> bool:
        """The two runs share a seed and a worker, in an order left to chance."""
        if not self._waiting:
            return False
        number, look = self._waiting[0], self._look
        keys = [key for key in self._keys if (number, key) not in self._ended]
        # A round that cannot be finished would not count.
        rest = 0 if number % look.round else len(self._keys) * (look.round - 1)
        if self._runs_left() < len(keys) + rest * (number > 0):
            return False
        self._waiting.popleft()
        if len(keys) == 2 and self._short_of_time():
            self._tickets[number] = self._start(number, look.choice, look.limit)
            return True
        ticket = None
        for key in keys[::-1] if baseline_first(self._record.setup, look.draws[number]) else keys:
            ticket = self._start(number, key, look.limit, ticket)
        return True

    def _short_of_time(self) -> bool:
        """Whether too few pairs would end if the baseline always ran to its end."""
        if not self._record.setup.cost.cappable or len(self._pairs) < _TRIES:
            return False
        if not self._solver and any(pair.choice.run.answer is not None for pair in self._pairs):
            return False  # nothing else can check a quick answer
        each = fmean(pair.choice.made.seconds + pair.baseline.made.seconds for pair in self._pairs)
        wanted = min(len(self._look.draws), USUAL_PAIRS) - len(self._pairs)
        return wanted * each / self._runner.jobs > self._budget.seconds_left

    def _follow(self, made: Measurement) -> None:
        """Start a baseline that waited for the choice's time. Stopping it only lowers the gain."""
        if (ticket := self._tickets.pop(made.draw, None)) is None:
            return
        limit, cost = self._look.limit or math.inf, self._record.cost_of(made)
        if made.run.status is Status.DONE and cost is not None:
            limit = min(limit, _LOST_CLEARLY * (cost + self._evidence().shift))
        self._start(made.draw, self._baseline, limit, ticket)

    def _check(self) -> bool:
        """Give a baseline that we stopped more time, so that the choice's answer is checked."""
        budget = self._budget
        due = [
            made
            for draw, made in self._unchecked.items()
            if draw not in self._running
            and (budget.seconds or self._checks[draw] < _CHECKS_WITHOUT_CLOCK)
        ]
        if not due or self._runs_left() < 1:
            return False
        last = min(due, key=lambda made: made.limit or 0)
        limit = min(_LONGER * (last.limit or 0), self._record.setup.time_limit or math.inf)
        # Until a gain is proven, pairs are worth more. Then checks come first, or get half of the
        # time where a solution is checked against its model anyway.
        fair = self._checking_seconds + limit <= budget.seconds_left * self._runner.jobs
        fair |= not self._solver
        if self._waiting and not (fair and self._evidence().better):
            return False
        self._start(last.draw, self._baseline, limit, check=True)
        return True

    def _start(
        self,
        draw: int,
        key: str,
        limit: float | None,
        after: int | None = None,
        check: bool = False,
    ) -> int:
        self._running[draw] += 1
        chosen, place = self._record.configurations[key], self._look.draws[draw]
        return self._runner.start(
            self._number, draw, place, chosen, limit or math.inf, after=after, check=check
        )

    def _decided(self) -> bool:
        """Whether further pairs are of no use. A choice that cannot win frees its time."""
        record, look = self._record, self._look
        if len(self._keys) == 1:
            return False
        wrong = any(each.configuration == look.choice for each in record.disqualified)
        if record.setup.given is None and self._time_for_another():
            crashed = any(pair.choice.run.failed and pair.lead < 0 for pair in self._pairs[-1:])
            harm = Findings(record, self._number).harm if crashed else None
            look.abandoned = wrong or bool(harm and harm.plain) or self._evidence().hopeless
        # More seeds may yet show that the baseline is the one that wavers.
        return look.abandoned or (wrong and not record.setup.over_seeds)

    def _time_for_another(self) -> bool:
        budget, pairs = self._budget, self._pairs
        if budget.runs:
            return self._runs_left() >= max(_LEAST_LEFT * budget.runs, 3 * _FEWEST_PAIRS)
        each = fmean([p.choice.made.seconds + p.baseline.made.seconds for p in pairs] or [0])
        least = _FEWEST_PAIRS * each / self._runner.jobs
        return budget.seconds_left >= max(_LEAST_LEFT * (budget.seconds or 0), least)

    def _check_search_failures(self) -> None:
        """Where the choice failed in the search, the instance itself may be to blame."""
        record, runner = self._record, self._runner
        runs = ended(record.runs_of(SEARCH))
        alone = [
            draw
            for (draw, key), made in runs.items()
            if key == self._look.choice and made.run.failed and (draw, self._baseline) not in runs
        ]
        for draw in alone[: int(min(_TRIES, self._runs_left()))]:
            place, limit = search_draw(record.setup, draw), self._look.limit or math.inf
            runner.start(SEARCH, draw, place, record.configurations[self._baseline], limit)
        self._await_runs()

    def _repeat_suspects(self) -> None:
        """Only the guards use these runs, since their instances are no fair sample."""
        record, limit = self._record, self._look.limit or math.inf
        for made in Findings(record, self._number).suspects:
            if self._runs_left() >= 1:
                place = Draw(made.instance, made.seed)
                chosen = record.configurations[made.configuration]
                self._runner.start(made.look, made.draw, place, chosen, limit, check=True)
        self._await_runs()

    def _await_runs(self) -> None:
        while self._runner.running and self._budget.seconds_left > 0:
            self._runner.wait(min(self._budget.seconds_left, _SECONDS_BETWEEN_REPORTS))

    def _check_baseline(self, made: Measurement) -> None:
        """`compare` has no search in which a broken baseline would show."""
        record = self._record
        if not made.run.failed or made.configuration != record.baseline:
            return
        usual = [each for each in record.measurements if each.configuration == made.configuration]
        if len(usual) >= min(_TRIES, len(self._look.draws)) and all(e.run.failed for e in usual):
            name = record.setup.instances[usual[0].instance].name
            raise InputError(
                f"the baseline failed in {counted(len(usual), 'run')}; {name}: "
                f"{usual[0].run.account}"
            )
