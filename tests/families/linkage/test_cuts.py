"""Clusters found without the labels: the cut's exact curve, and the estimator's options."""

from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.cluster.hierarchy import cut_tree, linkage
from scipy.stats import rankdata
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.datasets import load_iris, load_wine
from sklearn.metrics import rand_score
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from dualtune import InputError, Linkage, LinkageClustering
from dualtune.families.linkage.rules import RULES

SCORES = {
    "linear": lambda d, a: a * d.min() + (1 - a) * d.max(),
    "power": lambda d, a: ((d.min() ** a + d.max() ** a) / 2) ** (1 / a),
    "mean": lambda d, a: (d**a).mean() ** (1 / a),
    "exponent": lambda d, a: d.min() ** a + d.max() ** (1 - a),
}


def naive_error(points, labels, rule, at, count):
    """Merge greedily until `count` clusters are left, and try every matching."""
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    clusters = [[k] for k in range(len(points))]
    while len(clusters) > count:
        pairs = [(one, other) for one in clusters for other in clusters if one < other]
        one, other = min(pairs, key=lambda pair: SCORES[rule](distances[np.ix_(*pair)], at))
        clusters = [each for each in clusters if each not in (one, other)] + [one + other]
    right = max(
        sum(np.sum(labels[cluster] == label) for cluster, label in zip(clusters, way, strict=False))
        for way in permutations(range(max(count, labels.max() + 1)))
    )
    return 1 - right / len(points)


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("seed", range(3))
def test_the_curve_is_that_of_stopping_a_naive_greedy_run(rule, seed):
    rng = np.random.default_rng(seed)
    points, labels = rng.normal(size=(14, 2)), rng.integers(3, size=14)
    dual = Linkage(rule=rule, cost="cut", clusters=2 + seed).dual((points, labels))
    inner = dual.breakpoints[1:-1]
    for at in [*inner - 1e-7, *inner + 1e-7, *rng.uniform(*dual.domain, 4)]:
        assert dual(at) == pytest.approx(naive_error(points, labels, rule, at, 2 + seed))


def test_the_cut_changes_where_two_merges_swap_and_the_tree_does_not():
    # The left three points merge at 1.5 + (1 − α), and the right two at 2.
    points, labels = np.array([[0], [1], [2.5], [100], [102]]), [0, 0, 0, 1, 2]
    dual = Linkage(cost="cut").dual((points, labels))
    assert dual.breakpoints.tolist() == [0, 0.5, 1] and dual.values.tolist() == [0.4, 0]


@settings(max_examples=40)
@given(st.sampled_from(list(RULES)), st.integers(0, 10**6), st.integers(1, 6), st.integers(1, 5))
def test_the_curve_and_the_estimator_equal_plain_runs_on_ties(rule, seed, count, side):
    rng = np.random.default_rng(seed)
    instance = rng.integers(side, size=(20, 2)).astype(float), rng.integers(4, size=20)
    family = Linkage(rule=rule, cost="cut", clusters=count)
    dual = family.dual(instance)
    for at in [*dual.breakpoints, *rng.uniform(*dual.domain, 8)]:
        run = family.solve(instance, at)
        assert dual(at) == run.value
    model = LinkageClustering(count, rule=rule, alpha=at, cut="height").fit(instance[0])
    assert model.labels_.tolist() == run.solution.tolist() and model.cost_ is None


@pytest.mark.parametrize("rule, at, method", [("linear", 0, "complete"), ("mean", 1, "average")])
def test_classic_cases_are_cut_as_scipy_cuts_them(rule, at, method):
    points, labels = load_wine(return_X_y=True)
    ours = Linkage(rule=rule, cost="cut", clusters=20).solve((points, labels), at).solution
    assert rand_score(ours, cut_tree(linkage(points, method), 20).ravel()) == 1


@pytest.mark.parametrize("rule", ["ward", "average", "complete"])
@pytest.mark.parametrize(
    "load, scaling, scale",
    [
        (load_iris, "none", np.array),
        (load_wine, "standard", StandardScaler().fit_transform),
        (load_wine, "range", MinMaxScaler().fit_transform),
        (load_wine, "rank", lambda points: rankdata(points, axis=0)),
    ],
)
def test_classic_rules_and_scalings_are_scikit_learns(rule, load, scaling, scale):
    points = np.pad(load().data, [(0, 0), (0, 1)], constant_values=0.1)
    ours = LinkageClustering(3, rule=rule, scaling=scaling, cut="height").fit_predict(points)
    theirs = AgglomerativeClustering(3, linkage=rule).fit_predict(scale(points))
    assert rand_score(ours, theirs) == 1


def test_refining_is_k_means_from_the_trees_clusters():
    points = load_wine().data
    start = LinkageClustering(4, rule="complete", cut="height").fit_predict(points)
    ours = LinkageClustering(4, rule="complete", cut="height", refine=True).fit_predict(points)
    centres = [points[start == cluster].mean(axis=0) for cluster in range(4)]
    theirs = KMeans(4, init=np.array(centres), tol=0).fit_predict(points)
    assert rand_score(ours, theirs) == 1 > rand_score(ours, start)


@pytest.mark.parametrize(
    "bad",
    [
        {"scaling": "z"},
        {"cut": "top"},
        {"cost": "cut"},
        {"metric": "precomputed", "scaling": "rank"},
    ],
)
def test_the_estimator_refuses_settings_that_mean_nothing(bad):
    with pytest.raises(InputError, match=r"must be one of|no columns"):
        LinkageClustering(**bad).fit(1 - np.eye(3))
