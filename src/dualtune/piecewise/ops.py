"""What the package does with duals.

These are functions because every plain method of `Steps` and `Quadratics` is public, and so is
promised for ever. Each kind of dual implements them as underscored methods, which only this module
calls. `Dual` documents them.
"""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from dualtune.piecewise.dual import Dual, Floats, Interval, Optimum, check_values
from dualtune.piecewise.steps import Steps

Kind = TypeVar("Kind", bound=Dual)


def arrays(dual: Dual) -> dict[str, Floats]:
    return dual._arrays()


def digest(dual: Dual) -> bytes:
    return dual._digest()


def merged(dual: Kind) -> Kind:
    return dual._merged()


def affine(dual: Kind, scale: float, shift: float) -> Kind:
    return dual._affine(scale, shift)


def total(duals: Sequence[Kind]) -> Kind:
    return type(duals[0])._total(duals)


def extremes(dual: Dual, edges: Floats) -> tuple[Floats, Floats]:
    return dual._extremes(edges)


def value_span(dual: Dual) -> Interval:
    return dual._value_span()


def optimum(dual: Dual, maximize: bool) -> Optimum:
    return dual._optimum(maximize)


def usable(steps: Steps, domain: Interval) -> NDArray[np.bool_]:
    return steps._usable(domain)


def jumps(dual: Dual) -> Floats:
    return dual._jumps()


def lipschitz(dual: Dual) -> float:
    return dual._lipschitz()


def step_bounds(dual: Dual, gap: float) -> tuple[Steps, Steps]:
    """Step functions below and above a dual, on shared breakpoints, at most `gap` apart."""
    if isinstance(dual, Steps):
        return dual, dual
    edges, least, most = dual._step_bounds(gap)
    return Steps(edges, least), Steps(edges, most)


def check_within(dual: Dual, value_range: Interval, name: str) -> None:
    check_values(*value_span(dual), value_range, name)
