"""Sentences on what could make a result mislead, on what it covers, and on what it assumes."""

import os
from collections import Counter, defaultdict

from dualtune.configuring.findings import Findings, gaps, means
from dualtune.configuring.pairs import Pair
from dualtune.configuring.record import SEARCH, Measurement
from dualtune.configuring.wording import amount, contradiction, figure, percent, spelled
from dualtune.text import counted, listing, number, printable
from dualtune.workers.outcome import Status

_MOST_FOLDERS = 10
_SAME_OBJECTIVE = 1e-6  # a smaller relative difference is within a solver's tolerances
_FATES = {"worse": "were worse", "harm": "did harm", "answers": "changed an answer"}


def notes(findings: Findings, details: bool = True) -> list[str]:
    """`details` may quote the command and what a program printed."""
    record = findings.record
    lines = [
        *_solvers(findings),
        *_trouble_in_pairs(findings, details),
        *_answers(findings),
        *_objectives(findings),
        *_folders(findings),
        *_other_looks(findings),
        *record.remarks,
    ]
    if wrong := [each for each in record.disqualified if each not in findings.contradictions]:
        changes = record.changes(wrong[0].configuration)
        shown = listing([f"{name} = {spelled(value)}" for name, value in changes.items()], 6)
        lines.append(
            f"Disqualified for a wrong answer: {counted(len(wrong), 'configuration')}. "
            f"The first ({shown}) {contradiction(record, wrong[0], 'gave')}."
        )
    runs = record.runs_of(SEARCH)
    if failed := [made for made in runs if made.run.failed]:
        cause = Counter(made.run.cause for made in failed).most_common(1)[0][0]
        example = next(made for made in failed if made.run.cause == cause)
        lines.append(
            f"In the search, {len(failed):,} of {counted(len(runs), 'run')} failed. The commonest "
            f"cause: {_cause(example, details)}"
        )
    if record.setup.over_seeds:
        files = record.setup.held_out or len(record.setup.instances)
        noun = record.setup.traits.instance
        these = f"this {noun}" if files == 1 else f"these {files} {noun}s"
        lines.append(
            f"There are too few {noun}s to prove anything about new ones. The result covers "
            f"{these} only, over random seeds."
        )
    return lines


def scope(findings: Findings) -> str:
    """The sizes of the models that confirmed the choice."""
    counts = [pair.choice.run.counts for pair in findings.pairs]
    sizes = [(int(each["rows"]), int(each["columns"])) for each in counts if "rows" in each]
    if not sizes:
        return ""
    rows, columns = (
        " to ".join(dict.fromkeys(f"{end:,}" for end in (min(each), max(each))))
        for each in zip(*sizes, strict=True)
    )
    look, cost = findings.look, findings.record.setup.cost
    limit = f", at a limit of {number(look.limit or 0)} s" if look and cost.needs_limit else ""
    return (
        f"Tested on models of {rows} rows and {columns} columns{limit}. On models of other "
        "sizes, the settings may do harm."
    )


def assumptions(findings: Findings) -> list[str]:
    record, look = findings.record, findings.look
    setup, noun = record.setup, record.setup.traits.instance
    if look is None or not findings.pairs:
        return []
    lines = []
    if not setup.over_seeds:
        chosen = "" if setup.given is None else ", and that these did not help choose the settings"
        lines.append(
            f"This assumes that new {noun}s come independently from the same source as "
            f"yours{chosen}."
        )
    if sizes := scope(findings) if findings.paired else "":
        lines.append(sizes)
    if setup.cost.cappable or setup.cost.needs_limit:
        limit = f", with a limit of {number(look.limit)} s for each run" if look.limit else ""
        said = sizes and setup.cost.needs_limit
        lines.append(f"The figures hold for this machine and its load{'' if said else limit}.")
    if len(record.looks) > 1:
        lines.append(
            f"This is look {findings.number} of {len(record.looks)}. δ covers it alone: the chance "
            "that any look was wrong is up to the sum of their δ."
        )
    return [*lines, *setup.traits.caveats]


def _solvers(findings: Findings) -> list[str]:
    record, lines = findings.record, []
    standings = findings.look.standings if findings.look else []
    if ranked := [record.solver_of(each.choice) for each in standings]:
        order = ", ".join(ranked)
        lines.append(f"The search ranks the solvers, best first: {order}. That is an estimate.")
        out = [each.title for each in record.setup.traits.entrants if each.title not in ranked]
        lines += [f"{title} was ruled out with its default settings." for title in out]
    if (other := record.other_solver(findings.choice)) and findings.verdict == "switch":
        lines.append(
            f"Your code must then call {other}, whose licence must cover your use and your "
            "largest models."
        )
    return lines


