"""The whole of `configure`, on made-up costs and a made-up clock."""

import json
import math
from dataclasses import replace

import pytest
from made_up import BASELINE, InlinePool, MadeUp, four_times_faster, noise

from dualtune import InputError, compare, configure
from dualtune.configuring.result import as_json
from dualtune.targets.run import Run
from dualtune.workers.outcome import Status

pytestmark = pytest.mark.usefixtures("inline")


def test_a_real_gain_is_found_and_proven_within_the_budget():
    result = configure(MadeUp(), range(200), budget="4m")
    assert (result.verdict, result.configuration) == ("switch", {"rule": "quick"})
    assert 3.6 < result.against.speedup_at_least < 4 < 1.05 * result.against.speedup
    assert result.instances >= 30 and result.against.wins_at_least > 0.8
    assert 0.8 * 240 < result.seconds <= 240
    assert result.summary().startswith("Switch. With 99% confidence, this setting is at least 3.")
    data = json.loads(json.dumps(as_json(result), allow_nan=False))
    assert data.pop("against")["speedup"] == result.against.speedup
    assert data == {key: getattr(result, key) for key in data}


def test_confirming_instances_run_only_after_the_search_and_in_pairs():
    target = MadeUp()
    result = configure(target, range(100), runs=200)
    assert len(target.calls) == result.runs == 200
    searched, pairs = target.calls[: -2 * result.instances], target.calls[-2 * result.instances :]
    assert {call[1] for call in searched}.isdisjoint(call[1] for call in pairs)
    assert len({call[1] for call in pairs}) == result.instances
    assert [call[1:] for call in pairs[::2]] == [call[1:] for call in pairs[1::2]]
    assert {call[0]["rule"] for call in pairs[::2]} == {"slow", "quick"}  # either may go first


def test_the_order_of_the_input_changes_nothing():
    first = configure(MadeUp(), range(60), runs=100)
    second = configure(MadeUp(), reversed(range(60)), runs=100)
    assert (first.against, first.mean) == (second.against, second.mean)


@pytest.mark.parametrize("fixed", [False, True])
def test_without_a_true_difference_switch_is_rarer_than_delta(fixed):
    """With costs fixed by instance and configuration, the search's own instances would mislead."""
    switches = tested = 0
    for trial in range(16):

        def cost(configuration, instance, seed, trial=trial):
            return math.exp(noise(trial, configuration, instance, 0 if fixed else seed))

        result = configure(MadeUp(cost), range(20), runs=70, delta=0.3, seed=trial)
        switches += result.verdict == "switch"
        tested += bool(result.configuration)
    assert tested >= 8 and switches <= 0.3 * tested


def test_a_configuration_that_crashes_at_once_never_wins():
    def cost(configuration, instance, seed):
        if configuration["rule"] == "odd":
            return Run(Status.FAILED, 0.0, cause="Segmentation fault")
        return four_times_faster(configuration, instance, seed)

    result = configure(MadeUp(cost), range(100), runs=200)
    assert result.configuration == {"rule": "quick"}
    assert "Segmentation fault" in result.notes[0]
    given = compare(MadeUp(cost), range(30), {"rule": "odd"}, time_limit=10)
    assert (given.verdict, given.mean, len(given.failed)) == ("keep", None, 30)


@pytest.mark.parametrize("every", [1, 3])
def test_a_wrong_optimum_is_disqualified_and_shown(every):
    def cost(configuration, instance, seed):
        odd = configuration["rule"] == "odd"
        seconds = 0.01 if odd else four_times_faster(configuration, instance, seed)
        return Run(Status.DONE, seconds, answer=instance + (odd and instance % every == 0))

    result = configure(MadeUp(cost), range(100), runs=400)
    assert result.configuration.get("rule") != "odd"
    assert "where the baseline gave" in result.summary()
    given = compare(MadeUp(cost), range(30), {"rule": "odd"})
    assert (given.reason, given.against.speedup_at_least) == ("answers", None)


def test_a_wrong_answer_that_only_confirming_shows_leaves_the_baseline(tmp_path):
    target = MadeUp(lambda *run: Run(Status.DONE, four_times_faster(*run), answer(*run[:2])))

    def answer(configuration, instance):
        return configuration != BASELINE and instance == 1000

    result = configure(target, range(20), test=range(1000, 1020), runs=200, out=tmp_path)
    assert (result.verdict, result.configuration) == ("keep", {})
    assert json.loads((tmp_path / "settings.json").read_text()) == BASELINE


@pytest.mark.parametrize("timed", [True, False])
def test_a_planted_gain_in_2_of_12_parameters_is_found_and_the_rest_left_alone(timed):
    kinds = [["a", "b", "c"], (0, 20), (0.0, 1.0)]
    space = {f"p{k}": kinds[k % 3] for k in range(12)}
    baseline = {f"p{k}": ["a", 10, 0.5][k % 3] for k in range(12)}

    def cost(configuration, instance, seed):
        size = (0.5 if configuration["p3"] == "c" else 1) * (0.5 + configuration["p8"])
        return size * math.exp(0.5 * noise(instance) + 0.15 * noise(configuration, seed))

    result = configure(MadeUp(cost, space, baseline, timed=timed), range(200), runs=700)
    assert result.verdict == "switch"
    assert result.configuration == {"p3": "c", "p8": pytest.approx(0, abs=0.06)}


