"""Which draws are in use, how long a run may take on each, and what their runs have shown.

Draw k is instance k modulo their number. A draw keeps the limit that it came in with, so its
unfinished runs compare by their gaps. An instance gets a longer limit by way of a new draw.
"""

import math
from collections import Counter
from itertools import count

import numpy as np

from dualtune.search.history import Feedback, Floats, History

FIRST_LIMIT, _LAST_LIMIT = 1 / 50, 1 / 4  # shares of the search's seconds
UNTIMED_LIMIT = 60.0  # the first one, if the budget is a number of runs and there is no limit
_DOUBLINGS = 4  # of the limit, over the whole search
_NEARLY = 1.5  # a limit within this factor of the longest becomes that
_ROOM = 3  # a limit is at least so many times that of the instances that count most
_MANY_UNFINISHED = 0.15  # of the instances. Fewer are worth finishing with longer limits.


class Draws:
    def __init__(self, history: History, instances: int, limit: float, timed: bool) -> None:
        self._history, self.instances, self._timed = history, instances, timed
        self.longest = limit
        self.seconds, self.progress = math.inf, 0.0  # of the whole search, and the share spent
        self.limits: dict[int, float] = {}  # of every draw in use
        self.latest: dict[int, int] = {}  # each instance's newest draw
        self.sizes: dict[int, float] = {}  # the leader's expected time
        self.runs: Counter[int] = Counter()
        self.first_gaps: dict[int, float] = {}
        self.least_gaps: dict[int, float] = {}
        self.finishing = False  # most instances have been solved
        self.by_gaps = True  # so many have not that their runs are ranked by their gaps
        self._centre = 0.0  # the time of the solved instances that count most

    @property
    def unseen(self) -> bool:
        return len(self.latest) < self.instances

    def tell(self, draw: int, result: Feedback) -> None:
        if draw not in self.limits:
            self.open(draw, result.cost if result.stopped else math.nan)
        if result.gap:
            self.first_gaps.setdefault(draw, result.gap)
            self.least_gaps[draw] = min(result.gap, self.least_gaps.get(draw, 1))
        self.runs[draw] += 1

    def measure(self, sizes: dict[int, float]) -> dict[int, bool]:
        """Take new sizes. It returns a draw of each instance, and whether that has been solved."""
        self.sizes |= sizes
        current = [draw for draw in self.latest.values() if draw in self.sizes] or list(self.sizes)
        finished = {draw % self.instances for draw in self._history.solved}
        solved = [draw for draw in current if draw % self.instances in finished]
        self.finishing = 2 * len(solved) >= len(current)
        self.by_gaps = len(solved) <= (1 - _MANY_UNFINISHED) * len(current)
        times = np.array([self.sizes[draw] for draw in solved])
        self._centre = centre(times) if self.finishing else 0.0
        return {draw: draw % self.instances in finished for draw in current}

    def open(self, draw: int, limit: float | None = None) -> int:
        """A limit of NaN is settled when the draw is next run."""
        newest = self.latest.get(draw % self.instances, draw)
        if limit is None:
            limit = max(self.horizon(growing=not self.finishing), self.limits.get(newest, 0.0))
        self.limits[draw] = limit
        self.latest[draw % self.instances] = max(draw, newest)
        return draw

    def unused(self) -> int | None:
        """The first draw that is not yet in use."""
        draw = next(each for each in count(len(self.latest)) if each not in self.limits)
        draw = next((each for each in range(self.instances) if each not in self.latest), draw)
        return self.open(draw) if draw < self._history.most_draws else None

    def limit(self, draw: int) -> float:
        if math.isnan(self.limits[draw]):
            self.limits[draw] = self.horizon()
        return self.limits[draw]

    def informative(self, draw: int) -> bool:
        return draw in self._history.solved or self.least_gaps.get(draw, 1) < 1

    def superseded(self, draw: int) -> bool:
        return self.limits[draw] < self.limits[self.latest[draw % self.instances]]

    def needs_baseline(self, draw: int) -> bool:
        """Whether only its run can show if the configuration or the instance is the slow one."""
        return draw not in self._history.solved if self.finishing else not self.informative(draw)

    def horizon(self, growing: bool = True) -> float:
        """The limit of a new draw. It also doubles with each run while none tells anything."""
        if not self._timed or (math.isinf(self.seconds) and math.isfinite(self.longest)):
            return self.longest
        first = FIRST_LIMIT * self.seconds if math.isfinite(self.seconds) else UNTIMED_LIMIT
        vain = [self.limits[draw] for draw in self.runs] if not self._history.solved else []
        if vain and not any(map(self.informative, self.runs)):
            first = max([first, *(2 * each for each in vain if not math.isnan(each))])
        limit = first * 2 ** int(_DOUBLINGS * self.progress * growing)
        return self.bounded(max(limit, _ROOM * self._centre))

    def bounded(self, limit: float) -> float:
        limit = min(limit, _LAST_LIMIT * self.seconds)
        return self.longest if _NEARLY * limit > self.longest else limit


def centre(times: Floats) -> float:
    """The typical time of the instance that a second falls into."""
    return math.exp(times @ np.log(times) / times.sum())
