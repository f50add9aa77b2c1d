"""From points to the distances that the rules read."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import pdist, squareform

from dualtune.errors import InputError
from dualtune.families.linkage.points import PRECOMPUTED, PointSet
from dualtune.piecewise.dual import Floats

# Distances this close differ only by rounding, as 0.3 − 0.2 and 0.2 − 0.1 do.
# Coordinates far from 0 lose more digits, so for them the share grows, up to the second figure.
_TIE, _WIDEST_TIE = 1e-13, 1e-10
_NORMS = ("euclidean", "cityblock", "chebyshev", "minkowski")


class Distinct(NamedTuple):
    """The points without repeats. The last of each group of equal points stands for the group."""

    distances: Floats
    sizes: NDArray[np.int64]
    points: NDArray[np.int64]
    nodes: NDArray[np.int64]  # the top of each group's tree
    merges: NDArray[np.int64]  # those trees, numbered as SciPy does


def distance_matrix(instance: PointSet, metric: str) -> Floats:
    blur = 4 * np.spacing(np.abs(instance.points).max()) if metric in _NORMS else 0.0
    return squareform(_with_ties(pair_distances(instance, metric), blur))


def pair_distances(instance: PointSet, metric: str) -> Floats:
    """In SciPy's condensed form, and as SciPy computes them."""
    if metric == PRECOMPUTED:
        return squareform(instance.points, checks=False)
    try:
        with np.errstate(all="ignore"):
            distances = pdist(instance.points, metric)
    except ValueError as error:
        raise InputError(f"{instance.origin.name}: no {metric} distances: {error}") from error
    if not 0 <= distances.min() <= distances.max() < np.inf:
        matrix = squareform(distances)
        one, other = np.argwhere(~np.isfinite(matrix) | (matrix < 0))[0]
        raise InputError(
            f"{instance.origin.name}: the {metric} distance between points {one + 1} and "
            f"{other + 1} is {matrix[one, other]:g}; choose another metric"
        )
    return distances


def _with_ties(distances: Floats, blur: float) -> Floats:
    rising = np.sort(distances)
    gaps = np.diff(rising)
    close = np.flatnonzero(gaps <= _WIDEST_TIE * rising[1:])
    close = close[gaps[close] <= np.maximum(_TIE * rising[close], blur)]
    if not gaps[close].any():
        return distances
    starts = np.ones(len(rising), np.bool_)
    starts[close + 1] = False
    tied = np.empty_like(distances)
    tied[np.argsort(distances)] = rising[starts][np.cumsum(starts) - 1]
    return tied


def distinct(distances: Floats) -> Distinct:
    count = len(distances)
    sizes, nodes, merges = np.ones(count, np.int64), np.arange(count), []
    zero = distances == 0
    if np.count_nonzero(zero) > count:
        slack = 1e-12 * distances.max()
        for point in np.flatnonzero(zero.sum(axis=1) > 1):
            for twin in np.flatnonzero(zero[point, :point] & (sizes[:point] > 0)):
                if np.abs(distances[point] - distances[twin]).max() <= slack:
                    merges.append((nodes[twin], nodes[point]))
                    nodes[point] = count + len(merges) - 1
                    sizes[point], sizes[twin] = sizes[point] + sizes[twin], 0
    kept = np.flatnonzero(sizes)
    return Distinct(
        distances[np.ix_(kept, kept)] if merges else distances,
        sizes[kept],
        kept,
        nodes[kept],
        np.array(merges, np.int64).reshape(-1, 2),
    )
