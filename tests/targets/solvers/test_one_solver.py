"""What is particular to one solver."""

import gzip
from dataclasses import replace
from functools import partial
from pathlib import Path

import highspy
import numpy as np
import pytest
from solver_models import KITS, brute_force, knapsack, load_scip, make, write_lp, written

from dualtune import InputError
from dualtune.formats.folders import instance_files
from dualtune.targets.solvers.generators import Facility, SetCover
from dualtune.workers.outcome import Status

FAULTS = Path(__file__).parents[2] / "faults"

plain = partial(make, threads=None)


def test_an_emphasis_is_spelled_out_as_scip_means_it(tmp_path):
    target = plain("scip")
    import pyscipopt

    direct, from_file = pyscipopt.Model(), pyscipopt.Model()
    direct.setHeuristics(pyscipopt.SCIP_PARAMSETTING.FAST)
    direct.setParam("heuristics/oneopt/freq", -1)
    chosen = target.settings({"heuristics/emphasis": "fast", "heuristics/oneopt/freq": -1})
    from_file.readParams(str(written(tmp_path / "a.set", target.settings_text(chosen))))
    assert from_file.getParams() == direct.getParams()
    typed = "emphasis: heuristics fast\nheuristics/oneopt/freq = -1 fix\n"
    own = plain("scip", baseline=written(tmp_path / "b.set", typed)).own
    assert target.known().defaults | own == target.known().defaults | direct.getParams()


def test_a_space_takes_the_types_of_the_options_and_keeps_its_conditions(tmp_path):
    text = (
        "mip_allow_restart categorical {true, false} [true]\n"
        "mip_pscost_minreliable categorical {0, 4} [4]\n"
        "mip_pscost_minreliable | mip_allow_restart == false\n"
    )
    target = plain("highs", space=written(tmp_path / "space.pcs", text))
    assert target.baseline == {"mip_allow_restart": True}
    both = {"mip_allow_restart": False, "mip_pscost_minreliable": 0}
    assert target.space.active(both) == both
    assert set(target.space.parameters["mip_pscost_minreliable"].values) == {0, 4, 8}


def test_runs_leave_the_files_that_the_baseline_names_alone(tmp_path):
    log = written(tmp_path / "highs.log", "kept")
    target = plain("highs", baseline={"log_file": str(log), "output_flag": True})
    assert (
        target.run(target.baseline, write_lp(knapsack(), tmp_path / "a"), 0, 60).status
        is Status.DONE
    )
    assert log.read_text() == "kept"
    assert f"log_file = {log}" in target.settings_text(target.baseline)


def test_cplex_takes_old_and_new_names(tmp_path):
    text = "CPLEX Parameter File Version 12.6\nCPX_PARAM_EPGAP 0.02\nCPXPARAM_MIP_Cuts_Gomory 2\n"
    target = plain("cplex", baseline=written(tmp_path / "old.prm", text + "CPX_PARAM_THREADS 0\n"))
    assert target.own == {"mip.tolerances.mipgap": 0.02, "mip.cuts.gomory": 2, "threads": 0}


@pytest.mark.parametrize("seed", range(3))
def test_tightening_a_facility_model_keeps_its_optimum(tmp_path, seed):
    target, found = plain("highs"), []
    for tight in False, True:
        text = Facility(customers=6, facilities=4, tight=tight).text(np.random.default_rng(seed))
        found.append(target.run(target.baseline, written(tmp_path / f"{tight}.lp", text), 0, 60))
    assert found[0].answer["optimum"] == pytest.approx(found[1].answer["optimum"], rel=1e-4)


def test_a_sparse_set_cover_is_still_feasible(tmp_path):
    text = SetCover(elements=30, sets=5, density=0.01).text(np.random.default_rng(0))
    target = plain("highs")
    run = target.run(target.baseline, written(tmp_path / "a.lp", text), 0, 60)
    assert run.answer["status"] == "optimal"


