"""The page's charts: the confirming runs, the search, and the target's own pictures."""

from collections import defaultdict
from typing import Any

from dualtune.configuring.findings import Findings
from dualtune.configuring.record import SEARCH, Measurement, Record
from dualtune.report.configuring.chart import Axis, Chart, Point
from dualtune.targets.cost import Cost, Objective
from dualtune.workers.outcome import Status

_HUES = 8  # that page.css has for clusters


def confirmation(findings: Findings) -> list[Chart]:
    if not findings.pairs:
        return []
    charts = [_before_and_after(findings)] if findings.paired else []
    # Objectives differ in scale and sense from model to model.
    if not (isinstance(findings.record.setup.cost, Objective) or findings.all_at_limit):
        charts.append(_distribution(findings))
    return [chart for chart in charts if chart.legend]


def search(record: Record) -> list[Chart]:
    runs = record.runs_of(SEARCH)
    if record.setup.given is not None or not runs:
        return []
    clock = Axis.around("seconds since the start", (run.at for run in runs))
    charts = [_gains(record, runs, clock), _costs(record, runs, clock)]
    return [chart for chart in charts if chart.legend]


def illustrations(findings: Findings) -> list[Chart]:
    record = findings.record
    drawn = record.output.illustrations
    sides = {findings.choice: "New settings", record.baseline: "Baseline"}
    pictures = [(sides[key], drawn[key]) for key in drawn if key in sides]
    known = [(side, picture) for side, picture in pictures if picture["kind"] == "clustering"]
    return [draw(*each) for draw in (_clusters, _dendrogram) for each in known]


def draw_noun(record: Record) -> str:
    """What each confirming pair ran on."""
    return "seed" if record.setup.over_seeds else record.setup.traits.instance


def _quantity(cost: Cost) -> str:
    return cost.quantity + (f" ({cost.unit})" if cost.unit not in ("", cost.quantity) else "")


def _before_and_after(findings: Findings) -> Chart:
    cost, noun = findings.record.setup.cost, draw_noun(findings.record)
    groups: dict[int | None, list[Point]] = defaultdict(list)
    # Times that all stand at the limit say nothing.
    late = [Status.DONE not in (p.choice.run.status, p.baseline.run.status) for p in findings.pairs]
    by_gap = cost.cappable and findings.pairs[0].choice.run.solver and 2 * sum(late) > len(late)
    for pair in findings.pairs:
        ours, theirs = pair.choice.run, pair.baseline.run
        if by_gap and pair.costs and not pair.baseline.stopped:
            groups[pair.lead].append((100 * (theirs.gap or 0), 100 * (ours.gap or 0)))
        elif pair.costs and not by_gap:
            finished = not cost.cappable or ours.status is theirs.status is Status.DONE
            groups[pair.lead if finished else None].append(pair.costs)
    values = [value for group in groups.values() for point in group for value in point]
    x, y = (Axis.around(side, values, cost.logarithmic) for side in ("baseline", "new settings"))
    caption = f"Each dot is the {'final gap (%)' if by_gap else _quantity(cost)} for one {noun}."
    if not isinstance(cost, Objective):
        caption += (
            f" The new settings do better {'above' if cost.maximize else 'below'} the diagonal."
        )
    if not all(pair.costs for pair in findings.pairs):
        caption += " Pairs in which a run gave no cost are not shown."
    chart = Chart("Before against after", caption, x, y)
    chart.lines([[(x.low, x.low), (x.high, x.high)]], "guide")
    for lead, label, style in (
        (1, "better", "chosen"),
        (0, "equal", "usual"),
        (-1, "worse", "other"),
    ):
        chart.dots(groups[lead], style, f"{label}: {len(groups[lead]):,}")
    chart.dots(groups[None], "bad", f"a run was stopped at its limit: {len(groups[None]):,}")
    return chart


