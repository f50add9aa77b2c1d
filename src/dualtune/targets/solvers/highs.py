"""HiGHS as a target."""

import re
import threading
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import highspy
import numpy as np
from scipy import sparse

from dualtune.capture.folder import start_of
from dualtune.errors import InputError
from dualtune.formats.model_file import plain_model
from dualtune.formats.solver_settings import Setting, read_settings
from dualtune.space.parameters import Configuration, Value
from dualtune.targets.protocol import Sample
from dualtune.targets.solvers import ending
from dualtune.targets.solvers.answer import Accuracy
from dualtune.targets.solvers.base import Solver, SolverTarget
from dualtune.targets.solvers.bottleneck import Bottleneck
from dualtune.targets.solvers.cache import cached
from dualtune.targets.solvers.ending import Ending, finite
from dualtune.targets.solvers.linear import LinearModel, columns_of
from dualtune.targets.solvers.options import SolverOptions
from dualtune.targets.solvers.output import captured_output
from dualtune.targets.solvers.repertoire import BOTH, Offer, Repertoire
from dualtune.targets.solvers.watch import Watch
from dualtune.text import one_line

_ERROR = highspy.HighsStatus.kError
_STATUSES = {
    highspy.HighsModelStatus.kOptimal: ending.OPTIMAL,
    highspy.HighsModelStatus.kInfeasible: ending.INFEASIBLE,
    highspy.HighsModelStatus.kUnbounded: ending.UNBOUNDED,
    highspy.HighsModelStatus.kUnboundedOrInfeasible: ending.EITHER,
    highspy.HighsModelStatus.kTimeLimit: ending.STOPPED,
    highspy.HighsModelStatus.kInterrupt: ending.STOPPED,
}
_KINDS = {
    int(highspy.HighsVarType.kInteger): "I",
    int(highspy.HighsVarType.kSemiContinuous): "S",
    int(highspy.HighsVarType.kSemiInteger): "N",
}
# Options that decide which model a file stands for.
_READING = re.compile(r"^infinite_|_matrix_value$|^mps_parser|^keep_n_rows")
_LARGE_BYTES = 5_000_000  # in a MIP of this size, the first LP may decide the time
_CALLBACKS = highspy.cb.HighsCallbackType
_IN_MIP, _IMPROVED = _CALLBACKS.kCallbackMipInterrupt, _CALLBACKS.kCallbackMipImprovingSolution
_IN_LP = (_CALLBACKS.kCallbackSimplexInterrupt, _CALLBACKS.kCallbackIpmInterrupt)

_OFFERS = {
    "presolve": Offer(["off"], 3, 4, shortcuts=["off"]),
    "presolve_mode": Offer([1, 2], 1, 1.5, unless_off="presolve"),
    "mip_allow_restart": Offer(BOTH, 4, shortcuts=[False]),
    "mip_root_presolve_only": Offer(BOTH, 1, unless_off="presolve", shortcuts=[True]),
    "mip_detect_symmetry": Offer(BOTH, 0.7),
    "mip_lifting_for_probing": Offer([0, 1], 0.2, unless_off="presolve"),
    "mip_heuristic_effort": Offer([0.0, 0.15, 0.4], 1.5, ordered=True),
    "mip_heuristic_run_rins": Offer(BOTH, 4),
    "mip_heuristic_run_rens": Offer(BOTH, 4, shortcuts=[False]),
    "mip_heuristic_run_root_reduced_cost": Offer(BOTH, 4, shortcuts=[False]),
    "mip_heuristic_run_feasibility_jump": Offer(BOTH, 2),
    "mip_heuristic_run_zi_round": Offer(BOTH, 2.5),
    "mip_heuristic_run_shifting": Offer(BOTH, 0.7),
    "mip_find_analytic_centre": Offer(BOTH, 2),
    "mip_pscost_minreliable": Offer([0, 1, 2, 4, 16], 4, ordered=True),
    "mip_allow_cut_separation_at_nodes": Offer(BOTH, 3),
    "mip_lp_age_limit": Offer([0, 2, 5, 30], 1, ordered=True, shortcuts=[0, 2]),
    "mip_pool_age_limit": Offer([0, 3, 10, 100], 1, ordered=True),
    "mip_pool_soft_limit": Offer([1, 10, 100, 1000], 4, ordered=True),
    "mip_lp_solver": Offer(["ipx", "hipo"], 0.5),
    "solver": Offer(["ipx", "hipo"], 0, 5),
    "solver_select_strategy": Offer([1, 2], 0, 2),  # HiGHS chooses a method for each model
    "simplex_strategy": Offer([4], 0, 4),
    "simplex_scale_strategy": Offer([0, 3, 4], 0.2, 2, shortcuts=[0]),
    "simplex_dual_edge_weight_strategy": Offer([0, 1, 2], 0, 4, shortcuts=[0]),
    "simplex_primal_edge_weight_strategy": Offer([0, 1], 0, 1),
    "simplex_price_strategy": Offer([0, 1, 2], 0, 1),
    "simplex_update_limit": Offer([50, 200, 1000], 0, 0.5, ordered=True),
    # Not simplex_dualize_strategy, with which HiGHS 1.16 can crash on an unbounded LP.
    "ipx_dualize_strategy": Offer([-1, 1], 0, 0.5),
}

