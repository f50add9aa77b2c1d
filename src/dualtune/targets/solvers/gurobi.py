"""Gurobi as a target."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout, suppress
from dataclasses import dataclass, replace
from functools import cache
from io import StringIO
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from dualtune.capture.folder import start_of
from dualtune.errors import InputError
from dualtune.formats.model_file import plain_model
from dualtune.formats.solver_settings import Setting, read_settings
from dualtune.space.parameters import Configuration, Value
from dualtune.targets.protocol import Given, Sample
from dualtune.targets.solvers import ending
from dualtune.targets.solvers.answer import Accuracy
from dualtune.targets.solvers.base import Solver, SolverTarget
from dualtune.targets.solvers.bottleneck import Bottleneck
from dualtune.targets.solvers.cache import cached
from dualtune.targets.solvers.ending import Ending, finite
from dualtune.targets.solvers.linear import LinearModel, columns_of
from dualtune.targets.solvers.options import SolverOptions
from dualtune.targets.solvers.output import captured_output
from dualtune.targets.solvers.repertoire import Offer, Repertoire
from dualtune.targets.solvers.watch import Watch
from dualtune.text import one_line

_STATUSES = {
    "OPTIMAL": ending.OPTIMAL,
    "INFEASIBLE": ending.INFEASIBLE,
    "UNBOUNDED": ending.UNBOUNDED,
    "INF_OR_UNBD": ending.EITHER,
    "TIME_LIMIT": ending.STOPPED,
    "INTERRUPTED": ending.STOPPED,
}
_INFINITY = 1e100  # Gurobi's own, which JSON can hold
_FREE_SIZE = 2000

_OFFERS = {
    "MIPFocus": Offer([1, 2, 3], 4),
    "Presolve": Offer([0, 1, 2], 3, 4, shortcuts=[0]),
    "PrePasses": Offer([1, 3], 0.7, 1),
    "Aggregate": Offer([0, 2], 0.7, 1),
    "AggFill": Offer([0, 10, 1000], 0.3, 0.5),
    "PreSparsify": Offer([0, 1, 2], 0.5, 0.5),
    "PreDual": Offer([0, 1], 0.3, 3),
    "PreDepRow": Offer([0, 1], 0.2, 0.5),
    "Symmetry": Offer([0, 2], 0.7, 0.2, shortcuts=[0]),
    "Disconnected": Offer([0], 0.2),
    "Cuts": Offer([0, 1, 2], 5, shortcuts=[0]),
    "CutPasses": Offer([1, 3, 10], 3),
    "GomoryPasses": Offer([0, 5], 1),
    **{f"{cuts}Cuts": Offer([0, 2], 0.8) for cuts in ("MIR", "Cover", "FlowCover", "ZeroHalf")},
    **{
        f"{cuts}Cuts": Offer([0, 2], 0.3)
        for cuts in ("Clique", "Implied", "StrongCG", "GUBCover", "Network", "RLT", "RelaxLift")
    },
    "Heuristics": Offer([0.0, 0.01, 0.2, 0.5], 5, ordered=True, shortcuts=[0.0]),
    "RINS": Offer([0, 100], 1),
    "SubMIPNodes": Offer([50, 2000], 0.5, ordered=True),
    # These seek solutions and no proof, and may spend a minute on a model of five variables.
    "NoRelHeurWork": Offer([0.3, 3.0, 30.0], 0.3, ordered=True, needs="stopped"),
    "NoRelHeurSolutions": Offer([1], 0.2, needs="stopped"),
    "ImproveStartNodes": Offer([1000.0], 0.3, needs="stopped"),
    "PumpPasses": Offer([0, 20], 0.3),
    "ZeroObjNodes": Offer([0, 500], 0.2),
    "MinRelNodes": Offer([0, 500], 0.2),
    "VarBranch": Offer([0, 1, 2, 3], 3),
    "BranchDir": Offer([-1, 1], 1.5),
    "DegenMoves": Offer([0, 2], 1),
    "NodeMethod": Offer([0, 2], 0.1),
    "Method": Offer([0, 1, 2], 1, 5),
    "SimplexPricing": Offer([0, 1, 2, 3], 0.7, 3),
    "NormAdjust": Offer([0, 1, 2, 3], 0.4, 2),
    "ScaleFlag": Offer([0, 1, 2], 0.5, 2, shortcuts=[0]),
    "NumericFocus": Offer([1, 2], 0.3, 0.5),
    "Sifting": Offer([0, 2], 0.1, 0.7),
    "NetworkAlg": Offer([0, 1], 0, 0.5),
    "BarOrder": Offer([0, 1], 0, 0.7),
    "BarHomogeneous": Offer([1], 0, 0.3),
    "Crossover": Offer([1, 2, 3, 4], 0, 0.5),  # without one there is no basis, which is another job
    "CrossoverBasis": Offer([0, 1], 0, 0.3),
    "PreQLinearize": Offer([0, 1, 2], 4, needs="quadratic"),
    "OBBT": Offer([0, 2], 1, needs="quadratic"),
    "MIQCPMethod": Offer([0, 1], 4, needs="quadratic_rows"),
    "PreMIQCPForm": Offer([0, 1, 2], 2, needs="quadratic_rows"),
}

_LEAN: Configuration = {"Cuts": 0, "Heuristics": 0.0}
_STARTS: dict[Bottleneck, list[Configuration]] = {
    Bottleneck.PRESOLVE: [{"Presolve": 1}, {"PrePasses": 1}, _LEAN | {"Presolve": 0}],
    # Some families need the cuts and others the heuristics, so the first tries spare each in turn.
    Bottleneck.ROOT: [
        {"Presolve": 0, "DegenMoves": 0},
        {"Heuristics": 0.0, "CutPasses": 3},
        {"Cuts": 0},
        {"Cuts": 1, "DegenMoves": 0},
        _LEAN | {"Presolve": 0},
        {"Heuristics": 0.0},
        {"Presolve": 0, "Heuristics": 0.01},
        {"Method": 2},
    ],
    Bottleneck.TREE: [
        {"Heuristics": 0.0, "Presolve": 0},
        {"Cuts": 1, "Heuristics": 0.01},
        _LEAN,
        {"VarBranch": 1},
        {"MIPFocus": 2},
        {"PreQLinearize": 1},
        {"MIQCPMethod": 1},
        {"Presolve": 2},
        {"MIPFocus": 1},
        {"Cuts": 2},
    ],
    Bottleneck.SOLUTION: [
        {"MIPFocus": 1},
        {"NoRelHeurWork": 30.0, "NoRelHeurSolutions": 1},
        {"MIPFocus": 1, "Heuristics": 0.5, "Cuts": 0},
        {"PumpPasses": 20, "ZeroObjNodes": 500, "MinRelNodes": 500},
    ],
    Bottleneck.INCUMBENT: [
        {"MIPFocus": 1},
        {"Cuts": 0},
        {"Heuristics": 0.2, "CutPasses": 1},
        {"Heuristics": 0.5, "RINS": 100},
        {"ImproveStartNodes": 1000.0},
    ],
    Bottleneck.BOUND: [
        {"MIPFocus": 2},
        {"Cuts": 0},
        {"MIPFocus": 3},
        {"Cuts": 2},
        {"Presolve": 2},
        {"Heuristics": 0.01},
    ],
    Bottleneck.LP: [
        {"Method": 1},
        {"Method": 2},
        {"Method": 0},
        {"Method": 1, "Presolve": 0},
        {"Presolve": 1},
        {"Method": 1, "SimplexPricing": 3},
        {"PreDual": 1},
    ],
}


@dataclass(frozen=True, kw_only=True)
class Gurobi(Solver):
    """The solver Gurobi, for `configure` and `compare`. It needs the package gurobipy.

    The instances are MPS or LP files.
    """


class GurobiTarget(SolverTarget):
    options = Gurobi
    name, title, package = "gurobi", "Gurobi", "gurobipy"
    suffixes = (".mps", ".lp", ".rew", ".rlp", ".dua", ".dlp", ".opb", ".gz")
    settings_file = "gurobi.prm"
    usage = "model.read({path!r})"
    repertoire = Repertoire(_OFFERS, _STARTS)
    seed_option, time_option, threads_option = "Seed", "TimeLimit", "Threads"
    rules = re.compile(
        r"(?<!Markowitz)Tol$|^(MIPGap|Pool|Func)|(?<!StartNode)Limit$|Stop$|Target$"
        r"|^(Cutoff|Threads|Seed|NonConvex|QCPDual|InfUnbdInfo|IntegralityFocus)$"
    )
    output = re.compile(r"^(OutputFlag|LogToConsole|LogFile|ResultFile|SolFiles|Record)$")
    private = re.compile(
        r"^(CS|WLS|Cloud|Server|Worker)|^(ComputeServer|TokenServer|TSPort|LicenseID|UserName|JobID)$"
    )
    skips_unknown = True

    def __init__(self, options: Solver, given: Given) -> None:
        super().__init__(options, given)
        if given.baseline is None and not self._script and Path("gurobi.env").is_file():
            note = "The runs ignore gurobi.env. To start from it, give it as the baseline."
            self.scenario = replace(self.scenario, notes=[*self.scenario.notes, note])

    @classmethod
    def _installed_options(cls) -> SolverOptions:
        import gurobipy  # an optional dependency

        names = [name for name in dir(gurobipy.GRB.Param) if not name.startswith("_")]
        with gurobipy.Env(empty=True) as fresh:
            defaults = {n: "" if cls.private.search(n) else _held(fresh, n) for n in names}
        return SolverOptions(cls.title, defaults, _stored, _synonym)

    def _version(self) -> str:
        import gurobipy

        return ".".join(map(str, gurobipy.gurobi.version()))

    def _accuracy(self, options: Mapping[str, Any]) -> Accuracy:
        tolerances = "FeasibilityTol", "OptimalityTol", "BarConvTol", "BarQCPConvTol"
        loosest = max(options[name] for name in tolerances)
        return Accuracy(options["MIPGap"], options["MIPGapAbs"], loosest, options["IntFeasTol"])

    def _default_threads(self, cores: int) -> int:
        return min(cores, 32)

    def _lines(self, path: Path) -> Iterable[Setting]:
        # Unlike other solvers, Gurobi reads 1e3 as a whole number.
        return [line._replace(rest="") for line in read_settings(path)]

    def sample(self, files: Sequence[Path], objects: Sequence[Any]) -> Sample:
        environment = _environment()
        try:
            if self._clock == "cpu" and _is_remote(environment):
                raise InputError(
                    "Gurobi's licence sends solves to a server, whose CPU time cannot be "
                    "measured here: give --cost wall-time"
                )
            return super().sample(files, objects)
        finally:  # a licence may have few seats, and the workers need them
            _environment.cache_clear()
            environment.dispose()

    def _limits_size(self) -> bool:
        import gurobipy

        with gurobipy.Model(env=_environment()) as model:
            model.addVars(_FREE_SIZE + 1)
            try:
                model.optimize()
            except gurobipy.GurobiError:
                return True
        return False

    def _check(self, path: Path) -> None:
        with _loaded(path, {"Threads": 1, "TimeLimit": 0.0}) as model:
            model.optimize()  # only a solve asks whether the licence covers the model

    def _solve(self, path: Path, options: Configuration, watch: Watch) -> Ending:
        from gurobipy import GRB

        wheres = [GRB.Callback.MIP, GRB.Callback.MIPSOL]
        with _loaded(path, options) as model:
            linear = cached(path, self.name, lambda: _linear(model))
            if start := start_of(path):
                columns = model.getVars()
                model.setAttr("Start", [columns[index] for index in start], [*start.values()])
                model.update()
            follow = _follower(watch)
            with watch.timing(model.terminate):
                model.optimize(follow, wheres=wheres)
            return _ending(model, linear)

    def settings_text(self, configuration: Configuration) -> str:
        settings = self.solver_settings(configuration).items()
        return "".join(f"{name} {value}\n" for name, value in settings if value != "")


@cache
def _environment() -> Any:
    """It holds the licence, for all of this process's solves."""
    import gurobipy

    try:
        with captured_output(), redirect_stdout(StringIO()):  # a gurobi.env may turn the log on
            environment = gurobipy.Env(params={"OutputFlag": 0})
            environment.setParam("OutputFlag", 0)
    except gurobipy.GurobiError as error:
        # Gurobi's own words may name a server, a user or a key, and a run's cause is stored.
        raise InputError(
            f"Gurobi found no valid licence (its error {error.errno}); "
            "`python -c 'import gurobipy; gurobipy.Env()'` says why"
        ) from error
    return environment


