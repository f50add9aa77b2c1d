"""One clustering as JSON data for the page: the top of its tree, and its points in a plane."""

from typing import Any

import numpy as np
from scipy.cluster.hierarchy import dendrogram

from dualtune.families.linkage.clusterer import Clusters, scaled
from dualtune.families.linkage.flat import Integers, hamming_error, matched_classes
from dualtune.families.linkage.points import PointSet
from dualtune.formats.labels import NOISE
from dualtune.piecewise.dual import Floats

_MOST_LEAVES, _MOST_POINTS = 100, 600
MIXED = -1


def sketch(instance: PointSet, found: Clusters, precomputed: bool) -> dict[str, Any]:
    """The view depends on the instance alone, so two clusterings of it can be compared.

    A cluster has the number of the class that it is matched to, so it keeps its colour too.
    """
    assert instance.labels is not None and found.tree is not None
    labels, matched = instance.labels, matched_classes(found.labels, instance.labels)
    clusters = np.where(matched == NOISE, labels.max() + 1 + found.labels, matched)
    shown = np.sort(np.random.default_rng(0).permutation(len(labels))[:_MOST_POINTS])
    axes, plane = _plane(instance.points, shown, precomputed)
    return {
        "kind": "clustering",
        "points": len(labels),
        "error": hamming_error(found.labels, labels),
        "axes": axes,
        "plane": scaled(plane, "range").round(3).tolist(),
        "clusters": clusters[shown].tolist(),
        "wrong": ((matched != labels) & (labels != NOISE))[shown].tolist(),
        "links": _links(found.tree, clusters),
    }


def _plane(points: Floats, shown: Integers, precomputed: bool) -> tuple[str, Floats]:
    if precomputed:
        squares = (points[np.ix_(shown, shown)] / (points.max() or 1.0)) ** 2
        centred = squares - squares.mean(axis=0)
        axes, products = (
            "classical scaling of the distances",
            centred.mean(axis=1)[:, None] - centred,
        )
    elif points.shape[1] <= 2:
        return "the data's own columns", np.pad(points[shown], [(0, 0), (0, 2 - points.shape[1])])
    else:
        standard = scaled(points[shown], "standard")
        axes, products = "principal components of the standardised columns", standard @ standard.T
    return axes, np.linalg.eigh(products)[1][:, :-3:-1]


def _links(tree: Floats, clusters: Integers) -> list[dict[str, Any]]:
    """The last merges, each with its four corners, and the cluster that holds all its points."""
    owners = clusters.tolist()
    for left, right in tree[:, :2].astype(np.int64).tolist():
        owners.append(owners[left] if owners[left] == owners[right] else MIXED)
    drawn = dendrogram(
        tree,
        p=_MOST_LEAVES,
        truncate_mode="lastp",
        no_plot=True,
        link_color_func=lambda node: str(owners[node]),
    )
    return [
        {
            "x": [round(x, 1) for x in xs],
            "y": [float(f"{y:.4g}") for y in ys],
            "cluster": int(owner),
        }
        for xs, ys, owner in zip(drawn["icoord"], drawn["dcoord"], drawn["color_list"], strict=True)
    ]
