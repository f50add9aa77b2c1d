"""A job from start to end: search, freeze the choice, confirm it, and write the settings."""

import math

from dualtune.configuring import limits, store
from dualtune.configuring.budget import Budget
from dualtune.configuring.confirming import ConfirmStage
from dualtune.configuring.delivery import deliver, deliver_baseline
from dualtune.configuring.evidence import TRIVIAL
from dualtune.configuring.findings import Findings
from dualtune.configuring.job import Job
from dualtune.configuring.record import Look, Record
from dualtune.configuring.result import Configured, result_of
from dualtune.configuring.runner import Runner, workers
from dualtune.configuring.searching import SearchStage
from dualtune.configuring.split import MOST_PAIRS, USUAL_PAIRS, confirming_draws, round_size
from dualtune.errors import UnsettledError
from dualtune.targets.protocol import Illustrator, Target
from dualtune.workers.pool import Progress

_CRAMPED = 0.2  # if our own limit stopped this share of the baseline's runs, it was too short


def complete(job: Job, progress: Progress | None) -> Configured:
    """Do whatever the study still lacks. After Ctrl-C, the result is what has run so far."""
    with store.opened(job.folder, job.record) as kept:
        record, budget = kept.record, job.budget
        if record.measurements:
            budget.resume(record)
        else:
            deliver_baseline(job.target, kept, job.folder)
        if not record.finished or budget.has_grown(record.looks[-1]):
            try:
                _run(job, kept, progress)
            except KeyboardInterrupt:
                if not record.measurements:
                    raise
            except UnsettledError as error:
                advice = "Run the same command again" if job.folder else "With --out, a run resumes"
                raise UnsettledError(f"{error}. {advice}") from error
            record.seconds = budget.elapsed()
        deliver(job.target, kept, job.folder)
        return result_of(record)


def _run(job: Job, kept: store.Store, progress: Progress | None) -> None:
    record, target, budget = kept.record, job.target, job.budget
    with workers(target, job.resources) as pool:
        runner = Runner(pool, job, kept, progress)
        if not record.searching and budget.has_grown(record.looks[-1]):
            _go_on(record, budget, runner.jobs)
        while not record.finished:
            if record.searching:
                searches = record.setup.given is None
                record.looks.append(_searched(target, runner) if searches else _given(runner))
                record.searching = False
            kept.save()
            ConfirmStage(runner).run()
            record.looks[-1].finished, record.searching = True, record.looks[-1].abandoned
        if isinstance(target, Illustrator):
            shown = list(filter(None, [record.baseline, Findings.of(record).choice]))
            record.output.illustrations = runner.illustrations(shown)


def _go_on(record: Record, budget: Budget, jobs: int) -> None:
    """Spend a larger budget: on the same choice while that is open, and else on the search."""
    look, setup = record.looks[-1], record.setup
    findings, searches = Findings(record, len(record.looks)), setup.given is None
    budget.begin_after(look)
    unused = len(findings.pairs) < len(look.draws)
    evidence = findings.evidence
    undecided = findings.reason == "unproven" and findings.paired
    undecided &= not (searches and evidence and evidence.hopeless)
    needs = findings.doubt.needs if undecided and findings.doubt else None
    cramped = needs == "a longer limit" or (undecided and _cramped(findings))
    affordable = limits.longest_affordable(setup, budget, jobs)
    if cramped and affordable >= 2 * (look.limit or math.inf):
        limit = limits.own_limit(setup, math.inf, affordable)
        record.looks.append(_look(record, budget, look.choice, limit, look.shift, look.worth))
        record.looks[-1].standings = look.standings
    elif not look.finished or (unused and (undecided or not searches)) or needs == "more runs":
        look.finished = False
    elif searches and (findings.reason != "better" or _affords_a_look(record, budget)):
        look.abandoned = findings.paired and not undecided and findings.reason != "better"
        record.searching = True
        return
    elif setup.over_seeds and look.round == round_size(setup) and not searches:
        look.draws = confirming_draws(record, look.choice, len(look.draws) + MOST_PAIRS, look)
        look.finished = False
    elif unused or findings.answers_checked < len(findings.pairs):
        look.finished = False
    elif not searches and len(look.draws) < limits.most_pairs(setup):
        record.searching = True
    elif searches:
        record.remarks.append("The budget has grown too little to confirm another choice.")
        return
    record.looks[-1].seconds, record.looks[-1].runs = budget.seconds, budget.runs


def _cramped(findings: Findings) -> bool:
    stopped = sum(pair.baseline.at_limit for pair in findings.pairs)
    own = findings.look and findings.look.limit != findings.record.setup.time_limit
    return bool(own) and stopped >= _CRAMPED * len(findings.pairs)


def _affords_a_look(record: Record, budget: Budget) -> bool:
    """Whether more is left than the last one took."""
    runs = record.runs_of(len(record.looks))
    if budget.runs:
        return budget.runs - len(record.measurements) > len(runs)
    took = runs[-1].at - record.looks[-1].search_seconds
    return budget.seconds_left > (took if budget.reported is None else sum(r.seconds for r in runs))


def _searched(target: Target, runner: Runner) -> Look:
    record, budget = runner.record, runner.budget
    searching = SearchStage(target, runner)
    choice = searching.run()
    affordable = limits.longest_affordable(record.setup, budget, runner.jobs) / searching.slowness
    limit = limits.own_limit(record.setup, searching.longest_seconds(choice), affordable)
    shift = TRIVIAL * searching.baseline_seconds() if record.setup.cost.cappable else None
    look = _look(record, budget, record.key(choice), limit, shift, searching.worth(choice))
    look.standings = searching.standings(choice)
    return look


def _given(runner: Runner) -> Look:
    """The look of `compare`. Its limit must not depend on any run, so only a budget sets it."""
    record, budget = runner.record, runner.budget
    assert record.setup.given is not None
    affordable = limits.longest_affordable(record.setup, budget, runner.jobs)
    limit = limits.own_limit(record.setup, math.inf, affordable)
    return _look(record, budget, record.key(record.setup.given), limit, None, {})


def _look(
    record: Record,
    budget: Budget,
    choice: str,
    limit: float | None,
    shift: float | None,
    worth: dict[str, float],
) -> Look:
    setup, count = record.setup, limits.most_pairs(record.setup)
    if choice == record.baseline or (setup.over_seeds and not (budget.seconds or budget.runs)):
        count = min(count, USUAL_PAIRS)
    return Look(
        choice=choice,
        limit=limit,
        draws=confirming_draws(record, choice, count),
        round=round_size(setup),
        shift=shift,
        seconds=budget.seconds,
        runs=budget.runs,
        search_seconds=budget.elapsed(),
        worth=worth,
    )
