"""The exponential mechanism in whole numbers and fractions, since floating point leaks."""

import math
import secrets
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction

import numpy as np

from dualtune.piecewise.dual import Dual, Floats, Interval

UNITS = 2**20  # a loss is rounded to a whole number of 1/UNITS

# Gives a uniform whole number from 0 up to, but without, its argument.
RandBelow = Callable[[int], int]


def total_losses(
    duals: Iterable[Dual | None], points: Floats, value_range: Interval, maximize: bool
) -> list[int]:
    """The exact sum at each point. Each instance adds from 0 to UNITS, whatever its values."""
    best, worst = value_range[::-1] if maximize else value_range
    totals = np.zeros(len(points), dtype=np.int64)
    for dual in duals:
        with np.errstate(all="ignore"):
            losses = 1.0 if dual is None else (dual(points) - best) / (worst - best)
        totals += np.rint(np.fmax(np.fmin(losses, 1), 0) * UNITS).astype(np.int64)
    return totals.tolist()


def exponents(totals: Sequence[int], privacy: float) -> list[Fraction]:
    """Point i is drawn with probability ∝ exp(-exponents[i])."""
    least, scale = min(totals), Fraction(privacy) / (2 * UNITS)
    return [scale * (total - least) for total in totals]


def draw(exponents: Sequence[Fraction], randbelow: RandBelow = secrets.randbelow) -> int:
    while True:
        index = randbelow(len(exponents))
        if _exponential_coin(exponents[index], randbelow):
            return index


def _exponential_coin(exponent: Fraction, randbelow: RandBelow) -> bool:
    """True with probability exp(-exponent), exactly.

    For x ≤ 1, toss coins with odds x/1, x/2, ... The first to fail is an odd one with probability
    1 - x + x²/2 - ... = exp(-x).
    """
    while exponent > 0:
        part = min(exponent, Fraction(1))
        tosses = 1
        while randbelow(part.denominator * tosses) < part.numerator:
            tosses += 1
        if tosses % 2 == 0:
            return False
        exponent -= part
    return True


def gap_bound(points: int, instances: int, privacy: float, delta: float) -> float:
    """With probability 1 - delta, the mean loss is within this of the best point's."""
    return min(1.0, 2 * math.log(points / delta) / (privacy * instances) + 1 / UNITS)
