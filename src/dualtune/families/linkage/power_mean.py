"""When one pair of clusters overtakes another, under the power mean of all their distances.

The range of α is cut into windows. A power mean rises with α, so its values at a window's ends
settle most comparisons, and its value in the middle settles most others. For the rest, the
difference of two means is a sum of exponentials, which inside a window equals its Taylor
polynomial to the last bit.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dualtune.families.compiled import ZERO, step
from dualtune.families.lanes import prefetch
from dualtune.families.linkage.crossing import ALREADY, NEVER, Pair
from dualtune.piecewise.dual import Floats

# Windows keep |step in α · ln distance| ≤ 1, and 1/20! is below the rounding error.
# `_expand` needs a multiple of four.
_TERMS = 20
# Logarithms of means that are closer than this are compared term by term.
_BLUR = 1e-11
_CHORD_BLUR = 1e-9  # the same for the logarithms of average powers
# A pair's levels are scattered over arrays that outgrow the cache, so each is fetched early.
_LEVELS_AHEAD = 16


class Window(NamedTuple):
    start: float
    end: float
    anchor: float  # where the polynomials are expanded; 0 for windows near it
    ranks: NDArray[np.int32]  # the level of each pair of points
    # A level is a distinct distance. These are its logarithm and its power at the anchor.
    logs: Floats
    anchored: Floats
    ending: Floats  # the power at the end, where the anchor is not 0
    # In a sweep, each node's average power to each leaf in the middle of such a window.
    middles: Floats
    # Work space.
    weights: NDArray[np.int64]
    members: NDArray[np.int64]
    touched: NDArray[np.int32]
    polynomial: Floats


def new_window(ranks: NDArray[np.int32], logs: Floats, sweep: bool = False) -> Window:
    weights = np.zeros(len(logs), np.int64)
    members, touched = np.empty(len(ranks), np.int64), np.empty(2 * len(logs) + 1, np.int32)
    middles = np.zeros((2 * len(ranks) * sweep, len(ranks)))
    work = weights, members, touched, np.empty(_TERMS)
    return Window(0.0, 0.0, 0.0, ranks, logs, logs, logs, middles, *work)


def moved(window: Window, start: float, end: float) -> Window:
    start, end, logs = float(start), float(end), window.logs
    if max(-start, end) * logs[-1] <= 1 + 1e-9 or start == 0:
        # Every difference vanishes at α = 0, so near it the sum is divided by α.
        return window._replace(start=start, end=end, anchor=0.0, anchored=logs)
    follows = window.anchor and window.end == start
    anchored = window.ending if follows else np.exp(start * logs)
    ending = np.exp(end * logs) if end != start else anchored
    return window._replace(start=start, end=end, anchor=start, anchored=anchored, ending=ending)


def powers(window: Window) -> tuple[Floats, Floats, float]:
    """Each level at the window's start and end, and a sign to multiply both by.

    That gives a rising function of the distance's power, whose averages give the power means.
    """
    if window.anchor:
        return window.anchored, window.ending, math.copysign(1, window.anchor)
    first, last = (
        np.expm1(at * window.logs) / at if at else window.logs for at in (window.start, window.end)
    )
    return first, last, 1.0


def log_means(window: Window, averages: Floats, at: float) -> Floats:
    """The inverse of `powers`."""
    if window.anchor:
        return np.log(np.abs(averages)) / at
    return np.log1p(at * averages) / at if at else averages


@step
def ceiling(start: float, end: float, anchor: float, pair: Pair) -> float:
    """A pair whose average at the start exceeds this stays behind `pair` in the whole window."""
    if anchor != 0:
        highest = math.log(abs(pair[1])) / end + _BLUR
        return math.copysign(math.exp(start * highest), start)
    highest = (math.log1p(end * pair[1]) / end if end != 0 else pair[1]) + _BLUR
    return math.expm1(start * highest) / start if start != 0 else highest


@step
def chords_decide(
    window: Window,
    nodes: NDArray[Any],
    pair: tuple[int, int],
    rival: tuple[int, int],
    ours: Pair,
    theirs: Pair,
    now: float,
    until: float,
) -> float:
    """ALREADY or NEVER where `means_cross` is sure to say so, and else NaN.

    The logarithm of an average power is convex in α. So it lies below its chord over the window,
    and by at most twice as much as it does in the middle.
    """
    if window.anchor == 0 or len(window.middles) == 0:
        return math.nan
    sign = math.copysign(1.0, window.anchor)
    at_start = sign * math.log(ours[0] / theirs[0])
    slope = (sign * math.log(ours[1] / theirs[1]) - at_start) / (window.end - window.start)
    behind = at_start + slope * (now - window.start)
    lead = -behind if behind < 0 else min(behind, at_start + slope * (until - window.start))
    if not lead > _CHORD_BLUR:
        return math.nan
    # Only the pair with the higher chord can close the gap.
    (one, other), ends = (pair, ours) if sign * behind > 0 else (rival, theirs)
    middle = _middle(window, nodes, one, other)
    if lead - _CHORD_BLUR > (ends[0] / middle) * (ends[1] / middle) - 1:  # as x − 1 ≥ ln x
        return ALREADY if behind < 0 else NEVER
    return math.nan


@step
def _middle(window: Window, nodes: NDArray[Any], one: int, other: int) -> float:
    if nodes[one].points > nodes[other].points:
        one, other = other, one
    total = 0.0
    for index in range(_list_leaves(nodes, one, window.members)):
        leaf = window.members[index]
        total += nodes[leaf].points * window.middles[other, leaf]
    return total / nodes[one].points


@step
def means_cross(
    window: Window,
    nodes: NDArray[Any],
    pair: tuple[int, int],
    rival: tuple[int, int],
    wins_tie: bool,
    now: float,
    until: float,
) -> float:
    """The first α from `now` at which `pair` may score lower. Past `until`, NEVER will do."""
    # Whole weights make equal distances cancel exactly.
    count = ZERO
    for side in range(2):
        ours, theirs = (pair, rival) if side == 0 else (rival, pair)
        weight = (1 - 2 * side) * nodes[theirs[0]].points * nodes[theirs[1]].points
        count = _weigh(window, nodes, ours, weight, count)
    if not _expand(window, count):
        return ALREADY if wins_tie else NEVER
    return (
        _first_root(window.polynomial, now - window.anchor, until - window.anchor) + window.anchor
    )


@step
def _weigh(
    window: Window, nodes: NDArray[Any], pair: tuple[int, int], weight: int, count: int
) -> int:
    """Add `weight` to the level of each distance in the pair, and list the levels touched."""
    members = window.members
    split = _list_leaves(nodes, pair[0], members)
    end = split + _list_leaves(nodes, pair[1], members[split:])
    for one in range(split):
        ranks, share = window.ranks[members[one]], weight * nodes[members[one]].points
        for other in range(split, end):
            rank = ranks[members[other]]
            window.touched[count] = rank
            count += window.weights[rank] == 0
            window.weights[rank] += share * nodes[members[other]].points
    return count


@step
def _list_leaves(nodes: NDArray[Any], top: int, leaves: NDArray[np.int64]) -> int:
    leaves[0], done, count = top, 0, 1
    while done < count:
        node = nodes[leaves[done]]
        if node.left < 0:
            done += 1
        else:
            leaves[done], leaves[count] = node.left, node.right
            count += 1
    return count


@step
def _expand(window: Window, count: int) -> bool:
    """Make the weights a polynomial with the sign of the scores' difference. False if all are 0."""
    polynomial, differs = window.polynomial, False
    for degree in range(_TERMS):
        polynomial[degree] = 0.0
    for index in range(count):
        level = window.touched[index]
        later = window.touched[min(index + _LEVELS_AHEAD, count - 1)]
        prefetch(window.anchored, later)
        prefetch(window.logs, later)
        prefetch(window.weights, later)
        differs |= window.weights[level] != 0
        term, log = window.weights[level] * window.anchored[level], window.logs[level]
        window.weights[level] = 0
        # Four terms at a time, which the processor adds as one.
        square = log * log
        terms = term, term * log, term * square, term * log * square
        for degree in range(0, _TERMS, 4):
            for ahead in range(4):
                polynomial[degree + ahead] += terms[ahead]
            fourth = square * square
            terms = terms[0] * fourth, terms[1] * fourth, terms[2] * fourth, terms[3] * fourth
    scale = -1.0 if window.anchor < 0 else 1.0
    for degree in range(_TERMS):
        polynomial[degree] *= scale
        scale /= degree + (1 if window.anchor != 0 else 2)
    return differs


@step
def _first_root(polynomial: Floats, now: float, until: float) -> float:
    """Newton's method with a bound on the curvature, so that it never steps over a root."""
    reach, curvature = max(abs(now), abs(until)), 0.0
    for degree in range(_TERMS - 1, 1, -1):
        curvature = curvature * reach + degree * (degree - 1) * abs(polynomial[degree])
    at = now
    for _ in range(100):
        value, slope = 0.0, 0.0
        for degree in range(_TERMS - 1, -1, -1):
            value, slope = value * at + polynomial[degree], slope * at + value
        if value <= 0:
            return ALREADY if at == now and value < 0 else at
        # Scaled, because the square of a high power can overflow.
        slope, bend = slope / value, curvature / value
        root = math.sqrt(slope * slope + 2 * bend)
        stride = 2 / (root - slope) if slope <= 0 else (root + slope) / bend
        if at + stride > until:
            return NEVER
        if not at + stride > at:
            break
        at += stride
    return at
