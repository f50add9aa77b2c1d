"""The runs so far. A draw is an instance with a seed, which the search knows only by number."""

import math
from array import array
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dualtune.space.parameters import Configuration

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

_SAME_GAP = 0.01  # the share by which one run of a search may get further than another


class Feedback(NamedTuple):
    """What a run tells the search. Lower is better."""

    cost: float  # NaN after a failure
    stopped: bool = False  # the cost is a time that it reached, so its true time is longer
    gap: float = 0.0  # that a solver had left then


class Runs(NamedTuple):
    """One entry for each run."""

    configuration: Indices
    draw: Indices
    cost: Floats
    stopped: NDArray[np.bool_]
    gap: Floats


class History:
    def __init__(self, most_draws: float) -> None:
        self.most_draws = most_draws  # infinite if seeds make ever new ones
        self.configurations: list[Configuration] = []
        self.results: list[dict[int, Feedback]] = []  # of each configuration, by draw
        self.started: list[set[int]] = []  # its draws, with those still running
        self.disqualified: set[int] = set()
        self.measured: set[int] = set()  # those with a run that finished or left a gap
        self.solved: dict[int, float] = {}  # the least cost of each draw on which a run finished
        self.costed: set[int] = set()  # the draws on which not every run failed
        self._numbers: dict[frozenset[Any], int] = {}
        self._table = array("d")

    def __len__(self) -> int:
        return len(self._table) // len(Runs._fields)

    def number(self, configuration: Configuration) -> int:
        key = frozenset(configuration.items())
        if key not in self._numbers:
            self._numbers[key] = len(self.configurations)
            self.configurations.append(configuration)
            self.results.append({})
            self.started.append(set())
        return self._numbers[key]

    def can_run(self, number: int) -> bool:
        return number not in self.disqualified and len(self.started[number]) < self.most_draws

    def echoes(self, number: int) -> set[int]:
        """The others that mostly left the very same gap, so that their changes did nothing."""
        theirs, found = self.results[number], set()
        draws = [draw for draw, result in theirs.items() if result.stopped and 0 < result.gap < 1]
        for other, ours in enumerate(self.results if draws else []):
            shared = [draw for draw in draws if draw in ours]
            same = sum(math.isclose(ours[k].gap, theirs[k].gap, rel_tol=_SAME_GAP) for k in shared)
            if other != number and 2 * same > len(ours):
                found.add(other)
        return found

    def add(self, number: int, draw: int, result: Feedback) -> None:
        self.started[number].add(draw)
        self.results[number][draw] = result
        self._table.extend((number, draw, *result))
        if math.isnan(result.cost) or number in self.disqualified:
            return
        self.costed.add(draw)
        if not result.stopped:
            self.measured.add(number)
            self.solved[draw] = min(result.cost, self.solved.get(draw, math.inf))
        elif result.gap:
            self.measured.add(number)

    def disqualify(self, number: int) -> None:
        """Its runs now count as failures, so they solve no draw."""
        self.disqualified.add(number)
        others = [each for k, each in enumerate(self.results) if k not in self.disqualified]
        self.solved = {}
        for draw, (cost, stopped, _) in (pair for results in others for pair in results.items()):
            if not stopped and not math.isnan(cost):
                self.solved[draw] = min(cost, self.solved.get(draw, math.inf))

    def runs(self, numbers: Indices) -> Runs:
        """The runs of these configurations, which it renumbers by their place in `numbers`."""
        table = np.array(self._table).reshape(-1, len(Runs._fields))
        place = np.full(len(self.configurations), -1)
        place[numbers] = np.arange(len(numbers))
        places = place[table[:, 0].astype(np.intp)]
        (_, draw, cost, stopped, gap), places = table[places >= 0].T, places[places >= 0]
        wrong = np.isin(numbers, list(self.disqualified))[places]
        cost = np.where(wrong, np.nan, cost)
        return Runs(places, draw.astype(np.intp), cost, (stopped > 0) & ~wrong, gap)
