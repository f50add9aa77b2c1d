"""The cost of a tree's best pruning, as a share between 0 and 1, and that pruning's clusters."""

import numpy as np
from scipy.spatial.distance import pdist, squareform

from dualtune.families.linkage.costs import COSTS, HAMMING, KCENTER, KMEANS, KMEDIAN
from dualtune.families.linkage.points import PRECOMPUTED, PointSet
from dualtune.families.linkage.prune import Integers, Tables, prune
from dualtune.families.reference import Reference
from dualtune.formats.labels import NOISE, class_numbers
from dualtune.piecewise.dual import Floats


class Pruner:
    def __init__(
        self, instance: PointSet, distances: Floats, metric: str, cost: str, clusters: int
    ) -> None:
        code, nodes = COSTS[cost].code, 2 * len(distances) - 1
        # Clusters beyond the classes are matched to classes that have no point.
        classes = max(instance.classes, clusters if code == HAMMING else 1)
        if COSTS[cost].supervised:
            assert instance.labels is not None
            leaves = instance.labels[:, None] == np.arange(classes)
            self._offset = self._divisor = float(np.count_nonzero(instance.labels != NOISE))
        else:
            leaves, self._divisor = _weights(instance, distances, metric, code)
            self._offset = 0.0
        summaries = np.empty((nodes, leaves.shape[1]))
        summaries[: len(leaves)] = leaves
        if code == HAMMING:
            clusters_in = np.bitwise_count(np.arange(2**classes)).astype(np.int64)
        else:
            clusters_in = np.arange(clusters + 1)
        children, sizes = np.full((nodes, 2), -1), np.ones(nodes, np.int64)
        best, rest = np.empty((nodes, len(clusters_in))), np.zeros((5, nodes), np.int64)
        self._tables = Tables(code, clusters_in, children, sizes, summaries, best, *rest)
        self._reference = Reference(self._tables)
        self._clusters = clusters
        self._final_states = np.flatnonzero(clusters_in == clusters)

    def value(self, merges: Integers) -> float:
        prune(self._reference, merges, self._clusters)
        cost = self._offset + min(self._tables.best[-1].take(self._final_states).tolist())
        # Only k-means on distances that no points have can pass its divisor.
        return min(1.0, float(cost / self._divisor)) if self._divisor else 0.0

    def clusters(self) -> Integers:
        """Each point's cluster in the last tree's best pruning, from 0 in order of appearance."""
        tables, root = self._tables, len(self._tables.order) - 1
        states = {root: self._final_states[tables.best[root, self._final_states].argmin()]}
        tops, children = [-1] * (root + 1), tables.children.tolist()
        for node in tables.order.tolist():
            left, right = children[node]
            if tops[node] < 0:
                if tables.clusters_in[states[node]] > 1:
                    states[left], states[right] = self._best_split(left, right, states[node])
                    continue
                tops[node] = node
            if left >= 0:
                tops[left] = tops[right] = tops[node]
        return class_numbers(np.array(tops[: root // 2 + 1]))

    def _best_split(self, left: int, right: int, state: int) -> tuple[int, int]:
        tables = self._tables
        some = np.arange(1, state)
        if tables.cost == HAMMING:
            some = some[some & state == some]
        some = some[
            (tables.clusters_in[some] <= tables.sizes[left])
            & (tables.clusters_in[state - some] <= tables.sizes[right])
        ]
        combine = np.maximum if tables.cost == KCENTER else np.add
        chosen = some[combine(tables.best[left, some], tables.best[right, state - some]).argmin()]
        return chosen, state - chosen


def _weights(instance: PointSet, distances: Floats, metric: str, code: int) -> tuple[Floats, float]:
    """What each pair of points adds to a cluster's cost, and a cost that no pruning exceeds."""
    if code == KMEANS and metric not in ("euclidean", PRECOMPUTED):
        distances = squareform(pdist(instance.points))
    weights = distances / (distances.max() or 1.0)
    if code == KMEANS:
        # Squared distances within a cluster add up to 2·size times those to its mean.
        weights *= weights
        return weights, weights.sum() / (2 * len(weights))
    return weights, len(weights) if code == KMEDIAN else 1.0
