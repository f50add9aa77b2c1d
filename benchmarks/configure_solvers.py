"""What `dualtune configure` gains in HiGHS, SCIP and CPLEX, on one core.

    python benchmarks/configure_solvers.py [SCENARIO...] [--budget 120] [--miplib bell5.mps.gz]

Each scenario runs the command on 200 generated models. The written settings file is then loaded
into the plain solver, and timed beside the solver's defaults on models that the command never saw.
A CPLEX scenario gives CPLEX's own tuning tool the same models and the same time.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from models import FAMILIES

SCENARIOS = [
    *("highs-facility", "scip-facility", "highs-auction", "highs-set-cover", "highs-lot-sizing"),
    *("scip-assignment", "highs-knapsack", "highs-miplib", "cplex-set-cover", "highs-flow"),
    *("scip-independent-set", "highs-tight-facility", "scip-tight-facility", "cplex-facility"),
]
FILES = {"highs": "highs.opt", "scip": "scip.set", "cplex": "cplex.prm"}
MOST_FRESH = 300
HEADER = (
    "| scenario | default, s | total speed-up | median | proven median | verdict | changes "
    "| seconds | own work | fresh solves |\n|---|--:|--:|--:|--:|---|--:|--:|--:|--:|"
)


def timed(solve):
    start = time.process_time()
    solve()
    return time.process_time() - start


def highs(model, settings, seed):
    import highspy

    solver = highspy.Highs()
    solver.silent()
    solver.setOptionValue("threads", 1)
    if settings:
        assert solver.readOptions(str(settings)) == highspy.HighsStatus.kOk
    solver.setOptionValue("random_seed", seed)
    solver.readModel(str(model))
    seconds = timed(solver.run)
    assert solver.getModelStatus() == highspy.HighsModelStatus.kOptimal
    return seconds, solver.getObjectiveValue()


def scip(model, settings, seed):
    import pyscipopt

    solver = pyscipopt.Model()
    solver.hideOutput()
    if settings:
        solver.readParams(str(settings))
    solver.setParam("randomization/randomseedshift", seed)
    solver.readProblem(str(model))
    seconds = timed(solver.optimize)
    assert solver.getStatus() == "optimal"
    optimum = solver.getObjVal()
    solver.free()
    return seconds, optimum


def quiet_cplex():
    import cplex

    solver = cplex.Cplex()
    for stream in "log", "results", "warning":
        getattr(solver, f"set_{stream}_stream")(None)
    solver.parameters.threads.set(1)
    return solver


def cplex(model, settings, seed):
    with quiet_cplex() as solver:
        if settings:
            solver.parameters.read_file(str(settings))
        solver.parameters.randomseed.set(seed)
        solver.read(str(model))
        return timed(solver.solve), solver.solution.get_objective_value()


def cplex_tuner(models, budget, settings):
    """The number of changes and the seconds used."""
    start = time.perf_counter()
    with quiet_cplex() as solver:
        parameters = solver.parameters
        parameters.timelimit.set(budget)  # of the whole tuning
        parameters.tune_problem_set(
            [str(model) for model in models], fixed_parameters_and_values=[(parameters.threads, 1)]
        )
        parameters.timelimit.reset()
        parameters.threads.reset()
        changes = len(parameters.get_changed())
        parameters.threads.set(1)
        parameters.write_file(str(settings))
    return changes, time.perf_counter() - start


def write_model(family, folder, stream, index):
    path = folder / f"{stream}-{index:04d}.lp"
    path.write_text(FAMILIES[family](np.random.default_rng([stream, index])))
    return path


def fresh_times(solve, fresh, files, seconds):
    """For the defaults and then each settings file, the time on each fresh model."""
    contenders = [None, *files]
    times = np.zeros((0, len(contenders)))
    while times.sum() < seconds and len(times) < MOST_FRESH:
        model, seed = fresh(len(times))
        order = np.roll(range(len(contenders)), len(times))
        solved = {index: solve(model, contenders[index], seed) for index in order}
        row, optima = zip(*(solved[index] for index in sorted(solved)), strict=True)
        assert np.allclose(optima, optima[0], rtol=2e-4), (model, optima)
        times = np.vstack([times, row])
    return times.T


def speedups(usual, tuned):
    total, median = usual.sum() / tuned.sum(), statistics.median(usual / tuned)
    return f"{usual.mean():.2g} | {total:.2f}× | {median:.2f}×"


def rows(scenario, arguments, folder):
    solver, family = scenario.split("-", 1)
    if family == "miplib":
        models = [arguments.miplib]
    else:
        models = [write_model(family, folder, 1, index) for index in range(arguments.models)]

    def fresh(index):
        if family == "miplib":
            return arguments.miplib, 2_000_000 + index  # above the seeds that the command uses
        return write_model(family, folder, 2, index), 0

    out = folder / "out"
    command = [sys.executable, "-m", "dualtune", "configure", solver, *map(str, models)]
    command += ["--budget", str(arguments.budget), "--jobs", "1", "--out", str(out), "--json"]
    start = time.perf_counter()
    ended = subprocess.run(command, capture_output=True, text=True)
    seconds = time.perf_counter() - start
    if ended.returncode:
        yield f"| {scenario} | failed: {ended.stderr.strip().splitlines()[-1]} |"
        return
    result = json.loads(ended.stdout)
    print(f"{scenario}: {json.dumps(result['configuration'])}", file=sys.stderr)
    files = [out / FILES[solver]]
    if solver == "cplex":
        files.append(folder / "tuner.prm")
        tuner_changes, tuner_seconds = cplex_tuner(models, arguments.budget, files[1])
    solve = {"highs": highs, "scip": scip, "cplex": cplex}[solver]
    usual, tuned, *tuner = fresh_times(solve, fresh, files, arguments.measure)
    proven = (result["against"] or {}).get("speedup_at_least")
    yield (
        f"| {scenario} | {speedups(usual, tuned)} | {f'{proven:.2f}×' if proven else 'none'} "
        f"| {result['verdict']} | {len(result['configuration'])} | {seconds:.0f} "
        f"| {result['overhead_seconds'] / result['seconds']:.1%} | {len(usual)} |"
    )
    if tuner:
        yield (
            f"| the same, CPLEX's tuner | {speedups(usual, tuner[0])} | | | {tuner_changes} "
            f"| {tuner_seconds:.0f} | | {len(usual)} |"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("scenarios", nargs="*", help="SOLVER-FAMILY, such as scip-auction")
    parser.add_argument("--budget", type=float, default=120)
    parser.add_argument("--models", type=int, default=200, help="models given to the command")
    parser.add_argument("--measure", type=float, default=30, help="CPU seconds on fresh models")
    parser.add_argument("--miplib", type=Path, help="the model of the miplib scenarios")
    parser.add_argument("--core", type=int, help="the core to run on (default: the last)")
    parser.add_argument("--results", type=Path, default=Path("configure_solvers.md"))
    arguments = parser.parse_args()
    scenarios = arguments.scenarios or [
        each for each in SCENARIOS if arguments.miplib or not each.endswith("miplib")
    ]
    families = [*FAMILIES, *["miplib"] * bool(arguments.miplib)]
    if unknown := set(scenarios) - {f"{one}-{other}" for one in FILES for other in families}:
        parser.error(f"unknown, or in need of --miplib: {', '.join(unknown)}")
    if hasattr(os, "sched_setaffinity"):
        core = max(os.sched_getaffinity(0)) if arguments.core is None else arguments.core
        os.sched_setaffinity(0, {core})
    print(HEADER)
    if not arguments.results.exists():
        arguments.results.write_text(f"{HEADER}\n", encoding="utf-8")
    for scenario in scenarios:
        with tempfile.TemporaryDirectory() as folder:
            for row in rows(scenario, arguments, Path(folder)):
                print(row, flush=True)
                with arguments.results.open("a", encoding="utf-8") as file:
                    print(row, file=file)


if __name__ == "__main__":
    main()
