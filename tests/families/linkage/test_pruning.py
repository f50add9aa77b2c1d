"""The best prunings, against trying them all."""

from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import to_tree
from scipy.spatial.distance import cdist

from dualtune import InputError, Linkage, check_family
from dualtune.families.linkage.costs import PRUNINGS
from dualtune.families.linkage.points import PointSet
from dualtune.families.linkage.pruner import Pruner
from dualtune.families.linkage.rules import LINEAR
from dualtune.families.linkage.trees import trees
from dualtune.formats.labels import NOISE

every_cost = pytest.mark.parametrize("cost", PRUNINGS)


def prunings(node, count):
    if count == 1:
        yield [node.pre_order()]
    elif not node.is_leaf():
        for share in range(1, count):
            for left in prunings(node.left, share):
                yield from (left + right for right in prunings(node.right, count - share))


def cost_of(clusters, cost, points, labels, metric):
    distances = cdist(points, points, metric)
    inside = [distances[np.ix_(cluster, cluster)] for cluster in clusters]
    if cost == "hamming":
        matchings = permutations(range(max(len(clusters), labels.max() + 1)), len(clusters))
        right = max(
            sum(
                (labels[cluster] == label).sum() for cluster, label in zip(clusters, m, strict=True)
            )
            for m in matchings
        )
        return 1 - right / len(labels)
    if cost == "majority":
        return 1 - sum(np.bincount(labels[cluster]).max() for cluster in clusters) / len(labels)
    if cost == "kmeans":
        spread = sum(len(cluster) * points[cluster].var(axis=0).sum() for cluster in clusters)
        return spread / (len(points) * points.var(axis=0).sum())
    if cost == "kmedian":
        return sum(block.sum(axis=1).min() for block in inside) / (len(points) * distances.max())
    return max(block.max(axis=1).min() for block in inside) / distances.max()


@every_cost
@given(
    seed=st.integers(0, 2**32),
    size=st.integers(5, 12),
    count=st.integers(1, 5),
    metric=st.sampled_from(["euclidean", "cityblock"]),
)
def test_the_pruning_is_the_best_of_all(cost, seed, size, count, metric):
    rng = np.random.default_rng(seed)
    points = np.r_[rng.normal(size=(size - 2, 2)), np.zeros((2, 2))]
    labels, at = rng.integers(0, 4, size), rng.random()
    family = Linkage(cost=cost, clusters=count, metric=metric)
    candidates = list(prunings(to_tree(family.tree(points, at)), count))
    best = min(cost_of(pruning, cost, points, labels, metric) for pruning in candidates)
    run = family.solve((points, labels), at)
    assert run.value == pytest.approx(best, abs=1e-12)
    assert family.dual((points, labels))(at) == pytest.approx(best, abs=1e-12)
    chosen = [np.flatnonzero(run.solution == cluster).tolist() for cluster in range(count)]
    assert sorted(chosen) in [sorted(map(sorted, pruning)) for pruning in candidates]
    assert cost_of(chosen, cost, points, labels, metric) == pytest.approx(best, abs=1e-12)


@pytest.mark.parametrize(
    ("cost", "values"),
    [
        ("hamming", [0, 1 / 4]),
        ("kmeans", [10 / 46, 38 / 3 / 46]),
        ("kmedian", [6 / 36, 5 / 36]),
        ("kcenter", [4 / 9, 3 / 9]),
    ],
)
def test_four_points_on_a_line(cost, values):
    # 5 joins 9 (at 4) below α = ½, and {0, 2} (at 3 and 5) above it.
    dual = Linkage(cost=cost).dual(([[0], [2], [5], [9]], list("aabb")))
    assert dual.breakpoints.tolist() == [0, 0.5, 1]
    assert dual.values == pytest.approx(values)


@every_cost
def test_tables_kept_from_tree_to_tree_give_what_fresh_ones_give(cost):
    rng = np.random.default_rng(0)
    instance = rng.normal(size=(90, 4)), rng.integers(0, 7, 90)
    check_family(Linkage(cost=cost), [instance], points=40)
    assert np.abs(np.diff(Linkage(cost=cost).dual(instance).values)).min() > 1e-13


@given(seed=st.integers(0, 2**32), count=st.integers(1, 7))
def test_every_tree_of_a_sweep_gets_its_own_hamming_error(seed, count):
    rng = np.random.default_rng(seed)
    instance = PointSet(rng.normal(size=(40, 6)), rng.integers(NOISE, 4, 40), "noisy")
    distances = cdist(instance.points, instance.points)
    settings = instance, distances, "euclidean", "hamming", count
    kept = Pruner(*settings)
    for _, merges in trees(distances, LINEAR, (0.0, 1.0)):
        assert kept.value(merges) == Pruner(*settings).value(merges)


@every_cost
def test_precomputed_distances_give_the_points_curve(cost):
    rng = np.random.default_rng(1)
    points, labels = rng.normal(size=(30, 2)), rng.integers(0, 3, 30)
    given = Linkage(cost=cost, metric="precomputed").dual((cdist(points, points), labels))
    assert given == Linkage(cost=cost).dual((points, labels))


def test_a_hundred_classes_need_the_majority_cost():
    labels = np.arange(200) // 2
    instance = labels[:, None] + np.random.default_rng(2).uniform(0, 0.1, (200, 1)), labels
    with pytest.raises(InputError, match=r"100 classes .* limit of 12.* --cost majority"):
        Linkage().dual(instance)
    assert Linkage(cost="majority").dual(instance).values.tolist() == [0]
    assert Linkage().solve((instance[0][:24], labels[:24]), 0.5).value == 0
