"""Carry one tree from left to right through α, and repair it where it stops being the greedy one.

A tree is the greedy one exactly if no two disjoint nodes both prefer each other to their
siblings. Each node knows the first α at which that may happen to it. When it does, only the two
paths up to the common ancestor are merged anew, and only nodes with a new sibling look again.
"""

import math

import numpy as np

from dualtune.families.compiled import inlined_step, kernel
from dualtune.families.linkage.agglomerate import agglomerate
from dualtune.families.linkage.crossing import ALREADY, NEVER
from dualtune.families.linkage.forest import Forest, by_chords, overtakes
from dualtune.families.linkage.rules import MEAN, RESOLUTION

# Each repair lowers the tree, so only rounding at a crossing can make repairs go round in circles.
_REPAIRS_PER_NODE = 10
_WIDEST_NUDGE = 1e-9


@kernel
def advance(forest: Forest, now: float, end: float) -> tuple[float, float]:
    """Move on to the next tree. Return where it starts, and the α at which it was settled.

    The start is NEVER if the tree lasts until `end`, and NaN if it could not be settled.
    """
    start, nudge, repairs = now, RESOLUTION, 0
    while True:
        soonest, before = NEVER, repairs
        for node in range(len(forest.nodes) - 1):
            if forest.due[node] <= now:
                forest.due[node], other = _next_conflict(forest, node, now, end)
                if forest.due[node] == ALREADY:
                    agglomerate(forest, _take_apart(forest, node, other), now)
                    repairs += 1
            soonest = min(soonest, forest.due[node])
        if repairs > _REPAIRS_PER_NODE * len(forest.nodes):
            if nudge > _WIDEST_NUDGE:
                return math.nan, now
            now, nudge, repairs = now + nudge, 2 * nudge, 1
        elif repairs == before:
            if repairs:
                return start, now
            if soonest >= end - RESOLUTION:
                return NEVER, now
            start = max(soonest, now)
            now = start + RESOLUTION


@inlined_step
def _next_conflict(forest: Forest, node: int, now: float, end: float) -> tuple[float, int]:
    """The first α at which `node` and another may both prefer each other, and that other."""
    soonest, partner = NEVER, -1
    _flag_candidates(forest, node)
    for word in range(len(forest.candidate_words)):
        if not forest.candidate_words[word]:
            continue
        for other in range(8 * word, 8 * word + 8):
            if forest.candidates[np.uint64(other)]:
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
    for side in range(2):
        one, two = (other, node) if side == 0 else (node, other)
        both = max(both, overtakes(forest, one, two, nodes[one].sibling, now, until))
        if both >= soonest:
            break
    return both


@inlined_step
def _flag_candidates(forest: Forest, node: int) -> None:
    """Flag the nodes that pass the quick test both ways. Without branches, this loop vectorises."""
    pairs, bars, candidates = forest.pairs[node].flat, forest.bars.flat, forest.candidates
    own_low, own_high = bars[2 * node], bars[2 * node + 1]
    for other in range(len(forest.nodes) - 1):
        low, high = pairs[2 * other], pairs[2 * other + 1]
        prefers = (low <= own_low) | (high <= own_high)
        preferred = (low <= bars[2 * other]) | (high <= bars[2 * other + 1])
        candidates[other] = prefers & preferred & (high < math.inf)
    candidates[forest.nodes[node].sibling] = False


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
