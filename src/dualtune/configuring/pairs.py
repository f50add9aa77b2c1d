"""The runs of a choice and of the baseline on the same draws."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from dualtune.configuring.record import Look, Measurement, Record
from dualtune.targets.cost import Cost
from dualtune.targets.run import Run
from dualtune.workers.outcome import Status


class Side(NamedTuple):
    """One run of a pair. The numbers are None if it gave no cost."""

    made: Measurement
    cost: float | None  # as it is printed
    loss: float | None  # lower is better
    stopped: bool  # it was ended before the look's limit, so it would have cost more

    @property
    def run(self) -> Run:
        return self.made.run

    @property
    def at_limit(self) -> bool:
        return self.run.status is Status.TIMED_OUT and not self.stopped


class Pair(NamedTuple):
    """Both sides are the same run where there is no other baseline than the choice."""

    name: str
    choice: Side
    baseline: Side

    @property
    def costs(self) -> tuple[float, float] | None:
        """The baseline's and the choice's, if both were measured."""
        before, after = self.baseline.cost, self.choice.cost
        return None if before is None or after is None else (before, after)

    @property
    def gaps(self) -> tuple[float, float] | None:
        """Likewise, if both are solves that neither failed nor were stopped early."""
        sides = self.baseline, self.choice
        if any(side.stopped or side.run.failed for side in sides):
            return None
        before, after = (side.run.gap for side in sides)
        return None if before is None or after is None else (before, after)

    @property
    def gaps_at_limit(self) -> tuple[float, float] | None:
        unfinished = self.baseline.run.status is self.choice.run.status is Status.TIMED_OUT
        return self.gaps if unfinished else None

    @property
    def excess(self) -> float | None:
        """The share by which the choice's incumbent is worse, if both solves have one."""
        ours, theirs = self.choice.run, self.baseline.run
        if not ours.solver or ours.value is None or theirs.value is None:
            return None
        size = max(abs(ours.value), abs(theirs.value), 1)
        return (ours.value - theirs.value) * (-1 if ours.maximize else 1) / size

    @property
    def lead(self) -> int:
        """1 for a win of the choice, −1 for a loss and 0 for a tie. A failure loses."""
        losses = self.choice.loss, self.baseline.loss
        ours, theirs = (math.inf if each is None else each for each in losses)
        return (ours < theirs) - (ours > theirs)


def side_of(made: Measurement, cost: Cost, look: Look) -> Side:
    run, limit = made.run, made.limit or math.inf
    if run.status is Status.CANCELLED:
        seconds = min(made.seconds, limit) if cost.cappable else None
        return Side(made, seconds, seconds, True)
    if run.status is Status.TIMED_OUT and limit < (look.limit or math.inf):
        seconds = limit if cost.cappable else None  # a gap so far says nothing of the time
        return Side(made, seconds, seconds, True)
    return Side(made, cost.of(run, limit), cost.loss(run, limit), False)


def ended(runs: Iterable[Measurement]) -> dict[tuple[int, str], Measurement]:
    """The runs of one look that can be part of a pair, by draw and configuration."""
    return {
        (each.draw, each.configuration): each
        for each in runs
        if not each.check and each.run.status is not Status.CANCELLED
    }


def pair_on(
    draw: int, runs: dict[tuple[int, str], Measurement], record: Record, look: Look
) -> Pair | None:
    ours, theirs = runs.get((draw, look.choice)), runs.get((draw, record.baseline or look.choice))
    if ours is None or theirs is None:
        return None
    cost, name = record.setup.cost, record.setup.instances[ours.instance].name
    return Pair(name, side_of(ours, cost, look), side_of(theirs, cost, look))


def counted_pairs(record: Record, number: int) -> list[Pair]:
    """A look's longest finished start, in whole rounds. The order of finishing would mislead."""
    look, runs = record.looks[number - 1], ended(record.runs_of(number))
    pairs: list[Pair] = []
    while pair := pair_on(len(pairs), runs, record, look):
        pairs.append(pair)
    return in_rounds(pairs, look)


def in_rounds(pairs: list[Pair], look: Look) -> list[Pair]:
    return pairs[: len(pairs) - len(pairs) % look.round]
