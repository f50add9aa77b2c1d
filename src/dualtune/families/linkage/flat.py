"""Flat clusters: from a SciPy tree, their refinement, and their error against the labels."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from dualtune.formats.labels import NOISE
from dualtune.piecewise.dual import Floats

Integers = NDArray[np.int64]

_MOST_ROUNDS = 100


def cut_by_height(tree: Floats, count: int) -> Integers:
    """Each point's top node, once the last `count` − 1 merges of a linkage matrix are undone."""
    points = len(tree) + 1
    tops = list(range(2 * points - count))
    kept = tree[: points - count, :2].astype(np.int64).tolist()
    for node, (left, right) in reversed(list(enumerate(kept, points))):
        tops[left] = tops[right] = tops[node]
    return np.array(tops[:points])


def refined(distances: Floats, clusters: Integers) -> Integers:
    """Lloyd's k-means from these clusters, in terms of distances alone. No cluster is emptied."""
    squares, points = (distances / (distances.max() or 1.0)) ** 2, np.arange(len(clusters))
    count = clusters.max() + 1
    for _ in range(_MOST_ROUNDS):
        shares = (clusters == np.arange(count)[:, None]) / np.bincount(clusters)[:, None]
        means = shares @ squares
        # The mean square distance to a cluster's members, less its variance, is that to its centre.
        to_centres = means - (shares * means).sum(axis=1)[:, None] / 2
        nearest = to_centres.argmin(axis=0)
        moves = to_centres[nearest, points] < to_centres[clusters, points] - 1e-12
        moved = np.where(moves, nearest, clusters)
        if not moves.any() or len(np.unique(moved)) < count:
            break
        clusters = moved
    return clusters


def matched_classes(clusters: Integers, labels: Integers) -> Integers:
    """For each point, the class of its cluster in the best one-to-one matching, or NOISE."""
    names, clusters = np.unique(clusters, return_inverse=True)
    known, classes = labels != NOISE, max(labels.max() + 1, 1)
    cells = clusters[known] * classes + labels[known]
    table = np.bincount(cells, minlength=len(names) * classes).reshape(-1, classes)
    rows, columns = linear_sum_assignment(table, maximize=True)
    matches = np.full(len(names), NOISE)
    matches[rows] = columns
    return matches[clusters]


def hamming_error(clusters: Integers, labels: Integers) -> float:
    """The share of the labelled points that lie outside their class's cluster."""
    wrong = (matched_classes(clusters, labels) != labels)[labels != NOISE]
    return float(wrong.mean()) if len(wrong) else 0.0
