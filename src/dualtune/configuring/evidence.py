"""What a look's pairs prove. docs/reference/configure.md has the statements."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from dualtune.bounds import sequential
from dualtune.configuring.pairs import Pair
from dualtune.configuring.record import Look
from dualtune.targets.cost import Cost, Objective

# Of δ. Those of the statements that do not apply go to the others.
_SHARES = {"most wins": 0.4, "hard gain": 0.4, "wins": 0.1, "mean": 0.1}
TRIVIAL = 0.1  # times below this share of the baseline's mean hardly count for the hard gain
_TRIVIAL_GAP = 0.001
_GAP_RATIO = 4  # of two gaps, which counts as a halving of time. Gaps vary far more than times.
LEAST_SHIFT = 1e-9
_HOPELESS = 0.1  # of a bettor's wealth who expects 70% wins
_MOST_ESTIMATED = 1000  # pairs. A gain that takes more to prove is as good as none.


@dataclass(frozen=True)
class Evidence:
    pairs: list[Pair]
    cost: Cost
    look: Look
    delta: float

    @cached_property
    def wins(self) -> int:
        return sum(pair.lead > 0 for pair in self.pairs)

    @cached_property
    def losses(self) -> int:
        return sum(pair.lead < 0 for pair in self.pairs)

    @cached_property
    def width(self) -> float | None:
        """Of the range of costs."""
        bounds = self.cost.bounds(self.look.limit)
        return bounds[1] - bounds[0] if bounds else None

    @cached_property
    def shift(self) -> float:
        return self.look.shift or self._shifts[-1] or LEAST_SHIFT

    @property
    def most_wins(self) -> bool:
        return self._passes("most wins", sequential.win_evidence(self.wins, self.losses))

    @property
    def hard_gain(self) -> bool:
        """Whether the choice is faster on balance, with hard instances counting most.

        Two solves that both reach the limit compare by their gaps.
        """
        return self._passes("hard gain", sequential.gain_evidence(self._log_gains()))

    @property
    def mean_gain(self) -> bool:
        return self._passes("mean", sequential.gain_evidence(self._gains()))

    @property
    def better(self) -> bool:
        return self.most_wins or self.hard_gain or self.mean_gain

    @property
    def worse(self) -> bool:
        """The same tests with the sides exchanged. A stopped baseline may be endlessly slow."""
        known = [pair for pair in self.pairs if not pair.baseline.stopped]
        losses = sum(pair.lead < 0 for pair in known)
        wins = sum(pair.lead > 0 for pair in known) + len(self.pairs) - len(known)
        exchanged = [
            Pair(name, theirs._replace(cost=None) if theirs.stopped else theirs, ours)
            for name, ours, theirs in self.pairs
        ]
        other = Evidence(exchanged, self.cost, self.look, self.delta)
        return (
            self._passes("most wins", sequential.win_evidence(losses, wins))
            or self._passes("hard gain", sequential.gain_evidence(self._log_gains(exchanged)))
            or other.mean_gain
        )

    @property
    def hopeless(self) -> bool:
        wealth = self.wins * math.log(1.4) + self.losses * math.log(0.6)
        return wealth <= math.log(_HOPELESS) and sequential.gain_evidence(self._log_gains()) <= 0

    @property
    def wins_at_least(self) -> float:
        bound = sequential.wins_at_least(self.wins, self.losses, self._levels["wins"])
        return max(bound, 0.5 * self.most_wins)

    @property
    def gain_at_least(self) -> float | None:
        if self.width is None:
            return None
        shares = [(gain + 1) / 2 for gain in self._gains()]
        return self.width * (2 * sequential.mean_at_least(shares, self._levels["mean"]) - 1)

    @cached_property
    def ratios(self) -> list[float] | None:
        """Baseline / choice, or None if the costs are not the kind that has a ratio."""
        costs = [each.cost for pair in self.pairs for each in (pair.baseline, pair.choice)]
        if (
            self.cost.maximize
            or isinstance(self.cost, Objective)
            or min(filter(None, [*costs, *(self.cost.bounds(None) or ())]), default=0) < 0
            or costs[1::2].count(0) > len(self.pairs) / 4
        ):
            return None
        # A ratio that is unknown or infinite counts as no more than is sure.
        return [
            float(pair.lead >= 0) if not pair.costs or not pair.costs[1] else _ratio(*pair.costs)
            for pair in self.pairs
        ]

    @property
    def speedup_at_least(self) -> float | None:
        return sequential.median_at_least(self.ratios or [], self._levels["most wins"])

    def mean_bounds(self) -> tuple[float, float] | None:
        """On the choice's own mean. A failure counts as the worst cost."""
        if not (bounds := self.cost.bounds(self.look.limit)):
            return None
        low, high = bounds
        shares = [(self._charged(pair.choice.cost) - low) / (high - low) for pair in self.pairs]
        below, above = (
            sequential.mean_at_least(each, self.delta / 2)
            for each in (shares, [1 - share for share in shares])
        )
        return low + (high - low) * below, high - (high - low) * above

    def pairs_needed(self) -> int | None:
        """About how many pairs like these would prove a gain. None if no sensible number would."""
        size, logs = len(self.pairs), self._log_gains()
        for times in (1.25**step for step in range(1, 60)):
            if not 0 < size * times <= _MOST_ESTIMATED:
                break
            wins = sequential.win_evidence(self.wins * times, self.losses * times)
            hard = sequential.gain_evidence(logs, times)
            if self._passes("most wins", wins) or self._passes("hard gain", hard):
                return math.ceil(size * times)
        return None

    @cached_property
    def _levels(self) -> dict[str, float]:
        applies = {"hard gain": self.cost.cappable, "mean": self.width is not None}
        shares = {name: share for name, share in _SHARES.items() if applies.get(name, True)}
        return {name: self.delta * share / sum(shares.values()) for name, share in shares.items()}

    @cached_property
    def _shifts(self) -> list[float | None]:
        """For each pair and one more. Where no search has set it, the earlier rounds do."""
        if self.look.shift:
            return [self.look.shift] * (len(self.pairs) + 1)
        totals = list(accumulate((pair.baseline.cost or 0.0 for pair in self.pairs), initial=0.0))
        earlier = [place - place % self.look.round for place in range(len(totals))]
        return [max(TRIVIAL * totals[n] / n, LEAST_SHIFT) if n else None for n in earlier]

    def _passes(self, name: str, evidence: float) -> bool:
        return name in self._levels and evidence >= -math.log(self._levels[name])

    def _log_gains(self, pairs: list[Pair] | None = None) -> list[float]:
        gains = []
        for pair, shift in zip(pairs or self.pairs, self._shifts, strict=False):
            if shift is None or not self.cost.cappable:
                continue
            (before, after), base = pair.costs or (0, 0), 2
            if gaps := pair.gaps_at_limit:
                (before, after), shift, base = gaps, _TRIVIAL_GAP, _GAP_RATIO
            gain = math.log((before + shift) / (after + shift), base)
            gains.append(-1 if _only_choice_lacks(pair) else min(max(gain, -1), 1))
        return gains

    def _gains(self) -> list[float]:
        """As shares of the range. A failure of the baseline is no gain."""
        if self.width is None:
            return []
        sign = (-1 if self.cost.maximize else 1) / self.width
        return [
            0 if before is None else max(sign * (before - self._charged(after)), -1)
            for before, after in ((pair.baseline.cost, pair.choice.cost) for pair in self.pairs)
        ]

    def _charged(self, cost: float | None) -> float:
        low, high = self.cost.bounds(self.look.limit) or (0, 0)
        return (low if self.cost.maximize else high) if cost is None else cost


def _ratio(before: float, after: float) -> float:
    return min(before / after, 1e300)


def _only_choice_lacks(pair: Pair) -> bool:
    return pair.choice.cost is None and pair.baseline.cost is not None
