"""CPLEX as a target. Parameters have the names of its Python API, such as mip.cuts.gomory."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from scipy import sparse

from dualtune.capture.folder import start_of
from dualtune.errors import InputError
from dualtune.formats.model_file import plain_model
from dualtune.space.parameters import Configuration, Value
from dualtune.targets.solvers import ending
from dualtune.targets.solvers.answer import Accuracy
from dualtune.targets.solvers.base import Solver, SolverTarget
from dualtune.targets.solvers.bottleneck import Bottleneck
from dualtune.targets.solvers.cache import cached
from dualtune.targets.solvers.ending import Ending, finite
from dualtune.targets.solvers.linear import LinearModel, columns_of
from dualtune.targets.solvers.options import SolverOptions
from dualtune.targets.solvers.repertoire import Offer, Repertoire
from dualtune.targets.solvers.watch import Watch
from dualtune.text import one_line

# CPLEX's status codes, for continuous models and from 101 on for MIPs.
_STATUSES = {
    **dict.fromkeys([1, 101, 102], ending.OPTIMAL),
    **dict.fromkeys([3, 103], ending.INFEASIBLE),
    **dict.fromkeys([2, 118], ending.UNBOUNDED),
    **dict.fromkeys([4, 119], ending.EITHER),
    **dict.fromkeys([11, 13, 107, 108, 113, 114], ending.STOPPED),
}
_TOO_LARGE = 1016  # the error code of the Community Edition
_COMMUNITY_SIZE = 1000


_OFFERS = {
    "emphasis.mip": Offer([1, 2, 3, 4], 1),
    "preprocessing.presolve": Offer([0], 2.5, 4, shortcuts=[0]),
    "preprocessing.repeatpresolve": Offer([0, 1, 3], 2, shortcuts=[0]),
    "preprocessing.symmetry": Offer([0, 3], 0.7, 0.2, shortcuts=[0]),
    "preprocessing.aggregator": Offer([0], 0.4, 1),
    "preprocessing.numpass": Offer([1, 3], 0.5, 1),
    "preprocessing.boundstrength": Offer([0, 1], 0.3),
    "preprocessing.coeffreduce": Offer([0, 2], 0.3),
    "preprocessing.relax": Offer([0, 1], 0.4),
    "preprocessing.dual": Offer([-1, 1], 0.2, 3),
    "preprocessing.dependency": Offer([0, 3], 0.2, 0.5),
    "preprocessing.folding": Offer([0], 0, 0.5),
    "mip.limits.cutpasses": Offer([-1, 1, 3, 10], 5, shortcuts=[-1]),
    "mip.limits.cutsfactor": Offer([1.2, 2.0], 0.7),
    "mip.cuts.nodecuts": Offer([-1, 1], 1),
    **{
        f"mip.cuts.{cuts}": Offer([-1, 2], 1)
        for cuts in ("gomory", "mircut", "zerohalfcut", "liftproj", "covers", "cliques")
    },
    **{
        f"mip.cuts.{cuts}": Offer([-1, 2], 0.3)
        for cuts in ("flowcovers", "implied", "gubcovers", "pathcut", "mcfcut")
    },
    "mip.strategy.heuristicfreq": Offer([-1, 20, 100], 4, shortcuts=[-1]),
    "mip.strategy.heuristiceffort": Offer([0.0, 0.3, 3.0], 2, ordered=True, shortcuts=[0.0]),
    "mip.strategy.rinsheur": Offer([-1, 50], 1),
    "mip.strategy.fpheur": Offer([-1, 1], 0.4),
    "mip.strategy.probe": Offer([-1, 1, 2], 2),
    "mip.strategy.presolvenode": Offer([-1, 1, 2], 1),
    "mip.strategy.search": Offer([1], 1.5),
    "mip.strategy.variableselect": Offer([1, 2, 3, 4], 3),
    "mip.strategy.nodeselect": Offer([0, 2], 0.7),
    "mip.strategy.branch": Offer([-1, 1], 0.7),
    "mip.strategy.dive": Offer([1, 2, 3], 0.7),
    "mip.strategy.backtrack": Offer([0.1, 0.5], 0.3, ordered=True),
    "mip.strategy.startalgorithm": Offer([1, 4], 0.5),
    "mip.strategy.subalgorithm": Offer([1, 4], 0.3),
    "mip.strategy.miqcpstrat": Offer([1, 2], 4, needs="quadratic_rows"),
    "benders.strategy": Offer([3], 0.5, needs="continuous"),
    "qpmethod": Offer([1, 2, 4], 1, 5, needs="quadratic_terms"),
    "mip.limits.strongcand": Offer([3, 30], 0.3, ordered=True),
    "mip.limits.strongit": Offer([5, 20], 0.5),
    "lpmethod": Offer([1, 3, 4, 5], 0, 5),
    "simplex.dgradient": Offer([1, 2, 4, 5], 1, 4),
    "simplex.pgradient": Offer([-1, 1, 2, 3], 0.1, 1.5),
    "simplex.crash": Offer([-1, 0], 0.1, 0.7),
    "simplex.perturbation.indicator": Offer([1], 0.2, 0.7),
    "read.scale": Offer([-1, 1], 0.4, 2, shortcuts=[-1]),
    "barrier.ordering": Offer([1, 2, 3], 0, 0.5),
    "barrier.crossover": Offer([1, 2], 0, 0.5),
}

_NO_CUTS: Configuration = {"mip.limits.cutpasses": -1}
_NO_HEURISTICS: Configuration = {"mip.strategy.heuristicfreq": -1}
_NO_RESTARTS: Configuration = {"preprocessing.repeatpresolve": 0}
_STARTS: dict[Bottleneck, list[Configuration]] = {
    Bottleneck.PRESOLVE: [
        {"preprocessing.numpass": 1, "mip.strategy.probe": -1},
        {"preprocessing.presolve": 0},
    ],
    Bottleneck.ROOT: [
        _NO_CUTS | _NO_HEURISTICS | _NO_RESTARTS,
        _NO_CUTS | _NO_HEURISTICS | {"mip.strategy.probe": -1, "mip.strategy.presolvenode": -1},
        _NO_CUTS,
        _NO_HEURISTICS | _NO_RESTARTS | {"mip.limits.cutpasses": 1},
        _NO_CUTS | _NO_HEURISTICS | _NO_RESTARTS | {"mip.strategy.variableselect": 4},
        _NO_CUTS | _NO_HEURISTICS | {"mip.strategy.search": 1},
        _NO_CUTS | _NO_HEURISTICS | {"preprocessing.presolve": 0},
        _NO_HEURISTICS | _NO_RESTARTS,
    ],
    Bottleneck.TREE: [
        _NO_HEURISTICS | {"mip.cuts.nodecuts": -1},
        {"mip.strategy.miqcpstrat": 1},
        {"mip.strategy.miqcpstrat": 2},
        _NO_HEURISTICS | {"mip.strategy.variableselect": 4},
        {"emphasis.mip": 2},
        {"benders.strategy": 3},
    ],
    Bottleneck.SOLUTION: [{"emphasis.mip": 1}, {"mip.strategy.fpheur": 1}, {"emphasis.mip": 4}],
    Bottleneck.INCUMBENT: [
        {"emphasis.mip": 1},
        _NO_CUTS,
        {"mip.strategy.heuristiceffort": 3.0, "mip.strategy.rinsheur": 50},
    ],
    Bottleneck.BOUND: [{"emphasis.mip": 2}, _NO_CUTS, {"emphasis.mip": 3}, {"benders.strategy": 3}],
    Bottleneck.LP: [
        {"preprocessing.presolve": 0},
        {"qpmethod": 2},
        {"qpmethod": 1},
        {"simplex.dgradient": 5, "preprocessing.presolve": 0},
        {"lpmethod": 4},
        {"simplex.dgradient": 1},
        {"lpmethod": 3},
        {"preprocessing.dual": 1},
        {"lpmethod": 1},
    ],
}


@dataclass(frozen=True, kw_only=True)
class Cplex(Solver):
    """The solver CPLEX, for `configure` and `compare`. It needs the package cplex.

    The instances are MPS, LP or SAV files.
    """


class CplexTarget(SolverTarget):
    options = Cplex
    name, title, package = "cplex", "CPLEX", "cplex"
    suffixes = (".mps", ".lp", ".sav", ".gz")
    settings_file = "cplex.prm"
    usage = "solver = cplex.Cplex()\nsolver.parameters.read_file({path!r})"
    repertoire = Repertoire(_OFFERS, _STARTS)
    seed_option, time_option, threads_option = "randomseed", "timelimit", "threads"
    rules = re.compile(
        r"tolerances\.(?!markowitz)|convergetol$|timelimit$|^threads$|^randomseed$|^solutiontype$"
        r"|^optimalitytarget$|limits\.(nodes|solutions|treememory|iterations?|(lower|upper)obj)"
    )
    output = re.compile(r"^output\.|^record$")

    @classmethod
    def _installed_options(cls) -> SolverOptions:
        with _solver({}) as solver:
            defaults = {_name(each): value for each, value in solver.parameters.get_all()}
        return SolverOptions(cls.title, defaults, _stored, _synonym)

    def _version(self) -> str:
        with _solver({}) as solver:
            return str(solver.get_version())

    def _accuracy(self, options: Mapping[str, Any]) -> Accuracy:
        def largest(*names: str) -> float:
            return max(options[f"{name.replace('/', '.tolerances.')}"] for name in names)

        return Accuracy(
            largest("mip/mipgap", "mip/relobjdifference"),
            largest("mip/absmipgap", "mip/objdifference"),
            largest("simplex/feasibility", "simplex/optimality"),
            largest("mip/integrality"),
        )

    def _default_threads(self, cores: int) -> int:
        return min(cores, 32)

    def _limits_size(self) -> bool:
        from cplex.exceptions import CplexError

        with _solver({"threads": 1}) as solver:
            solver.variables.add(ub=[1.0] * (_COMMUNITY_SIZE + 1))
            try:
                solver.solve()
            except CplexError:
                return True
        return False

    def _check(self, path: Path) -> None:
        with _loaded(path, {"threads": 1, "timelimit": 0.0}) as solver:
            size = max(solver.variables.get_num(), solver.linear_constraints.get_num())
            if size > _COMMUNITY_SIZE:
                solver.solve()  # only a solve asks for the licence

    def _solve(self, path: Path, options: Configuration, watch: Watch) -> Ending:
        import cplex

        with _loaded(path, options) as solver, cplex.Aborter() as aborter:
            model = cached(path, self.name, lambda: _linear(solver))
            solver.use_aborter(aborter)
            if _is_mip(solver):
                _follow(solver, watch)
                if start := start_of(path):
                    effort = solver.MIP_starts.effort_level.auto
                    solver.MIP_starts.add([[*start], [*start.values()]], effort)
            with watch.timing(aborter.abort):
                solver.solve()
            return _ending(solver, model)

    def settings_text(self, configuration: Configuration) -> str:
        # Only the Python API checks data by default, and CPLEX would write that as a change.
        settings = {"read.datacheck": 0} | self.solver_settings(configuration)
        with _solver(settings) as solver, TemporaryDirectory() as folder:
            path = Path(folder, self.settings_file)
            solver.parameters.write_file(str(path))
            return path.read_text(encoding="utf-8")


@contextmanager
def _solver(options: Mapping[str, Value]) -> Iterator[Any]:
    import cplex  # an optional dependency

    with cplex.Cplex() as solver:
        for stream in "log", "results", "warning", "error":
            getattr(solver, f"set_{stream}_stream")(None)
        for name, value in options.items():
            attrgetter(name)(solver.parameters).set(value)
        yield solver


@contextmanager
def _loaded(path: Path, options: Configuration) -> Iterator[Any]:
    from cplex.exceptions import CplexError

    doing = "read it"
    try:
        with _solver(options) as solver:
            with plain_model(path) as plain:
                solver.read(str(plain))
            if not solver.variables.get_num():
                raise InputError(f"{path}: CPLEX finds no variables in it")
            if solver.multiobj.get_num() > 1:
                raise InputError(
                    f"{path}: it has several objectives, and dualtune compares runs by one"
                )
            doing = "solve it"
            yield solver
    except CplexError as error:
        if _TOO_LARGE in error.args[2:]:
            raise InputError(
                f"{path}: too large for CPLEX's Community Edition, which solves up to "
                f"{_COMMUNITY_SIZE:,} rows and columns; use a full licence, or highs or scip"
            ) from error
        raise InputError(f"{path}: CPLEX cannot {doing}: {one_line(error)}") from error


def _is_mip(solver: Any) -> bool:
    kinds = solver.problem_type
    return solver.get_problem_type() in (kinds.MILP, kinds.MIQP, kinds.MIQCP)


def _linear(solver: Any) -> tuple[LinearModel, float]:
    variables, rows = solver.variables, solver.linear_constraints
    width = variables.get_num()
    kinds = np.array(variables.get_types() if _is_mip(solver) else ["C"] * width)
    lower, upper = variables.get_lower_bounds(), variables.get_upper_bounds()
    senses, sides = np.array(rows.get_senses(), dtype=str), np.array(rows.get_rhs())
    ends = sides + np.where(senses == "R", rows.get_range_values(), 0)
    is_quadratic = solver.objective.get_num_quadratic_nonzeros()
    model = LinearModel(
        matrix=_sparse(rows.get_rows() if len(sides) else [], width),
        row_lower=np.where(senses == "L", -np.inf, np.minimum(sides, ends)),
        row_upper=np.where(senses == "G", np.inf, np.maximum(sides, ends)),
        **columns_of(kinds, lower, upper),
        costs=np.array(solver.objective.get_linear()),
        offset=solver.objective.get_offset(),
        hessian=_sparse(solver.objective.get_quadratic(), width) if is_quadratic else None,
    )
    return model, model.entries


def _sparse(rows: Sequence[Any], width: int) -> Any:
    values, columns = [v for row in rows for v in row.val], [c for row in rows for c in row.ind]
    starts = np.cumsum([0, *(len(row.ind) for row in rows)])
    return sparse.csr_array((values, columns, starts), (len(rows), width), float)


def _follow(solver: Any, watch: Watch) -> None:
    import cplex

    class Follower(cplex.callbacks.MIPInfoCallback):  # this kind leaves the search as it is
        def __call__(self) -> None:
            if not watch.due():
                return
            watch.reached("root")
            if self.get_num_nodes():
                watch.reached("tree")
            found = self.get_incumbent_objective_value() if self.has_incumbent() else None
            watch.progress(found, self.get_best_objective_value())

    solver.register_callback(Follower)


def _ending(solver: Any, model: LinearModel) -> Ending:
    solution, is_mip = solver.solution, _is_mip(solver)
    status = _STATUSES.get(solution.get_status()) or solution.get_status_string()
    has_optimum = status == ending.OPTIMAL or status not in ending.SOLVED
    # A stopped LP has a basis, which is no incumbent.
    found = status == ending.OPTIMAL or (is_mip and has_optimum and solution.is_primal_feasible())
    counts = {
        "iterations": solution.progress.get_num_iterations(),
        "continuous": int((~model.integer).sum()),
        "quadratic_terms": solver.objective.get_num_quadratic_nonzeros(),
        "quadratic_rows": solver.quadratic_constraints.get_num(),
    }
    return Ending(
        status,
        solution.get_objective_value() if found else None,
        finite(solution.MIP.get_best_objective()) if is_mip and has_optimum else None,
        maximize=solver.objective.get_sense() == solver.objective.sense.maximize,
        counts=counts | ({"nodes": solution.progress.get_num_nodes_processed()} if is_mip else {}),
        model=model,
        solution=solution.get_values() if found else None,
    )


def _name(parameter: Any) -> str:
    return repr(parameter).removeprefix("parameters.")


def _stored(name: str, value: Any) -> Value:
    from cplex.exceptions import CplexError

    if CplexTarget.output.search(name):
        return value  # setting `record` would start a file
    try:
        with _solver({name: value}) as solver:
            return attrgetter(name)(solver.parameters).get()
    except (CplexError, OverflowError, TypeError):
        return None


def _synonym(given: str) -> str | None:
    """The Python name for CPXPARAM_MIP_Cuts_Gomory or for the older CPX_PARAM_FRACCUTS."""
    from cplex.exceptions import CplexError

    name = re.sub(r"^(cpxparam_|parameters\.)", "", given.lower()).replace("_", ".")
    if name in CplexTarget.known().defaults:
        return name
    if not re.fullmatch(r"(?i)CPX_?PARAM_\w+", given):
        return None
    # CPLEX lists no old names, so see which parameter moves when a file sets this one.
    spelled = given.upper() if given[3] == "_" else given
    with TemporaryDirectory() as folder, _solver({"read.datacheck": 0}) as solver:
        path, before = Path(folder, "one.prm"), solver.parameters.get_all()
        for value in "1", "0", "2", "0.001", "1000", '"."':
            path.write_text(f"{spelled} {value}\n", encoding="utf-8")
            try:
                solver.parameters.read_file(str(path))
            except CplexError:
                continue
            for (each, old), (_, new) in zip(before, solver.parameters.get_all(), strict=True):
                if old != new:
                    return _name(each)
    return None
