"""Simulated annealing for the travelling salesman, as a program for `tour_quality.py` to tune.

    python examples/annealing.py [OPTIONS] CITIES

CITIES has a line "x y" for each city. The last number printed is the tour's length.
"""

import argparse
import math
import random

STEPS = 10_000


def anneal(cities, options):
    """Reverse random stretches of the tour, and accept a longer tour less and less often."""
    rng, tour = random.Random(options.seed), list(cities)
    if options.start == "nearest":
        for at in range(1, len(tour)):
            tour[at:] = sorted(tour[at:], key=lambda city: math.dist(city, tour[at - 1]))
    for step in range(STEPS):
        temperature = options.temperature * options.cooling ** (step / STEPS)
        first = rng.randrange(len(tour) - 1)
        last = min(first + rng.randint(1, options.reach), len(tour) - 1)
        a, b, c, d = tour[first - 1], tour[first], tour[last], tour[(last + 1) % len(tour)]
        longer = math.dist(a, c) + math.dist(b, d) - math.dist(a, b) - math.dist(c, d)
        if longer < temperature * rng.expovariate(1):
            tour[first : last + 1] = reversed(tour[first : last + 1])
    return tour


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cities", type=open)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--start", choices=["given", "nearest"], default="nearest")
    parser.add_argument("--temperature", type=float, default=1.0, help="at the first step")
    parser.add_argument("--cooling", type=float, default=0.001, help="its share at the last step")
    parser.add_argument("--reach", type=int, default=50, help="the longest stretch to reverse")
    options = parser.parse_args()
    tour = anneal([tuple(map(float, line.split())) for line in options.cities], options)
    print("length", sum(map(math.dist, tour, tour[1:] + tour[:1])))
