"""Duals as the bounds see them: losses in [0, 1], in an order unrelated to their values."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from dualtune.errors import InputError
from dualtune.learn.optimum import Survey, survey_mean
from dualtune.piecewise.dual import (
    Dual,
    Floats,
    Interval,
    Parameter,
    checked_interval,
    common_domain,
)
from dualtune.piecewise.ops import check_within

_CELLS = 1024
_CELLS_READ, _CELLS_HELD = 128, 16  # at once: reading is quick in bulk, and holding takes copies


@dataclass(frozen=True)
class Sample:
    duals: tuple[Dual | None, ...]  # None is an instance whose dual is unknown
    domain: Interval
    value_range: Interval
    maximize: bool
    seed: int = 0
    choices: tuple[str, ...] = ()  # a finite list, if it is one: choice k is the piece [k, k + 1)
    # The family's bounds for the largest instance, as natural logarithms.
    log_pieces: float | None = None
    log_crossings: float | None = None

    @classmethod
    def shuffled(
        cls,
        duals: Iterable[Dual | None],
        value_range: Interval,
        maximize: bool,
        seed: int,
        choices: Sequence[str] = (),
    ) -> Self:
        """Check the duals, and put them in the order for betting.

        They are sorted first, so that the order in which they came leaves no trace. With
        `choices` they are not: a few cells have no slack for what sorting costs `betting_order`.
        """
        given = list(duals)
        value_range = checked_interval(value_range, "the value range")
        known = [dual for dual in given if dual is not None]
        if not known:
            raise InputError("there is no dual to certify")
        if not all(isinstance(dual, Dual) for dual in known) or len(set(map(type, known))) > 1:
            raise InputError("duals must be dual functions of one kind, such as Steps")
        domain = common_domain(known)
        for number, dual in enumerate(given):
            if dual is not None:
                check_within(dual, value_range, f"dual {number}")
        keyed = [(b"\0" if dual is None else dual._digest(), dual) for dual in given]
        if not choices:
            keyed.sort(key=lambda pair: pair[0])
        order = betting_order([digest for digest, _ in keyed], seed)
        ordered = tuple(keyed[index][1] for index in order)
        return cls(ordered, domain, value_range, bool(maximize), int(seed), tuple(choices))

    def __len__(self) -> int:
        return len(self.duals)

    @cached_property
    def known(self) -> list[Dual]:
        return [dual for dual in self.duals if dual is not None]

    @property
    def failed_share(self) -> float:
        return (len(self) - len(self.known)) / len(self)

    @cached_property
    def edges(self) -> Floats:
        """Of the cells, which depend on the domain alone."""
        return np.unique(np.linspace(*self.domain, (len(self.choices) or _CELLS) + 1))

    @cached_property
    def survey(self) -> Survey:
        return survey_mean(self.duals, self.value_range, self.maximize, self.edges)

    @property
    def span(self) -> float:
        return self.value_range[1] - self.value_range[0]

    @property
    def best(self) -> float:
        return self.value_range[self.maximize]

    @property
    def worst(self) -> float:
        return self.value_range[not self.maximize]

    def loss(self, values: Floats) -> Floats:
        return np.clip((values - self.best) / (self.worst - self.best), 0, 1)

    def value(self, losses: Floats) -> Floats:
        return (1 - losses) * self.best + losses * self.worst  # exact at both ends

    def values_at(self, points: Sequence[Parameter]) -> Floats:
        """A row for each point and a column for each instance. NaN is a failure."""
        at, unknown = np.array(points, dtype=float), np.full(len(points), np.nan)
        return np.array([unknown if dual is None else dual(at) for dual in self.duals]).T

    def cell_losses(self, edges: Floats) -> Iterator[tuple[Floats, Floats]]:
        """The least and the greatest loss, a few cells at a time: a row for each cell."""
        held = np.empty((len(self), 2, min(len(edges) - 1, _CELLS_READ)))
        unknown = np.array(self.value_range)[:, None]
        for start in range(0, len(edges) - 1, _CELLS_READ):
            some = edges[start : start + _CELLS_READ + 1]
            read = held[:, :, : len(some) - 1]
            for row, dual in enumerate(self.duals):
                read[row] = unknown if dual is None else dual._extremes(some)
            for first in range(0, len(some) - 1, _CELLS_HELD):
                block = np.ascontiguousarray(read[:, :, first : first + _CELLS_HELD])
                low, high = self.loss(np.ascontiguousarray(block.transpose(1, 2, 0)))
                yield (high, low) if self.maximize else (low, high)


def betting_order(digests: Sequence[bytes], seed: int) -> NDArray[np.intp]:
    """A shuffle that the seed and the whole sequence decide together.

    Most users keep the default seed, so the luck of one shuffle must not come back with every
    sample. That takes many possible sequences: once sorted, N results of 0 or 1 make only N + 1.
    """
    content = hashlib.sha256(b"".join(digests)).digest()
    return np.random.default_rng([seed, int.from_bytes(content, "big")]).permutation(len(digests))
