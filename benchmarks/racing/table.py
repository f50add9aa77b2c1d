"""The race's results as Markdown."""

from statistics import fmean, geometric_mean

from racing.scenarios import SCENARIOS

OURS, BUILT_IN = "dualtune", "dualtune-built-in"


def table(results, scenarios, tuners, seeds):
    """`results` has the rows of one budget, by scenario, tuner and seed."""
    header = ["", *scenarios, "all", "CPU seconds", "runs", "pace"]
    lines, overall = [header, ["---", *["--:"] * (len(header) - 1)]], {}
    for tuner in tuners:
        # Where nothing is built in, the two rows of dualtune are the same.
        same = [tuner == BUILT_IN and not SCENARIOS[name].built_in for name in scenarios]
        cells = [
            [results[key] for seed in seeds if (key := (name, row, seed)) in results]
            for name, row in zip(scenarios, [OURS if each else tuner for each in same], strict=True)
        ]
        if not (rows := [row for cell in cells for row in cell]):
            continue
        if len(rows) == len(scenarios) * len(seeds):
            overall[tuner] = geometric_mean(row["cost"] for row in rows)
        means = [fmean(row[key] for row in rows) for key in ("seconds", "runs", "pace")]
        lines.append(
            [
                tuner,
                *(_cell([row["cost"] for row in cell], len(seeds)) for cell in cells),
                f"**{overall[tuner]:.3f}**" if tuner in overall else "",
                f"{means[0]:.1f}",
                f"{means[1]:.0f}",
                f"{1000 * means[2]:.0f} ms",
            ]
        )
    text = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    peers = {tuner: cost for tuner, cost in overall.items() if tuner not in (OURS, BUILT_IN)}
    if OURS in overall and peers:
        gaps = [f"{overall[OURS] / cost - 1:+.1%} against {tuner}" for tuner, cost in peers.items()]
        text += f"\n\ndualtune's cost: {', '.join(gaps)}."
    return text


def _cell(costs, seeds):
    if not costs:
        return ""
    spread = f" ({min(costs):.2f}–{max(costs):.2f})" if costs[1:] else ""
    missing = f" [{len(costs)} of {seeds}]" if len(costs) < seeds else ""
    return f"{geometric_mean(costs):.3f}{spread}{missing}"
