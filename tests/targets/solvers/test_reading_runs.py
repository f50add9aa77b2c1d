"""Answers, traces and advice, on made-up runs."""

import time

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from solver_models import make

from dualtune.targets.cost import Integral
from dualtune.targets.run import Progress, Run
from dualtune.targets.solvers.answer import Accuracy, agree, answer
from dualtune.targets.solvers.bottleneck import Bottleneck, bottlenecks
from dualtune.targets.solvers.ending import EITHER, INFEASIBLE, OPTIMAL, STOPPED, UNBOUNDED, Ending
from dualtune.targets.solvers.watch import MOST_POINTS, Watch, thinned
from dualtune.workers.outcome import Status

ACCURACY = Accuracy(0.01, 1e-6, 1e-7, 1e-6)
DISTANCES = st.none() | st.floats(0, 1e4)


def claim(status, incumbent=None, bound=None, maximize=False):
    return answer(Ending(status, incumbent, bound, maximize=maximize), ACCURACY)


@settings(derandomize=True)
@given(st.floats(-1e6, 1e6), st.booleans(), st.lists(st.tuples(DISTANCES, DISTANCES), max_size=3))
def test_true_claims_agree_and_an_incumbent_beyond_the_optimum_does_not(optimum, maximize, stops):
    sign = -1 if maximize else 1
    solved = claim(OPTIMAL, optimum + sign * abs(optimum) * 0.009, optimum, maximize)
    claims = [solved]
    for above, below in stops:
        incumbent = None if above is None else optimum + sign * above
        bound = None if below is None else optimum - sign * below
        claims.append(claim(STOPPED, incumbent, bound, maximize) or solved)
    assert all(agree(one, other) for one in claims for other in claims)
    beyond = sign * (0.02 * abs(optimum) + 1)
    assert not agree(solved, claim(STOPPED, optimum - beyond, None, maximize))
    assert not agree(claim(STOPPED, None, optimum + beyond, maximize), solved)


def test_an_incumbent_rules_out_infeasible_and_a_bound_rules_out_unbounded():
    stopped = [claim(STOPPED, 5, None), claim(STOPPED, None, 3), claim(STOPPED, 5, 3)]
    assert [agree(each, claim(INFEASIBLE)) for each in stopped] == [False, True, False]
    assert [agree(each, claim(UNBOUNDED)) for each in stopped] == [True, False, False]
    assert [agree(each, claim(EITHER)) for each in stopped] == [True, True, False]
    assert claim(STOPPED) is None


@pytest.mark.parametrize("seed", range(6))
def test_a_thinned_trace_overstates_the_gap_integral_by_little(seed):
    rng = np.random.default_rng(seed)
    times = np.sort(rng.random(5000) ** (1 + seed))
    bounds = 100 - 60 * np.sort(rng.random(5000) ** (1 + seed % 3))[::-1]
    incumbents = 100 + np.minimum.accumulate(rng.exponential(100, 5000))
    whole = [Progress(*each) for each in zip(times, incumbents, bounds, strict=True)]
    whole[:40] = [each._replace(incumbent=None) for each in whole[:40]]
    thin = thinned(whole, MOST_POINTS)
    assert len(thin) == MOST_POINTS
    assert {whole[40], whole[-1]} <= set(thin)
    exact, near = (Integral().of(Run(Status.TIMED_OUT, trace=each), 1) for each in (whole, thin))
    assert exact <= near <= 1.06 * exact


def test_waiting_does_not_count_towards_a_limit_in_cpu_seconds():
    watch, interrupts = Watch(0.1, "cpu"), []
    with watch.timing(lambda: interrupts.append(1)):
        time.sleep(0.25)
    assert not interrupts


def mip(*trace, done=False, presolve=0.0, root=1.0):
    counts = {"integers": 5, "nodes": 9, "presolve_seconds": presolve, "root_seconds": root}
    _, value, bound = trace[-1]
    status, trace = Status.DONE if done else Status.TIMED_OUT, tuple(Progress(*at) for at in trace)
    return Run(status, value, bound=bound, trace=trace, counts=counts, solver=True)


RUNS = {
    Bottleneck.PRESOLVE: mip((10, 5, 5), done=True, presolve=8),
    Bottleneck.ROOT: mip((10, 5, 5), done=True, root=9),
    Bottleneck.TREE: mip((10, 5, 5), done=True),
    Bottleneck.SOLUTION: mip((10, None, 1)),
    Bottleneck.INCUMBENT: mip((1, 9, 1), (10, 6, 2)),
    Bottleneck.BOUND: mip((1, 6, 1), (10, 6, 2)),
    Bottleneck.LP: Run(Status.DONE, cpu_seconds=1, counts={"integers": 0}),
}


@pytest.mark.parametrize("solver", ["highs", "scip", "cplex"])
def test_the_first_start_is_the_one_for_the_largest_bottleneck(solver):
    target = make(solver, time_limit=10)
    for bottleneck, run in RUNS.items():
        shares = bottlenecks([run, Run(Status.FAILED)], 10)
        assert max(shares, key=shares.get) is bottleneck
        assert target.advice([run]).starts[0] == target.repertoire.starts[bottleneck][0]


def test_one_long_run_outweighs_many_short_ones():
    short = mip((0.01, 5, 5), done=True, root=0.01)
    shares = bottlenecks([RUNS[Bottleneck.TREE], *[short] * 50], 10)
    assert shares == pytest.approx({Bottleneck.TREE: 9 / 10.5, Bottleneck.ROOT: 1.5 / 10.5})


def test_a_run_stopped_well_before_the_users_limit_needs_speed_more_than_a_smaller_gap():
    shares = [bottlenecks([RUNS[Bottleneck.INCUMBENT]], limit) for limit in (10, 60)]
    assert [max(each, key=each.get) for each in shares] == [Bottleneck.INCUMBENT, Bottleneck.TREE]


@pytest.mark.parametrize("solver", ["highs", "scip", "cplex", "gurobi", "cpsat"])
def test_every_shortcut_is_a_change_that_the_space_offers(solver):
    target = make(solver)
    shortcuts = [(n, v) for n, values in target.advice([]).shortcuts.items() for v in values]
    assert shortcuts
    for name, value in shortcuts:
        assert target.space.parameters[name].holds(value) and target.baseline[name] != value
