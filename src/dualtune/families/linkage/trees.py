"""The tree at one α, and every tree on an interval.

A tree of n points is an array of n − 1 merges. Points are the nodes below n, row i makes the node
n + i, and the last row makes the root.
"""

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import squareform

from dualtune.errors import InputError, UnsettledError
from dualtune.families.lanes import LANES
from dualtune.families.linkage import power_mean
from dualtune.families.linkage.agglomerate import agglomerate, pair_leaves, reaverage
from dualtune.families.linkage.distances import Distinct, distinct
from dualtune.families.linkage.forest import NODE, Forest
from dualtune.families.linkage.rules import EXPONENT, LINEAR, MEAN, POWER, RESOLUTION
from dualtune.families.linkage.sweep import advance
from dualtune.families.reference import Reference
from dualtune.piecewise.dual import Floats, Interval

Merges = NDArray[np.int64]

# exp() of this, times the weights of the largest clusters, is still a finite number.
_LARGEST_EXPONENT = 600


def tree_at(distances: Floats, rule: int, at: float, end: float) -> tuple[Merges, Floats]:
    """The merges, children first, and their scores. `end` is the upper end of α's range."""
    points = distinct(distances)
    if len(points.sizes) == 1:
        return points.merges, np.zeros(len(points.merges))
    forest, unit, _ = forest_at(points, rule, at, end)
    scores = unit * _scores(forest, at)
    return _merges(points, forest), np.r_[np.zeros(len(points.merges)), scores]


def forest_at(points: Distinct, rule: int, at: float, end: float) -> tuple[Forest, float, float]:
    """The merged forest, the unit of its distances, and the α at which scores were compared."""
    beside = min(at + RESOLUTION, end - RESOLUTION)
    forest, unit = _new_forest(points, rule, len(points.sizes), abs(at))
    return _grown(forest, beside, beside, beside), unit, beside


def trees(distances: Floats, rule: int, interval: Interval) -> Iterator[tuple[float, Merges]]:
    """Each α from which a tree holds, from left to right, with that tree."""
    points = distinct(distances)
    if len(points.sizes) == 1:
        yield interval[0], points.merges
        return
    for start, forest in forests(points, rule, interval):
        yield start, _merges(points, forest)


def forests(
    points: Distinct, rule: int, interval: Interval, every_window: bool = False
) -> Iterator[tuple[float, Forest]]:
    """As `trees`, for two points or more. The next step overwrites the forest.

    With `every_window`, each window's first forest comes too, even if it holds for no α.
    """
    forest, _ = _new_forest(points, rule, 2 * len(points.sizes) - 1, max(map(abs, interval)))
    for start, end in pairwise(_window_edges(forest, *interval)):
        now = start + RESOLUTION
        if start == interval[0]:
            forest = _grown(forest, start, end, now)
            reference = Reference(forest)
        else:
            forest = _carried(forest, start, end)
            reference = Reference(forest)
            if every_window:
                yield start, forest
            changed, settled = advance(reference, now, end)
            start, now = start if changed == now else round(changed, 12), settled
        while start < end:
            yield start, forest
            start, now = advance(reference, now, end)
            # A crossing at a round number, such as average linkage's 1, lands exactly on it.
            start = round(start, 12)
        if math.isnan(start):
            raise UnsettledError(
                f"distances that are almost equal leave the tree open near α = {now:.6g}; "
                "round the data to the digits that matter"
            )


def _new_forest(points: Distinct, rule: int, rows: int, farthest: float) -> tuple[Forest, float]:
    """Unmerged leaves, and the unit in which their distances are held."""
    leaves, count = len(points.sizes), 2 * len(points.sizes) - 1
    nodes = np.zeros(count, NODE)
    nodes["left"] = nodes["parent"] = -1
    nodes["name"] = nodes["row"] = np.arange(count)
    nodes["points"][:leaves] = points.sizes
    pairs, unit = _zeros_with_room(rows, rows, 2), 1.0
    window = power_mean.new_window(np.empty((0, 0), np.int32), np.empty(0))
    if rule != LINEAR:
        _check_positive(points)
    if rule == MEAN:
        window, unit = _levels(points.distances, farthest, rows == count)
    else:
        with np.errstate(divide="ignore"):
            held = points.distances if rule == LINEAR else np.log(points.distances)
        pairs[:leaves, :leaves, 0] = pairs[:leaves, :leaves, 1] = held
    roots, spare, chain = np.empty((3, leaves + 1), np.int64)
    bars, due = _zeros_with_room(count, 2), np.empty(count)
    dates, work = (np.zeros(1), _zeros_with_room(count), np.zeros(count)), np.empty(LANES)
    return Forest(rule, pairs, nodes, bars, due, *dates, window, roots, spare, chain, work), unit


