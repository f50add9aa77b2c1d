"""SCIP as a target."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from scipy import sparse

from dualtune.capture.folder import start_of
from dualtune.errors import InputError
from dualtune.formats.model_file import plain_model
from dualtune.formats.solver_settings import Setting
from dualtune.space.parameters import Configuration, Value
from dualtune.targets.solvers import ending
from dualtune.targets.solvers.answer import Accuracy
from dualtune.targets.solvers.base import Solver, SolverTarget
from dualtune.targets.solvers.bottleneck import Bottleneck
from dualtune.targets.solvers.cache import cached
from dualtune.targets.solvers.ending import Ending, finite
from dualtune.targets.solvers.linear import LinearModel
from dualtune.targets.solvers.options import SolverOptions
from dualtune.targets.solvers.output import captured_output
from dualtune.targets.solvers.repertoire import BOTH, Offer, Repertoire
from dualtune.targets.solvers.watch import Watch
from dualtune.text import one_line

_STATUSES = {
    "optimal": ending.OPTIMAL,
    "gaplimit": ending.OPTIMAL,
    "infeasible": ending.INFEASIBLE,
    "unbounded": ending.UNBOUNDED,
    "inforunbd": ending.EITHER,
    "timelimit": ending.STOPPED,
    "userinterrupt": ending.STOPPED,
}
# Each stands for many parameters. The names follow SCIP's shell: `set heuristics emphasis off`.
_EMPHASES = {
    "emphasis": "setEmphasis",
    "presolving/emphasis": "setPresolve",
    "heuristics/emphasis": "setHeuristics",
    "separating/emphasis": "setSeparating",
}


_HEURISTICS, _CUTS, _PRESOLVING = (
    f"{group}/emphasis" for group in ("heuristics", "separating", "presolving")
)
_LEVELS = ("off", "fast", "aggressive")
_ON_TOP = 1_000_000  # a priority above that of every default

_OFFERS = {
    "emphasis": Offer(["cpsolver", "easycip", "feasibility", "hardlp", "optimality"], 2),
    _PRESOLVING: Offer(_LEVELS, 4, 5, shortcuts=["off"]),
    _HEURISTICS: Offer(_LEVELS, 5, 3, shortcuts=["off"]),
    _CUTS: Offer(_LEVELS, 5, 0.2, shortcuts=["off"]),
    "presolving/maxrestarts": Offer([0, 1], 4, unless_off=_PRESOLVING),
    "presolving/maxrounds": Offer([1, 3], 0.5, 1, unless_off=_PRESOLVING),
    "propagating/probing/maxprerounds": Offer([0], 0.7, unless_off=_PRESOLVING),
    "constraints/components/maxprerounds": Offer([0], 0.2, 0.2, unless_off=_PRESOLVING),
    "misc/usesymmetry": Offer([0], 1.5, 1, shortcuts=[0]),
    "separating/maxroundsroot": Offer([1, 3, 5, 10, 25], 3, ordered=True, unless_off=_CUTS),
    "separating/maxrounds": Offer([0, 1], 1.5, unless_off=_CUTS),
    "separating/maxstallroundsroot": Offer([1, 3], 1, ordered=True, unless_off=_CUTS),
    "separating/maxcutsroot": Offer([10, 50, 200], 0.7, ordered=True, unless_off=_CUTS),
    "separating/aggregation/freq": Offer([-1, 0], 2.5, unless_off=_CUTS),
    "separating/gomory/freq": Offer([-1, 0], 2, unless_off=_CUTS),
    **{
        f"separating/{cuts}/freq": Offer([-1], 0.5, unless_off=_CUTS)
        for cuts in ("zerohalf", "clique", "impliedbounds", "mcf", "rapidlearning")
    },
    **{
        f"heuristics/{heuristic}/freq": Offer([-1], 0.3, unless_off=_HEURISTICS)
        for heuristic in (
            *("rens", "rins", "alns", "feaspump", "locks", "clique", "vbounds", "oneopt"),
            *("shiftandpropagate", "farkasdiving", "conflictdiving", "adaptivediving"),
            *("randrounding", "shifting", "intshifting"),
        )
    },
    "branching/pscost/priority": Offer([_ON_TOP], 3),
    "branching/inference/priority": Offer([_ON_TOP], 0.4),
    "branching/mostinf/priority": Offer([_ON_TOP], 0.4, shortcuts=[_ON_TOP]),
    "branching/relpscost/maxreliable": Offer([0.0, 1.0, 2.0, 10.0], 2, ordered=True),
    "branching/relpscost/inititer": Offer([5, 10, 25], 1.5),
    "branching/relpscost/initcand": Offer([3, 10, 30], 2.5, ordered=True),
    "branching/relpscost/maxlookahead": Offer([1, 3], 1, ordered=True),
    "branching/relpscost/sbiterofs": Offer([0, 1000], 1, ordered=True),
    "branching/relpscost/maxproprounds": Offer([0], 0.7),
    "branching/scorefunc": Offer(["s", "q"], 0.4),
    "branching/preferbinary": Offer(BOTH, 0.2),
    "nodeselection/childsel": Offer(["d", "u", "p", "l"], 0.7),
    **{
        f"nodeselection/{rule}/stdpriority": Offer([_ON_TOP], 0.6)
        for rule in ("bfs", "dfs", "hybridestim")
    },
    "conflict/enable": Offer(BOTH, 2, shortcuts=[False]),
    "propagating/maxrounds": Offer([0, 1], 0.7, ordered=True),
    "propagating/maxroundsroot": Offer([0, 1], 0.3, 1, ordered=True),
    "lp/solvefreq": Offer([-1, 0, 5], 1.5),
    "lp/initalgorithm": Offer(["p", "d"], 0.4, 4),
    "lp/pricing": Offer(["p", "s", "q", "d"], 1, 4),
    "lp/scaling": Offer([0, 2], 0.7, 2, shortcuts=[0]),
    "lp/presolving": Offer(BOTH, 0.7, 4),
    "lp/rowrepswitch": Offer([-1.0, 0.0, 3.0], 0.7, 3),
    "lp/solutionpolishing": Offer([0, 1], 0.4, 0.3),
}

_BARE: Configuration = {_HEURISTICS: "off", _CUTS: "off", _PRESOLVING: "fast"}
_LIGHT_NODES: Configuration = {"conflict/enable": False, "branching/relpscost/initcand": 3}
# For models whose LP bound is weak. Setting a binary to 1 implies far more than setting it to 0.
_BY_CONFLICTS: Configuration = {"emphasis": "cpsolver", "nodeselection/childsel": "u"}
# The root's LP lets the heuristics find a first solution.
_ONE_LP: Configuration = _BY_CONFLICTS | {"lp/solvefreq": 0, _CUTS: "off", _PRESOLVING: "fast"}
_STARTS: dict[Bottleneck, list[Configuration]] = {
    Bottleneck.ROOT: [
        _BARE | _LIGHT_NODES,
        _BARE,
        _BARE | _LIGHT_NODES | {_PRESOLVING: "off"},
        _BARE | _LIGHT_NODES | {_HEURISTICS: "fast"},
        _BARE | {"branching/relpscost/maxreliable": 1.0, "branching/relpscost/inititer": 10},
        _BARE | {_CUTS: "default", "separating/maxroundsroot": 3, "separating/maxrounds": 0},
        {_HEURISTICS: "fast", _CUTS: "fast", _PRESOLVING: "fast"},
        {"separating/aggregation/freq": -1, "presolving/maxrestarts": 0},
        {"presolving/maxrestarts": 0},
    ],
    Bottleneck.TREE: [
        _ONE_LP,
        _LIGHT_NODES,
        _BY_CONFLICTS,
        {_CUTS: "off", _HEURISTICS: "fast"},
        {"branching/inference/priority": _ON_TOP, _CUTS: "off"},
        {"branching/pscost/priority": _ON_TOP, "separating/maxrounds": 0},
    ],
    Bottleneck.PRESOLVE: [
        {_PRESOLVING: "fast"},
        {"propagating/probing/maxprerounds": 0, "presolving/maxrestarts": 0},
    ],
    Bottleneck.SOLUTION: [
        _ONE_LP,
        {_HEURISTICS: "aggressive", _CUTS: "off"},
        {"emphasis": "feasibility"},
    ],
    Bottleneck.INCUMBENT: [
        {_CUTS: "fast", "separating/maxroundsroot": 5},
        {_HEURISTICS: "aggressive", "separating/maxroundsroot": 5},
        {"emphasis": "feasibility"},
    ],
    Bottleneck.BOUND: [{_HEURISTICS: "fast"}, {"emphasis": "optimality"}],
    Bottleneck.LP: [
        {_PRESOLVING: "fast", _HEURISTICS: "off", "lp/pricing": "s"},
        {"lp/pricing": "s"},
        {_PRESOLVING: "off", _HEURISTICS: "off", "lp/pricing": "s"},
        {_PRESOLVING: "off", _HEURISTICS: "off", "lp/initalgorithm": "p"},
        {_PRESOLVING: "fast", _HEURISTICS: "off"},
        {_PRESOLVING: "off", _HEURISTICS: "off", "lp/presolving": False},
    ],
}


@dataclass(frozen=True, kw_only=True)
class Scip(Solver):
    """The solver SCIP, for `configure` and `compare`. It needs the package pyscipopt.

    The instances are files that SCIP reads.
    """


class ScipTarget(SolverTarget):
    options = Scip
    name, title, package = "scip", "SCIP", "pyscipopt"
    suffixes = (
        *(".mps", ".lp", ".cip", ".rlp", ".opb", ".wbo", ".cnf"),
        *(".fzn", ".pip", ".osil", ".nl", ".zpl", ".gz"),
    )
    settings_file = "scip.set"
    usage = "model = pyscipopt.Model()\nmodel.readParams({path!r})"
    repertoire = Repertoire(_OFFERS, _STARTS)
    seed_option, time_option = "randomization/randomseedshift", "limits/time"
    threads_option = "lp/threads"
    skips_unknown = True
    rules = re.compile(
        r"^limits/(?!restarts|autorestart|max)|^(reading|exact)/|^lp/threads$"
        r"|^numerics/(?!boundstreps)"  # that one says which tighter bounds are worth keeping
        r"|^randomization/randomseedshift$"
    )
    output = re.compile(r"^(display|visual|certificate)/|/rewardfilename$|^misc/catchctrlc$")

    @classmethod
    def _installed_options(cls) -> SolverOptions:
        defaults = _probe().getParams() | dict.fromkeys(_EMPHASES, "default")
        return SolverOptions(cls.title, defaults, _stored, exact_case=True)

    def _version(self) -> str:
        model = _probe()
        return f"{model.getMajorVersion()}.{model.getMinorVersion()}.{model.getTechVersion()}"

    def _accuracy(self, options: Mapping[str, Any]) -> Accuracy:
        tolerance = max(options["numerics/feastol"], options["numerics/dualfeastol"])
        return Accuracy(options["limits/gap"], options["limits/absgap"], tolerance)

    def _default_threads(self, cores: int) -> int:
        return 1

    def _applied(self, lines: Sequence[Setting]) -> Configuration:
        """What an emphasis does depends on the lines above it, so SCIP itself reads them."""
        defaults = self.known().defaults

        def spelled(line: Setting) -> str:
            if line.name in _EMPHASES:
                return (
                    f"emphasis: {line.name.removesuffix('emphasis').replace('/', ' ')}{line.value}"
                )
            # SCIP cannot read back every default as it writes it.
            rounded = "e+" in line.rest and line.value == defaults[line.name]
            return f"{line.name} = {line.value}" if rounded else line.text

        # `heuristics/emphasis = off` is our own spelling, and may stand anywhere.
        lines = sorted(lines, key=lambda line: not (line.name in _EMPHASES and line.rest))
        text = "".join(f"{spelled(line)}\n" for line in lines)
        model = _new_model()
        with TemporaryDirectory() as folder, captured_output() as printed:
            Path(folder, "own.set").write_text(text, encoding="utf-8")
            model.readParams(str(Path(folder, "own.set")))  # a bad line raises nothing
            said = printed()
        if "ERROR" in said:
            stop = re.search(r"input error in file .* line (\d+)", said)
            where = f"line {lines[int(stop[1]) - 1].line}: " if stop else ""
            raise InputError(f"{where}SCIP stops reading: {_cause(said)}")
        held = model.getParams()
        named = {line.name: held[line.name] for line in lines if line.name in held}
        return named | {name: value for name, value in held.items() if value != defaults[name]}

    def _covered(self, name: str, value: Value) -> set[str]:
        if name not in _EMPHASES:
            return {name}
        group = {
            each for each in self.known().defaults if each.startswith(name.removesuffix("emphasis"))
        }
        return {name, *_emphasis(name, value), *(group if "/" in name else ())}

    def _spelled_out(self, values: Configuration) -> Configuration:
        meant: Configuration = {}
        for name in _EMPHASES:
            if name in values:
                meant |= _emphasis(name, values[name])
        return meant | {name: value for name, value in values.items() if name not in _EMPHASES}

    def _check(self, path: Path) -> None:
        with _loaded(path, _reading(self.own)):
            pass

    def _solve(self, path: Path, options: Configuration, watch: Watch) -> Ending:
        with _loaded(path, options) as model:
            variables = model.getVars()
            reader = (self.name, *_reading(options).items())
            linear, is_lp = cached(path, reader, lambda: _linear(model, variables))
            _follow(model, watch)
            if start := start_of(path):
                _add_start(model, start)
            with watch.timing(model.interruptSolve):
                model.optimizeNogil()
            said = model.getStatus()
            status = _STATUSES.get(said) or said.replace("limit", " limit")
            has_optimum = status == ending.OPTIMAL or status not in ending.SOLVED
            best = model.getBestSol() if has_optimum and model.getNSols() else None
            has_gap = has_optimum and not (is_lp and said == "optimal")
            counts = {"iterations": model.getNLPIterations()} if model.getNTotalNodes() else {}
            return Ending(
                status,
                None if best is None else finite(model.getSolObjVal(best)),
                finite(model.getDualbound()) if has_gap else None,
                maximize=model.getObjectiveSense() == "maximize",
                counts=counts | ({} if is_lp else {"nodes": model.getNTotalNodes()}),
                model=linear,
                solution=None if best is None else [best[each] for each in variables],
            )

    def settings_text(self, configuration: Configuration) -> str:
        changes, left = self.changes(configuration), self.solver_settings(configuration)
        sections = []
        for name in reversed(_EMPHASES):
            if name in changes:
                apart = {*changes, *self.kept}
                meant = [each for each in _emphasis(name, changes[name]) if each not in apart]
                lines = _text({each: left.pop(each) for each in meant if each in left})
                sections.append(f"# {name.replace('/', ' ')} {changes[name]} stands for:\n{lines}")
        return "\n".join(filter(None, [_text(left), *reversed(sections)]))


def _new_model() -> Any:
    import pyscipopt  # an optional dependency

    model = pyscipopt.Model()
    model.hideOutput()
    return model


@cache
def _probe() -> Any:
    """A model on which to try settings. It is left with the defaults."""
    return _new_model()


@cache
def _emphasis(name: str, value: str) -> Configuration:
    """The parameters that an emphasis moves from their defaults."""
    import pyscipopt

    kinds = pyscipopt.SCIP_PARAMEMPHASIS if name == "emphasis" else pyscipopt.SCIP_PARAMSETTING
    model = _probe()
    defaults = model.getParams()
    getattr(model, _EMPHASES[name])(getattr(kinds, value.upper()))
    changed = {key: now for key, now in model.getParams().items() if now != defaults[key]}
    model.resetParams()
    return changed


def _stored(name: str, value: Any) -> Value:
    try:
        with captured_output():
            if name in _EMPHASES:
                _emphasis(name, value.lower())
                return value.lower()
            _probe().setParam(name, value)
        return value if _probe().getParam(name) == value else None
    except (AttributeError, LookupError, OverflowError, TypeError, ValueError):
        return None
    finally:
        _probe().resetParams()


@contextmanager
def _loaded(path: Path, options: Configuration) -> Iterator[Any]:
    """A new SCIP with the model in it. Its plugins would remember an earlier solve."""
    model = _new_model()
    with captured_output() as printed:
        doing = "read it"
        try:
            model.setParams(options | {"misc/catchctrlc": False})
            with plain_model(path) as plain:
                model.readProblem(str(plain))
            if not model.getNVars():
                raise InputError(f"{path}: SCIP finds no variables in it")
            doing = "solve it"
            yield model
        except InputError:
            raise
        except Exception as error:  # pyscipopt raises plain exceptions
            cause = _cause(printed(), str(error))
            raise InputError(f"{path}: SCIP cannot {doing}: {cause}") from error
        finally:
            model.free()


def _cause(printed: str, otherwise: str = "") -> str:
    said = re.search(r"ERROR: *(.+)", printed)
    return one_line(said[1] if said else otherwise)


def _reading(options: Configuration) -> Configuration:
    return {name: value for name, value in options.items() if name.startswith("reading/")}


def _linear(model: Any, variables: list[Any]) -> tuple[tuple[LinearModel, bool], float]:
    """The linear constraints, and whether the model is an LP. SCIP branches on any other."""
    place = {variable.ptr(): column for column, variable in enumerate(variables)}
    constraints = model.getConss()
    sides, values, columns, starts = [], [], [], [0]
    for each in constraints:
        if each.getConshdlrName() != "linear" or not each.isChecked():
            continue
        used = [place.get(variable.ptr()) for variable in model.getConsVars(each)]
        if None not in used:  # a negated variable has no column
            sides.append((model.getLhs(each), model.getRhs(each)))
            values += model.getConsVals(each)
            columns += used
            starts.append(len(columns))
    row_lower, row_upper = np.reshape(sides, (-1, 2)).T
    linear = LinearModel(
        matrix=sparse.csr_array((values, columns, starts), (len(sides), len(variables)), float),
        row_lower=row_lower,
        row_upper=row_upper,
        lower=np.array([each.getLbOriginal() for each in variables]),
        upper=np.array([each.getUbOriginal() for each in variables]),
        integer=np.array([each.vtype() in ("BINARY", "INTEGER") for each in variables]),
        costs=np.array([each.getObj() for each in variables]),
        offset=model.getObjoffset(),
    )
    is_lp = len(sides) == len(constraints) and not linear.integer.any()
    return (linear, is_lp), linear.entries


def _add_start(model: Any, start: Mapping[int, float]) -> None:
    variables = {each.name: each for each in model.getVars()}
    solution = model.createSol() if len(start) == len(variables) else model.createPartialSol()
    for column, value in start.items():
        model.setSolVal(solution, variables[f"c{column}"], value)
    model.addSol(solution)


def _follow(model: Any, watch: Watch) -> None:
    import pyscipopt

    events = pyscipopt.SCIP_EVENTTYPE

    class Follower(pyscipopt.Eventhdlr):
        def eventinit(self) -> None:
            model.catchEvent(events.BESTSOLFOUND | events.DUALBOUNDIMPROVED, self)

        def eventinitsol(self) -> None:
            watch.reached("root")

        def eventexec(self, event: Any) -> None:
            # The primal bound is updated only after the event.
            found = model.getSolObjVal(model.getBestSol()) if model.getNSols() else None
            watch.progress(found, model.getDualbound())

    class FirstBranching(pyscipopt.Eventhdlr):
        def eventinit(self) -> None:
            model.catchEvent(events.NODEBRANCHED, self)

        def eventexec(self, event: Any) -> None:
            watch.reached("tree")

    model.includeEventhdlr(Follower(), "progress", "")
    model.includeEventhdlr(FirstBranching(), "branching", "")


def _text(settings: Configuration) -> str:
    return "".join(f"{name} = {_spelled(name, value)}\n" for name, value in settings.items())


def _spelled(name: str, value: Value) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    # SCIP wants quotes around a string, and none around a single character.
    is_string = isinstance(value, str) and _stored(name, "two or more") is not None
    return f'"{value}"' if is_string else str(value)
