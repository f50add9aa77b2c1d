"""The search's own work, as a share of the budget, when runs are so quick that they pile up.

python benchmarks/search_overhead.py [--budget 120] [--run 0.002]
"""

import argparse
import math
import random
import time

import dualtune

KINDS = [["a", "b", "c"], (0, 20), (0.0, 1.0)]
SPACE = {f"p{k}": KINDS[k % 3] for k in range(30)}
DEFAULT = {f"p{k}": ["a", 10, 0.5][k % 3] for k in range(30)}


def cost(seconds, configuration, seed):
    """Two of the thirty parameters matter."""
    time.sleep(seconds)
    size = (0.5 if configuration["p3"] == "c" else 1) * (0.5 + configuration["p8"])
    return size * math.exp(random.Random(repr([seed, configuration])).gauss(0, 0.2))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--budget", type=float, default=120)
    parser.add_argument("--run", type=float, default=0.002, help="the seconds of one run")
    arguments = parser.parse_args()
    target = dualtune.Function(cost, SPACE, default=DEFAULT)
    instances = [arguments.run] * 400
    result = dualtune.configure(
        target, instances, budget=arguments.budget, jobs=1, duplicates="keep"
    )
    print(
        f"{result.runs:,} runs in {result.seconds:.0f} s of {arguments.budget:g}. The search's own "
        f"work took {result.overhead_seconds / arguments.budget:.1%}. "
        f"It chose {result.configuration}."
    )


if __name__ == "__main__":
    main()