def _is_remote(environment: Any) -> bool:
    return any(map(environment.getParam, ("ComputeServer", "CSManager", "CloudAccessID")))


@cache
def _unstarted() -> Any:
    """An environment on which to try values. It needs no licence."""
    import gurobipy

    environment = gurobipy.Env(empty=True)
    environment.setParam("OutputFlag", 0)
    return environment


@contextmanager
def _loaded(path: Path, options: Configuration) -> Iterator[Any]:
    import gurobipy

    doing = "read it"
    try:
        with plain_model(path) as plain:
            model = gurobipy.read(str(plain), _environment())
        with model:
            if not model.NumVars:
                raise InputError(f"{path}: Gurobi finds no variables in it")
            if model.NumObj > 1 or model.NumScenarios:
                raise InputError(
                    f"{path}: it has several objectives or scenarios, and dualtune compares runs "
                    "by one"
                )
            doing = "solve it"
            model.resetParams()  # the environment has read any gurobi.env
            told: dict[str, Any] = {"OutputFlag": 0, **options}
            for name, value in told.items():
                model.setParam(name, value)
            yield model
    except gurobipy.GurobiError as error:
        if error.errno == gurobipy.GRB.Error.SIZE_LIMIT_EXCEEDED:
            raise InputError(
                f"{path}: too large for Gurobi's free licence, which solves up to {_FREE_SIZE:,} "
                "rows and columns, or 200 columns with quadratic terms; use a full licence, or "
                "highs or scip"
            ) from error
        raise InputError(f"{path}: Gurobi cannot {doing}: {one_line(error)}") from error


