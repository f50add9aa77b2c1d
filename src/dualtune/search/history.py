"""The runs so far. A draw is an instance with a seed, which the search knows only by number."""

import math
from array import array
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dualtune.space.parameters import Configuration

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

_COLUMNS = 4


class Runs(NamedTuple):
    """One entry for each run."""

    configuration: Indices
    draw: Indices
    cost: Floats  # NaN after a failure
    capped: NDArray[np.bool_]  # it was stopped, so its true cost is higher
    order: Indices  # how many runs ended before it


class History:
    def __init__(self, most_draws: float) -> None:
        self.most_draws = most_draws  # infinite if seeds make ever new ones
        self.configurations: list[Configuration] = []
        self.costs: list[dict[int, float]] = []  # of each configuration, by draw
        self.started: list[set[int]] = []  # its draws, with those still running
        self.disqualified: set[int] = set()
        self.finished: set[int] = set()  # those of which a run has
        self.solved: dict[int, float] = {}  # the least cost of each draw on which a run finished
        self.draws = 0
        self._numbers: dict[frozenset[Any], int] = {}
        self._table = array("d")

    def __len__(self) -> int:
        return len(self._table) // _COLUMNS

    def number(self, configuration: Configuration) -> int:
        key = frozenset(configuration.items())
        if key not in self._numbers:
            self._numbers[key] = len(self.configurations)
            self.configurations.append(configuration)
            self.costs.append({})
            self.started.append(set())
        return self._numbers[key]

    def can_run(self, number: int) -> bool:
        return number not in self.disqualified and len(self.started[number]) < self.most_draws

    def start(self, number: int, draw: int) -> None:
        self.started[number].add(draw)
        self.draws = max(self.draws, draw + 1)

    def add(self, number: int, draw: int, cost: float, capped: bool) -> None:
        self.start(number, draw)
        self.costs[number][draw] = cost
        self._table.extend((number, draw, cost, capped))
        if not capped and not math.isnan(cost):
            self.finished.add(number)
            self.solved[draw] = min(cost, self.solved.get(draw, cost))

    def runs(self, numbers: Indices) -> Runs:
        """The runs of these configurations, which it renumbers by their place in `numbers`."""
        table = np.array(self._table).reshape(-1, _COLUMNS)
        place = np.full(len(self.configurations), -1)
        place[numbers] = np.arange(len(numbers))
        places = place[table[:, 0].astype(np.intp)]
        order = np.flatnonzero(places >= 0)
        table, places = table[order], places[order]
        wrong = np.isin(numbers, list(self.disqualified))[places]
        cost = np.where(wrong, np.nan, table[:, 2])
        return Runs(places, table[:, 1].astype(np.intp), cost, (table[:, 3] > 0) & ~wrong, order)
