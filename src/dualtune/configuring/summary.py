"""A result's answer in plain sentences: the verdict, what is proven, and what to do next."""

from statistics import fmean

from dualtune.configuring.evidence import Evidence
from dualtune.configuring.findings import Against, Findings, gaps, means
from dualtune.configuring.pairs import Pair
from dualtune.configuring.record import SEARCH
from dualtune.configuring.split import FEWEST_PAIRS
from dualtune.configuring.wording import amount, contradiction, figure, percent, spelled
from dualtune.targets.cost import Objective
from dualtune.targets.protocol import WHICH
from dualtune.text import confidence, counted, number, printable, rounded_down, rounded_up
from dualtune.workers.outcome import Status

_CHANGES_SHOWN = 20
_SHORT_SEARCH = 20  # runs
_SOME_TIES, _WIDER = 4, 1.1
_LARGE_TOTAL, _SLIGHT = 1.5, 1.05  # speed-ups, in total and on the typical instance


def answer(findings: Findings) -> list[str]:
    record, evidence, against = findings.record, findings.evidence, findings.against
    sample = _on_the_sample(findings, against) if against and findings.paired else []
    if findings.reason == "answers":
        return [f"Keep the baseline: {_wrong_answer(findings)}."]
    if findings.harm and findings.reason == "harm":
        better = ["They are better as a rule, but that does not make up for it."]
        return [
            f"Keep the baseline: {findings.harm.sentence}.",
            *(better if evidence and evidence.better else []),
            *sample,
        ]
    if findings.look and findings.choice == record.baseline:
        return _nothing_better(findings)
    if evidence is None:
        return _unconfirmed(findings)
    if against is None:
        return _alone(findings, evidence)
    sure = f"With {confidence(record.delta)} confidence"
    if findings.reason == "worse":
        seen = findings.harm and findings.harm.plain
        opening = f": {findings.harm.sentence}" if findings.harm and seen else ""
        few = _helps_a_few(findings, against)
        worse = f"{sure}, these settings are worse{' as a rule' * bool(few)}."
        return [f"Keep the baseline{opening}. {worse}", *sample, *few]
    if findings.reason == "unproven":
        state = (
            "A gain is proven, but not that it is safe" if evidence.better else "No gain is proven"
        )
        why = _why_not(findings, evidence)
        return [f"Keep the baseline. {state}.", *sample, why, *_helps_a_few(findings, against)]
    count, (first, *others) = len(findings.changes), _claims(findings, evidence, against)
    several = f"these {count} settings are" if count else "these settings are"  # or only drop some
    subject, today = (
        "this setting is" if count == 1 else several,
        record.solver_of(record.baseline or ""),
    )
    opening = f"Switch settings, and stay with {today}" if today else "Switch"
    if other := record.other_solver(findings.choice):
        opening = f"Switch solver, from {today} to {other}"
        subject = f"{other} with the settings below is"
    lines = [f"{opening}. {sure}, {subject} {first}."]
    if others:
        they = "It is" if count == 1 or other else "They are"
        lines.append(f"{they} also {', and '.join(others)}.")
    return [*lines, *sample, *_mean_unproven(evidence)]


def settings(findings: Findings) -> list[str]:
    """The changes, and where they are."""
    changes, output = findings.changes, findings.record.output
    if not changes:
        return []
    path = output.path if output.choice == findings.choice else None
    solver = findings.record.solver_of(findings.choice)
    changes = {name: value for name, value in changes.items() if not solver or name != WHICH}
    lines = [printable(f"  {name} = {spelled(value)}") for name, value in changes.items()]
    if len(changes) > _CHANGES_SHOWN and path:  # with no file, this is the only copy
        lines[_CHANGES_SHOWN:] = [f"  and {len(changes) - _CHANGES_SHOWN:,} more"]
    safe = findings.verdict != "keep"
    which = ("The settings" if safe else "The unproven settings") + f" for {solver}" * bool(solver)
    heading = f"{which} are in {printable(path)}:" if path else f"{which}:"
    usage = output.pick.usage.splitlines() if path and safe and output.pick else []
    return [heading, *lines, *["To use them:"] * bool(usage), *(f"  {printable(u)}" for u in usage)]