_NO_RINS: Configuration = {"mip_heuristic_run_rins": False}
_ONE_SUB_MIP = _NO_RINS | {"mip_heuristic_run_rens": False}
_NO_SUB_MIPS = _ONE_SUB_MIP | {"mip_heuristic_run_root_reduced_cost": False}
_NO_RESTART: Configuration = {"mip_allow_restart": False}
_NO_STRONG_BRANCHING: Configuration = {"mip_pscost_minreliable": 0}
_SHORT_ROOT: Configuration = {"mip_pool_soft_limit": 1}
_NO_NODE_CUTS: Configuration = {"mip_allow_cut_separation_at_nodes": False}
_NO_CENTRE: Configuration = {"mip_find_analytic_centre": False}
_ROUNDING: Configuration = {"mip_heuristic_run_zi_round": True}
_NO_JUMP: Configuration = {"mip_heuristic_run_feasibility_jump": False}
_NO_PRESOLVE: Configuration = {"presolve": "off"}
_LIGHT = _SHORT_ROOT | _NO_STRONG_BRANCHING | _NO_CENTRE
_LEAN = _LIGHT | _NO_SUB_MIPS | _NO_RESTART | _NO_NODE_CUTS
# Sub-MIPs are wasted on some models and vital on others, so the starts keep some, none or all.
_STARTS: dict[Bottleneck, list[Configuration]] = {
    Bottleneck.ROOT: [
        _LIGHT | _NO_RINS | _NO_JUMP,
        _LEAN | _ROUNDING,
        _LIGHT | _ONE_SUB_MIP | _NO_RESTART,
        _LEAN | _NO_PRESOLVE,
        _NO_SUB_MIPS | _NO_RESTART,
        _NO_PRESOLVE,
    ],
    Bottleneck.TREE: [
        _NO_STRONG_BRANCHING | _NO_NODE_CUTS,
        _NO_STRONG_BRANCHING | _NO_NODE_CUTS | _SHORT_ROOT,
        _NO_STRONG_BRANCHING | _NO_RESTART,
    ],
    Bottleneck.PRESOLVE: [{"presolve_mode": 1}, _NO_PRESOLVE, _NO_RESTART],
    Bottleneck.SOLUTION: [
        _SHORT_ROOT | _ROUNDING | {"mip_heuristic_run_shifting": True},
        _SHORT_ROOT | _NO_STRONG_BRANCHING | {"mip_heuristic_effort": 0.4},
    ],
    # The sub-MIPs come after the root's cuts, so a shorter root brings a good incumbent sooner.
    Bottleneck.INCUMBENT: [
        _SHORT_ROOT,
        _NO_PRESOLVE | _NO_CENTRE,
        _LIGHT | _NO_NODE_CUTS | _NO_RESTART,
        {"mip_heuristic_effort": 0.4, "mip_pscost_minreliable": 2},
        _ROUNDING,
    ],
    Bottleneck.BOUND: [
        _SHORT_ROOT | _NO_NODE_CUTS | _NO_CENTRE,
        _NO_RESTART | {"mip_heuristic_effort": 0.0},
    ],
    Bottleneck.LP: [
        {"solver_select_strategy": 2},
        {"solver": "ipx"},
        {"solver": "hipo"},
        _NO_PRESOLVE,
        {"simplex_dual_edge_weight_strategy": 1},
        _NO_PRESOLVE | {"simplex_scale_strategy": 0},
        _NO_PRESOLVE | {"solver": "ipx"},
        {"simplex_strategy": 4},
        {"simplex_dual_edge_weight_strategy": 0},
    ],
}


