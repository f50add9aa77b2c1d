"""Small integer programs, and slow but plain ways to solve them."""

import itertools
import math

import numpy as np
from scipy.optimize import linprog

from dualtune.families.branching.auctions import Arbitrary
from dualtune.families.branching.program import program
from dualtune.formats.cats import parse_auction


def auction(seed, goods=15, bids=30):
    return program(
        *parse_auction(Arbitrary(goods=goods, bids=bids).text(np.random.default_rng(seed)))
    )


def knapsacks(seed, items=9, rows=3):
    """Real coefficients, so that every LP has one optimum and no scores tie."""
    rng = np.random.default_rng(seed)
    weights = rng.uniform(1, 10, (rows, items))
    worth = weights.mean(axis=0) + rng.uniform(0, 2, items)
    return program(worth, weights, (-np.inf, weights.sum(axis=1) / 2), (0, 1), True, maximize=True)


def mixed(seed, integers=3, reals=2, rows=4):
    """General integers, free and one-sided reals, equalities, ranges, a constant, either sense."""
    rng = np.random.default_rng(seed)
    count = integers + reals
    matrix = rng.integers(-5, 6, (rows, count)) * (rng.random((rows, count)) < 0.8)
    lower = rng.integers(-2, 1, count).astype(float)
    upper = lower + rng.integers(0, 4, count)
    middle = matrix @ rng.uniform(lower, upper)
    below, above = rng.choice([0, 1.5, 4, np.inf], (2, rows), p=[0.2, 0.3, 0.3, 0.2])
    lower[integers:][rng.random(reals) < 0.4] = -np.inf
    upper[integers:][rng.random(reals) < 0.4] = np.inf
    middle = np.round(2 * middle) / 2
    return program(
        rng.integers(-9, 10, count),
        matrix,
        (middle - below, middle + above),
        (lower, upper),
        np.arange(count) < integers,
        constant=float(rng.integers(-5, 5)),
        maximize=rng.random() < 0.5,
    )


def relaxed(model, lower, upper, cost=None):
    """The LP's minimum and its point, by SciPy."""
    matrix = model.matrix.toarray()
    rows, sides = np.vstack([matrix, -matrix]), np.r_[model.row_upper, -model.row_lower]
    finite = np.isfinite(sides)
    found = linprog(
        model.cost if cost is None else cost,
        rows[finite],
        sides[finite],
        bounds=np.c_[lower, upper],
        options={"presolve": False},
    )
    if found.status:
        return {2: math.inf, 3: -math.inf}[found.status], None
    return found.fun + model.constant, found.x


def brute_force(model):
    """The minimum over every integer point."""
    best, whole = math.inf, model.integer
    spans = zip(model.lower[whole].astype(int), model.upper[whole].astype(int), strict=True)
    for point in itertools.product(*(range(low, high + 1) for low, high in spans)):
        lower, upper = model.lower.copy(), model.upper.copy()
        lower[whole] = upper[whole] = point
        best = min(best, relaxed(model, lower, upper)[0])
    return best


SCORES = {
    "largest": max,
    "smallest": min,
    "achterberg": lambda drops: max(drops) / 6 + 5 * min(drops) / 6,
    "product": lambda drops: max(drops[0], 1e-6) * max(drops[1], 1e-6),
}


def plain_tree(model, scores, at, incumbent=math.inf):
    """The nodes of a depth-first search, and the optimum. Given the optimum, it is best-first."""

    def children(lower, upper, variable, value):
        raised, lowered = lower.copy(), upper.copy()
        raised[variable], lowered[variable] = math.ceil(value), math.floor(value)
        return (raised, upper), (lower, lowered)

    def size(lower, upper):
        nonlocal incumbent
        bound, x = relaxed(model, lower, upper)
        if x is None or incumbent - bound <= 1e-9 * max(1, abs(bound)):
            return 1
        candidates = np.flatnonzero(model.integer & (abs(x - x.round()) > 1e-6))
        if not candidates.size:
            incumbent = bound
            return 1
        splits = [children(lower, upper, variable, x[variable]) for variable in candidates]
        drops = np.array([[relaxed(model, *box)[0] - bound for box in pair] for pair in splits])
        finite = drops[np.isfinite(drops)]
        drops[np.isinf(drops)] = max(1 + abs(model.cost).sum(), 2 * finite.max(initial=0))
        mix = [(1 - at) * SCORES[scores[0]](two) + at * SCORES[scores[1]](two) for two in drops]
        return 1 + sum(size(*box) for box in splits[np.argmax(mix)])

    return size(model.lower, model.upper), incumbent