def _claims(findings: Findings, evidence: Evidence, against: Against) -> list[str]:
    """What is proven, the most telling first."""
    setup, claims = findings.record.setup, []
    cost, noun = setup.cost, "run" if setup.over_seeds else setup.traits.instance
    gapped = any(pair.gaps_at_limit for pair in evidence.pairs)
    if cost.cappable and (against.speedup_at_least or 0) >= 1.01:
        times = rounded_down(against.speedup_at_least or 0, 3)
        claims.append(f"at least {times} times faster on a typical {noun}")
    elif evidence.hard_gain and not (gapped and evidence.most_wins):
        how = "faster, or left with a smaller gap," if gapped else "faster"
        claims.append(f"{how} on balance, with hard {noun}s counting most")
    if (against.gain_at_least or 0) > 0:
        gain = f"{rounded_down(against.gain_at_least or 0, 3)} {cost.unit}".strip()
        claims.append(f"better in the mean {cost.quantity} by at least {gain}")
    if (share := against.wins_at_least or 0) >= 0.5:
        by_gap = cost.cappable and any(
            p.choice.run.status is Status.TIMED_OUT for p in evidence.pairs if p.lead > 0
        )
        faster = cost.cappable and all(pair.costs for pair in evidence.pairs)
        how = "faster, or left with a smaller gap," if by_gap else "faster" if faster else "better"
        most = f"at least {int(100 * share)}%" if share >= 0.51 else "more than half"
        claims.append(f"{how} on {most} of new {noun}s on which the two differ")
    return claims or [f"better in the mean {cost.quantity}"]


def _mean_unproven(evidence: Evidence) -> list[str]:
    cost = evidence.cost
    if evidence.mean_gain or (cost.cappable and all(p.gaps_at_limit for p in evidence.pairs)):
        return []
    if evidence.width is not None:
        why = (
            f"the sample cannot rule out a rare run that costs {amount(evidence.width, cost)} more"
        )
    else:
        why = "nothing limits the cost of a rare run"
    return [f"A gain in the mean {cost.quantity} is not proven, as {why}."]


def _on_the_sample(findings: Findings, against: Against) -> list[str]:
    cost, pairs = findings.record.setup.cost, findings.pairs
    line = f"On {_sample(findings)}, the settings won {against.wins:,} and lost {against.losses:,}."
    if (both := means(pairs)) and not findings.all_at_limit:
        measured = sum(pair.costs is not None for pair in pairs)
        where = f"On the {measured:,} where both gave one, the" if measured < len(pairs) else "The"
        line += (
            f" {where} mean {cost.quantity} went from {figure(both[0], cost)} to "
            f"{amount(both[1], cost)}"
        )
        if cost.cappable and against.total_speedup and against.speedup is not None:
            line += (
                f": a speed-up of {number(against.total_speedup, 3)} in total, and of "
                f"{number(against.speedup, 3)} on the typical one"
            )
        line += "."
    if isinstance(cost, Objective) and (excesses := [p.excess for p in pairs if p.costs]):
        excess = fmean(each or 0 for each in excesses)
        line += f" On average, it is {percent(abs(excess))} {'worse' if excess > 0 else 'better'}."
    if (gap := gaps(pairs)) and any(p.choice.at_limit or p.baseline.at_limit for p in pairs):
        line += f" The mean gap at the end went from {percent(gap[0])} to {percent(gap[1])}."
        line += _without_solution([pair for pair in pairs if pair.gaps])
        if isinstance(cost, Objective) and gap[1] > _WIDER * gap[0]:
            line += " So these settings are no help in proving a solution optimal."
    return [line]


def _without_solution(pairs: list[Pair]) -> str:
    """A few such runs can decide the mean gap."""
    before = sum(pair.baseline.run.lacks_solution for pair in pairs)
    after = sum(pair.choice.run.lacks_solution for pair in pairs)
    if not before + after:
        return ""
    line = (
        f" That counts 100% for a run without a solution: {before:,} of the baseline's, and "
        f"{after:,} of the settings'."
    )
    rest = [p for p in pairs if not (p.baseline.run.lacks_solution or p.choice.run.lacks_solution)]
    if gap := gaps(rest):
        others = counted(len(rest), "other pair")
        line += f" In the {others}, it went from {percent(gap[0])} to {percent(gap[1])}."
    return line


def _helps_a_few(findings: Findings, against: Against) -> list[str]:
    setup, total = findings.record.setup, against.total_speedup or 0
    if not setup.cost.cappable or total < _LARGE_TOTAL or (against.speedup or 0) > _SLIGHT:
        return []
    measured = [(pair.costs[0] - pair.costs[1], pair.name) for pair in findings.pairs if pair.costs]
    noun = setup.traits.instance
    return [
        f"They saved time in total, and most on {printable(max(measured)[1])}. If such {noun}s "
        "matter to you, configure them apart from the others."
    ]