def _distribution(findings: Findings) -> Chart:
    record, pairs = findings.record, findings.pairs
    cost, noun = record.setup.cost, draw_noun(record)
    sides = {}
    if record.baseline:
        sides["baseline", "usual"] = [pair.baseline for pair in pairs]
    if findings.choice != record.baseline:
        sides["new settings", "chosen"] = [pair.choice for pair in pairs]
    costs = {
        side: sorted(
            (
                each.cost
                for each in runs
                if each.cost is not None and each.run.status is Status.DONE
            ),
            reverse=cost.maximize,
        )
        for side, runs in sides.items()
    }
    x = Axis.around(_quantity(cost), (c for each in costs.values() for c in each), cost.cappable)
    title, which = f"How the {cost.quantity} is spread", "reach each value or a better one"
    if cost.cappable:
        title, which = "Solved over time", "are solved within each time"
    caption = f"How many of the {len(pairs):,} {noun}s {which}. Higher is better."
    chart = Chart(title, caption, x, Axis(f"{noun}s", 0, 1.03 * len(pairs), whole=True))
    first, last = (x.high, x.low) if cost.maximize else (x.low, x.high)
    for (label, style), values in costs.items():
        counts = [(cost, count) for count, cost in enumerate(values, 1)]
        chart.steps([(first, 0), *counts, (last, len(values))], style, label)
    return chart


def _gains(record: Record, runs: list[Measurement], clock: Axis) -> Chart:
    cost, baseline = record.setup.cost, record.baseline
    even = 1.0 if cost.cappable else 0.0
    gains = [(run.at, even if run.leader == baseline else run.gain) for run in runs]
    points = [
        (at, gain)
        for at, gain in gains
        if baseline and gain is not None and not isinstance(cost, Objective)
    ]
    usual = [run for run in record.measurements if run.configuration == baseline]
    how = "good" if record.by_gaps(usual) else "fast"
    label = f"times as {how} as the baseline" if cost.cappable else f"gain in {_quantity(cost)}"
    chart = Chart(
        "The best so far",
        "The search's own estimate for its favourite at each moment. Such estimates run high, "
        "and are not part of the proof.",
        clock,
        Axis.around(label, [even, *(gain for _, gain in points)]),
    )
    chart.lines([[(clock.low, even), (clock.high, even)]], "guide")
    chart.steps(points, "chosen", "estimated gain")
    return chart


def _costs(record: Record, runs: list[Measurement], clock: Axis) -> Chart:
    cost, baseline = record.setup.cost, record.baseline
    groups: dict[str, list[Point]] = defaultdict(list)
    for run in runs:
        if (value := record.cost_of(run)) is not None:
            style = "usual" if run.configuration == baseline else "other"
            stopped = run.run.status is not Status.DONE and cost.cappable
            groups["faint" if stopped else style].append((run.at, value))
    costs = (value for group in groups.values() for _, value in group)
    chart = Chart(
        "Every run of the search",
        f"The runs are on different {draw_noun(record)}s, and many try out a guess. "
        f"{'Higher' if cost.maximize else 'Lower'} is better. Failed runs are not shown.",
        clock,
        Axis.around(_quantity(cost), costs, cost.cappable),
    )
    chart.dots(groups["faint"], "small faint", "stopped at a limit")
    chart.dots(groups["other"], "small other", "a candidate")
    chart.dots(groups["usual"], "small chosen", "the baseline")
    return chart


def _hue(cluster: int) -> str:
    return "faint" if cluster < 0 else f"hue{cluster % _HUES}"


def _clusters(side: str, picture: dict[str, Any]) -> Chart:
    points = [(x, y) for x, y in picture["plane"]]
    shown = (
        f"{len(points):,} of {picture['points']:,}" if len(points) < picture["points"] else "The"
    )
    chart = Chart(
        f"{side}: {picture['error']:.1%} of the points are misplaced",
        f"{shown} points, coloured by cluster. The axes are {picture['axes']}.",
        Axis.around("", (x for x, _ in points), ticked=False),
        Axis.around("", (y for _, y in points), ticked=False),
    )
    wrong = [point for point, bad in zip(points, picture["wrong"], strict=True) if bad]
    chart.dots(wrong, "ring", "a dark ring marks a misplaced point")
    groups = defaultdict(list)
    for point, cluster in zip(points, picture["clusters"], strict=True):
        groups[_hue(cluster)].append(point)
    for hue, members in groups.items():
        chart.dots(members, hue)
    return chart


def _dendrogram(side: str, picture: dict[str, Any]) -> Chart:
    links = picture["links"]
    chart = Chart(
        f"{side}: the top of the tree",
        "The last merges. A grey one joins points of several clusters.",
        Axis.around("", (x for link in links for x in link["x"]), ticked=False),
        Axis.around("height", (y for link in links for y in link["y"])),
    )
    groups = defaultdict(list)
    for link in links:
        groups[_hue(link["cluster"])].append(list(zip(link["x"], link["y"], strict=True)))
    for hue, lines in groups.items():
        chart.lines(lines, f"thin {hue}")
    return chart
