"""The search alone, on made-up costs."""

import math
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up import noise
from scipy.optimize import approx_fprime
from scipy.stats import multivariate_normal

from dualtune.search.encoding import Encoding
from dualtune.search.estimates import Estimates
from dualtune.search.history import History
from dualtune.search.model import Model
from dualtune.search.noise import length_weights
from dualtune.search.observations import Observations
from dualtune.search.search import Search
from dualtune.space.loading import as_space
from dualtune.space.parameters import Choice, Formula, Range
from dualtune.space.space import Space


def searched(search, cost, runs):
    trials = []
    while len(trials) < runs and (trial := search.ask(len(trials) / runs)):
        value = cost(trial.configuration, trial.draw)
        search.tell(trial.configuration, trial.draw, min(value, trial.cap), value > trial.cap)
        trials.append(trial)
    return trials


def test_it_finds_the_optimum_of_a_bowl_without_a_baseline():
    search = Search(as_space({"x": (-5.0, 5.0), "y": (1e-3, 1e3, "log")}), None, timed=False)
    searched(search, lambda c, draw: (c["x"] - 1) ** 2 + math.log10(c["y"]) ** 2 + draw, 150)
    assert search.best() == pytest.approx({"x": 1, "y": 1}, abs=0.15)


def test_slow_runs_are_capped_and_the_baselines_never():
    def cost(configuration, draw):
        return (1000 if configuration["x"] > 0.6 else 1) * math.exp(
            0.1 * noise(configuration, draw)
        )

    trials = searched(Search(as_space({"x": (0.0, 1.0)}), {"x": 0.5}, timed=True), cost, 80)
    slow = [each.cap for each in trials if each.configuration["x"] > 0.6]
    assert slow and 1 < min(slow) <= np.median(slow) < 4
    assert all(each.cap == math.inf for each in trials if each.configuration == {"x": 0.5})


def test_settings_that_often_win_come_first():
    space, baseline = as_space({"x": (0, 999)}), {"x": 0, "gap": 0.1}
    search = Search(space, baseline, timed=True, starts=[{"x": 417}])
    trials = searched(search, lambda c, draw: 1 if c["x"] == 417 else 9, 80)
    assert trials[1].configuration == search.best() == {"x": 417, "gap": 0.1}


@pytest.mark.parametrize("seed", range(4))
def test_a_change_without_effect_is_undone_and_the_others_worth_is_estimated(seed):
    space, baseline = as_space({"cuts": list("abcd"), "y": (0, 999)}), {"cuts": "a", "y": 0}
    search = Search(space, baseline, timed=True, seed=seed)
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
    search = Search(space, baseline, timed=False, seed=seed)
    trials = searched(search, lambda c, draw: noise(c, draw) - (c.get("method") == "b"), 50)
    assert len({(frozenset(each.configuration.items()), each.draw) for each in trials}) == 50
    for values, *_ in trials:
        assert all(space.parameters[name].holds(value) for name, value in values.items())
        assert values.get("method") != "c" and values.get("low", 0) <= values.get("high", 0)
        assert "rate" not in values or values["method"] == "b"
        if baseline != {}:  # a program without options may be left to choose any
            assert len(values) == 3 + (values["method"] == "b")


def test_a_thousand_parameters_are_searched():
    space = as_space({f"p{k}": [0, 1] for k in range(1200)})
    search = Search(space, dict.fromkeys(space.parameters, 0), timed=True)
    searched(search, lambda c, draw: 2 - sum(c[f"p{k}"] for k in range(0, 1200, 4)) / 300, 25)
    assert search.best().keys() == space.parameters.keys()


