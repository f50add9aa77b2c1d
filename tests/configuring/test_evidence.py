"""The statements and the verdict of `compare`, against exact sums and simulated studies."""

import math

import numpy as np
import pytest
from made_up import MadeUp
from scipy import stats

from dualtune import compare, configure
from dualtune.configuring.evidence import Evidence
from dualtune.targets.run import Run
from dualtune.workers.outcome import Status

pytestmark = pytest.mark.usefixtures("inline")

BROKEN = Run(Status.FAILED, cause="broke")


def compared(baseline, choice, terms=None, **arguments):
    def cost(configuration, instance, seed):
        return (choice if configuration["rule"] == "quick" else baseline)[instance]

    target = MadeUp(cost, **terms or {})
    return compare(target, range(len(choice)), {"rule": "quick"}, **arguments)


def test_each_bound_gets_its_share_of_delta():
    ratios = np.r_[np.linspace(0.5, 0.9, 11), np.linspace(1.1, 5, 89)]
    against = compared(ratios.tolist(), [1.0] * 100, time_limit=10).against
    assert (against.wins, against.losses) == (89, 11)
    assert against.wins_at_least == pytest.approx(0.72507, abs=1e-5)  # at 0.001
    assert against.speedup_at_least == ratios[31]  # the 32nd, at 0.004
    assert 0 < against.gain_at_least < ratios.mean() - 1
    assert against.total_speedup == pytest.approx(ratios.mean())


def test_the_exact_chance_of_any_false_statement_is_at_most_delta():
    """The choice takes 0.5 or 2 seconds where the baseline takes 1."""
    size, delta = 24, 0.1
    results = [
        compared(
            [1.0] * size, [0.5] * won + [2.0] * (size - won), time_limit=2, delta=delta
        ).against
        for won in range(size + 1)
    ]
    for share in np.linspace(0.005, 0.995, 199):
        false = [
            each.wins_at_least > share
            or each.gain_at_least > 1.5 * share - 1
            or each.speedup_at_least > (2 if share >= 0.5 else 0.5)
            for each in results
        ]
        assert stats.binom.pmf(range(size + 1), size, share) @ false <= delta


def test_looking_again_and_again_rarely_proves_a_gain_that_is_not_there():
    """The two sides are alike, with heavy tails, ties and timeouts. See benchmarks/verdicts.py."""
    rng, false, studies = np.random.default_rng(0), 0, 40
    for _ in range(studies):
        times = np.ceil(np.exp(rng.normal(0, 2, 200) + rng.standard_t(2, (2, 200)).clip(-9, 9)))
        findings = compared(*times.tolist(), time_limit=20, delta=0.2).findings
        cost, look = findings.record.setup.cost, findings.look
        false += any(Evidence(findings.pairs[:n], cost, look, 0.2).better for n in range(5, 201, 5))
    assert false <= 0.2 * studies


def test_a_gain_that_lies_in_the_hard_instances_is_proven():
    result = compared([0.01, 0.01, 9.0] * 30, [0.011, 0.011, 3.0] * 30)
    assert (result.reason, result.against.wins, result.against.losses) == ("better", 30, 60)
    assert result.against.speedup < 1 and result.against.total_speedup > 2.9
    assert "hard instances counting most" in result.summary().splitlines()[0]


def test_a_far_limit_leaves_the_mean_unproven_and_says_so():
    result = compared([4.0] * 200, [1.0] * 200, time_limit=3600)
    assert result.verdict == "switch" and result.against.gain_at_least < 0
    assert result.against.wins_at_least > 0.9 and "is not proven" in result.summary()


@pytest.mark.parametrize(
    ("baseline", "choice", "opening"),
    [
        ([1.0] * 50, [0.9] * 49 + [50.0], "on n49 the settings gave 50 seconds against"),
        ([1.0] * 50, [0.8] * 49 + [8.0], "on n49 the settings gave 8 seconds against"),
        ([9.0] * 50, [1.0] * 49 + [BROKEN], "the settings failed in 1 of 50 runs"),
        ([29.0] * 50, [1.0] * 49 + [99.0], "the settings ran out of time on 1 instance"),
        # Charging the baseline's crashes the limit would hide the slowdown.
        ([1.0] * 47 + [BROKEN] * 3, [30.0] + [0.5] * 49, "on n0 the settings gave 30 seconds"),
    ],
)
def test_most_wins_do_not_outweigh_harm(baseline, choice, opening):
    result = compared(baseline, choice, time_limit=60)
    assert (result.verdict, result.reason) == ("keep", "harm")
    assert result.summary().startswith(f"Keep the baseline: {opening}")


def test_a_timeout_near_the_baselines_own_time_is_no_harm():
    assert compared([40.0] * 50, [1.0] * 49 + [99.0], time_limit=60).verdict == "switch"


def test_settings_that_wait_are_slower():
    waiting = Run(Status.DONE, cpu_seconds=0.1, wall_seconds=5.0)
    result = compared([1.0] * 30, [waiting] * 30)
    assert result.reason == "harm" and "slower on the clock" in result.summary().splitlines()[0]


def test_for_a_value_the_total_gain_must_exceed_the_worst_loss():
    values = {"timed": False}
    assert compared([9.0] * 50, [8.0] * 49 + [20.0], values).verdict == "switch"
    assert compared([9.0] * 50, [8.0] * 49 + [40.0], values).reason == "harm"
    result = compared([9.0] * 50, [1.0] * 49 + [BROKEN], values)
    assert (result.reason, result.failed, result.against.gain_at_least) == ("harm", ["n49"], None)
    assert (result.against.mean, result.mean) == (9, 1)


