"""The search on made-up families that are uneven or unfinished, as real ones are."""

import math

import numpy as np
import pytest
from made_up import noise
from searches import searched, switched_on, switches

from dualtune.search.history import Feedback


@pytest.mark.parametrize("seed", range(3))
def test_hard_instances_decide_though_most_are_trivial(seed):
    def cost(configuration, draw):
        hard = draw % 30 in (11, 19, 28)
        factor = (3 if hard else 0.25) ** configuration["p0"] * 0.5 ** (configuration["p1"] * hard)
        return (4 if hard else 0.05) * factor * math.exp(noise(configuration, draw) / 10)

    search = switches(4, timed=True, limit=10, seed=seed)
    search.advise([{"p0": 1}, {"p1": 1}])
    searched(search, cost, seconds=100)
    assert search.best()["p1"] and not search.best()["p0"]
    # Three take 4 s, and 27 take 0.05 s.
    assert np.mean(search.expected_times(dict.fromkeys(search.best(), 0))) == pytest.approx(
        0.445, rel=0.4
    )


def test_an_instance_that_never_finishes_takes_a_small_part_of_the_time():
    search = switches(4, timed=True)
    trials = searched(
        search, lambda c, draw: 1e9 if draw % 30 == 0 else 1 - c["p2"] / 2, seconds=90
    )
    assert 0 < sum(each.limit for each in trials if each.draw % 30 == 0) < 90 / 4
    assert switched_on(search.best()) == ["p2"]


@pytest.mark.parametrize("usual", [1e-4, 0.3])
def test_unfinished_runs_are_ranked_by_the_ratios_of_their_gaps(usual):
    def cost(configuration, draw):
        luck = math.exp(noise(draw) / 3 + noise(configuration, draw) / 30)
        return Feedback(math.inf, gap=usual * luck * 0.8 ** configuration["p3"])

    search = switches(5, timed=True, limit=3)
    searched(search, cost, seconds=180)
    assert search.best()["p3"] and len(switched_on(search.best())) <= 2


def test_a_start_that_loses_on_easy_instances_may_win_by_finishing_the_hard_ones():
    def cost(configuration, draw):
        seconds = (
            (60, 1.5)[configuration["p2"]] if draw % 30 % 4 == 1 else 0.1 * 2 ** configuration["p2"]
        )
        return seconds * math.exp(noise(configuration, draw) / 10)

    search = switches(12, timed=True, limit=10)
    search.advise([{"p0": 1}, {"p1": 1}, {"p2": 1}])
    searched(search, cost, seconds=120)
    assert search.best()["p2"]


@pytest.mark.parametrize(
    ("spread", "factor", "taken"), [(0.1, 0.88, True), (1.2, 0.88, False), (1.2, 0.4, True)]
)
def test_a_shortcut_must_gain_much_where_harder_instances_may_come(spread, factor, taken):
    def cost(configuration, draw):
        size = math.exp(spread * noise(draw % 15) + noise(configuration, draw) / 50) / 10
        return size * factor ** configuration["p0"] * 0.7 ** configuration["p1"]

    search = switches(4, instances=15, timed=True, limit=10)
    search.advise([{"p0": 1, "p1": 1}], shortcuts={"p0": [1], "p2": [0], "unknown": [1]})
    searched(search, cost, seconds=30)
    assert switched_on(search.best()) == ["p0"] * taken + ["p1"]


@pytest.mark.parametrize(
    ("spread", "sample", "chosen"), [(0.1, True, ["p1"]), (1.5, True, []), (1.5, False, ["p1"])]
)
def test_a_slight_gain_is_not_worth_the_risk_if_harder_instances_may_come(spread, sample, chosen):
    def cost(configuration, draw):
        return math.exp(spread * noise(draw % 15)) / 10 * 0.94 ** configuration["p1"]

    search = switches(2, instances=15, timed=True, limit=10, sample=sample)
    searched(search, cost, seconds=30)
    assert switched_on(search.best()) == chosen


def test_disqualified_starts_do_not_end_the_search():
    search, spent = switches(12, timed=True, limit=10), 0
    starts = [{f"p{k}": 1} for k in range(8)]
    search.advise(starts)
    while spent < 60:
        trial = search.ask(spent / 100, 100)
        assert trial, spent
        seconds = min(0.05 if trial.draw % 3 else 2, trial.limit)
        search.tell(trial.configuration, trial.draw, Feedback(seconds))
        if dict.fromkeys(switched_on(trial.configuration), 1) in starts:
            search.disqualify(trial.configuration)
        spent += seconds


@pytest.mark.parametrize("seed", range(3))
def test_a_lone_hard_instance_beyond_the_first_limit_is_finished_and_decides(seed):
    def cost(configuration, draw):
        hard = draw % 15 == 4
        factor = (2.5 if hard else 0.5) ** configuration["p0"] * 0.6 ** configuration["p1"]
        return (5 if hard else 0.1) * factor * math.exp(noise(configuration, draw) / 10)

    search = switches(4, instances=15, timed=True, limit=20, seed=seed)
    search.advise([{"p1": 1}, {"p0": 1}])
    trials = searched(search, cost, seconds=60)
    assert trials[4].limit < 1.5
    assert search.best()["p1"] and not search.best()["p0"]


def test_a_start_that_is_behind_gets_no_further_runs_on_the_way_up():
    def cost(configuration, draw):
        factor = 0.5 ** configuration["p0"] * 1.5 ** configuration["p1"]
        return (4 if draw % 15 == 4 else 0.02) * factor * math.exp(noise(configuration, draw) / 3)

    search = switches(8, instances=15, timed=True, limit=10)
    search.advise([{"p0": 1}, *({"p0": 1, f"p{k}": 1} for k in range(1, 8))])
    trials = searched(search, cost, seconds=300)
    assert sum(switched_on(each.configuration) == ["p0", "p1"] for each in trials[:300]) < 15


def test_starts_are_tried_where_the_baselines_gap_is_widest():
    def cost(configuration, draw):
        return Feedback(math.inf, gap=0.06 if draw == 1 and not configuration["p4"] else 0.002)

    search = switches(6, timed=True, limit=3)
    search.advise([{f"p{k}": 1} for k in range(6)])
    trials = searched(search, cost, seconds=180)
    assert next(each.draw for each in trials if each.configuration["p4"]) == 1
    assert switched_on(search.best()) == ["p4"]


def test_settings_that_leave_the_baselines_very_gap_are_not_raced():
    def cost(configuration, draw):
        acting = [configuration[f"p{k}"] for k in range(6, 16)]
        return Feedback(math.inf, gap=0.01 * math.exp(noise(draw, acting)))

    search = switches(16, timed=True, limit=3)
    search.advise([{"p0": 1}, {"p6": 1}, {"p1": 1}, {"p7": 1}, {"p2": 1}, {"p8": 1}])
    exploring = searched(search, cost, seconds=240)[:60]
    idle = [
        each for each in exploring if switched_on(each.configuration) in (["p0"], ["p1"], ["p2"])
    ]
    assert len(idle) <= 4


def test_settings_that_lack_a_solution_where_the_baseline_has_one_are_not_chosen():
    search = switches(1, timed=True, limit=10)
    for draw in range(20):
        search.tell({"p0": 0}, draw, Feedback(9))
        search.tell({"p0": 1}, draw, Feedback(1))
    assert search.best() == {"p0": 1}
    search.tell({"p0": 0}, 20, Feedback(10, stopped=True, gap=0.3))
    search.tell({"p0": 1}, 20, Feedback(10, stopped=True, gap=1))
    assert search.best() == {"p0": 0}
