"""The page's tiles and tables, as text."""

import math
import re
from collections import defaultdict
from typing import Any, NamedTuple

from dualtune.configuring.findings import Findings, gaps, means
from dualtune.configuring.pairs import Side
from dualtune.configuring.record import SEARCH, Measurement, Record
from dualtune.configuring.wording import figure, percent, spelled
from dualtune.report.configuring.figures import draw_noun
from dualtune.report.configuring.secrets import masked, masked_value
from dualtune.report.templates import Listing
from dualtune.targets.programs.command_line import OTHER_OPTIONS
from dualtune.targets.protocol import WHICH
from dualtune.text import confidence, listing, number, rounded_down, rounded_up
from dualtune.workers.outcome import Status

_MOST_ROWS, _MOST_TROUBLES = 200, 20
_LONGEST_TEXT = 400


class Change(NamedTuple):
    name: str
    before: str
    after: str
    worth: str
    bar: int  # a percentage of the longest


def tiles(findings: Findings) -> list[tuple[str, str, str]]:
    """Each has a title, a figure and a line below it."""
    record, evidence, against = findings.record, findings.evidence, findings.against
    cost, sure = record.setup.cost, f"with {confidence(record.delta)} confidence"
    runs = ("Runs", f"{len(record.measurements):,}", f"in {number(record.seconds, 3)} seconds")
    if evidence is None:
        return [("Proven", "Nothing", "the pick is unconfirmed"), runs]
    shown, gap = [], gaps(findings.pairs)
    mean = None if findings.all_at_limit else means(findings.pairs)
    if mean and against:
        shown.append(("Mean, baseline", figure(mean[0], cost), cost.unit))
    if mean and findings.choice != record.baseline:
        shown.append(("Mean, new settings", figure(mean[1], cost), cost.unit))
    if (
        gap
        and findings.paired
        and any(p.gaps and p.baseline.run.status is Status.TIMED_OUT for p in findings.pairs)
    ):
        shown.append(("Mean gap, new settings", percent(gap[1]), f"baseline {percent(gap[0])}"))
    if against is None:
        if bounds := evidence.mean_bounds():
            ends = f"{rounded_down(bounds[0], 3)} to {rounded_up(bounds[1], 3)}"
            shown.append(("True mean", ends, sure))
        return [*shown, runs]
    if findings.verdict != "switch":
        proven = "Safe, proven gain", "None", "on this sample"
    elif cost.cappable and (against.speedup_at_least or 0) >= 1.01:
        proven = "Typical speed-up", f"≥ {rounded_down(against.speedup_at_least or 0, 3)}×", sure
    elif (against.gain_at_least or 0) > 0:
        proven = "Gain in the mean", f"≥ {rounded_down(against.gain_at_least or 0, 3)}", sure
    elif (against.wins_at_least or 0) >= 0.5:
        share = int(100 * (against.wins_at_least or 0))
        proven = "Wins, where the two differ", f"≥ {share}%", sure
    else:
        proven = "On balance", "Faster", sure
    return [proven, *shown, runs]


def changes(findings: Findings) -> list[Change]:
    """The most valuable first."""
    record, cost = findings.record, findings.record.setup.cost
    worth = findings.look.worth if findings.look else {}
    sizes = {
        name: math.log(value) if cost.cappable else value
        for name, value in worth.items()
        if name in findings.changes and math.isfinite(value) and (value > 0 or not cost.cappable)
    }
    longest, baseline = max([*sizes.values(), 0]) or 1, record.usual(findings.choice)
    unit = "×" if cost.cappable else f" {cost.unit or f'in the {cost.quantity}'}"
    rows = [
        Change(
            name,
            _value(record, name, baseline[name]) if name in baseline else "not set",
            _value(record, name, value),
            f"{number(worth[name], 3 if cost.cappable else 2)}{unit}" if name in sizes else "",
            round(100 * max(sizes.get(name, 0), 0) / longest),
        )
        for name, value in findings.changes.items()
        if name != WHICH or not record.setup.traits.entrants
    ]
    return sorted(rows, key=lambda row: -sizes.get(row.name, -math.inf))


