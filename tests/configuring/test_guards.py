"""Settings that win most pairs, and must still not be recommended."""

from dataclasses import replace

import pytest
from made_up import InlinePool, MadeUp, four_times_faster

from dualtune import compare, configure
from dualtune.targets.cost import Objective
from dualtune.targets.run import Run
from dualtune.workers.outcome import Outcome, Status

pytestmark = pytest.mark.usefixtures("inline")

QUICK = {"rule": "quick"}


def made_up(baseline, choice):
    """Each gives the cost of an instance."""
    return MadeUp(
        lambda c, instance, seed: (choice if c["rule"] == "quick" else baseline)(instance)
    )


def unfinished(incumbent, bound):
    return Run(Status.TIMED_OUT, incumbent, cpu_seconds=10, solver=True, bound=bound)


@pytest.mark.parametrize(
    ("incumbent", "harm"),
    [(None, "found no solution on 10 instances"), (200, "wider gaps"), (100.01, None)],
)
def test_quick_easy_models_do_not_pay_for_ruined_hard_ones(incumbent, harm):
    target = made_up(
        lambda k: 4 if k % 6 else unfinished(100, 99.95),
        lambda k: 1 if k % 6 else unfinished(incumbent, 99.95),
    )
    result = compare(target, range(60), QUICK, time_limit=10)
    assert result.reason == ("harm" if harm else "better")
    assert (harm or "Switch") in result.summary().splitlines()[0]


def test_objectives_that_fall_to_0_do_not_hide_a_worse_mean():
    target = made_up(
        lambda k: unfinished(1 if k % 5 else 1e3, -1), lambda k: unfinished(0 if k % 5 else 1e6, -1)
    )
    target.cost = Objective()
    result = compare(target, range(40), QUICK, time_limit=10)
    assert (result.against.wins, result.reason) == (32, "harm")


@pytest.mark.parametrize(
    ("hard", "factor", "reason"), [(20, 0.9, "unproven"), (20, 0.6, "better"), (2, 0.99, "better")]
)
def test_small_savings_on_easy_instances_do_not_outweigh_one_hard_one(hard, factor, reason):
    target = made_up(lambda k: 1 if k else hard, lambda k: factor if k else hard)
    result = compare(target, range(30), QUICK, time_limit=100)
    assert (result.against.wins, result.reason) == (29, reason)
    advice = "only 2.9 s, which one more instance like n0 (20 s) could undo. Run"
    assert (advice in result.summary()) == (reason == "unproven")


def test_our_own_limit_does_not_hide_a_hang(tmp_path):
    target = made_up(lambda k: 5 if k % 10 else 30, lambda k: 1 if k % 10 else 1e6)
    result = compare(target, range(40), QUICK, budget=450, out=tmp_path)
    assert result.reason == "unproven" and "They may hang" in result.summary()
    assert compare(target, range(40), QUICK, budget=9000, out=tmp_path).reason == "harm"


@pytest.mark.parametrize(("seconds", "reason"), [(1e9, "harm"), (70, "better")])
def test_a_larger_budget_settles_a_possible_hang_on_its_own_instance(tmp_path, seconds, reason):
    """The second look ends long before its pairs come round to that instance."""
    probe = made_up(lambda k: 5, lambda k: 1)
    compare(probe, range(300), QUICK, budget=100)
    hard = probe.calls[10][1]
    target = made_up(lambda k: 40 if k == hard else 5, lambda k: seconds if k == hard else 1)
    assert "They may hang" in compare(target, range(300), QUICK, budget=500, out=tmp_path).summary()
    target.calls.clear()
    result = compare(target, range(300), QUICK, budget=1600, out=tmp_path)
    assert [call[0]["rule"] for call in target.calls if call[1] == hard] == ["quick"]
    assert (result.reason, result.against.losses) == (reason, 0)


@pytest.mark.parametrize("seed", range(4))
def test_a_short_budget_does_not_hide_quick_wrong_answers(seed):
    target = made_up(
        lambda k: Run(Status.DONE, 5 if k % 10 else 20, "right"),
        lambda k: Run(Status.DONE, 0.5, "right" if k % 10 else "wrong"),
    )
    result = compare(target, range(60), QUICK, budget=140, time_limit=60, seed=seed)
    assert result.reason == "answers"


def test_an_answer_that_our_own_limit_left_unchecked_withholds_the_switch(tmp_path):
    target = made_up(
        lambda k: Run(Status.DONE, 2 if k else 900, "right"), lambda k: Run(Status.DONE, 1, "right")
    )
    result = compare(target, range(20), QUICK, budget=200, out=tmp_path)
    assert result.reason == "unproven" and "unchecked in 1 pair" in result.summary()
    result = compare(target, range(20), QUICK, budget=3000, out=tmp_path)
    assert (result.reason, result.answers_checked) == ("better", 20)


@pytest.mark.parametrize(("every", "reason"), [(5, "harm"), (29, "better")])
def test_settings_that_often_kill_their_worker_do_harm(monkeypatch, every, reason):
    finish, killed = InlinePool.next_finished, set()

    def next_finished(pool, timeout=None):
        if pool.queue:
            ticket, (_, configuration, instance, *_) = pool.queue[0]
            if (
                configuration["rule"] == "quick"
                and instance % every == 0
                and instance not in killed
            ):
                killed.add(instance)
                pool.queue.popleft()
                return ticket, replace(Outcome(Status.CRASHED), lost=True)
        return finish(pool, timeout)

    monkeypatch.setattr(InlinePool, "next_finished", next_finished)
    result = compare(MadeUp(), range(30), QUICK)
    assert (result.against.wins, result.reason) == (30, reason)


def test_many_timeouts_are_plain_harm():
    target = made_up(lambda k: 1, lambda k: 0.9 if k % 5 else 1e6)
    assert compare(target, range(40), QUICK, time_limit=10).reason == "harm"


def test_a_stall_on_the_clock_counts_in_the_search_too():
    def cost(configuration, instance, seed):
        seconds = four_times_faster(configuration, instance, seed)
        stall = 200 * (configuration["rule"] == "quick" and instance < 10)
        return Run(Status.DONE, cpu_seconds=seconds, wall_seconds=seconds + stall)

    result = configure(MadeUp(cost), range(20), test=range(100, 130), runs=200, time_limit=100)
    assert result.reason == "harm" and "slower on the clock" in result.summary()


@pytest.mark.parametrize("count", [10, 11, 14, 15, 16, 17])
def test_no_number_of_instances_rules_out_a_proof(count):
    assert configure(MadeUp(), range(count), runs=120).verdict == "switch"
    assert compare(MadeUp(), range(count), QUICK).verdict == "switch"