def _linear(model: Any) -> tuple[LinearModel, float]:
    kinds, lower, upper, costs = (np.array(model.getAttr(n)) for n in ("VType", "LB", "UB", "Obj"))
    senses, sides = np.array(model.getAttr("Sense"), dtype=str), np.array(model.getAttr("RHS"))
    half = sparse.csr_array(model.getQ()) if model.NumQNZs else None
    linear = LinearModel(
        matrix=sparse.csr_array(model.getA()),
        row_lower=np.where(senses == "<", -np.inf, sides),
        row_upper=np.where(senses == ">", np.inf, sides),
        **columns_of(kinds, lower, upper),
        costs=np.full(len(costs), np.nan) if model.NumPWLObjVars else costs,
        offset=model.ObjCon,
        hessian=None if half is None else half + half.T,
    )
    return linear, linear.entries


def _follower(watch: Watch) -> Callable[[Any, int], None]:
    from gurobipy import GRB

    codes = GRB.Callback

    def follow(model: Any, where: int) -> None:
        if where == codes.MIPSOL:
            sense, bound = model.ModelSense, model.cbGet(codes.MIPSOL_OBJBND)
            found = (model.cbGet(what) for what in (codes.MIPSOL_OBJ, codes.MIPSOL_OBJBST))
            watch.progress(sense * min(sense * each for each in found), bound)
        elif where == codes.MIP and watch.due():
            watch.reached("root")
            if model.cbGet(codes.MIP_NODCNT):
                watch.reached("tree")
            watch.progress(model.cbGet(codes.MIP_OBJBST), model.cbGet(codes.MIP_OBJBND))

    return follow