def pairs(findings: Findings) -> Listing:
    """The confirming runs, the worst for the choice first."""
    record, paired = findings.record, findings.paired
    order = sorted(findings.pairs, key=lambda p: _loss(p.baseline) * paired - _loss(p.choice))
    rows = [
        [
            _short(name) + (f", seed {ours.made.seed}" if record.setup.over_seeds else ""),
            *[_outcome(theirs)] * paired,
            _outcome(ours),
        ]
        for name, ours, theirs in order[:_MOST_ROWS]
    ]
    ours = "baseline" if findings.choice == record.baseline else "new settings"
    return Listing([draw_noun(record), *["baseline"] * paired, ours], rows, len(order))


def disqualified(record: Record) -> Listing:
    wrong = record.contradictions
    rows = [
        [
            _described(record, each.configuration),
            _short(record.setup.instances[each.instance].name),
            _short(spelled(each.answer)),
            _short(spelled(each.expected)),
        ]
        for each in wrong[:_MOST_TROUBLES]
    ]
    header = ["settings", record.setup.traits.instance, "their answer", "the baseline's answer"]
    return Listing(header, rows, len(wrong))


def failures(record: Record) -> Listing:
    """A row for each cause: those of confirming runs first, and then the commonest."""
    groups: dict[tuple[bool, str], list[Measurement]] = defaultdict(list)
    for run in record.measurements:
        if run.run.failed:
            groups[run.look == SEARCH, run.run.cause].append(run)
    ranked = sorted(groups.items(), key=lambda group: (group[0][0], -len(group[1])))
    search = "the search" if record.setup.given is None else "the pilot"
    rows = [
        [
            _short(cause),
            f"{len(runs):,} in {search if searching else 'the confirmation'}",
            _short(record.setup.instances[runs[0].instance].name),
            _described(record, runs[0].configuration),
        ]
        for (searching, cause), runs in ranked[:_MOST_TROUBLES]
    ]
    return Listing(["cause", "runs", "first on", "with"], rows, len(ranked))


def setup(record: Record) -> dict[str, str]:
    setup, looks = record.setup, record.looks
    count, limit = len(setup.instances), looks[-1].limit if looks else setup.time_limit
    held = setup.held_out and setup.given is None
    identity = {} if setup.traits.private else setup.identity
    facts = {
        "target": setup.target,
        **{name: _short(spelled(value)) for name, value in identity.items()},
        f"{setup.traits.instance}s": f"{count:,}"
        + (f", of which the search never ran {setup.held_out:,}" if held else ""),
        "time limit of a confirming run": f"{number(limit)} s" if limit else "none",
        "δ": f"{record.delta:g}",
        "seed": str(setup.seed),
    }
    return facts | (record.machine if setup.cost.cappable or setup.cost.needs_limit else {})


def _loss(side: Side) -> float:
    return 1e300 if side.loss is None else side.loss


def _outcome(side: Side) -> str:
    run = side.run
    if run.failed:
        return "failed"
    shown = "none" if side.cost is None else number(side.cost, 7 if run.value else 4)
    if run.status is Status.DONE:
        return shown
    if run.solver and not side.stopped:
        return f"{shown}, gap {percent(run.gap or 0)}"
    return "timed out" if side.cost is None else f"over {shown}"


def _value(record: Record, name: str, value: Any) -> str:
    """A program's options outside the space are the user's own text."""
    if record.setup.traits.private and name == OTHER_OPTIONS:
        return (
            " ".join(
                word.partition("=")[0] for word in re.findall(r"(?<!\S)--\S+|(?<!\S)-\w", value)
            )
            + " …"
        )
    return _short(masked_value(name, spelled(value)))


def _described(record: Record, key: str) -> str:
    changed = [
        f"{name} = {_value(record, name, value)}" for name, value in record.changes(key).items()
    ]
    return _short(listing(changed, 8)) or "the baseline"


def _short(text: str) -> str:
    text, half = masked(text), _LONGEST_TEXT // 2
    return text if len(text) <= _LONGEST_TEXT else f"{text[:half]}…{text[-half:]}"