def _cause(made: Measurement, details: bool) -> str:
    return printable(made.run.account if details else made.run.cause)


def _trouble_in_pairs(findings: Findings, details: bool) -> list[str]:
    record, pairs, lines = findings.record, findings.pairs, []
    if early := sum(pair.baseline.stopped for pair in pairs):
        lines.append(
            f"To save time, the baseline was stopped early in {early:,} of "
            f"{counted(len(pairs), 'pair')}. Only its time until then counts, so the gain is "
            "understated."
        )
    sides = {"The baseline": [pair.baseline for pair in pairs]} if record.baseline else {}
    if findings.choice != record.baseline:
        sides["The settings"] = [pair.choice for pair in pairs]
    for who, runs in sides.items():
        of = f"of {counted(len(runs), 'confirming run')}"
        if failed := [side.made for side in runs if side.run.failed]:
            name = printable(record.setup.instances[failed[0].instance].name)
            cause = _cause(failed[0], details)
            lines.append(f"{who} failed in {len(failed):,} {of}. First on {name}: {cause}")
        late = sum(side.at_limit for side in runs)
        if late and not (record.setup.cost.needs_limit and runs[0].run.solver):
            lines.append(f"{who} reached the time limit in {late:,} {of}.")
    return lines


def _answers(findings: Findings) -> list[str]:
    """A wrong answer shows only beside the baseline's."""
    pairs, checked = findings.pairs, findings.answers_checked
    answered = any(side.run.answer is not None for p in pairs for side in (p.choice, p.baseline))
    if not (findings.paired and answered) or findings.contradictions:
        return []
    rest = " In the others, one side ended without one." * (checked < len(pairs))
    return [
        f"The answer was checked against the baseline's in {checked:,} of "
        f"{counted(len(pairs), 'pair')}.{rest}"
    ]


def _objectives(findings: Findings) -> list[str]:
    """Two solves may both be right, and yet differ within the gap that is allowed."""
    excesses = [
        pair.excess
        for pair in findings.pairs
        if pair.excess is not None
        and pair.choice.run.status is pair.baseline.run.status is Status.DONE
    ]
    worse = [each for each in excesses if each > _SAME_OBJECTIVE]
    better = sum(each < -_SAME_OBJECTIVE for each in excesses)
    if findings.contradictions or not (worse or better):
        return []
    most = f" (by up to {percent(max(worse))})" if worse else ""
    return [
        f"Within the allowed gap, the settings' objective was worse on {len(worse):,}{most} and "
        f"better on {better:,} of the {len(excesses):,} that both sides solved."
    ]


def _folders(findings: Findings) -> list[str]:
    groups: dict[str, list[Pair]] = defaultdict(list)
    for pair in findings.pairs if findings.paired else []:
        groups[os.path.dirname(pair.name) or "."].append(pair)
    cost, lines = findings.record.setup.cost, []
    for folder, pairs in sorted(groups.items()) if 1 < len(groups) <= _MOST_FOLDERS else []:
        leads = Counter(pair.lead for pair in pairs)
        parts = [f"won {leads[1]:,} and lost {leads[-1]:,} of {len(pairs):,}"]
        if both := means(pairs):
            parts.append(f"mean {cost.quantity} {figure(both[0], cost)} to {amount(both[1], cost)}")
        if (gap := gaps(pairs)) and any(
            p.choice.run.status is Status.TIMED_OUT or p.baseline.run.status is Status.TIMED_OUT
            for p in pairs
        ):
            parts.append(f"mean gap {percent(gap[0])} to {percent(gap[1])}")
        lines.append(f"In {printable(folder)}, the settings {'; '.join(parts)}.")
    return lines


def _other_looks(findings: Findings) -> list[str]:
    record, lines = findings.record, []
    for place, look in enumerate(record.looks, 1):
        other = Findings(record, place)
        if look.choice == findings.choice or not other.paired:
            continue
        if other.reason in _FATES or look.abandoned:
            fate = _FATES.get(other.reason or "", "lost too often")
            lines.append(f"The settings of look {place} {fate}, and were dropped.")
        elif place > findings.number and look.finished:
            lines.append(f"Look {place} did not prove other settings, so these stand.")
    if findings.look and not record.finished and findings.look.finished:
        lines.append("A further search has not ended. Its command resumes it.")
    return lines
