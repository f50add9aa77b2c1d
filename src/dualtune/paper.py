"""The printed bounds of Balcan, Sandholm and Vitercik, "Refined bounds for algorithm
configuration: the knife-edge of dual class approximability" (ICML 2020), as plain functions.

Losses lie in [0, 1]. `instances` is the paper's N, `pieces` its j, `variables` its n and `cap`
its κ.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from dualtune.bounds import formulas
from dualtune.checks import check_at_least, check_share
from dualtune.errors import InputError
from dualtune.piecewise.dual import frozen_floats

__all__ = ["equation_2", "equation_3", "equation_4", "equation_5", "instances_needed"]

_MOST_PIECES = 1600
_SLACK = 1 / 40


def __dir__() -> list[str]:
    return __all__


def equation_2(instances: float, variables: int, cap: float, delta: float = 0.01) -> float:
    """The worst-case bound for branch and bound with trees capped at `cap` nodes.

    It holds for a sample of `instances` programs with up to `variables` variables, except with
    probability `delta`.
    """
    check_at_least(1, instances=instances, variables=variables, cap=cap)
    check_share(delta, "delta")
    return formulas.from_pieces(instances, 2 * (cap + 1) * math.log(variables), delta)


def equation_3(instances: float, pieces: int, error: float, delta: float = 0.01) -> float:
    """The bound through approximations with `pieces` pieces, whose mean L∞ error is `error`.

    It holds for a sample of size `instances`, except with probability `delta`.
    """
    check_at_least(1, instances=instances, pieces=pieces)
    check_at_least(0, error=error)
    check_share(delta, "delta")
    return float(formulas.srm(instances, float(pieces), error, delta))


def equation_4(instances: float, errors: ArrayLike) -> float:
    """Equation 3 at its best piece count, from `errors`: the mean errors for 1, 2, … pieces.

    Its constants hold for δ = 0.01 and means over 6,000 instances. Counts above 1,600 are not
    used.
    """
    check_at_least(1, instances=instances)
    means = frozen_floats(errors, "errors")
    if means.ndim != 1 or not len(means) or means.min() < 0:
        raise InputError("errors must be a list of numbers of at least 0, one for each piece count")
    means = means[:_MOST_PIECES]
    return float(formulas.srm(instances, np.arange(1, len(means) + 1), means + _SLACK, 0.005).min())


def equation_5(error: float) -> float:
    """A bound on the true mean error from its mean over 6,000 instances.

    It holds for all piece counts up to 1,600 together, with probability 0.995.
    """
    check_at_least(0, error=error)
    return error + _SLACK


def instances_needed(bound: Callable[[int], float], epsilon: float) -> int | None:
    """The least N from 2 on with `bound(N) <= epsilon`, or None if no N up to 10³⁰ has it."""
    check_share(epsilon, "epsilon")
    return formulas.invert(bound, epsilon)
