"""A growing sum of step functions, from which to draw with density ∝ exp(-rate · sum).

The pieces sit in a search tree (a treap), each with the jump at its start. A subtree knows its
total jump and the logarithm of its weight, as if the sum were 0 to its left. So a new jump changes
only one path, and a draw walks down one: both take time logarithmic in the number of pieces.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dualtune.jit import cached_njit
from dualtune.piecewise.dual import Floats, Interval

_NODE = np.dtype(
    [
        ("start", "f8"),
        ("end", "f8"),
        ("jump", "f8"),
        ("total", "f8"),
        ("log_weight", "f8"),
        ("priority", "u8"),
        ("left", "i4"),
        ("right", "i4"),
    ],
    align=True,
)
Nodes = NDArray[Any]  # node 0 is the empty tree
_DEEPEST = 512  # a random tree of a billion nodes is under 100 deep


class WeightTree:
    def __init__(self, domain: Interval, rate: float) -> None:
        self._rate = rate
        self._nodes = np.zeros(64, _NODE)
        self._nodes["log_weight"][0] = -np.inf
        self._nodes[1] = (*domain, 0, 0, math.log(domain[1] - domain[0]), 0, 0, 0)
        self._root, self._size = 1, 2

    def add(self, starts: Floats, jumps: Floats) -> None:
        """Raise the sum by each jump, from its start onwards."""
        if self._size + len(starts) > len(self._nodes):
            spare = np.zeros(max(self._size // 2, len(starts)), _NODE)
            self._nodes = np.concatenate([self._nodes, spare])
        starts, jumps = starts + 0.0, jumps + 0.0
        self._root, self._size = _add(
            self._nodes, self._root, self._size, starts, jumps, _priorities(starts), self._rate
        )

    def set_rate(self, rate: float) -> None:
        if rate != self._rate:
            self._rate = rate
            children_first = 1 + np.argsort(self._nodes["priority"][1 : self._size])
            _reweigh(self._nodes, children_first, rate)

    def draw(self, rng: np.random.Generator) -> tuple[float, float]:
        """A point, and the sum there."""
        start, end, total = _descend(self._nodes, self._root, rng.random(_DEEPEST), self._rate)
        return min(rng.uniform(start, end), math.nextafter(end, start)), total

    def jumps(self) -> tuple[Floats, Floats]:
        """What to `add` to an empty tree to get this one, bit for bit."""
        return self._nodes["start"][1 : self._size], self._nodes["jump"][1 : self._size]


def _priorities(starts: Floats) -> NDArray[np.uint64]:
    """Scrambled bits (SplitMix64), so the tree's shape depends only on the set of its starts."""
    bits = starts.view(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@cached_njit
def _log_weights(nodes: Nodes, index: int, rate: float) -> tuple[float, float, float]:
    """Of the left subtree, the node's own piece, and the right subtree."""
    node = nodes[index]
    fall = rate * (nodes[node.left].total + node.jump)
    own = math.log(node.end - node.start) - fall
    return nodes[node.left].log_weight, own, nodes[node.right].log_weight - fall


@cached_njit
def _update(nodes: Nodes, index: int, rate: float) -> None:
    node = nodes[index]
    left, own, right = _log_weights(nodes, index, rate)
    top = max(left, own, right)
    shares = math.exp(left - top) + math.exp(own - top) + math.exp(right - top)
    node.log_weight = top + math.log(shares)
    node.total = nodes[node.left].total + node.jump + nodes[node.right].total


@cached_njit
def _reweigh(nodes: Nodes, order: NDArray[np.int64], rate: float) -> None:
    for index in order:
        _update(nodes, index, rate)


@cached_njit
def _add(
    nodes: Nodes,
    root: int,
    size: int,
    starts: Floats,
    jumps: Floats,
    priorities: NDArray[np.uint64],
    rate: float,
) -> tuple[int, int]:
    path = np.empty(_DEEPEST, np.int64)
    for which in range(len(starts)):
        start, index, holder, depth = starts[which], root, 0, 0
        while index and nodes[index].start != start:
            path[depth] = index
            depth += 1
            if start < nodes[index].start:
                index = nodes[index].left
            else:
                holder, index = index, nodes[index].right
        if not index:  # cut the piece that holds this start
            index, size = size, size + 1
            nodes[index].start, nodes[index].end = start, nodes[holder].end
            nodes[holder].end = start
        nodes[index].jump += jumps[which]
        nodes[index].priority = priorities[which]
        root = _climb(nodes, index, path[:depth], rate)
    return root, size


@cached_njit
def _climb(nodes: Nodes, index: int, path: NDArray[np.int64], rate: float) -> int:
    """Update a changed node and its ancestors, rotating it up to its place. Returns the root."""
    for parent in path[::-1]:
        child, above = nodes[index], nodes[parent]
        if child.priority > above.priority:
            if child.start < above.start:
                above.left, child.right = child.right, parent
            else:
                above.right, child.left = child.left, parent
            _update(nodes, parent, rate)
        else:
            if child.start < above.start:
                above.left = index
            else:
                above.right = index
            _update(nodes, index, rate)
            index = parent
    _update(nodes, index, rate)
    return index


@cached_njit
def _descend(nodes: Nodes, index: int, coins: Floats, rate: float) -> tuple[float, float, float]:
    before = 0.0
    for coin in coins:
        node = nodes[index]
        left, _, right = _log_weights(nodes, index, rate)
        if coin < math.exp(left - node.log_weight):
            index = node.left
            continue
        before += nodes[node.left].total + node.jump
        if 1 - coin >= math.exp(right - node.log_weight):
            break
        index = node.right
    return nodes[index].start, nodes[index].end, before
