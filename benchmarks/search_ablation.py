"""What each part of the search gains, on simulated families and a made-up clock.

python benchmarks/search_ablation.py [PART...] [--seeds 20] [--kinds j30 even]

A row has the geometric mean, over the seeds, of the choice's gain on fresh instances.
"""

import argparse
from contextlib import ExitStack
from unittest.mock import patch

import numpy as np
from simulated import KINDS, Family
from threadpoolctl import threadpool_limits

from dualtune.search.search import Search

BETWEEN_RUNS, PLANNING, OVERHEAD = 0.005, 0.015, 0.05  # seconds, seconds, and a share
# Each part, and the constants that switch it off.
PARTS = {
    "nothing": {},
    "tiers": {"tiers.TIER_RATIO": 1e9},
    "short limits": {"draws.FIRST_LIMIT": 1},
    "scouting": {"scouting._SHARE": 0},
    "gaps": {"scores._WIDEST_GAP": 0},
    "capping": {"search._SLACK": 99, "search._MOST_SLACK": 99},
    "starts": {"search._STARTS": 0.05},
    "combining": {"search._BOLD": 0},
    "rerunning": {"search._RACING": 0},
    "finals": {"search._FINALS": 1},
    "shortcuts": {"estimates._SHORTCUT_PENALTY": 0},
    "finishing": {"scouting._LEAP": 1},
    "hard tries": {"scouting._MOST_TRYING": 0},
    "harm": {"choice._harms": lambda *_: False},
}


def searched(family, seed):
    kind, spent, runs = family.kind, 0.0, 0
    search = Search(
        family.space, family.baseline, kind.instances, timed=True, limit=kind.limit, seed=seed
    )
    search.advise(family.starts, most_changes=10, shortcuts=family.shortcuts)
    while spent < kind.seconds:
        batch = round(PLANNING / OVERHEAD * runs / spent) if runs else 1
        if not (trial := search.ask(spent / kind.seconds, kind.seconds, batch)):
            break
        configuration, draw, limit = trial
        result = family.run(configuration, draw, min(limit, kind.seconds - spent))
        search.tell(configuration, draw, result)
        spent, runs = spent + result.cost + BETWEEN_RUNS, runs + 1
    return search.best(), runs


def cell(kind, seeds):
    rows = []
    for seed in range(seeds):
        choice, runs = searched(family := Family(kind, seed), seed)
        gain, wins = family.gain(choice)
        rows.append([np.log(gain), wins, sum(map(bool, choice.values())), runs])
    gain, wins, changes, runs = np.mean(rows, axis=0)
    return f"{np.exp(gain):.2f} ({wins:.0%} wins, {changes:.0f} changes, {runs:.0f} runs)"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=list(KINDS))
    arguments = parser.parse_args()
    print(f"| without | {' | '.join(arguments.kinds)} |\n|---|{'--:|' * len(arguments.kinds)}")
    for part in arguments.parts:
        with ExitStack() as stack, threadpool_limits(1):
            for name, value in PARTS[part].items():
                stack.enter_context(patch(f"dualtune.search.{name}", value))
            cells = [cell(KINDS[each], arguments.seeds) for each in arguments.kinds]
        print(f"| {part} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