def _zeros_with_room(*shape: int) -> Floats:
    """Zeros whose last numbers can be read in whole lanes."""
    return np.zeros(math.prod(shape) + LANES)[:-LANES].reshape(shape)


def _check_positive(points: Distinct) -> None:
    if np.count_nonzero(points.distances) < points.distances.size - len(points.distances):
        one, other = points.points[np.argwhere(np.triu(points.distances == 0, 1))[0]] + 1
        raise InputError(
            f"points {one} and {other} are at distance 0 but differ in their distances to others, "
            "which only the linear rule allows"
        )


def _levels(distances: Floats, farthest: float, sweep: bool) -> tuple[power_mean.Window, float]:
    levels, ranks = np.unique(squareform(distances, checks=False), return_inverse=True)
    logs = np.log(levels)
    middle = (logs[0] + logs[-1]) / 2
    if farthest * (logs[-1] - middle) > _LARGEST_EXPONENT:
        raise InputError(
            f"distances from {levels[0]:.3g} to {levels[-1]:.3g} overflow at the power "
            f"{farthest:g}: keep α within ±{int(_LARGEST_EXPONENT / (logs[-1] - middle))}"
        )
    window = power_mean.new_window(squareform(ranks.astype(np.int32)), logs - middle, sweep)
    return window, math.exp(middle)


def _window_edges(forest: Forest, low: float, high: float) -> list[float]:
    if forest.rule != MEAN:
        return [low, high]
    # A power of two, so that 0 and 1 are edges.
    width = 2.0 ** math.floor(-math.log2(max(1.0, forest.window.logs[-1])))
    inner = width * np.arange(math.floor(low / width) + 1, math.ceil(high / width))
    return [low, *inner.tolist(), high]


def _grown(forest: Forest, start: float, end: float, at: float) -> Forest:
    """The forest for a window of α, with its leaves merged into the tree at `at`."""
    forest, leaves = _moved(forest, start, end), len(forest.nodes) // 2 + 1
    forest.roots[:leaves] = np.arange(leaves)
    forest.spare[: leaves - 1] = np.arange(2 * leaves - 2, leaves - 1, -1)
    agglomerate(Reference(forest), leaves, at)
    return forest


def _carried(forest: Forest, start: float, end: float) -> Forest:
    """The forest for the next window, with the last window's tree, which is yet to be checked."""
    forest, leaves = _moved(forest, start, end), len(forest.nodes) // 2 + 1
    reaverage(Reference(forest), leaves + np.argsort(forest.nodes["points"][leaves:]))
    return forest


def _moved(forest: Forest, start: float, end: float) -> Forest:
    """The forest with its leaves' pairs for a window of α."""
    if forest.rule == MEAN:
        window = power_mean.moved(forest.window, start, end)
        follows, forest = window.anchored is forest.window.ending, forest._replace(window=window)
        pair_leaves(Reference(forest), *power_mean.powers(window), follows and window.anchor != 0)
    np.fill_diagonal(forest.pairs[:, :, 1], np.inf)
    return forest


def _merges(points: Distinct, forest: Forest) -> Merges:
    leaves = len(points.sizes)
    merges = np.empty((leaves - 1, 2), np.int64)
    merges[:, 0], merges[:, 1] = forest.nodes["left"][leaves:], forest.nodes["right"][leaves:]
    if not len(points.merges):
        return merges
    numbers = np.r_[points.nodes, np.arange(leaves - 1) + leaves + 2 * len(points.merges)]
    return np.r_[points.merges, numbers[merges]]


def _scores(forest: Forest, at: float) -> Floats:
    merged = forest.nodes[len(forest.nodes) // 2 + 1 :]
    low, high = merged["low"], merged["high"]
    if forest.rule == LINEAR:
        return at * low + (1 - at) * high
    if forest.rule == EXPONENT:
        return np.exp(at * low) + np.exp((1 - at) * high)
    if forest.rule == POWER:
        if at == 0:
            return np.exp((low + high) / 2)
        leading = high if at > 0 else low
        return np.exp(leading + np.log1p(np.expm1(-abs(at) * (high - low)) / 2) / at)
    return np.exp(power_mean.log_means(forest.window, low, forest.window.start))