def test_in_a_listing_of_all_options_only_the_changes_count(tmp_path):
    highs = highspy.Highs()
    highs.setOptionValue("mip_rel_gap", 0.5)
    highs.writeOptions(str(tmp_path / "all.opt"))
    assert plain("highs", baseline=tmp_path / "all.opt").own == {"mip_rel_gap": 0.5}
    model = pytest.importorskip("pyscipopt").Model()
    model.setParam("limits/gap", 0.5)
    model.writeParams(str(tmp_path / "all.set"), onlychanged=False)
    assert plain("scip", baseline=tmp_path / "all.set").own == {"limits/gap": 0.5}


def test_scip_reads_back_every_kind_of_value(tmp_path, capfd):
    target = plain("scip")
    texts = {
        name: value
        for name, value in target.known().defaults.items()
        if isinstance(value, str) and not name.endswith("emphasis")
    }
    target.own = texts
    held = load_scip(written(tmp_path / "a.set", target.settings_text(texts)))
    assert {name: held[name] for name in texts} == texts
    assert "ERROR" not in capfd.readouterr().err


@pytest.mark.parametrize(
    ("solver", "text"),
    [
        ("highs", (FAULTS / "hash.opt").read_text()),
        ("highs", 'solution_file = "a fix"\n presolve=off\npresolve = on\nmip_allow_restart = F'),
        ("scip", (FAULTS / "two-emphases.set").read_text()),
        ("scip", (FAULTS / "removed-option.set").read_text()),
        ("scip", (FAULTS / "duals.set").read_text()),
        ("scip", "emphasis: heuristics off\nemphasis: heuristics default\nemphasis: easycip"),
        ("scip", 'Limits/Gap = 0.1\nlp/pricing = s fix # mine\nvisual/vbcfilename = "a#b"'),
        ("scip", "limits/gap = 0.1 fix\nlimits/gap = 0.2"),
        ("cplex", 'CPX_PARAM_PREIND 0\nCPXPARAM_WorkDir "a #b"\nCPXPARAM_Threads 2 # mine'),
    ],
    ids=range(9),
)
def test_a_settings_file_is_read_as_the_solver_reads_it(solver, text, tmp_path):
    defaults = plain(solver).known().defaults
    held = KITS[solver].load(written(tmp_path / "clean", text + "\n"))
    assert not held.items() <= defaults.items()
    (tmp_path / "windows").write_text(text, encoding="utf-8-sig", newline="\r\n")
    for name in "clean", "windows":
        target = plain(solver, baseline=tmp_path / name)
        assert held.items() <= (defaults | target.own).items()
    file = target.saved(target.baseline, tmp_path)
    assert KITS[solver].load(written(tmp_path / file.name, file.text)) == held


def test_an_option_that_scip_has_dropped_gets_a_note():
    (note,) = plain("scip", baseline=FAULTS / "removed-option.set").scenario.notes
    assert note.endswith(
        "line 1 is skipped, as SCIP skips it: SCIP has no option 'separating/minortho'"
    )


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("emphasis: easycip", "line 2: SCIP stops reading: .* top of file"),
        ("limits/absgap 0.1", "line 2: SCIP stops reading"),
        ("limits/nodes = 1e3", "line 2: write limits/nodes as 1000"),
    ],
)
def test_a_line_that_scip_would_misread_is_refused(tmp_path, capfd, line, cause):
    with pytest.raises(InputError, match=f"mine.*{cause}"):
        plain("scip", baseline=written(tmp_path / "mine", f"limits/gap = 0.1 fix\n{line}\n"))
    assert capfd.readouterr() == ("", "")


def test_no_emphasis_undoes_what_the_baseline_sets_or_the_user_fixes():
    target = plain("scip", baseline=FAULTS / "duals.set", fixed=["separating/gomory/freq"])
    rng = np.random.default_rng(0)
    for _ in range(40):
        told = target.solver_settings(target.baseline | target.space.sample(rng))
        assert told.items() >= target.own.items()
        added = told.keys() - target.own.keys()
        assert not [
            name for name in added if name.startswith(("heuristics/", "separating/gomory/freq"))
        ]
    asked = target.solver_settings(target.settings({"heuristics/emphasis": "aggressive"}))
    assert asked["heuristics/rins/freq"] > 0


