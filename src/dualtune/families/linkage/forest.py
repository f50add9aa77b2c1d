"""Clusters, what is known of each pair of them, and which pair merges first."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dualtune.families.compiled import inlined_step, step
from dualtune.families.lanes import LANES, at_most, load, lowest_bit
from dualtune.families.linkage.crossing import ALREADY, NEVER, Pair, extremes_overtake
from dualtune.families.linkage.power_mean import Window, ceiling, chords_decide, means_cross
from dualtune.families.linkage.rules import MEAN
from dualtune.piecewise.dual import Floats

_FIELDS = [
    ("left", "i8"),  # −1 in a leaf
    ("right", "i8"),
    ("parent", "i8"),  # −1 in the root
    ("sibling", "i8"),
    ("name", "i8"),  # the last point in the cluster, which breaks ties
    ("points", "i8"),
    ("row", "i8"),  # its place in the table of pairs
    ("low", "f8"),  # the table's entry for its two children
    ("high", "f8"),
]
NODE = np.dtype((np.record, _FIELDS))


class Forest(NamedTuple):
    """The leaves are the first nodes, and the root is the last.

    `pairs` holds two numbers for two clusters: their least and greatest distance or, under the
    mean rule, their average power at the window's start and end. Clusters that overlap have an
    infinite second number. A plain run needs only a row per leaf, and a sweep a row per node.
    A sweep writes a new cluster's row but not its column, which would touch every row in memory.
    A row takes over those entries when it is next needed whole.
    """

    rule: int
    pairs: Floats
    nodes: NDArray[Any]
    bars: Floats  # for each node, the `bar` of the merge with its sibling
    due: Floats  # for each node, the α up to which it is known to keep its sibling
    # Counts of a sweep's merges: all so far, and for each node when it was made and last caught up.
    merges: Floats
    made: Floats
    caught_up: Floats
    window: Window
    # Work space: the clusters to merge, the nodes to put them in, and a chain of neighbours.
    roots: NDArray[np.int64]
    spare: NDArray[np.int64]
    chain: NDArray[np.int64]
    own_bar: Floats  # one node's bar, repeated to fill the lanes


@inlined_step
def entry(forest: Forest, one: int, other: int) -> Pair:
    row, column = forest.nodes[one].row, forest.nodes[other].row
    if forest.made[other] > forest.caught_up[one]:
        row, column = column, row
    return forest.pairs[row, column, 0], forest.pairs[row, column, 1]


@step
def catch_up(forest: Forest, node: int) -> None:
    """Complete the node's row from those of the clusters that are newer than it."""
    pairs, since, row = forest.pairs, forest.caught_up[node], np.uint64(node)
    for at in range(len(pairs) // 2 + 1, len(pairs), LANES):
        newer = at_most(since + 1, load(forest.made, at))
        while newer:
            other = np.uint64(at + lowest_bit(newer))
            newer &= newer - 1
            pairs[row, other, 0], pairs[row, other, 1] = pairs[other, row, 0], pairs[other, row, 1]
    forest.caught_up[node] = forest.merges[0]


@inlined_step
def bar(forest: Forest, pair: Pair) -> Pair:
    """A quick test: only a pair with a number at or below these can ever overtake `pair`."""
    if forest.rule != MEAN:
        return pair
    window = forest.window
    return ceiling(window.start, window.end, window.anchor, pair), -math.inf


@inlined_step
def by_chords(forest: Forest, node: int, other: int, rival: int, now: float, until: float) -> float:
    """What `overtakes` says under the mean rule, if that is quick to find, and else NaN."""
    ours, theirs = entry(forest, node, other), entry(forest, node, rival)
    pair, rivals = (node, other), (node, rival)
    return chords_decide(forest.window, forest.nodes, pair, rivals, ours, theirs, now, until)


@inlined_step
def overtakes(forest: Forest, node: int, other: int, rival: int, now: float, until: float) -> float:
    """The first α from `now` at which `node` may prefer `other` to `rival`, ALREADY or NEVER."""
    ours, theirs = entry(forest, node, other), entry(forest, node, rival)
    # The pairs share a cluster, so the other one's name decides a tie.
    wins_tie = forest.nodes[other].name <= forest.nodes[rival].name
    if forest.rule != MEAN:
        return extremes_overtake(forest.rule, ours, theirs, wins_tie, now, until)
    verdict = by_chords(forest, node, other, rival, now, until)
    if not math.isnan(verdict):
        return verdict
    if ours[0] > bar(forest, theirs)[0]:
        return NEVER
    if theirs[0] > bar(forest, ours)[0]:
        return ALREADY
    return means_cross(
        forest.window, forest.nodes, (node, other), (node, rival), wins_tie, now, until
    )
