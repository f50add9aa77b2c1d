"""From an instance to a tree or a dual. Importing this loads Numba."""

import numpy as np

from dualtune.errors import InputError
from dualtune.families.linkage.distances import distance_matrix
from dualtune.families.linkage.points import PointSet
from dualtune.families.linkage.pruner import Pruner
from dualtune.families.linkage.rules import RULES
from dualtune.families.linkage.trees import Merges, tree_at, trees
from dualtune.piecewise.dual import Floats, Interval
from dualtune.piecewise.steps import Steps

# Two trees with one pruning add up its cost in different orders.
_SAME_COST = 1e-12


def grow(
    instance: PointSet, metric: str, rule: str, at: float, interval: Interval
) -> tuple[Floats, Merges, Floats]:
    """The distances, and the merges and scores of the tree at one α."""
    distances = distance_matrix(instance, metric)
    try:
        return distances, *tree_at(distances, RULES[rule].code, float(at), interval[1])
    except InputError as error:
        raise InputError(f"{instance.origin.name}: {error}") from error


def dual(
    instance: PointSet, metric: str, rule: str, interval: Interval, cost: str, clusters: int
) -> Steps:
    distances = distance_matrix(instance, metric)
    pruner = Pruner(instance, distances, metric, cost, clusters)
    starts: list[float] = []
    values: list[float] = []
    try:
        for start, merges in trees(distances, RULES[rule].code, interval):
            value = pruner.value(merges)
            if not values or abs(value - values[-1]) > _SAME_COST * value:
                starts.append(start)
                values.append(value)
    except InputError as error:
        raise InputError(f"{instance.origin.name}: {error}") from error
    return Steps([*starts, interval[1]], values)


def scipy_matrix(merges: Merges, scores: Floats) -> Floats:
    """The merges in order of height, each with its height and its cluster's size."""
    points = len(merges) + 1
    heights, sizes = [0.0] * points + scores.tolist(), [1] * (2 * points - 1)
    for node, (left, right) in enumerate(merges.tolist(), points):
        # Rounding must not put a cluster below its parts.
        heights[node] = max(heights[node], heights[left], heights[right])
        sizes[node] = sizes[left] + sizes[right]
    order = np.argsort(heights, kind="stable")
    numbers, inner = np.argsort(order), order[points:]
    children = np.sort(numbers[merges[inner - points]], axis=1)
    return np.column_stack([children, np.take(heights, inner), np.take(sizes, inner)])
