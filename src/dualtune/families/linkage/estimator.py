"""The family as a scikit-learn estimator."""

import warnings
from dataclasses import fields
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from dualtune.checks import check_whole
from dualtune.errors import InputError
from dualtune.families.linkage.clusterer import Clusterer
from dualtune.families.linkage.points import PRECOMPUTED, as_point_set

try:
    from sklearn.base import BaseEstimator, ClusterMixin
    from sklearn.utils.validation import validate_data
except ImportError as error:
    raise ImportError(
        "LinkageClustering needs scikit-learn 1.6 or later: pip install 'dualtune[sklearn]'"
    ) from error


class LinkageClustering(ClusterMixin, BaseEstimator):
    """Hierarchical clustering, with the settings that `configure` and `tune` choose.

    Fitting sets `labels_`, `linkage_matrix_` in SciPy's format, and `cost_`, which is the
    pruning's cost before any refinement, or None for a cut by height.

    Args:
        n_clusters: How many clusters to find.
        alpha: The rule's parameter. The four classic rules ignore it.
        rule: "linear", "power", "mean" or "exponent", or one of the classic rules "ward",
            "average", "complete" and "single".
        cost: What the pruning minimises: "kmeans", "kmedian" or "kcenter", or "hamming" or
            "majority", which need `y`.
        metric: A metric of SciPy's `pdist`, or "precomputed".
        scaling: What happens to each column first: "none", "standard" (mean 0, variance 1),
            "range" (from 0 to 1) or "rank" (its ranks, from −½ to ½).
        cut: "pruning" takes the subtrees with the least `cost`. "height" undoes the last merges,
            as scikit-learn does.
        refine: Whether points then move to the nearest cluster's centre, as in k-means.
    """

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        alpha: float = 0.5,
        rule: str = "linear",
        cost: str = "kmeans",
        metric: str = "euclidean",
        scaling: str = "none",
        cut: str = "pruning",
        refine: bool = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.alpha = alpha
        self.rule = rule
        self.cost = cost
        self.metric = metric
        self.scaling = scaling
        self.cut = cut
        self.refine = refine

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Cluster the rows of `X`. Only a cost that needs true labels reads `y`."""
        check_whole(self.n_clusters, "n_clusters")
        settings = {each.name: getattr(self, each.name) for each in fields(Clusterer)}
        settings["metric"] = self.metric or "euclidean"
        clusterer = Clusterer(**settings)
        points = validate_data(self, X, dtype=np.float64, ensure_min_samples=2)
        if clusterer.supervised and y is None:
            raise InputError(f"the {self.cost} cost requires y to be passed, but y is None")
        if self.metric != PRECOMPUTED and _looks_like_distances(points):
            warnings.warn("X looks like distances, but metric is not 'precomputed'", stacklevel=2)
        instance = as_point_set((points, y if clusterer.supervised else None), self.metric, "label")
        self.labels_, self.linkage_matrix_, self.cost_ = clusterer.fit(instance, self.n_clusters)
        return self

    def fit_predict(self, X: ArrayLike, y: ArrayLike | None = None) -> Any:
        """Fit to `X` and `y`, and return the labels. The inherited method would drop `y`."""
        return self.fit(X, y).labels_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == PRECOMPUTED
        return tags


def _looks_like_distances(points: Any) -> bool:
    square = len(points) == points.shape[1]
    return square and not points.diagonal().any() and np.allclose(points, points.T)
