"""Draws of like length, since what speeds up easy instances may slow down hard ones."""

import math

import numpy as np

from dualtune.search.draws import Draws, centre
from dualtune.search.history import Floats, History
from dualtune.search.observations import TIERS

TOP = TIERS - 1
TIER_RATIO = 6  # of the times in neighbouring tiers
BY_COUNT = 0.25  # the share of the aim in which instances count alike; the rest is total time
_LEAST_PRICE = 1 / 2000  # of a run, as a share of the search's seconds
_SHARED = 1.5  # times the root of a tier's runs is how many draws its configurations share
_TRIES = 3  # runs of a draw that may all tell nothing before it is left alone
_WIDE_GAP = 0.1  # a wider one leaves no more room to gain
_SPREADS = 0.15, 0.45  # of an even and an uneven family: the times' variance over their mean square
_TELLING = 10  # solved instances of the top tier, which halve the doubt about harder ones


class Tiers:
    def __init__(self, history: History, draws: Draws, sample: bool) -> None:
        self._history, self._draws, self._sample = history, draws, sample
        self.shares: Floats = np.eye(TIERS)[TOP]  # of each tier in the aim
        # From 0 to 1: how far the total time rests on hard instances of which few were solved.
        self.unexplored = 0.0
        self._by_draw: dict[int, int] = {}
        self._by_instance: dict[int, int] = {}  # for a draw that has no size yet
        self._pools: list[list[int]] = [[] for _ in range(TIERS)]  # the most useful first
        self._prices: Floats = np.ones(TIERS)
        self._runs = [0] * TIERS  # that compare with another

    @property
    def main(self) -> int:
        """The tier that counts most."""
        return int(self.shares.argmax())

    @property
    def main_runs(self) -> int:
        return self._runs[self.main]

    @property
    def blind(self) -> bool:
        """Whether no run has told anything of the tier that counts most."""
        return not any(map(self._draws.informative, self._pools[self.main]))

    def of(self, draw: int) -> int:
        """An instance that has not been run counts as hard."""
        return self._by_draw.get(draw, self._by_instance.get(draw % self._draws.instances, TOP))

    def arrange(self, sizes: dict[int, float]) -> None:
        """Sort the draws into tiers. The top one lies around those that take most of the time."""
        draws = self._draws
        current = draws.measure(sizes)
        times, solved = np.array([draws.sizes[k] for k in current]), np.array([*current.values()])
        telling = solved | (draws.by_gaps & np.array([draws.informative(k) for k in current]))
        top = centre(times[telling] if draws.finishing else times)
        steps = np.log(np.array([*draws.sizes.values()]) / top) / math.log(TIER_RATIO)
        tiers = np.clip(TOP + np.round(steps), 0, TOP).astype(int)
        self._by_draw = dict(zip(draws.sizes, tiers.tolist(), strict=True))
        self._by_instance = {k % draws.instances: self._by_draw[k] for k in sorted(draws.sizes)}
        tier = np.array([self._by_draw[k] for k in current])
        totals, counts = np.bincount(tier, times, TIERS), np.bincount(tier, minlength=TIERS)
        self.shares = (1 - BY_COUNT) * totals / totals.sum() + BY_COUNT * counts / len(tier)
        self._prices = _LEAST_PRICE + totals / np.maximum(counts, 1) / draws.seconds
        unevenness = float(np.interp(times.var() / np.mean(times**2), _SPREADS, (0, 1)))
        known = np.count_nonzero(solved & (tier == TOP))
        self.unexplored = self._sample * unevenness / (1 + known / _TELLING)
        self._pools, self._runs = [[] for _ in range(TIERS)], [0] * TIERS
        for draw in sorted(self._by_draw, key=self._usefulness):
            pool = self._pools[self._by_draw[draw]]
            self._runs[self._by_draw[draw]] += max(draws.runs[draw] - 1, 0)
            if draw in self._history.solved or self._worth_its_limit(draw, pool):
                pool.append(draw)

    def _usefulness(self, draw: int) -> tuple[bool, float, int]:
        """Where little finishes, wide gaps decide the mean, and leave most room to gain."""
        gap = 0 if self._draws.finishing else self._draws.first_gaps.get(draw, _WIDE_GAP)
        return not self._draws.informative(draw), -min(gap, _WIDE_GAP), draw

    def _worth_its_limit(self, draw: int, pool: list[int]) -> bool:
        """An unsolved draw that has told nothing gets a few tries, if none has told more."""
        draws = self._draws
        if not draws.by_gaps or draws.superseded(draw) or draw not in self._history.costed:
            return False
        better = draws.finishing or bool(pool and draws.informative(pool[0]))
        return draws.informative(draw) or (draws.runs[draw] < _TRIES and not better)

    def counts(self, number: int) -> Floats:
        """A configuration's runs in each tier."""
        tiers = np.fromiter(map(self.of, self._history.started[number]), np.intp)
        return np.bincount(tiers, minlength=TIERS).astype(np.float64)

    def due(self, number: int) -> list[int]:
        """The tiers, by how much another run would tell for its price."""
        merits = self.shares / (self.counts(number) + 1) / self._prices
        return [tier for tier in np.argsort(-merits).tolist() if tier == TOP or merits[tier]]

    def next_for(self, number: int, rng: np.random.Generator) -> int | None:
        done = self._history.started[number]
        for tier in self.due(number):
            pool, shared = self._pools[tier], self._shared(tier)
            if left := [draw for draw in pool[:shared] if draw not in done]:
                return left[rng.integers(len(left))]
            if left := [draw for draw in pool[shared:] if draw not in done]:
                return left[0]
            if (another := self._another(tier)) is not None:
                return another
        if (draw := self._draws.unused()) is not None:
            return draw
        return next((each for each in self._draws.limits if each not in done), None)

    def lacking(self) -> int | None:
        """A new draw, if a tier has too few for its runs."""
        for tier, pool in enumerate(self._pools):
            if len(pool) < self._shared(tier) and (another := self._another(tier)) is not None:
                return another
        return None

    def _shared(self, tier: int) -> int:
        """With few draws, each one's effect is well known. With many, none is fitted too well."""
        return max(1, round(_SHARED * math.sqrt(self._runs[tier]) - 2))

    def _another(self, tier: int) -> int | None:
        """A new instance, or else one of this tier with a new seed."""
        draws = self._draws
        useful = list(filter(draws.informative, self._pools[tier]))
        if not useful:
            return None
        if draws.unseen:
            return draws.unused()
        draw = min(draws.latest[each % draws.instances] for each in useful) + draws.instances
        if draw >= self._history.most_draws:
            return None
        self._pools[tier].append(draw)
        return draws.open(draw)