@dataclass(frozen=True, kw_only=True)
class Highs(Solver):
    """The solver HiGHS, for `configure` and `compare`.

    The instances are MPS or LP files.
    """


class HighsTarget(SolverTarget):
    options = Highs
    name, title, package = "highs", "HiGHS", "highspy"
    suffixes = (".mps", ".lp", ".gz")
    settings_file = "highs.opt"
    usage = "highs = highspy.Highs()\nhighs.readOptions({path!r})"
    repertoire = Repertoire(_OFFERS, _STARTS)
    seed_option, time_option, threads_option = "random_seed", "time_limit", "threads"
    rules = re.compile(
        r"_gap$|tolerance$|(time|iteration)_limit$|^mip_max_|^objective_|^solve_relaxation$"
        rf"|^threads$|^random_seed$|^run_crossover$|{_READING.pattern}"
    )
    output = re.compile(r"^(output_flag|log_|write_|solution_file|mip_improving_solution_file)")

    @classmethod
    def _installed_options(cls) -> SolverOptions:
        return SolverOptions(cls.title, _defaults(), _stored, _advanced)

    def _version(self) -> str:
        return str(_quiet().version())

    def _accuracy(self, options: Mapping[str, Any]) -> Accuracy:
        integrality = "mip_feasibility_tolerance"
        tolerance = max(v for n, v in options.items() if "_tolerance" in n and n != integrality)
        return Accuracy(
            options["mip_rel_gap"], options["mip_abs_gap"], tolerance, options[integrality]
        )

    def _default_threads(self, cores: int) -> int:
        return (cores + 1) // 2

    def _lines(self, path: Path) -> Iterable[Setting]:
        """HiGHS has no trailing comments, which matters where any text is a valid value."""
        for line in read_settings(path):
            is_path = line.name.lower().endswith("_file") and "_to_" not in line.name.lower()
            yield line._replace(value=line.rest.strip("\"' \t")) if is_path else line

    def sample(self, files: Sequence[Path], objects: Sequence[Any]) -> Sample:
        sample = super().sample(files, objects)
        if not files or "solver" in self.kept or _stored("solver", "hipo"):
            return sample
        smallest = min(files, key=lambda path: path.stat().st_size)
        if (
            smallest.stat().st_size < _LARGE_BYTES
            and _loaded(smallest, self.own)[0][1].integer.any()
        ):
            return sample
        note = (
            "HiGHS's interior-point method HiPO, which can be the fastest on large LPs, is not "
            "installed and was not tried. `pip install 'highspy[extras]'` adds it."
        )
        return sample._replace(notes=[*sample.notes, note])

    def _check(self, path: Path) -> None:
        _read_model(path, self.own)

    def _solve(self, path: Path, options: Configuration, watch: Watch) -> Ending:
        reading = tuple(item for item in options.items() if _READING.search(item[0]))
        model, linear = cached(path, (self.name, reading), lambda: _loaded(path, options))
        if self.own.get("solve_relaxation"):
            linear = replace(linear, integer=np.zeros_like(linear.integer))
        highs = _quiet(options)
        highs.passModel(model)
        if start := start_of(path):
            highs.setSolution(len(start), np.array([*start], np.int32), np.array([*start.values()]))
        late, in_mip, improved = threading.Event(), int(_IN_MIP), int(_IMPROVED)

        def follow(kind: Any, message: str, state: Any, reply: Any, data: Any) -> None:
            if kind == improved:
                watch.progress(state.objective_function_value, state.mip_dual_bound)
                return
            if kind == in_mip and watch.due():
                watch.reached("tree" if state.mip_node_count else "root")
                watch.progress(state.mip_primal_bound, state.mip_dual_bound)
            if late.is_set():
                reply.user_interrupt = True

        highs.setCallback(follow, None)  # highspy's own events cost several times as much
        for kind in _IN_MIP, _IMPROVED, *_IN_LP:
            highs.startCallback(kind)
        # HiGHS keeps the number of threads of its last solve, in this object or another.
        highspy.Highs.resetGlobalScheduler(True)
        try:
            with watch.timing(late.set):
                highs.run()
            return _ending(highs, linear)
        finally:
            highs.clear()  # the callbacks keep the object alive until the next collection

    def settings_text(self, configuration: Configuration) -> str:
        return "".join(
            f"{name} = {str(value).lower() if isinstance(value, bool) else value}\n"
            for name, value in self.solver_settings(configuration).items()
            if value != ""
        )


