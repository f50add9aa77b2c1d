"""Harm that was seen. A guard proves nothing, so it may use every run, in any stage."""

import math
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from statistics import fmean
from typing import Literal, NamedTuple

from dualtune.configuring.pairs import Pair, Side, side_of
from dualtune.configuring.record import SEARCH, Look, Measurement, Record
from dualtune.configuring.wording import amount, percent
from dualtune.targets.cost import Objective, Time
from dualtune.text import counted, number, printable
from dualtune.workers.outcome import Status

_HANG = 10  # times the baseline's time, with the shift
_PLAIN_TIMEOUTS = 6  # on one side alone; equal sides give that once in 64 times
_CHANCE_LOSSES = 2  # of workers
_HARD, _VARIABILITY = 3, 0.5  # times the mean, and the share by which any change may slow one run
_WIDER_GAPS, _CHANCE_GAPS = 2, 0.05  # a ratio of the gaps' totals, and a difference


class Harm(NamedTuple):
    sentence: str  # what the settings did
    # Noise alone would not give it. Otherwise it matters only where a gain is proven.
    plain: bool


class Doubt(NamedTuple):
    sentence: str
    needs: Literal["a longer limit", "more runs", "more instances"]  # to be settled


class Guards:
    def __init__(self, record: Record, look: Look, shift: float) -> None:
        self._cost, self._shift = record.setup.cost, shift
        self._limit = look.limit or math.inf
        limits = {each.limit for each in record.looks if each.choice == look.choice}
        self._own_limits = sorted(filter(None, limits - {record.setup.time_limit}))
        self._noun, self._names = record.setup.traits.instance, record.setup.instances
        sides: dict[str | None, dict[tuple[int, int], Side]] = defaultdict(dict)
        baseline = record.baseline
        for made in record.measurements:
            repeated = made.configuration == look.choice and made.run.status is not Status.CANCELLED
            if made.configuration in (look.choice, baseline) and (repeated or not made.check):
                side, known = side_of(made, self._cost, look), sides[made.configuration]
                earlier = known.get(key := (made.look, made.draw))
                if earlier is None or earlier.stopped:
                    known[key] = side
        ours, theirs = sides[look.choice], sides[baseline]
        self._ours, self._theirs = list(ours.values()), list(theirs.values())
        self._lone = [side for key, side in ours.items() if key not in theirs and key[0] != SEARCH]
        self._pairs = [
            Pair(self._names[side.made.instance].name, side, theirs[key])
            for key, side in ours.items()
            if key in theirs
        ]
        self._confirming = [pair for pair in self._pairs if pair.choice.made.look != SEARCH]

    def harm(self) -> Harm | None:
        return (
            self._failures()
            or self._lost_workers()
            or self._timeouts()
            or self._solutions()
            or self._gaps()
            or self._clock(self._confirming)
            or self._clock(self._pairs)
            or self._mean_objective()
            or self._total(self._confirming)
            or self._total(self._pairs)
        )

    def doubt(self) -> Doubt | None:
        """A run that may be a hang, as it was ended before it could show."""
        if cut := self._cut_off():
            limit = cut[0].choice.made.limit or 0
            return Doubt(
                f"They may hang: on {printable(cut[0].name)}, which the baseline finished, they "
                f"reached dualtune's own limit of {number(limit)} s",
                "more runs" if limit < self._limit else "a longer limit",
            )
        longest = max((side.made.seconds for side in self._theirs), default=math.inf)
        for side in self._lone:
            if side.run.status is not Status.DONE and side.made.seconds > 2 * longest + 1:
                name = printable(self._names[side.made.instance].name)
                return Doubt(
                    f"They may hang: the settings had not finished {name} after "
                    f"{number(side.made.seconds, 3)} s, far longer than any run of the baseline, "
                    "which has yet to run it",
                    "more runs",
                )
        return None

    def slight(self) -> Doubt | None:
        """Where a few instances decide the total, wins on the others say little of it."""
        solved = [p for p in self._confirming if p.costs and p.baseline.run.status is Status.DONE]
        if not (solved and self._cost.cappable):
            return None
        hardest = max(solved, key=lambda pair: pair.baseline.cost or 0)
        longest = hardest.baseline.cost or 0
        times = [pair.costs for pair in self._confirming if pair.costs]
        mean = fmean(before for before, _ in times)
        saved = sum(before - after for before, after in times)
        if longest <= _HARD * mean or saved >= _VARIABILITY * longest:
            return None
        return Doubt(
            f"Their total gain is only {number(saved, 3)} s, which one more {self._noun} like "
            f"{printable(hardest.name)} ({number(longest, 3)} s) could undo",
            "more instances",
        )

    def suspects(self) -> list[Measurement]:
        """Runs of an earlier look that may be hangs, which this look's limit can settle."""
        runs = [pair.choice.made for pair in self._cut_off()]
        return [made for made in runs if (made.limit or 0) < self._limit]

    def _excess(self, worse: Callable[[Side, Side], bool]) -> list[Pair]:
        """The pairs in which the choice is worse in this way, if they outnumber the reverse."""
        ours = [pair for pair in self._pairs if worse(pair.choice, pair.baseline)]
        theirs = sum(worse(pair.baseline, pair.choice) for pair in self._pairs)
        return ours if len(ours) > theirs else []

    def _cut_off(self) -> list[Pair]:
        return [pair for each in self._own_limits for pair in self._excess(partial(_reaches, each))]

    def _lost_workers(self) -> Harm | None:
        """A few are nobody's fault. Many on one side are, as when it runs out of memory."""
        ours, theirs = (sum(side.made.lost for side in each) for each in (self._ours, self._theirs))
        if ours <= 2 * theirs * len(self._ours) / max(len(self._theirs), 1) + _CHANCE_LOSSES:
            return None
        return Harm(
            f"a worker was killed or lost {ours:,} times while it ran the settings, and "
            f"{counted(theirs, 'time') if theirs else 'never'} while it ran the baseline",
            False,
        )

    def _solutions(self) -> Harm | None:
        if not (ours := self._excess(_lacks_solution)):
            return None
        return Harm(
            f"the settings found no solution on {counted(len(ours), self._noun)} on which the "
            f"baseline found one, such as {printable(ours[0].name)}",
            False,
        )

    def _gaps(self) -> Harm | None:
        """A time at the limit hides how far a solve was from its end."""
        if not self._cost.cappable:
            return None
        known = [pair.gaps for pair in self._confirming if pair.gaps]
        before, after = (sum(each[side] for each in known) for side in (0, 1))
        if after <= _WIDER_GAPS * before + _CHANCE_GAPS:
            return None
        return Harm(
            f"the settings leave wider gaps, with a mean of {percent(after / len(known))} against "
            f"{percent(before / len(known))} in {counted(len(known), 'pair')}",
            False,
        )

    def _mean_objective(self) -> Harm | None:
        """Objectives compare by their ratios, which one near 0 can swamp."""
        if not isinstance(self._cost, Objective):
            return None
        losses = [
            (pair.costs[1] - pair.costs[0]) * (-1 if pair.choice.run.maximize else 1)
            for pair in self._confirming
            if pair.costs and pair.lead
        ]
        if sum(losses) <= 0:
            return None
        return Harm("the settings make the mean objective worse", False)

    def _failures(self) -> Harm | None:
        ours = [side for side in self._ours if _failed(side)]
        theirs = sum(_failed(pair.baseline) for pair in self._pairs)
        if len(ours) <= theirs:
            return None
        crashed = any(side.run.failed for side in ours)
        none = "found no solution" if ours[0].run.solver else "ran out of time"
        searched = sum(side.made.look == SEARCH for side in ours)
        why = f" ({printable(ours[0].run.cause)})" if ours[0].run.solver and crashed else ""
        where = f" ({searched:,} in the search)" if searched else ""
        return Harm(
            f"the settings {'failed' if crashed else none} in {len(ours):,} of "
            f"{counted(len(self._ours), 'run')}{where}, and the baseline in "
            f"{theirs or 'none'}{why}",
            crashed or not ours[0].run.solver,
        )

    def _timeouts(self) -> Harm | None:
        """Counted only where the other side was far from the limit."""
        ours = [pair for pair in self._pairs if self._outlasts(pair.choice, pair.baseline)]
        theirs = sum(
            self._outlasts(pair.baseline, pair.choice) and not pair.baseline.stopped
            for pair in self._pairs
        )
        if len(ours) <= theirs:
            return None
        return Harm(
            f"the settings ran out of time on {counted(len(ours), self._noun)} that the baseline "
            f"finished in under half of it, such as {printable(ours[0].name)}, and the reverse "
            f"happened on {theirs or 'none'}",
            len(ours) >= _PLAIN_TIMEOUTS * (1 + theirs)
            or (not theirs and any(self._hangs(pair.choice, pair.baseline) for pair in ours)),
        )

    def _outlasts(self, slow: Side, quick: Side) -> bool:
        if slow.run.status not in (Status.TIMED_OUT, Status.CANCELLED):
            return False
        if slow.stopped:
            return self._hangs(slow, quick)
        finished = quick.run.status is Status.DONE and self._cost.cappable
        return finished and (quick.cost or 0) <= (slow.cost or 0) / 2

    def _hangs(self, slow: Side, quick: Side) -> bool:
        if quick.run.status is not Status.DONE:
            return False
        if self._cost.cappable:
            return (slow.cost or 0) >= _HANG * ((quick.cost or 0) + self._shift)
        return slow.made.seconds >= _HANG * (quick.made.seconds + 1)

    def _clock(self, pairs: list[Pair]) -> Harm | None:
        """CPU time leaves out waiting, for a disk, a network or a licence."""
        if self._cost != Time("cpu"):
            return None
        pairs = [
            pair
            for pair in pairs
            if pair.costs
            and Status.DONE in (pair.choice.run.status, pair.baseline.run.status)
            and Status.CANCELLED not in (pair.choice.run.status, pair.baseline.run.status)
        ]
        before = sum(pair.baseline.run.wall_seconds or 0 for pair in pairs)
        after = sum(pair.choice.run.wall_seconds or 0 for pair in pairs)
        saved = sum((pair.baseline.cost or 0) - (pair.choice.cost or 0) for pair in pairs)
        if after <= before or saved <= 0:
            return None
        return Harm(
            f"the settings use less CPU time but are slower on the clock, with "
            f"{number(after, 3)} s against {number(before, 3)} s in {counted(len(pairs), 'pair')}",
            after > 2 * before + 1,
        )

    def _total(self, pairs: list[Pair]) -> Harm | None:
        """The gain must survive one more instance like the worst."""
        # Each has the baseline's loss and the choice's. A stopped run only counts where it lost.
        known = [
            (pair.baseline.loss, pair.choice.loss, pair)
            for pair in pairs
            if pair.baseline.loss is not None
            and pair.choice.loss is not None
            and not (pair.choice.stopped and pair.lead >= 0)
            and not (pair.baseline.stopped and pair.lead <= 0)
        ]
        if not known:
            return None
        total, shift = sum(before - after for before, after, _ in known), self._shift
        if self._cost.cappable:
            before, after, worst = max(known, key=lambda k: (k[1] + shift) / (k[0] + shift))
            risk = ((after + shift) / (before + shift) - 1) * fmean(k[0] for k in known)
        else:
            before, after, worst = max(known, key=lambda k: k[1] - k[0])
            risk = after - before
        if total >= risk:
            return None
        outcome = (
            "are worse in total" if total < 0 else "gain too little in total to risk that again"
        )
        return Harm(
            f"on {printable(worst.name)} the settings gave {self._outcome(worst.choice)} against "
            f"the baseline's {self._outcome(worst.baseline)}, and they {outcome}",
            False,
        )

    def _outcome(self, side: Side) -> str:
        if self._cost.cappable and side.run.status is Status.TIMED_OUT and side.run.solver:
            return f"gap {side.run.gap:.2%} at {number(side.cost or 0, 3)} s"
        over = "over " if side.run.status is not Status.DONE and self._cost.cappable else ""
        return over + amount(side.cost or 0, self._cost)


def _reaches(limit: float, side: Side, other: Side) -> bool:
    at_limit = side.run.status is Status.TIMED_OUT and side.made.limit == limit
    return at_limit and other.run.status is Status.DONE


def _lacks_solution(side: Side, other: Side) -> bool:
    return side.run.lacks_solution and not side.stopped and other.run.value is not None


def _failed(side: Side) -> bool:
    return side.loss is None and not side.stopped
