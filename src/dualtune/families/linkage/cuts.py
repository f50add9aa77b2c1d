"""The k clusters that are left when a tree's last k − 1 merges are undone. No label is read.

The cut changes with α when the tree does, and also when two merges near the top change order.
"""

from collections.abc import Iterator
from itertools import chain, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dualtune.errors import UnsettledError
from dualtune.families.compiled import inlined_step, kernel
from dualtune.families.linkage.crossing import ALREADY, NEVER, extremes_overtake
from dualtune.families.linkage.distances import Distinct, distinct
from dualtune.families.linkage.power_mean import Window, ceiling, means_cross
from dualtune.families.linkage.rules import MEAN, RESOLUTION
from dualtune.families.linkage.trees import forest_at, forests
from dualtune.piecewise.dual import Floats, Interval

Integers = NDArray[np.int64]

# How often in a row rounding may leave the order of two merges open.
_MOST_STALLS = 100


def cut_at(distances: Floats, rule: int, at: float, end: float, count: int) -> Integers:
    """Each point's cluster at one α. `end` is the upper end of α's range."""
    points = distinct(distances)
    if len(points.sizes) == 1:
        return np.zeros(len(distances), np.int64)
    forest, _, beside = forest_at(points, rule, at, end)
    work = np.empty((3, len(forest.nodes)), np.int64)
    _cut(rule, forest.nodes, forest.window, count, beside, beside, work)
    return work[0, _leaves(points)]


def cuts(
    distances: Floats, rule: int, interval: Interval, count: int
) -> Iterator[tuple[float, Integers]]:
    """Each α from which a cut may differ from the last, with each point's cluster."""
    points = distinct(distances)
    if len(points.sizes) == 1:
        yield interval[0], np.zeros(len(distances), np.int64)
        return
    leaves, work = _leaves(points), np.empty((3, 2 * len(points.sizes) - 1), np.int64)
    # A tree's end is known only when the sweep has moved on, so its nodes are copied.
    sweep = forests(points, rule, interval, every_window=True)
    trees = ((start, each.nodes.copy(), each.window) for start, each in sweep)
    last: Any = (interval[1], None, None)
    for (start, nodes, window), (end, _, _) in pairwise(chain(trees, [last])):
        stalls = 0
        while start < end:
            now = start + RESOLUTION
            change = _cut(rule, nodes, window, count, now, end, work)
            yield start, work[0, leaves]
            stalls = stalls + 1 if change <= now else 0
            if stalls > _MOST_STALLS:
                raise UnsettledError(
                    f"distances that are almost equal leave the cut open near α = {now:.6g}; "
                    "round the data to the digits that matter"
                )
            start = round(max(change, now), 12) if change < end - RESOLUTION else end


def _leaves(points: Distinct) -> Integers:
    """For each point, the forest's leaf that stands for it and its duplicates."""
    count = len(points.sizes) + len(points.merges)
    leaves = np.empty(count + len(points.merges), np.int64)
    leaves[points.nodes] = np.arange(len(points.sizes))
    for row in reversed(range(len(points.merges))):
        leaves[points.merges[row]] = leaves[count + row]
    return leaves[:count]


@kernel
def _cut(
    rule: int,
    nodes: NDArray[Any],
    window: Window,
    count: int,
    now: float,
    until: float,
    work: Integers,
) -> float:
    """Put each node's cluster at `now` in work[0], and return the α at which it may change."""
    clusters, tops, undone = work[0], work[1], work[2]
    tops[0], found = len(nodes) - 1, 1
    while found < count:
        last = -1
        for index in range(found):
            if nodes[tops[index]].left >= 0 and (
                last < 0 or _earlier(rule, nodes, window, tops[last], tops[index], now, now) < now
            ):
                last = index
        if last < 0:
            break  # duplicates are never parted
        undone[found - 1] = node = tops[last]
        tops[last], tops[found], found = nodes[node].left, nodes[node].right, found + 1
    change = NEVER
    for node in undone[: found - 1]:
        for top in tops[:found]:
            if nodes[top].left >= 0 and not _is_above(nodes, node, top):
                ahead = min(change, until)
                change = min(change, _earlier(rule, nodes, window, node, top, now, ahead))
    _number_clusters(nodes, tops, found, clusters)
    return change


@inlined_step
def _earlier(
    rule: int, nodes: NDArray[Any], window: Window, node: int, rival: int, now: float, until: float
) -> float:
    """The first α from `now` at which the merge of `node` may come before that of `rival`."""
    one, other = nodes[node], nodes[rival]
    ours, theirs, wins_tie = (one.low, one.high), (other.low, other.high), one.name < other.name
    if rule != MEAN:
        return extremes_overtake(rule, ours, theirs, wins_tie, now, until)
    if one.low > ceiling(window.start, window.end, window.anchor, theirs):
        return NEVER
    if other.low > ceiling(window.start, window.end, window.anchor, ours):
        return ALREADY
    pair, rival_pair = (one.left, one.right), (other.left, other.right)
    return means_cross(window, nodes, pair, rival_pair, wins_tie, now, until)


@inlined_step
def _is_above(nodes: NDArray[Any], node: int, other: int) -> bool:
    while nodes[other].points < nodes[node].points:
        other = nodes[other].parent
    return other == node


@inlined_step
def _number_clusters(nodes: NDArray[Any], stack: Integers, waiting: int, out: Integers) -> None:
    """Give every node below the first `waiting` of the stack the name of that top node."""
    for top in stack[:waiting]:
        out[top] = nodes[top].name
    while waiting:
        waiting -= 1
        node = nodes[stack[waiting]]
        if node.left >= 0:
            out[node.left] = out[node.right] = out[stack[waiting]]
            stack[waiting], stack[waiting + 1], waiting = node.left, node.right, waiting + 2
