"""What a method proves about one parameter value, in the user's units."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dualtune.piecewise.dual import Floats, Interval, Parameter


@dataclass(frozen=True)
class Band:
    """Bounds on the true mean that hold on all cells together."""

    edges: Floats
    lower: Floats
    upper: Floats

    def cell(self, at: Parameter) -> int:
        return int(np.searchsorted(self.edges[1:-1], at, side="right"))

    def around(self, at: Parameter) -> Interval:
        cell = self.cell(at)
        return float(self.lower[cell]), float(self.upper[cell])


@dataclass(frozen=True)
class Claim:
    """What is to be proven: bounds at `at`, and its gains over other values."""

    at: Parameter
    early: Sequence[Parameter] = ()  # named before the instances were seen
    late: Sequence[Parameter] = ()

    @property
    def points(self) -> list[Parameter]:
        return [self.at, *self.late, *self.early]


@dataclass(frozen=True)
class Pairs:
    """By how much the chosen value beats another on each instance, at the least."""

    differences: Floats  # sorted, and within ±width
    width: float
    level: float  # of each statement about them

    @property
    def mean(self) -> float:
        return math.fsum(self.differences / len(self.differences))

    @property
    def wins(self) -> int:
        return int(np.count_nonzero(self.differences > 0))

    @property
    def losses(self) -> int:
        return int(np.count_nonzero(self.differences < 0))


@dataclass(frozen=True)
class Proof:
    bounds: Interval  # on the true mean at the claimed value
    gains: list[float]  # over the other points of the claim, from `bounds` and theirs
    pairs: Sequence[Pairs | None]  # with those points, where δ also covers paired bounds
    epsilon: float
    band: Band | None
    pieces: int | None = None
    caveats: tuple[str, ...] = ()


def gain_between(chosen: Interval, other: Interval, maximize: bool) -> float:
    """The least by which a mean within `chosen` beats one within `other`."""
    return float(chosen[0] - other[1] if maximize else other[0] - chosen[1])


def together(first: Proof, second: Proof) -> Proof:
    """The best of two proofs. The chances that they are wrong add up."""
    assert first.band and second.band
    return Proof(
        (max(first.bounds[0], second.bounds[0]), min(first.bounds[1], second.bounds[1])),
        list(map(max, first.gains, second.gains)),
        [one or other for one, other in zip(first.pairs, second.pairs, strict=True)],
        min(first.epsilon, second.epsilon),
        Band(
            first.band.edges,
            np.maximum(first.band.lower, second.band.lower),
            np.minimum(first.band.upper, second.band.upper),
        ),
        min(first, second, key=lambda proof: proof.epsilon).pieces,
        first.caveats + second.caveats,
    )
