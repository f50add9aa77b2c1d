"""A mixed-integer linear program."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from dualtune.errors import InputError
from dualtune.families.fingerprint import fingerprint
from dualtune.piecewise.dual import Floats

# Solvers take a bound or a cost of this size for infinity, and refuse larger coefficients.
_INFINITE = 1e20
_LARGEST_COEFFICIENT = 1e15
WHOLE = 1e-6  # a value this near to a whole number counts as whole


@dataclass(frozen=True, eq=False)
class Program:
    """Minimise cost·x + constant, with row_lower ≤ matrix·x ≤ row_upper and lower ≤ x ≤ upper.

    A program that maximises is held negated, with `sense` = −1.
    """

    cost: Floats
    matrix: sparse.csc_array
    row_lower: Floats
    row_upper: Floats
    lower: Floats
    upper: Floats
    integer: NDArray[np.bool_]
    constant: float
    sense: float
    notes: tuple[str, ...] = ()  # on doubtful readings of its file

    def fingerprint(self) -> str:
        matrix, sides = self.matrix, (self.row_lower, self.row_upper, self.lower, self.upper)
        entries = matrix.indptr, matrix.indices, matrix.data
        return fingerprint(self.cost, *entries, *sides, self.integer, [self.constant, self.sense])

    def admits(self, x: Floats) -> bool:
        """Whether `x` meets every row and bound, to the accuracy that solvers promise."""
        values = np.r_[x, self.matrix @ x]
        room = 1e-6 + 1e-9 * np.r_[abs(x), abs(self.matrix) @ abs(x)]
        low, high = np.r_[self.lower, self.row_lower], np.r_[self.upper, self.row_upper]
        return bool(((values >= low - room) & (values <= high + room)).all())


def program(
    cost: Any,
    matrix: Any,
    rows: tuple[Any, Any],
    bounds: tuple[Any, Any],
    integer: Any,
    constant: float = 0.0,
    maximize: bool = False,
    notes: tuple[str, ...] = (),
) -> Program:
    """Check the parts, and put them in the one form that the engines know."""
    cost = np.array(cost, dtype=float)
    matrix = sparse.csc_array(matrix, dtype=float, copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    if cost.size == 0:
        raise InputError("the model has no variables")
    if cost.shape != matrix.shape[1:]:
        raise InputError(f"the model has {cost.size} costs for {matrix.shape[1]} columns")
    if not (abs(np.r_[cost, constant]) < _INFINITE).all():
        raise InputError("the objective has a coefficient that is infinite or not a number")
    if not (abs(matrix.data) < _LARGEST_COEFFICIENT).all():
        raise InputError(f"a coefficient is not a number below {_LARGEST_COEFFICIENT:g}")
    integer = np.broadcast_to(integer, cost.shape).astype(bool)
    lower, upper = _sides(bounds, cost.size)
    lower[integer] = np.ceil(lower[integer] - WHOLE)
    upper[integer] = np.floor(upper[integer] + WHOLE)
    sense = -1.0 if maximize else 1.0
    sides = *_sides(rows, matrix.shape[0]), lower, upper
    return Program(sense * cost, matrix, *sides, integer, sense * constant, sense, notes)


def from_milp(arguments: Mapping[str, Any]) -> Program:
    """The program that `scipy.optimize.milp(**arguments)` solves."""
    from scipy.optimize import Bounds, LinearConstraint

    if "c" not in arguments or set(arguments) - {"c", "integrality", "bounds", "constraints"}:
        raise InputError("a model needs the key c, and may have integrality, bounds, constraints")
    given = {key: value for key, value in arguments.items() if value is not None}
    bounds, parts = given.get("bounds", Bounds(0, np.inf)), given.get("constraints", [])
    parts = [parts] if isinstance(parts, LinearConstraint) else list(parts)
    if not isinstance(bounds, Bounds) or not all(isinstance(p, LinearConstraint) for p in parts):
        raise InputError("give bounds as scipy's Bounds, and constraints as LinearConstraint")
    if not np.isin(given.get("integrality", 0), (0, 1)).all():
        raise InputError("semicontinuous variables are not supported")
    try:
        blocks = [sparse.csr_array((0, len(given["c"])))] + [sparse.csr_array(p.A) for p in parts]
        rows = np.hstack([[], *(p.lb for p in parts)]), np.hstack([[], *(p.ub for p in parts)])
        integer = given.get("integrality", 0)
        return program(given["c"], sparse.vstack(blocks), rows, (bounds.lb, bounds.ub), integer)
    except (TypeError, ValueError) as error:
        raise InputError(f"the model's parts do not fit together: {error}") from error


def _sides(pair: tuple[Any, Any], count: int) -> tuple[Floats, Floats]:
    low, high = (np.broadcast_to(side, count).astype(float) for side in pair)
    if not ((low < _INFINITE) & (high > -_INFINITE)).all():
        raise InputError("a bound is not a number, or is infinite on the wrong side")
    return np.where(low <= -_INFINITE, -np.inf, low), np.where(high >= _INFINITE, np.inf, high)