def test_a_timeout_costs_the_limit_and_two_are_a_tie():
    result = compared([7.0] * 20 + [9.0] * 20, [1.0] * 20 + [8.0] * 20, time_limit=5)
    assert (result.against.mean, result.mean, result.runs) == (5, 3, 80)
    assert (result.against.wins, result.against.losses) == (20, 0)
    assert "on which the two differ" in result.summary()


def unfinished(incumbent, bound=100.0):
    facts = {"cpu_seconds": 3.0, "wall_seconds": 3.0, "solver": True, "bound": bound}
    return Run(Status.TIMED_OUT, incumbent, **facts)


def test_between_two_timeouts_the_smaller_gap_wins():
    result = compared([unfinished(125.0)] * 20, [unfinished(110.0)] * 20, time_limit=3)
    assert (result.verdict, result.mean, result.against.total_speedup) == ("switch", 3, 1)
    assert (result.against.gap, result.gap) == pytest.approx((25 / 125, 10 / 110))
    assert "gap at the end went from 20% to 9.09%" in result.summary()
    assert "times faster" not in result.summary()
    assert (
        compared([unfinished(100.1)] * 20, [unfinished(None)] * 20, time_limit=3).reason == "worse"
    )


def test_runs_without_a_solution_are_told_apart_in_the_mean_gap():
    baseline = [unfinished(None)] * 4 + [unfinished(110.0)] * 16
    summary = compared(baseline, [unfinished(125.0)] * 20, time_limit=3).summary()
    assert "from 27.3% to 20%" in summary and "4 of the baseline's, and 0 of" in summary
    assert "In the 16 other pairs, it went from 9.09% to 20%" in summary


def test_a_search_in_which_no_run_found_a_solution_says_so():
    target = MadeUp(lambda *_: unfinished(None))
    summary = configure(target, range(30), budget=200, time_limit=3).summary()
    assert "No run found a solution. Give a larger --time-limit." in summary


def test_settings_that_halve_the_total_are_not_simply_called_worse():
    summary = compared([90.0] + [1.0] * 29, [2.0] * 30, time_limit=100).summary()
    assert "worse as a rule." in summary and "saved time in total, and most on n0." in summary
    assert "are worse.\n" in compared([1.0] * 30, [2.0] * 30).summary()


def test_a_tie_is_not_called_too_few_instances():
    summary = compared([2.0] * 17, [1.9, 2.1] * 8 + [1.9], time_limit=100).summary()
    assert "no gain that more runs would be likely to prove" in summary


def test_the_reason_and_the_advice_fit():
    few = compared([2.0] * 12, [1.0] * 9 + [2.5] * 3, time_limit=100)
    assert few.reason == "unproven" and "would settle it" in few.summary()
    assert "on fresh ones" in few.summary() and "budget" not in few.summary()
    short = compared([2.0] * 40, [1.0] * 40, budget=20, time_limit=100)
    assert short.reason == "unproven" and "larger budget" in short.summary()
    mixed = compared([2.0] * 21, [1.0, 2.5, 1.5, 2.1] * 5 + [1.0], budget=20, time_limit=100)
    assert mixed.instances < 11 and "too few instances. Give a larger budget" in mixed.summary()
    tied = compared([9.0] * 40, [9.0] * 40, budget=20, time_limit=1)
    assert "larger --time-limit" in tied.summary() and "budget" not in tied.summary()
    assert compared([1.0] * 20, [2.0] * 20).reason == "worse"


def test_a_stopped_baseline_never_proves_the_settings_worse():
    findings = compared([1.0] * 20, [2.0] * 20).findings
    pairs = [
        pair._replace(baseline=pair.baseline._replace(stopped=True)) for pair in findings.pairs
    ]
    assert not Evidence(pairs, findings.record.setup.cost, findings.look, 0.01).worse


@pytest.mark.parametrize(
    ("slowdown", "size", "chance"),
    [
        (lambda hard, luck: 1, 30, 0.0),
        (lambda hard, luck: np.where(luck < 0.85, 0.5, 10), 30, 0.07),
        (lambda hard, luck: 1 / 1.5, 30, 0.86),
        (lambda hard, luck: 0.5, 15, 0.83),
    ],
)
def test_simulated_studies_switch_as_often_as_they_should(slowdown, size, chance):
    """benchmarks/verdicts.py has the whole table, from many more studies."""
    rng, studies, switches = np.random.default_rng(1), 60, 0
    for _ in range(studies):
        sizes = np.exp(rng.normal(0, 1, size))
        times = sizes * np.exp(rng.normal(0, 0.3, (2, size)))
        times[1] *= slowdown(sizes, rng.random(size))
        switches += compared(*times.tolist()).verdict == "switch"
    error = math.sqrt(chance * (1 - chance) / studies)
    assert switches / studies == pytest.approx(chance, abs=3 * error)


def test_large_gains_in_the_gap_outweigh_small_losses():
    """No solve finishes, and winning two thirds of 45 proves nothing by count."""

    def unfinished(gap):
        return Run(Status.TIMED_OUT, 1.0, cpu_seconds=3, solver=True, bound=1 - gap)

    baseline = [unfinished(0.05)] * 45
    for gaps, reason in ([0.01, 0.01, 0.052], "better"), ([0.048, 0.048, 0.2], "worse"):
        result = compared(baseline, list(map(unfinished, gaps * 15)), time_limit=3)
        assert (result.against.wins, result.reason) == (30, reason)
