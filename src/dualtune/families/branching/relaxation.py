"""What a search asks of an engine: solve a node's LP, and probe its candidates."""

import math
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from dualtune.jit import cached_njit
from dualtune.piecewise.dual import Floats

# A basis holds one of these for each variable, and then for each row.
AT_LOWER, BASIC, AT_UPPER = 0, 1, 2
Basis = NDArray[np.int8]

# A node is the bounds that branching has changed. Each row holds a variable, 0 for its lower or
# 1 for its upper bound, and the new value.
ROOT = np.empty((0, 3))


class Relaxation(NamedTuple):
    """A node's LP. With neither a basis nor a solution, it is infeasible or past the cutoff."""

    bound: float
    basis: Basis | None = None  # if the node can be branched on
    solution: Floats | None = None  # if it is integral


class Probes(NamedTuple):
    """A node's candidates in rising order, their LP values, and the drops of their children."""

    variables: NDArray[np.int64]
    values: Floats
    down: Floats  # infinite where the child is infeasible
    up: Floats


class Engine(Protocol):
    """Each answer depends on the arguments alone, whatever was asked before."""

    def relax(self, fixings: Floats, start: Basis | None, cutoff: float) -> Relaxation:
        """Solve from the parent's basis. An unbounded root has a bound of minus infinity."""

    def probe(self, fixings: Floats, relaxation: Relaxation) -> Probes: ...


def cutoff_for(objective: float) -> float:
    """A node is worth branching on only if its bound is below this."""
    return objective - 1e-9 * max(1.0, abs(objective)) if math.isfinite(objective) else objective


@cached_njit
def child_fixings(fixings: Floats, variable: int, value: float, up: bool) -> Floats:
    side = 0 if up else 1
    child = np.empty((len(fixings) + 1, 3))
    kept = 0
    for row in range(len(fixings)):
        if fixings[row, 0] != variable or fixings[row, 1] != side:
            for part in range(3):
                child[kept, part] = fixings[row, part]
            kept += 1
    child[kept, 0] = variable
    child[kept, 1] = side
    child[kept, 2] = np.ceil(value) if up else np.floor(value)
    return child[: kept + 1]
