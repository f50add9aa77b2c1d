"""The reference engine: every LP goes through HiGHS."""

import highspy
import numpy as np
from highspy import HighsModelStatus as Status

from dualtune.errors import UnsettledError
from dualtune.families.branching.program import WHOLE, Program
from dualtune.families.branching.relaxation import (
    AT_LOWER,
    AT_UPPER,
    BASIC,
    Basis,
    Probes,
    Relaxation,
    child_fixings,
)
from dualtune.formats.model import SMALLEST_ENTRY
from dualtune.piecewise.dual import Floats

_NO_LIMIT = 2**31 - 1
_PLACES = {
    AT_LOWER: highspy.HighsBasisStatus.kLower,
    BASIC: highspy.HighsBasisStatus.kBasic,
    AT_UPPER: highspy.HighsBasisStatus.kUpper,
}


class HighsEngine:
    def __init__(self, program: Program, pivots: int | None) -> None:
        self._program, self._pivots = program, pivots
        self._lp = _as_lp(program)
        self._highs = _solver(
            presolve="off",
            solver="simplex",
            # A stopped probe's objective is a bound only if the costs are the true ones.
            dual_simplex_cost_perturbation_multiplier=0.0,
            primal_feasibility_tolerance=1e-8,
            dual_feasibility_tolerance=1e-9,
        )

    def relax(self, fixings: Floats, start: Basis | None, cutoff: float) -> Relaxation:
        bound = self._bound(fixings, _highs_basis(start, len(self._program.cost)), _NO_LIMIT)
        if not np.isfinite(bound):
            if bound < 0 and start is not None:
                raise UnsettledError("HiGHS finds a node unbounded although its parent is not")
            return Relaxation(bound)
        solution = np.array(self._highs.getSolution().col_value)
        if not self._candidates(solution).size:
            return Relaxation(bound, None, solution)
        found = self._highs.getBasis()
        # The kernels count the objective as a last row.
        places = np.array([*map(int, found.col_status), *map(int, found.row_status), BASIC])
        return Relaxation(bound, np.where(places > AT_UPPER, AT_LOWER, places).astype(np.int8))

    def probe(self, fixings: Floats, relaxation: Relaxation) -> Probes:
        start = _highs_basis(relaxation.basis, len(self._program.cost))
        bound = self._bound(fixings, start, _NO_LIMIT)
        solution, start = np.array(self._highs.getSolution().col_value), self._highs.getBasis()
        variables = self._candidates(solution)
        if not (np.isfinite(bound) and variables.size):
            raise UnsettledError("HiGHS solves one node in two ways: the model is ill-conditioned")
        drops = np.empty((2, len(variables)))
        for up, index in np.ndindex(drops.shape):
            child = child_fixings(fixings, variables[index], solution[variables[index]], bool(up))
            drops[up, index] = self._bound(child, start, self._pivots or _NO_LIMIT) - bound
        return Probes(variables, solution[variables], drops[0], drops[1])

    def _candidates(self, solution: Floats) -> np.ndarray:
        return np.flatnonzero(self._program.integer & (abs(solution - solution.round()) > WHOLE))

    def _bound(self, fixings: Floats, start: highspy.HighsBasis | None, pivots: int) -> float:
        sides = np.array([self._program.lower, self._program.upper])
        sides[fixings[:, 1].astype(int), fixings[:, 0].astype(int)] = fixings[:, 2]
        self._lp.col_lower_, self._lp.col_upper_ = sides
        highs = self._highs
        for basis, limit in (start, pivots), (None, _NO_LIMIT):
            # Passing the model again makes HiGHS forget all that it has solved.
            _check(highs.passModel(self._lp), "take the model")
            _check(highs.setOptionValue("simplex_iteration_limit", limit), "set a limit")
            if basis is not None:
                _check(highs.setBasis(basis), "take a basis")
            highs.run()
            status = highs.getModelStatus()
            if status in (Status.kOptimal, Status.kIterationLimit):
                return highs.getInfo().objective_function_value
            if status in (Status.kInfeasible, Status.kUnbounded):
                return np.inf if status == Status.kInfeasible else -np.inf
        raise UnsettledError(f"HiGHS cannot solve an LP: {highs.modelStatusToString(status)}")


def has_solution(program: Program, cap: int | None) -> bool:
    """Whether the program is feasible. One with an unbounded relaxation is then unbounded."""
    lp = _as_lp(program)
    lp.col_cost_ = np.zeros(len(program.cost))
    lp.integrality_ = [highspy.HighsVarType(int(kind)) for kind in program.integer]
    highs = _solver(mip_max_nodes=min(cap or _NO_LIMIT, _NO_LIMIT))
    _check(highs.passModel(lp), "take the model")
    highs.run()
    if highs.getModelStatus() not in (Status.kOptimal, Status.kInfeasible):
        raise UnsettledError("the relaxation is unbounded, and HiGHS finds no solution in the cap")
    return highs.getModelStatus() == Status.kOptimal


def _solver(**options: str | float) -> highspy.Highs:
    highs = highspy.Highs()
    for name, value in {
        "output_flag": False,
        "small_matrix_value": SMALLEST_ENTRY,
        **options,
    }.items():
        _check(highs.setOptionValue(name, value), f"set {name}")
    return highs


def _as_lp(program: Program) -> highspy.HighsLp:
    lp, matrix = highspy.HighsLp(), program.matrix
    lp.num_row_, lp.num_col_ = matrix.shape
    lp.col_cost_, lp.offset_ = program.cost, program.constant
    lp.col_lower_, lp.col_upper_ = program.lower, program.upper
    lp.row_lower_, lp.row_upper_ = program.row_lower, program.row_upper
    lp.a_matrix_.start_, lp.a_matrix_.index_ = matrix.indptr, matrix.indices
    lp.a_matrix_.value_ = matrix.data
    return lp


def _highs_basis(basis: Basis | None, columns: int) -> highspy.HighsBasis | None:
    if basis is None:
        return None
    places = [_PLACES[place] for place in basis[:-1].tolist()]
    converted = highspy.HighsBasis()
    converted.col_status, converted.row_status = places[:columns], places[columns:]
    converted.valid = True
    return converted


def _check(status: highspy.HighsStatus, action: str) -> None:
    if status == highspy.HighsStatus.kError:
        raise UnsettledError(f"HiGHS failed to {action}")