def _quiet(options: Mapping[str, Any] | None = None) -> highspy.Highs:
    highs = highspy.Highs()
    highs.silent()
    for name, value in (options or {}).items():
        if highs.setOptionValue(name, value) == _ERROR:
            raise InputError(f"HiGHS does not accept {value!r} for {name}")
    return highs


def _defaults() -> Configuration:
    highs = _quiet()
    with TemporaryDirectory() as folder:
        path = Path(folder, "all.opt")
        highs.writeOptions(str(path))
        names = [setting.name for setting in read_settings(path)]
    fresh = highspy.Highs()
    return {name: fresh.getOptionValue(name)[1] for name in names}


def _advanced(given: str) -> str | None:
    """HiGHS does not list its advanced options, so each becomes known when it is first named."""
    name = given.lower()
    status, default = _quiet().getOptionValue(name)
    if status == _ERROR:
        return None
    HighsTarget.known().defaults[name] = default
    return name


def _stored(name: str, value: Any) -> Value:
    if HighsTarget.output.search(name):
        return value  # setting log_file would empty the user's log
    try:
        return _quiet({name: value}).getOptionValue(name)[1]
    except (InputError, TypeError):
        return None


def _read_model(path: Path, options: Configuration) -> highspy.Highs:
    highs = _quiet({name: value for name, value in options.items() if _READING.search(name)})
    highs.setOptionValue("output_flag", True)
    with plain_model(path) as plain, captured_output() as printed:
        failed = highs.readModel(str(plain)) == _ERROR
        log = printed()
        highs.silent()
    if failed:
        said = re.search(r"(?s)ERROR:(.*?)(?=\nERROR:|$)", log)
        cause = (said[1] if said else "it gives no reason").replace(str(plain), "it")
        cause = re.sub(r"(?s)(.*?)--> it:(\d+).*", r"line \2: \1", cause)
        raise InputError(f"{path}: HiGHS cannot read it: {one_line(cause)}")
    if not highs.getNumCol():
        raise InputError(f"{path}: HiGHS finds no variables in it")
    return highs


def _loaded(path: Path, options: Configuration) -> tuple[tuple[Any, LinearModel], float]:
    highs = _read_model(path, options)
    model = highs.getModel()
    highs.clear()
    lp = model.lp_
    kinds = [_KINDS.get(int(kind), "C") for kind in lp.integrality_] or ["C"] * lp.num_col_
    hessian = None
    if model.hessian_.dim_:
        lower_half = _columns(model.hessian_, lp.num_col_, lp.num_col_)
        hessian = lower_half + sparse.tril(lower_half, -1).T
    linear = LinearModel(
        matrix=_columns(lp.a_matrix_, lp.num_row_, lp.num_col_),
        row_lower=np.array(lp.row_lower_),
        row_upper=np.array(lp.row_upper_),
        **columns_of(kinds, lp.col_lower_, lp.col_upper_),
        costs=np.array(lp.col_cost_),
        offset=lp.offset_,
        hessian=hessian,
    )
    return (model, linear), linear.entries


def _columns(matrix: Any, rows: int, columns: int) -> Any:
    return sparse.csc_array((matrix.value_, matrix.index_, matrix.start_), (rows, columns), float)


def _ending(highs: highspy.Highs, model: LinearModel) -> Ending:
    code, info = highs.getModelStatus(), highs.getInfo()
    status = _STATUSES.get(code) or highs.modelStatusToString(code).lower()
    is_mip = info.mip_node_count >= 0
    feasible = info.primal_solution_status == highspy.kSolutionStatusFeasible
    found = status == ending.OPTIMAL or (feasible and status not in ending.SOLVED)
    steps = (
        info.simplex_iteration_count,
        info.ipm_iteration_count,
        info.pdlp_iteration_count,
        info.qp_iteration_count,
    )
    return Ending(
        # HiGHS reports its node limits as a solution limit.
        status.replace("solution limit", "node or solution limit"),
        finite(info.objective_function_value) if found else None,
        finite(info.mip_dual_bound) if is_mip else None,
        maximize=highs.getObjectiveSense()[1] == highspy.ObjSense.kMaximize,
        counts={"iterations": sum(max(0, each) for each in steps)}
        | ({"nodes": info.mip_node_count} if is_mip else {}),
        model=model,
        solution=highs.getSolution().col_value if found else None,
    )
