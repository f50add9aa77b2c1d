"""Two heuristics whose cost is the distance of their solution from the best possible."""

import json
import math
from types import SimpleNamespace

import numpy as np
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial import distance_matrix

_EVALUATIONS = 15_000


def read(path):
    return json.loads(path.read_text())


def cities(rng, count=60):
    points = rng.random((count, 2))
    return json.dumps({"cities": points.tolist(), "bound": _held_karp(points)})


def _held_karp(points):
    """A lower bound on the shortest tour, which is usually within 1% of it."""
    distances, prices, best = distance_matrix(points, points), np.zeros(len(points)), 0.0
    for step in range(80):
        priced = distances + prices + prices[:, None]
        tree = minimum_spanning_tree(np.triu(priced[1:, 1:] + 10, 1)).tocoo()  # 0 is no edge
        ends = np.r_[tree.row + 1, 0, 0], np.r_[tree.col + 1, priced[0, 1:].argsort()[:2] + 1]
        best = max(best, priced[ends].sum() - 2 * prices.sum())
        prices += 0.02 * 0.95**step * (np.bincount(np.concatenate(ends)) - 2)
    return best


def tour_gap(anneal, instance, configuration, seed):
    """By how many percent the tour is longer than the bound."""
    tour = anneal(list(map(tuple, instance["cities"])), SimpleNamespace(seed=seed, **configuration))
    return 100 * (sum(map(math.dist, tour, tour[1:] + tour[:1])) / instance["bound"] - 1)


def landscape(rng, dimensions=10):
    """Rastrigin's function, moved, turned and stretched. Its least value is 0."""
    turn = np.linalg.qr(rng.normal(size=(dimensions, dimensions)))[0]
    matrix = turn * rng.uniform(0.5, 2, dimensions)
    return json.dumps({"centre": rng.uniform(-3, 3, dimensions).tolist(), "map": matrix.tolist()})


def evolve(instance, configuration, seed):
    """The least value that differential evolution finds in a fixed number of evaluations."""
    options, rng = SimpleNamespace(**configuration), np.random.default_rng(seed)
    centre, matrix, size = np.array(instance["centre"]), np.array(instance["map"]), options.size

    def values_of(points):
        moved = (points - centre) @ matrix
        return (moved**2 + 10 - 10 * np.cos(2 * np.pi * moved)).sum(axis=1)

    points = rng.uniform(-5, 5, (size, len(centre)))
    values = values_of(points)
    for _ in range(_EVALUATIONS // size - 1):
        other, plus, minus = points[rng.integers(size, size=(3, size))]
        elite = points[values.argsort()[rng.integers(math.ceil(options.elite * size), size=size)]]
        base = other if options.base == "random" else points
        weight = options.weight + options.dither * rng.uniform(-1, 1, (size, 1))
        mutants = base + options.greed * (elite - base) + weight * (plus - minus)
        crossed = rng.random(points.shape) < options.crossover
        crossed[np.arange(size), rng.integers(len(centre), size=size)] = True
        trials = np.where(crossed, mutants.clip(-5, 5), points)
        tried = values_of(trials)
        better = tried <= values
        points[better], values[better] = trials[better], tried[better]
    return float(values.min())