def test_the_users_own_setting_stands_apart_from_an_emphasis():
    target = plain("scip", baseline={"presolving/maxrestarts": 2})
    text = target.settings_text(target.baseline | {"presolving/emphasis": "off"})
    own, meant = text.split("stands for:")
    assert "presolving/maxrestarts = 2" in own and "presolving/maxrounds = 0" in meant


def test_cplex_refuses_several_objectives_for_that_reason():
    with pytest.raises(InputError, match=r"two-objectives\.lp: it has several objectives"):
        plain("cplex").sample([FAULTS / "two-objectives.lp"], [])


def test_a_relaxation_is_a_wrong_answer_unless_it_is_the_baseline(tmp_path):
    model, relaxing = write_lp(knapsack(), tmp_path / "a"), FAULTS / "relaxation.opt"
    target = plain("highs")
    assert "integrality" in target.run(target.settings(relaxing), model, 0, 60).answer["fault"]
    target = plain("highs", baseline=relaxing)
    assert target.run(target.baseline, model, 0, 60).answer["status"] == "optimal"


def test_a_compressed_file_without_a_suffix_is_an_mps_model(tmp_path):
    highs = highspy.Highs()
    highs.readModel(str(write_lp(knapsack(), tmp_path / "a")))
    highs.writeModel(str(tmp_path / "a.mps"))
    (folder := tmp_path / "miplib").mkdir()
    for name in "flugpl.gz", "README.gz":
        (folder / name).write_bytes(gzip.compress((tmp_path / "a.mps").read_bytes()))
    target = plain("highs")
    (instance,) = target.sample(instance_files([folder], target.suffixes, None)[0], []).instances
    run = target.run(target.baseline, instance.content, 0, 60)
    assert run.value == pytest.approx(brute_force(knapsack()))


def test_a_missing_hipo_is_mentioned_for_lps_alone(tmp_path):
    target = plain("highs")
    lp, mip = (write_lp(knapsack(each), tmp_path / str(each)) for each in (False, True))
    missing = highspy.Highs().setOptionValue("solver", "hipo") != highspy.HighsStatus.kOk
    assert any("highspy[extras]" in note for note in target.sample([lp], []).notes) == missing
    assert not target.sample([mip], []).notes


@pytest.mark.parametrize("solver", ["highs", "scip", "cplex"])
@pytest.mark.parametrize(
    ("text", "optimum"),
    [
        # At x = y = 1, where the gradient (2x + y - 3, x + 2y - 3) is 0.
        ("Min\n obj: - 3 x - 3 y + [ 2 x^2 + 2 x * y + 2 y^2 ] / 2\nst\n a: x + y <= 5\n", -3),
        (
            "Min\n obj: x + y + 7\nst\n a: x + y >= 1\nBounds\n 2 <= x <= 9\nSemi-continuous\n x\n",
            8,
        ),
    ],
    ids=["quadratic", "semi-continuous"],
)
def test_models_beyond_linear_ones_raise_no_false_alarm(solver, tmp_path, text, optimum):
    target = make(solver)
    run = target.run(target.baseline, written(tmp_path / "a.lp", f"{text}End\n"), 0, 60)
    assert run.answer["optimum"] == pytest.approx(optimum, abs=1e-4)
    if solver == "cplex":
        assert bool(target.advice([run]).weights["qpmethod"]) == ("^2" in text)


@pytest.mark.parametrize(("status", "wrong"), [("stopped", False), ("optimal", True)])
def test_a_stopped_lps_infeasible_iterate_is_no_answer(tmp_path, monkeypatch, status, wrong):
    """HiGHS's interior-point method has called such a point feasible, on Netlib's ganges."""
    model = written(tmp_path / "a.lp", "Minimize\n x + y\nSubject To\n c: x + y >= 2\nEnd\n")
    target = plain("highs")
    solve, lie = target._solve, {"status": status, "incumbent": 1.0, "solution": [1, 0]}
    monkeypatch.setattr(target, "_solve", lambda *given: replace(solve(*given), **lie))
    run = target.run(target.baseline, model, 0, 60)
    assert (run.answer is not None and run.answer["status"] == "wrong") == wrong
    assert run.value == (1 if wrong else None)
