"""Carry one tree from left to right through α, and repair it where it stops being the greedy one.

A tree is the greedy one exactly if no two disjoint nodes both prefer each other to their
siblings. Each node knows the first α at which that may happen to it. When it does, only the two
paths up to the common ancestor are merged anew, and only nodes with a new sibling look again.
"""

import math
import sys
from typing import Any

import numpy as np

from dualtune.families.compiled import ZERO, inlined_step, kernel
from dualtune.families.lanes import LANES, at_most, load, lowest_bit
from dualtune.families.linkage.agglomerate import agglomerate
from dualtune.families.linkage.crossing import ALREADY, NEVER, extremes_overtake
from dualtune.families.linkage.forest import Forest, by_chords, catch_up, entry, overtakes
from dualtune.families.linkage.rules import MEAN, RESOLUTION

# Each repair lowers the tree, so only rounding at a crossing can make repairs go round in circles.
_REPAIRS_PER_NODE = 10
_USUAL_REPAIRS = 8  # so few are not worth watching for a circle
_WIDEST_NUDGE = 1e-9
_LARGEST, _EVEN_BITS = sys.float_info.max, 0x5555
_FNV_PRIME = 0x100000001B3


@kernel
def advance(forest: Forest, now: float, end: float) -> tuple[float, float]:
    """Move on to the next tree. Return where it starts, and the α at which it was settled.

    The start is NEVER if the tree lasts until `end`, and NaN if it could not be settled.
    """
    start, nudge, repairs = now, RESOLUTION, 0
    limit, mark, marked = _REPAIRS_PER_NODE * len(forest.nodes), ZERO, _USUAL_REPAIRS
    while True:
        soonest, before = NEVER, repairs
        for node in range(len(forest.nodes) - 1):
            if forest.due[node] <= now:
                forest.due[node], other = _next_conflict(forest, node, now, end)
                if forest.due[node] == ALREADY:
                    agglomerate(forest, _take_apart(forest, node, other), now)
                    repairs += 1
            soonest = min(soonest, forest.due[node])
        if repairs > limit:
            if nudge > _WIDEST_NUDGE:
                return math.nan, now
            now, nudge, repairs = now + nudge, 2 * nudge, 1
            mark, marked = ZERO, _USUAL_REPAIRS
        elif repairs == before:
            if repairs:
                return start, now
            if soonest >= end - RESOLUTION:
                return NEVER, now
            start = max(soonest, now)
            now = start + RESOLUTION
        elif repairs > marked:
            # Brent's cycle detection. Only whole rounds are skipped, so the tree ends up the same.
            state = _fingerprint(forest)
            if state == mark:
                repairs = limit - (limit - repairs) % (repairs - marked)
            elif repairs >= 2 * marked:
                mark, marked = state, repairs


@inlined_step
def _fingerprint(forest: Forest) -> int:
    """A hash of the tree, and of the nodes that have yet to look again."""
    state = ZERO
    for index, node in enumerate(forest.nodes):
        for part in (node.left, node.parent, np.int64(forest.due[index] == ALREADY)):
            state = (state ^ part) * _FNV_PRIME
    return state


@inlined_step
def _next_conflict(forest: Forest, node: int, now: float, end: float) -> tuple[float, int]:
    """The first α at which `node` and another may both prefer each other, and that other."""
    soonest, partner = NEVER, -1
    root, sibling = len(forest.nodes) - 1, forest.nodes[node].sibling
    for lane in range(LANES):
        forest.own_bar[lane] = forest.bars[node, lane % 2]
    catch_up(forest, node)
    row, own_bar = forest.pairs[node], load(forest.own_bar, 0)
    for at in range(0, 2 * root, LANES):
        candidates = _candidates(load(row, at), own_bar, load(forest.bars, at))
        while candidates:
            other = (at + lowest_bit(candidates)) // 2
            candidates &= candidates - 1
            if other != sibling and other < root:
                both = _both_prefer(forest, node, other, now, end, soonest)
                if both == ALREADY:
                    return both, other
                if both < soonest:
                    soonest, partner = both, other
    return soonest, partner


@inlined_step
def _both_prefer(
    forest: Forest, node: int, other: int, now: float, end: float, soonest: float
) -> float:
    """The first α at which two nodes may prefer each other. Past `soonest`, any will do."""
    nodes, both, until = forest.nodes, ALREADY, min(soonest, end)
    rival = nodes[node].sibling
    if forest.rule == MEAN and by_chords(forest, node, other, rival, now, until) == NEVER:
        return NEVER
    pair = entry(forest, node, other)
    for side in range(2):
        one, two = (other, node) if side == 0 else (node, other)
        sibling = nodes[one].sibling
        if forest.rule == MEAN:
            both = max(both, overtakes(forest, one, two, sibling, now, until))
        else:
            # The same, without reading the other's row of the table, which is not in the cache.
            theirs = forest.bars[one, 0], forest.bars[one, 1]
            wins_tie = nodes[two].name <= nodes[sibling].name
            both = max(both, extremes_overtake(forest.rule, pair, theirs, wins_tie, now, until))
        if both >= soonest:
            break
    return both


@inlined_step
def _candidates(pairs: Any, own_bar: Any, bars: Any) -> int:
    """Which of eight pairs pass the quick test both ways, as the even bits of a number."""
    prefers, preferred = at_most(pairs, own_bar), at_most(pairs, bars)
    disjoint = at_most(pairs, _LARGEST) >> 1
    return (prefers | prefers >> 1) & (preferred | preferred >> 1) & disjoint & _EVEN_BITS


@inlined_step
def _take_apart(forest: Forest, one: int, other: int) -> int:
    """Free the nodes from these two up to their common ancestor. Return how many roots are left."""
    nodes, roots, spare = forest.nodes, forest.roots, forest.spare
    roots[0], roots[1], count = one, other, 2
    while nodes[one].parent != nodes[other].parent:
        if nodes[nodes[one].parent].points > nodes[nodes[other].parent].points:
            one, other = other, one
        roots[count], spare[count - 1] = nodes[one].sibling, nodes[one].parent
        one, count = nodes[one].parent, count + 1
    spare[0] = nodes[one].parent
    return count
