"""The search on real runs: it keeps the workers busy until confirming must begin."""

import math
import time
from collections import defaultdict
from statistics import fmean

from threadpoolctl import threadpool_limits

from dualtune.configuring import limits
from dualtune.configuring.contest import Contest
from dualtune.configuring.record import SEARCH, Measurement, Standing
from dualtune.configuring.runner import Runner
from dualtune.configuring.split import USUAL_PAIRS, search_draw, search_instances
from dualtune.errors import InputError
from dualtune.search.history import Feedback
from dualtune.search.scores import SHORTEST_TIME
from dualtune.search.search import Search, Trial
from dualtune.space.parameters import Configuration
from dualtune.targets.cost import Objective
from dualtune.targets.protocol import Target
from dualtune.text import counted, number
from dualtune.workers.outcome import Status

_OVERHEAD = 0.05  # the share of the time that planning may take
_TRIES, _TRIES_WITHOUT_BASELINE = 3, 20  # runs that must all go wrong before we give up
_LAST_RUNS_SHARE, _LAST_RUNS_SECONDS = 0.02, 2.0
_FOR_THE_BASELINE = 0.15  # the most of the budget that goes to measuring it, if it is the choice
_NEW_ADVICE = 1.25  # it is sought when the baseline's runs have grown by this factor
_FURTHER_STEPS = 3
_MEASURABLE = 0.1  # seconds, beside which reading an instance hardly counts
_RECENT_RUNS = 200
_SECONDS_PER_RUN = 0.002  # our own, to start and store it
_SECONDS_BETWEEN_REPORTS = 0.25


