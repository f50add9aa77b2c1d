"""The search alone, on made-up costs."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up import noise
from scipy.optimize import approx_fprime
from scipy.stats import multivariate_normal
from searches import searched, switched_on, switches

from dualtune.search.cholesky import inverse
from dualtune.search.encoding import Encoding
from dualtune.search.history import Feedback
from dualtune.search.observations import Observations
from dualtune.search.search import Search
from dualtune.search.surrogate import Surrogate
from dualtune.space.loading import as_space
from dualtune.space.parameters import Choice, Formula, Range
from dualtune.space.space import Space


def test_it_finds_the_optimum_of_a_bowl_without_a_baseline():
    search = Search(as_space({"x": (-5.0, 5.0), "y": (1e-3, 1e3, "log")}), None, 30, timed=False)
    searched(search, lambda c, draw: (c["x"] - 1) ** 2 + math.log10(c["y"]) ** 2 + draw, 150)
    assert search.best() == pytest.approx({"x": 1, "y": 1}, abs=0.15)


def test_slow_runs_are_capped():
    def cost(configuration, draw):
        return (1000 if configuration["x"] > 0.6 else 1) * math.exp(noise(configuration, draw) / 10)

    trials = searched(Search(as_space({"x": (0.0, 1.0)}), {"x": 0.5}, 30, timed=True), cost, 80)
    slow = [each.limit for each in trials if each.configuration["x"] > 0.6]
    assert slow and 1 < min(slow) <= np.median(slow) < 4


def test_settings_that_often_win_come_first():
    space, baseline = as_space({"x": (0, 999)}), {"x": 0, "gap": 0.1}
    search = Search(space, baseline, 30, timed=True)
    search.advise([{"x": 417}])
    trials = searched(search, lambda c, draw: 1 if c["x"] == 417 else 9, 80)
    first = next(each.configuration for each in trials if each.configuration != baseline)
    assert first == search.best() == {"x": 417, "gap": 0.1}


@pytest.mark.parametrize("seed", range(4))
def test_a_change_without_effect_is_undone_and_the_others_worth_is_estimated(seed):
    space, baseline = as_space({"cuts": list("abcd"), "y": (0, 999)}), {"cuts": "a", "y": 0}
    search = Search(space, baseline, 30, timed=True, seed=seed)
    searched(search, lambda c, draw: 1 if c["cuts"] == "c" else 9, 100)
    assert search.best() == {"cuts": "c", "y": 0}
    assert search.worth(search.best()) == {"cuts": pytest.approx(9, rel=0.5)}


@settings(max_examples=8)
@given(st.sampled_from([None, {}, {"method": "a", "high": 9, "low": 3}]), st.integers(0, 99))
def test_every_trial_is_allowed_and_none_is_repeated(baseline, seed):
    uses_b = Formula("method == b", frozenset(["method"]), lambda c: c.get("method") == "b")
    space = Space(
        [
            Choice(name="method", values=("a", "b", "c")),
            Range(name="rate", low=1e-8, high=1, log=True, condition=uses_b),
            Range(name="high", low=1, high=9, integer=True),
            Range(
                name="low",
                low=0,
                high=9,
                integer=True,
                at_most=Formula("high", frozenset(["high"]), lambda c: c.get("high")),
            ),
        ],
        [Formula("c", frozenset(["method"]), lambda c: c.get("method") == "c")],
    )
    search = Search(space, baseline, 30, timed=False, seed=seed)
    trials = searched(search, lambda c, draw: noise(c, draw) - (c.get("method") == "b"), 50)
    assert len({(frozenset(each.configuration.items()), each.draw) for each in trials}) == 50
    for values, *_ in trials:
        assert all(space.parameters[name].holds(value) for name, value in values.items())
        assert values.get("method") != "c" and values.get("low", 0) <= values.get("high", 0)
        assert "rate" not in values or values["method"] == "b"
        if baseline != {}:  # a program without options may be left to choose any
            assert len(values) == 3 + (values["method"] == "b")


def test_one_useful_switch_among_a_thousand_is_found_and_kept_alone():
    search = switches(1000, timed=False)
    searched(search, lambda c, draw: 1 if c["p617"] else 50, 120)
    assert switched_on(search.best()) == ["p617"]


@pytest.mark.parametrize("count", [3, 100])
def test_a_parameter_of_weight_0_is_never_changed(count):
    search = switches(count, timed=True)
    search.advise([{"p0": 1, "p1": 1}], {"p0": 0})
    trials = searched(search, lambda c, draw: 9 - 6 * c["p0"] - 2 * c["p1"], 50)
    assert not any(each.configuration["p0"] for each in trials)
    assert search.best()["p1"]


def test_a_configuration_that_crashed_once_is_not_chosen():
    search = switches(1, timed=True)
    search.tell({"p0": 1}, 0, Feedback(math.nan))
    searched(search, lambda c, draw: 9 - 8 * c["p0"], 60)
    assert search.leader()[0] == {"p0": 1} and search.best() == {"p0": 0}


def test_an_instance_that_fails_adds_no_time_to_the_estimate():
    search = switches(2, timed=True)
    searched(search, lambda c, draw: math.nan if draw % 30 == 1 else 0.001, 40)
    assert max(search.expected_times({"p0": 0, "p1": 0})) < 0.002


def test_runs_are_reduced_by_least_squares():
    rng = np.random.default_rng(0)
    configuration, draw, score = rng.integers(5, size=60), rng.integers(4, size=60), rng.random(60)
    design = np.hstack([np.eye(5)[configuration], np.eye(4)[draw]])
    solution = np.linalg.lstsq(design, score, rcond=None)[0]
    seen = Observations(configuration, np.zeros(60, int), draw, score)
    assert np.diff(seen.scores) == pytest.approx(np.diff(solution[:5]), abs=1e-3)
    assert seen.squares == pytest.approx(((design @ solution - score) ** 2).sum(), rel=1e-4)
    assert seen.freedom == 60 - np.linalg.matrix_rank(design)


def test_the_likelihoods_gradient_matches_finite_differences():
    rng = np.random.default_rng(0)
    encoding = Encoding(as_space({"a": ["x", "y", "z"], "b": (0.0, 1.0)}), {"a": "x", "b": 0.5})
    points = encoding.snapped(rng.random((8, 2)))
    configuration, draw = np.divmod(np.arange(32), 4)
    seen = Observations(configuration, draw // 2, draw, rng.normal(size=32))
    model, features = Surrogate(encoding), encoding.features(points)

    def log_likelihood(logs):
        model._logs = logs
        kernel = model._kernel(features, features)[0] + (np.exp(logs[-2]) + 1e-6) * np.eye(8)
        covariance = np.kron(kernel, [[1, 0.7], [0.7, 1]]) + np.kron(np.full((8, 8), 10), np.eye(2))
        covariance += model.noise**2 * seen.covariance
        residuals = seen.freedom * np.log(model.noise) + seen.squares / model.noise**2 / 2
        return multivariate_normal.logpdf(seen.scores, cov=covariance) - residuals

    logs = model._prior.copy()  # where the prior itself has no slope
    expected = approx_fprime(logs, log_likelihood, 1e-5)
    model._logs = logs
    model.fit(points, seen, np.array([0.5, 0.5, 0]), steps=0)
    gradient = model._gradient(inverse(model._lower), *model._kernel(features, features)[1:])
    assert gradient == pytest.approx(expected, rel=1e-2, abs=1e-3)


@pytest.mark.parametrize("seed", range(4))
def test_every_category_of_a_small_space_is_tried(seed):
    def cost(configuration, draw):
        seconds = {"a": 4, "b": 1, "f": 0.01}.get(configuration["mode"], 50)
        return seconds * math.exp(noise(configuration, draw) / 3)

    search = Search(as_space({"mode": list("abcdef")}), {"mode": "a"}, 30, timed=True, seed=seed)
    search.advise([{"mode": "b"}, {"mode": "c"}])
    trials = searched(search, cost, 80)
    assert search.best() == {"mode": "f"}
    assert sum(each.configuration == {"mode": "a"} for each in trials) < 80 / 3