def test_runs_are_reduced_by_weighted_least_squares():
    rng, sizes = np.random.default_rng(0), (5, 4, 3)
    labels = [rng.integers(size, size=60) for size in sizes]
    score, weight = rng.normal(size=60), rng.uniform(0.2, 5, 60)
    design = np.hstack([np.eye(size)[each] for size, each in zip(sizes, labels, strict=True)])
    design = np.vstack([design * np.sqrt(weight)[:, None], math.sqrt(3) * np.eye(12)[9:]])
    target = np.append(score * np.sqrt(weight), [0, 0, 0])
    solution = np.linalg.lstsq(design, target, rcond=None)[0]
    seen = Observations(*labels, score, weight)
    assert seen.scores == pytest.approx(solution[:5] - solution[:5].mean(), abs=1e-3)
    assert seen.squares == pytest.approx(((design @ solution - target) ** 2).sum())
    rest = np.concatenate(seen.effects_and_drifts(solution[:5]))
    assert rest == pytest.approx(solution[5:], abs=1e-3)


def test_a_machine_that_slows_down_does_not_hide_a_later_gain():
    history, rng = History(math.inf), np.random.default_rng(0)
    estimates = Estimates(history, Encoding(as_space({"x": list("abc")}), {"x": "a"}), True, None)
    times = {"a": 1.0, "b": 0.9, "c": 0.7}
    for start, slowness, names in (0, 1, "ab"), (0, 2, "c"), (36, 2, "ac"), (72, 1, "ab"):
        for draw, name in product(range(start, start + 36), names):
            number = history.number({"x": name})
            history.add(number, draw, slowness * times[name] * rng.lognormal(0, 0.02), False)
            estimates.notice(number)
    for _ in range(10):
        estimates.update([], rng)
    assert estimates.ranked() == [2, 1, 0]


def test_each_draws_noise_is_learnt_and_noisy_draws_count_less():
    encoding = Encoding(as_space({"x": (0, 39)}), {"x": 0})
    history, rng = History(math.inf), np.random.default_rng(0)
    estimates, spreads = Estimates(history, encoding, True, None), [0.1, 0.1, 1.0, 1.0]
    truth = np.linspace(0, 1, 40) + rng.normal(0, 0.3, 40)
    logs = truth[:, None] + rng.normal(0, spreads, (40, 4))
    for x in range(40):
        estimates.notice(history.number({"x": x}))
    for x, draw in rng.permutation(list(np.ndindex(logs.shape))).tolist():
        history.add(x, draw, math.exp(logs[x, draw]), False)
    for _ in range(30):
        estimates.update([], rng)
    noises = [estimates.noise_on(draw) for draw in range(4)]
    assert 2 * max(noises[:2]) < min(noises[2:])
    assert np.std(estimates.model.means - truth) < 0.55 * np.std(logs.mean(axis=1) - truth)


def test_long_draws_weigh_more_within_limits():
    short, usual, unknown, long = length_weights(np.array([-30, 0, np.nan, 30]))
    assert 0.1 < short < usual == unknown == 1 < long < 3


def test_the_likelihoods_gradient_matches_finite_differences():
    rng = np.random.default_rng(0)
    encoding = Encoding(as_space({"a": ["x", "y", "z"], "b": (0.0, 1.0)}), {"a": "x", "b": 0.5})
    points = encoding.snapped(rng.random((8, 2)))
    configuration, draw = np.divmod(np.arange(24), 3)
    seen = Observations(configuration, draw, draw % 2, rng.normal(size=24), rng.uniform(1, 5, 24))
    model, features = Model(encoding), encoding.features(points)

    def log_posterior(logs):
        model._logs = logs
        covariance = model._kernel(features, features)[0] + model.noise**2 * seen.covariance
        covariance += (np.exp(logs[-2]) + 1e-6) * np.eye(8)
        residuals = seen.freedom * np.log(model.noise) + seen.squares / model.noise**2 / 2
        widths = np.array([0.7 + 8 / 160] * 2 + [1.5, 1.5, 1.5, 0.75, 1.5])
        prior = (((logs - model._prior) / widths) ** 2).sum() / 2
        return multivariate_normal.logpdf(seen.scores, cov=covariance) - residuals - prior

    logs = model._prior + rng.normal(size=7) / 2
    expected = approx_fprime(logs, log_posterior, 1e-5)
    model._logs = logs
    model.fit(points, seen, steps=0)
    gradient = model._gradient(seen, *model._kernel(features, features)[1:])
    assert gradient == pytest.approx(expected, rel=1e-2, abs=1e-3)