def test_a_utility_is_maximised_and_its_range_gives_a_bound_on_the_mean():
    def value(configuration, instance, seed):
        return 50 - 4 * abs(configuration["depth"] - 9) + math.tanh(noise(instance))

    target = MadeUp(value, timed=False, maximize=True)
    result = configure(target, range(200), runs=600, value_range=(0, 60))
    assert result.configuration == {"depth": 9}
    assert 9 < result.against.gain_at_least < 16 == pytest.approx(result.mean - result.against.mean)
    assert result.against.speedup is None
    with pytest.raises(InputError, match="outside the value range of 0 to 40"):
        configure(target, range(200), runs=600, value_range=(0, 40))


@pytest.mark.parametrize("seed", range(3))
def test_without_a_baseline_only_whole_configurations_are_run(seed):
    def cost(configuration, instance, seed):
        return Run(Status.FAILED) if configuration.get("p") == 1 else 1

    target = MadeUp(cost, {"p": [0, 1, 2]}, None)
    assert configure(target, range(30), budget=60, seed=seed).configuration["p"] != 1
    assert all(configuration for configuration, _, _ in target.calls)


def test_without_a_baseline_there_is_no_verdict_but_a_bound_on_the_mean():
    target = MadeUp(lambda c, i, s: abs(c["depth"] - 2) + i % 2, baseline=None, timed=False)
    result = configure(target, range(400), runs=400, value_range=(0, 10))
    assert (result.verdict, result.against, result.configuration["depth"]) == (None, None, 2)
    assert result.lower < 0.5 < result.upper < 2


def test_one_instance_is_confirmed_over_fresh_seeds():
    target = MadeUp()
    result = configure(target, [7], runs=150)
    assert result.verdict == "switch" and "covers this instance only" in result.notes[0]
    seeds = [call[2] for call in target.calls]
    assert set(seeds[-2 * result.instances :]).isdisjoint(seeds[: -2 * result.instances])


def test_a_small_space_that_is_used_up_ends_the_search():
    target = MadeUp(
        lambda c, i, s: c["depth"], {"depth": (1, 3)}, {"depth": 3}, timed=False, seeded=False
    )
    result = configure(target, range(30), runs=5000)
    assert result.configuration == {"depth": 1} and result.runs <= 3 * 10 + 2 * 20


def test_a_harder_test_set_still_gets_a_verdict():
    target = MadeUp(lambda c, i, s: four_times_faster(c, i, s) * (4 if i >= 1000 else 1))
    result = configure(target, range(30), test=range(1000, 1100), budget=200)
    assert result.verdict == "switch" and 170 < result.seconds < 210


def test_ctrl_c_gives_the_current_pick_unconfirmed(tmp_path):
    def cost(*run):
        if len(target.calls) == 60:
            raise KeyboardInterrupt
        return four_times_faster(*run)

    target = MadeUp(cost)
    result = configure(target, range(100), runs=300, out=tmp_path)
    assert (result.confirmed, result.verdict, result.against) == (False, "keep", None)
    assert result.configuration["rule"] == "quick" and result.summary().startswith("Unconfirmed")
    assert configure(target, range(100), runs=300, out=tmp_path).verdict == "switch"
    assert len(target.calls) == 301  # only the interrupted run was made again


@pytest.mark.parametrize(
    ("cost", "arguments", "cause", "most_runs"),
    [
        (lambda *_: Run(Status.FAILED, cause="no licence"), {}, "baseline failed.*no licence", 3),
        (lambda *_: 100.0, {}, "the budget is too small", 6),
        (None, {"budget": None}, "say how long to search", 0),
        (None, {"budget": "ten"}, "a time such as", 0),
        (None, {"runs": 10}, "not both", 0),
        (None, {"value_range": (0, 1)}, "a time has no --value-range", 0),
        (None, {"test": [3, 50]}, "must be fresh.*n3", 0),
        (None, {"time_limit": 0}, "positive number", 0),
    ],
)
def test_bad_input_is_refused_as_soon_as_it_is_known(cost, arguments, cause, most_runs):
    target = MadeUp(cost)
    with pytest.raises(InputError, match=cause):
        configure(target, range(40), **{"budget": 60} | arguments)
    assert len(target.calls) <= most_runs


def test_a_time_limit_that_every_run_reaches_is_named_as_the_cause():
    result = compare(MadeUp(), range(12), {"rule": "quick"}, time_limit=0.001)
    assert "Give a larger --time-limit" in result.summary()


def test_a_search_of_a_few_runs_says_that_it_was_short():
    assert "So short a search" in configure(MadeUp(lambda *_: 1.0), range(40), runs=4).summary()


def test_without_a_file_the_summary_lists_every_change():
    space = {f"p{k}": [0, 1] for k in range(25)}
    target = MadeUp(lambda *_: 1.0, space, dict.fromkeys(space, 0))
    assert compare(target, range(12), dict.fromkeys(space, 1)).summary().count(" = 1\n") == 25


def test_a_run_that_hangs_does_not_lengthen_the_limit(monkeypatch):
    finish = InlinePool.next_finished

    def slowly(pool, timeout=None):
        ticket, outcome = finish(pool)
        return ticket, outcome if outcome.value.value else replace(outcome, wall_seconds=50)

    monkeypatch.setattr(InlinePool, "next_finished", slowly)
    target = MadeUp(lambda c, x, seed: 1 if x % 4 else Run(Status.TIMED_OUT), timed=False)
    assert configure(target, range(40), runs=200).time_limit == 10


def test_identical_instances_need_a_decision():
    with pytest.raises(InputError, match="identical instances"):
        configure(MadeUp(), [1, 1, 2], runs=50)
    assert compare(MadeUp(), [1] * 20, {"rule": "quick"}, duplicates="keep").instances == 20
