"""Merge clusters at one α, by following chains of nearest neighbours.

Under every rule a merged cluster is no nearer to a third than the nearer of its parts was. So two
clusters that are each other's nearest can merge at once, and the tree is the greedy one.
"""

import math

import numpy as np
from numpy.typing import NDArray

from dualtune.families.compiled import ZERO, first_kernel, inlined_step, kernel, step
from dualtune.families.linkage.crossing import ALREADY
from dualtune.families.linkage.forest import Forest, bar, catch_up, entry, overtakes
from dualtune.families.linkage.rules import MEAN
from dualtune.piecewise.dual import Floats

_ROWS_AT_ONCE = 8  # these stay in the processor's cache


@first_kernel
def agglomerate(forest: Forest, count: int, at: float) -> None:
    """Merge the first `count` roots into one tree, whose top is the first spare node."""
    roots, chain, length = forest.roots, forest.chain, 0
    while count > 1:
        if length == 0:
            chain[0], length = roots[0], 1
        tip = chain[length - 1]
        nearest = _nearest(forest, tip, count, at)
        if length > 1 and nearest == chain[length - 2]:
            length -= 2
        elif length >= count:
            length = 0  # Rounding has made three equal scores a circle; any of them will do.
        else:
            chain[length] = nearest
            length += 1
            continue
        kept = ZERO
        for index in range(count):
            roots[kept] = roots[index]
            kept += roots[index] != tip and roots[index] != nearest
        roots[kept], count = forest.spare[kept], kept + 1
        _join(forest, roots[kept], tip, nearest)
        if kept and len(forest.pairs) == len(forest.nodes):
            catch_up(forest, tip)
            catch_up(forest, nearest)
            _combine_rows(forest, roots[kept])
            _date_row(forest, roots[kept])
        elif kept:
            _pair_with_roots(forest, roots[kept], kept)


@kernel
def pair_leaves(forest: Forest, first: Floats, last: Floats, sign: float, follows: bool) -> None:
    """Fill in the pairs of leaves under the mean rule, from each level's `powers`.

    A window that `follows` another starts with the powers that the table holds for that one's end.
    """
    ranks, middles = forest.window.ranks, forest.window.middles
    for one in range(len(ranks)):
        row = forest.pairs[one].flat
        for other in range(len(ranks)):
            rank = np.uint32(ranks[one, other])
            row[2 * other] = row[2 * other + 1] if follows else sign * first[rank]
            row[2 * other + 1] = sign * last[rank]
        row[2 * one] = sign * first[0]  # in place of the diagonal's infinity
        for other in range(len(ranks) if len(middles) else 0):
            low, high = row[2 * other], row[2 * other + 1]
            middles[one, other] = abs(low) * math.sqrt(high / low)


@kernel
def reaverage(forest: Forest, merged: NDArray[np.int64]) -> None:
    """Renew a sweep's table of means from its leaves' pairs. `merged` lists children first.

    This writes along rows only, and so takes a fraction of the time of merging anew.
    """
    nodes, pairs = forest.nodes, forest.pairs
    leaves = len(merged) + 1
    for node in range(len(nodes)):  # every entry is about to be written
        forest.caught_up[node] = forest.merges[0]
    for first in range(0, leaves, _ROWS_AT_ONCE):
        for parent in merged:
            left, right = np.uint64(nodes[parent].left), np.uint64(nodes[parent].right)
            one, other = _shares(forest, parent)
            for leaf in range(first, min(first + _ROWS_AT_ONCE, leaves)):
                row = pairs[np.uint64(leaf)]
                low = one * row[left, 0] + other * row[right, 0]
                high = one * row[left, 1] + other * row[right, 1]
                row[np.uint64(parent), 0], row[np.uint64(parent), 1] = low, high
    for parent in merged:
        _join(forest, parent, nodes[parent].left, nodes[parent].right)
        _combine_rows(forest, parent)


@inlined_step
def _shares(forest: Forest, parent: int) -> tuple[float, float]:
    nodes, node = forest.nodes, forest.nodes[parent]
    return nodes[node.left].points / node.points, nodes[node.right].points / node.points


@inlined_step
def _nearest(forest: Forest, node: int, count: int, at: float) -> int:
    best, limit = ZERO - 1, (math.inf, math.inf)
    for index in range(count):
        other = forest.roots[index]
        pair = entry(forest, node, other)
        if (pair[0] > limit[0] and pair[1] > limit[1]) or other == node:
            continue
        if best < 0 or overtakes(forest, node, other, best, at, at) == ALREADY:
            best, limit = other, bar(forest, pair)
    return best


@inlined_step
def _join(forest: Forest, parent: int, left: int, right: int) -> None:
    node, one, other = forest.nodes[parent], forest.nodes[left], forest.nodes[right]
    node.left, node.right = left, right
    node.name, node.points = max(one.name, other.name), one.points + other.points
    node.low, node.high = entry(forest, left, right)
    node.row = parent if len(forest.pairs) == len(forest.nodes) else one.row
    one.parent, one.sibling, other.parent, other.sibling = parent, right, parent, left
    low, high = bar(forest, (node.low, node.high))
    for child in (left, right):
        forest.bars[child, 0], forest.bars[child, 1], forest.due[child] = low, high, ALREADY


@step
def _combine_rows(forest: Forest, parent: int) -> None:
    """In a sweep, pair a cluster with every node, from the rows of its children."""
    pairs, middles = forest.pairs, forest.window.middles
    left, right = forest.nodes[parent].left, forest.nodes[parent].right
    row, left_row, right_row = pairs[parent].flat, pairs[left].flat, pairs[right].flat
    if forest.rule != MEAN:
        for index in range(len(pairs)):
            low = min(left_row[2 * index], right_row[2 * index])
            high = max(left_row[2 * index + 1], right_row[2 * index + 1])
            row[2 * index], row[2 * index + 1] = low, high
        return
    one, other = _shares(forest, parent)
    for index in range(2 * len(pairs)):
        row[index] = one * left_row[index] + other * right_row[index]
    for leaf in range(middles.shape[1]):
        middles[parent, leaf] = one * middles[left, leaf] + other * middles[right, leaf]


@inlined_step
def _date_row(forest: Forest, parent: int) -> None:
    forest.merges[0] += 1
    forest.made[parent] = forest.caught_up[parent] = forest.merges[0]
    forest.pairs[parent, parent, 1] = math.inf


@inlined_step
def _pair_with_roots(forest: Forest, parent: int, others: int) -> None:
    """In a plain run, pair a new cluster with the other roots."""
    nodes, pairs = forest.nodes, forest.pairs
    node = nodes[parent]
    row, left, right = node.row, nodes[node.left].row, nodes[node.right].row
    left_share, right_share = _shares(forest, parent)
    for index in range(others):
        column = nodes[forest.roots[index]].row
        if forest.rule == MEAN:
            low = left_share * pairs[left, column, 0] + right_share * pairs[right, column, 0]
            high = left_share * pairs[left, column, 1] + right_share * pairs[right, column, 1]
        else:
            low = min(pairs[left, column, 0], pairs[right, column, 0])
            high = max(pairs[left, column, 1], pairs[right, column, 1])
        pairs[row, column, 0] = pairs[column, row, 0] = low
        pairs[row, column, 1] = pairs[column, row, 1] = high
    pairs[row, row, 1] = math.inf