def _why_not(findings: Findings, evidence: Evidence) -> str:
    record, pairs, look = findings.record, findings.pairs, evidence.look
    noun = "pairs of runs" if record.setup.over_seeds else f"{record.setup.traits.instance}s"
    again = "The run ended early" + "; the same command resumes it" * bool(record.output.path)
    if findings.doubt:
        advice = "Give a larger budget" if look.finished else again
        if findings.doubt.needs == "more instances" and len(pairs) == len(look.draws):
            advice = "Run `dualtune compare` on more hard ones"
        return f"{findings.doubt.sentence}. {advice}."
    tied = sum(not pair.lead and pair.choice.run.status is Status.TIMED_OUT for pair in pairs)
    if tied == len(pairs) or tied >= max(len(pairs) / 2, _SOME_TIES):
        larger = "--time-limit" if look.limit == record.setup.time_limit else "budget"
        same = " with the same gap" * record.setup.traits.solver
        return (
            f"Both sides reached the time limit of {number(look.limit or 0)} s{same} in "
            f"{tied:,} of {counted(len(pairs), 'pair')}, so neither could win. "
            f"Give a larger {larger}."
        )
    if not look.finished:
        return f"{again}."
    unused = len(pairs) < len(look.draws)
    too_few = unused and len(pairs) < FEWEST_PAIRS  # to allow an estimate
    needed = None if too_few else evidence.pairs_needed()
    if needed is None and (evidence.hopeless or not too_few):
        apart = record.setup.separate_test and record.setup.given is None
        hint = f" If those of --test are unlike the other {noun}, give the search some like them."
        return "The sample shows no gain that more runs would be likely to prove." + hint * apart
    if findings.harm and len(pairs) >= _SHORT_SEARCH:
        return f"A proof would not make them safe, since {findings.harm.sentence}."
    advice = "Run `dualtune compare` on fresh ones"
    if record.setup.over_seeds or (unused and (needed or 0) <= len(look.draws)):
        advice = "Give a larger budget, which goes on with these settings"
    estimate = f": about {needed:,} would settle it (an estimate)" if needed else ""
    return f"That is too few {noun}{estimate}. {advice}."


def _nothing_better(findings: Findings) -> list[str]:
    record = findings.record
    if record.setup.given is not None:
        return ["Keep the baseline. These settings are the same as the baseline's."]
    runs = record.runs_of(SEARCH)
    lines = [f"Keep the baseline. In {counted(len(runs), 'run')}, the search found no clear gain."]
    timed_out = all(made.run.status is Status.TIMED_OUT and not made.run.solver for made in runs)
    if timed_out and record.setup.time_limit:
        lines.append("Every run reached the time limit. Give a larger --time-limit.")
    elif runs and all(made.run.lacks_solution for made in runs):
        full = any(made.limit == record.setup.time_limit for made in runs)
        lines.append(
            f"No run found a solution. Give a larger {'--time-limit' if full else 'budget'}."
        )
    elif len(runs) < _SHORT_SEARCH:
        lines.append("So short a search says little. Give a larger budget.")
    return lines


def _unconfirmed(findings: Findings) -> list[str]:
    record, cost = findings.record, findings.record.setup.cost
    if findings.look and findings.look.finished:
        what = "round" if findings.look.round > 1 else "pair"
        why = f"The budget ended before the first {what} of runs did; give a larger one"
    else:
        why = "The run ended early" + "; the same command resumes it" * bool(record.output.path)
    lines = [f"Unconfirmed: this is the current pick, and nothing is proven about it. {why}."]
    gains = [run.gain for run in record.runs_of(SEARCH) if run.leader == findings.choice]
    if findings.choice == record.baseline:
        lines.append("So far, nothing has done better than the baseline.")
    elif gains and gains[-1] is not None and cost.cappable:
        size = number(gains[-1], 2)
        lines.append(f"The search estimates a speed-up of {size}, and such estimates run high.")
    return lines


def _alone(findings: Findings, evidence: Evidence) -> list[str]:
    cost, both = evidence.cost, means(findings.pairs)
    found = (
        f"have a mean {cost.quantity} of {amount(both[1], cost)}"
        if both
        else f"gave no {cost.quantity}"
    )
    lines = [
        f"There is no baseline to compare with. The best settings found {found} on "
        f"{_sample(findings)}."
    ]
    if bounds := evidence.mean_bounds():
        lines.append(
            f"With {confidence(evidence.delta)} confidence, the true mean is between "
            f"{rounded_down(bounds[0])} and {rounded_up(bounds[1])} {cost.unit}."
        )
    return lines


def _wrong_answer(findings: Findings) -> str:
    record, wrong = findings.record, findings.contradictions[0]
    if wrong.configuration == record.baseline:
        found = contradiction(record, wrong, "It gave", "it first")
        return f"no answer can be checked, as the baseline contradicts itself. {found}"
    whose = "the best settings found" if record.setup.given is None else "these settings"
    return f"{whose} change the answer. {contradiction(record, wrong, 'They gave')}"


def _sample(findings: Findings) -> str:
    setup, size = findings.record.setup, len(findings.pairs)
    if setup.over_seeds:
        return f"{counted(size, 'pair')} of runs with fresh seeds"
    unseen = " that the search never ran" if setup.given is None else ""
    return counted(size, setup.traits.instance) + unseen