class SearchStage:
    def __init__(self, target: Target, runner: Runner) -> None:
        self._runner, self._record = runner, runner.record
        self._setup = setup = runner.record.setup
        instances = search_instances(setup) or len(setup.instances)
        limit = min(setup.time_limit or math.inf, self._longest())
        starts = [setup.baseline, *(each.start for each in setup.traits.entrants[1:])]
        # By the key of its baseline. Several solvers each have their own search.
        self._parts: dict[str | None, tuple[Target, Search]] = {}
        for member, start in zip(target.members or [target], starts, strict=True):
            search = Search(
                member.space,
                start,
                instances,
                timed=setup.cost.cappable,
                seeded=setup.traits.seeded,
                sample=setup.held_out > 0,
                limit=limit,
                seed=setup.seed,
            )
            self._parts[None if start is None else self._record.key(start)] = member, search
        searches = [search for _, search in self._parts.values()]
        self._search = Contest(searches, self._record, instances, limit) if searches[1:] else search
        self._advised = dict.fromkeys(self._parts, -1)  # how many runs each one's advice rests on
        self._baseline = self._record.baseline
        self._barred: set[str] = set()
        self._runs: dict[str | None, list[Measurement]] = defaultdict(list)  # by configuration
        self._finished_one = False
        self._told = 0
        self._planning_seconds, self._end = 0.0, math.inf
        self._extended, self._steps = -math.inf, _FURTHER_STEPS
        self._taken = self._costed = 0.0  # the runs' seconds of a worker, and by their own clock
        self._leader: tuple[str | None, float | None] = self._baseline, None
        # After a look, the search begins anew with what is left of the budget.
        earlier = [each for each in self._record.measurements if each.look != SEARCH]
        self._begin = earlier[-1].at if earlier and runner.budget.reported is None else 0.0
        for run in self._record.runs_of(SEARCH):
            self._tell(run)
        for look in self._record.looks:
            if look.abandoned:
                self._bar(look.choice)

    def run(self) -> Configuration:
        """Search until the budget's share is spent, and return the choice."""
        with threadpool_limits(1):
            return self._searched()

    def _searched(self) -> Configuration:
        runner, budget = self._runner, self._runner.budget
        checked = -math.inf
        while True:
            if budget.elapsed() - checked > _SECONDS_BETWEEN_REPORTS or not self._finished_one:
                self._end, checked = max(self._deadline(), self._extended), budget.elapsed()
                runner.report(self._stage())
            while runner.running < runner.jobs and (trial := self._ask()):
                draw = search_draw(self._setup, trial.draw)
                runner.start(SEARCH, trial.draw, draw, trial.configuration, self._limit(trial))
            if not runner.running or (budget.seconds and budget.spent() >= self._end):
                if self._extend():
                    continue
                break
            seconds = min(self._end - budget.spent(), _SECONDS_BETWEEN_REPORTS)
            if run := runner.wait(seconds, leader=self._leader[0], gain=self._leader[1]):
                self._tell(run)
                self._check_start(_TRIES if self._baseline else _TRIES_WITHOUT_BASELINE)
        self._wind_down()
        runner.stop()
        self._check_start(0)
        self._advise()
        return self._search.best()

    def _extend(self) -> bool:
        """With nothing to confirm it goes on, and looks now and then whether that has changed."""
        spent, timed = self._runner.budget.spent(), self._runner.budget.seconds
        may = timed and self._steps and self._finished_one
        if not may or self._search.best() != self._setup.baseline:
            return False
        self._end = self._extended = spent + (self._deadline(alone=True) - spent) / self._steps
        self._steps -= 1
        return True

    def worth(self, choice: Configuration) -> dict[str, float]:
        return {name: self._in_units(gain) for name, gain in self._search.worth(choice).items()}

    def standings(self, choice: Configuration) -> list[Standing]:
        return self._search.standings(choice) if isinstance(self._search, Contest) else []

    def _in_units(self, gain: float) -> float:
        """A ratio of times, or a difference of other costs, some of which are searched as logs."""
        cost = self._setup.cost
        if cost.cappable or not (cost.logarithmic or isinstance(cost, Objective)):
            return gain
        usual = map(self._record.cost_of, self._runs[self._baseline])
        return gain * fmean([abs(each) for each in usual if each is not None] or [0])

    @property
    def _grace(self) -> float:
        return min(_LAST_RUNS_SHARE * (self._runner.budget.seconds or 0), _LAST_RUNS_SECONDS)

    def _wind_down(self) -> None:
        """Give the last runs a moment to end: stopping one costs its worker, and a new start."""
        runner, budget = self._runner, self._runner.budget
        end = budget.elapsed() + self._grace
        while runner.running and (left := end - budget.elapsed()) > 0:
            if run := runner.wait(left, leader=self._leader[0], gain=self._leader[1]):
                self._tell(run)

    def baseline_seconds(self) -> float:
        """An estimate of the baseline's mean time."""
        return self._mean_seconds(self._setup.baseline or self._search.leader()[0])

    @property
    def slowness(self) -> float:
        """On a busy machine, a CPU second takes more than one of the budget."""
        return max(self._taken / self._costed, 1.0) if self._costed else 1.0

    def longest_seconds(self, choice: Configuration) -> float:
        """Of any run that is expected of the choice or the baseline. A hang does not count."""
        pair = self._pair(choice)
        runs = [made for each in pair for made in self._runs[self._record.key(each)]]
        return max([self._longest_of(runs), *(t for each in pair for t in self._expected(each))])

    def _longest_of(self, runs: list[Measurement]) -> float:
        costs = [(self._record.cost_of(made), made.seconds) for made in runs]
        timed = self._setup.cost.cappable
        return max((c if timed else s for c, s in costs if c is not None), default=0)

    def _mean_seconds(self, configuration: Configuration) -> float:
        seen = [made.seconds for made in self._runs[self._record.key(configuration)]]
        limit = self._setup.time_limit or math.inf
        return fmean([min(each, limit) for each in self._expected(configuration)] or seen or [0])

    def _seconds_between_runs(self) -> float:
        """How long a worker has lately waited for each run. Quick runs take less than that."""
        recent = self._record.measurements[-_RECENT_RUNS:]
        if len(recent) < _RECENT_RUNS or self._runner.budget.reported is not None:
            return 0.0
        available = self._runner.jobs * (recent[-1].at - recent[0].at)
        return max(0.0, available - sum(each.seconds for each in recent[1:])) / (len(recent) - 1)

    def _pair(self, choice: Configuration) -> list[Configuration]:
        baseline = self._setup.baseline
        return [choice] if baseline is None else [choice, baseline]

    def _expected(self, configuration: Configuration) -> list[float]:
        return self._search.expected_times(configuration) if self._setup.cost.cappable else []

    def _deadline(self, alone: bool = False) -> float:
        """The baseline `alone` is only measured, on no more than the usual number of draws."""
        budget = self._runner.budget
        if budget.seconds is None:
            return math.inf
        pair, between = self._pair(self._search.leader()[0]), self._seconds_between_runs()
        jobs = self._parallel
        each = sum(self._mean_seconds(side) for side in pair) * self.slowness
        each = (each + len(pair) * (between + _SECONDS_PER_RUN)) / jobs
        # A solver that was dropped has seen few instances, and is stopped early if time is short.
        dropped = self._record.other_solver(self._record.key(pair[0]))
        times = self._expected(pair[0 if dropped else -1])
        surprise = limits.surprise_seconds(self._setup, max(times, default=0), len(times)) / jobs
        end = budget.seconds - budget.closing_seconds
        kept = limits.confirming_seconds(self._setup, end - self._begin, each, surprise)
        if alone:
            draws = min(USUAL_PAIRS, limits.most_pairs(self._setup))
            kept = min(kept, draws * each / 2, _FOR_THE_BASELINE * (end - self._begin))
        return end - kept

    def _progress(self) -> float:
        budget = self._runner.budget
        if budget.runs is None:
            return (budget.spent() - self._begin) / max(self._end - self._begin, 1e-9)
        confirmed = len(self._record.measurements) - self._told
        pairs = limits.confirming_pairs(self._setup, budget.runs - confirmed)
        allowed = budget.runs - confirmed - pairs * (2 if self._baseline else 1)
        return (self._told + self._runner.running) / max(allowed, 1)

    def _ask(self) -> Trial | None:
        if (progress := self._progress()) >= 1:
            return None
        while self._runner.answers.disputes:
            if trial := self._search.baseline_on(self._runner.answers.disputes.pop()):
                return trial
        before = time.thread_time()
        self._advise()
        trial = self._search.ask(progress, self._seconds(), self._batch())
        seconds = time.thread_time() - before
        self._record.overhead_seconds += seconds
        if seconds > self._planning_seconds / 4:
            self._planning_seconds = seconds
            leader, gain = self._search.leader()
            self._leader = self._record.key(leader), gain and self._in_units(gain)
        return trial

    def _advise(self) -> None:
        for key, (target, search) in self._parts.items():
            runs = [made.run for made in self._runs[key]]
            if len(runs) > _NEW_ADVICE * self._advised[key]:
                self._advised[key], advice = len(runs), target.advice(runs)
                weights = {**advice.weights, **dict.fromkeys(self._setup.fixed, 0.0)}
                search.advise(advice.starts, weights, advice.most_changes, advice.shortcuts)

    def _seconds(self) -> float:
        """Roughly what all the search's runs will take. It sets their limits, so it is steady."""
        seconds = self._runner.budget.seconds or math.inf
        return max(seconds - self._begin, 1e-3) * self._parallel / 2

    @property
    def _parallel(self) -> int:
        """The seconds of runs in one of the budget. Reported times add up, however many jobs."""
        return self._runner.jobs if self._runner.budget.reported is None else 1

    def _batch(self) -> int:
        """How many runs to plan at once, so that planning stays cheap beside them."""
        budget, jobs = self._runner.budget, self._runner.jobs
        if budget.seconds is None or budget.reported is not None:
            return jobs  # and so the same seed gives the same search
        recent = self._record.measurements[-50:]
        seconds = sum(each.seconds for each in recent) / len(recent) + 0.001 if recent else math.inf
        behind = self._record.overhead_seconds > 1.3 * _OVERHEAD * budget.spent()
        runs = jobs * self._planning_seconds * (1 + behind) / (_OVERHEAD * seconds)
        return max(jobs, round(runs))

    def _limit(self, trial: Trial) -> float:
        setup, usual = self._setup, self._runs[self._baseline]
        limit = setup.time_limit or math.inf
        if setup.cost.needs_limit:
            return limit
        if not setup.cost.cappable and trial.configuration != setup.baseline and usual:
            limit = limits.own_limit(setup, self._longest_of(usual[:_TRIES]), math.inf) or limit
        if setup.cost.cappable and self._grace:
            limit = min(limit, max(self._end - self._runner.budget.spent(), 0) + self._grace / 2)
        return min(limit, trial.limit)

    def _longest(self) -> float:
        return (self._runner.budget.seconds or math.inf) * limits.longest_share(self._runner.jobs)

    def _tell(self, made: Measurement) -> None:
        before = time.thread_time()
        record, result = self._record, self._result(made)
        self._told += 1
        if self._setup.cost.cappable and result.cost > _MEASURABLE:
            self._taken, self._costed = self._taken + made.seconds, self._costed + result.cost
        self._runs[made.configuration].append(made)
        at_limit = result.stopped and made.limit == self._setup.time_limit
        measured = made.run.status is Status.DONE or (made.run.solver and not made.run.failed)
        # A baseline that is too slow to finish may still be beaten.
        counts = self._baseline in (None, made.configuration) or self._setup.cost.cappable
        self._finished_one |= (measured or at_limit) and counts
        self._search.tell(record.configurations[made.configuration], made.draw, result)
        if made.run.rejected and made.configuration != self._baseline:
            self._bar(made.configuration)
        for wrong in record.disqualified:
            self._bar(wrong.configuration)
        record.overhead_seconds += time.thread_time() - before

    def _result(self, made: Measurement) -> Feedback:
        cost, limit = self._setup.cost, made.limit or math.inf
        if cost.cappable and made.run.status is Status.TIMED_OUT:
            return Feedback(limit, stopped=True, gap=made.run.gap or 0)
        if (loss := cost.loss(made.run, limit)) is None:
            return Feedback(math.nan)
        as_log = cost.logarithmic and not cost.cappable
        return Feedback(math.log(max(loss, SHORTEST_TIME)) if as_log else loss)

    def _bar(self, key: str) -> None:
        if key not in self._barred and self._runs[key]:
            self._barred.add(key)
            self._search.disqualify(self._record.configurations[key])
            self._leader = self._record.key(self._search.leader()[0]), None

    def _check_start(self, tries: int) -> None:
        """Refuse once so many runs have ended and none has given a cost to compare with."""
        if self._finished_one:
            return
        runs = self._runs[self._baseline] if self._baseline else self._record.runs_of(SEARCH)
        if sum(not self._result(each).stopped for each in runs) < tries:
            return
        who = "the baseline" if self._baseline else "every configuration"
        failed = [each for each in runs if each.run.status is not Status.TIMED_OUT]
        if failed or (runs and runs[0].limit == self._setup.time_limit):
            first = (failed or runs)[0]
            name = self._setup.instances[first.instance].name
            raise InputError(
                f"{who} failed in {counted(len(runs), 'run')}; {name}: {first.run.account}"
            )
        if not runs:
            raise InputError(
                "the budget is too small: it ended before the first run did. Starting the workers "
                "takes some seconds, and more if they must compile. Give a larger --budget"
            )
        longest = max(each.limit or 0 for each in runs)
        raise InputError(
            f"the budget is too small: {who} needs over {number(longest, 2)} s, and a "
            "proof takes some dozens of runs. Give a larger --budget, more --jobs or easier "
            "instances"
        )

    def _stage(self) -> str:
        gain, timed = self._leader[1], self._setup.cost.cappable
        stage = f"Searching, {counted(self._told, 'run')}"
        if gain is None or self._leader[0] == self._baseline:
            return stage
        how = "good" if self._record.by_gaps(self._runs[self._leader[0]]) else "fast"
        size = f"{number(gain, 2)} times as {how}" if timed else f"{number(gain, 2)} better"
        return f"{stage}; best so far about {size}"