def _ending(model: Any, linear: LinearModel) -> Ending:
    from gurobipy import GRB

    word = next(name for name in dir(GRB.Status) if getattr(GRB.Status, name) == model.Status)
    status = _STATUSES.get(word) or word.lower().replace("_", " ")
    has_optimum = status == ending.OPTIMAL or status not in ending.SOLVED
    # Gurobi branches on a continuous model too, if that is not convex.
    branched = bool(model.IsMIP) or hasattr(model, "MIPGap")
    found = model.SolCount and (status == ending.OPTIMAL or (branched and has_optimum))
    counts = {
        "iterations": getattr(model, "IterCount", 0) + getattr(model, "BarIterCount", 0),
        "quadratic": model.NumQNZs + model.NumQConstrs,
        "quadratic_rows": model.NumQConstrs,
        "stopped": int(status == ending.STOPPED),
    }
    return Ending(
        status,
        model.ObjVal if found else None,
        finite(getattr(model, "ObjBound", None)) if branched and has_optimum else None,
        maximize=model.ModelSense == GRB.MAXIMIZE,
        counts=counts | ({"nodes": getattr(model, "NodeCount", 0)} if branched else {}),
        model=linear,
        solution=model.getAttr("X") if found else None,
    )


def _held(environment: Any, name: str) -> Value:
    value = environment.getParam(name)
    return min(max(value, -_INFINITY), _INFINITY) if isinstance(value, float) else value


def _stored(name: str, value: Any) -> Value:
    import gurobipy

    if GurobiTarget.private.search(name) or re.search(r"[\s#]", str(value)):
        return None  # a parameter file ends a value at the first blank
    if GurobiTarget.output.search(name):
        return value  # setting it may start a file
    with suppress(gurobipy.GurobiError, OverflowError):
        _unstarted().setParam(name, value)
        return _held(_unstarted(), name)
    return None


def _synonym(given: str) -> str | None:
    """Gurobi ignores underscores, and takes hidden parameters that it does not list."""
    import gurobipy

    defaults, name = GurobiTarget.known().defaults, given.upper()
    if re.fullmatch(r"GURO_PAR_\w+", name):
        with suppress(gurobipy.GurobiError):
            defaults.setdefault(name, _held(_unstarted(), name))
            return name
    return next((each for each in defaults if each.upper() == name.replace("_", "")), None)
