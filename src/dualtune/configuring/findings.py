"""The answer that a record holds, for the result, its sentences and the page."""

from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, median
from typing import Literal

from dualtune.configuring.evidence import LEAST_SHIFT, Evidence
from dualtune.configuring.guards import Doubt, Guards, Harm
from dualtune.configuring.pairs import Pair, counted_pairs
from dualtune.configuring.record import SEARCH, Contradiction, Look, Measurement, Record
from dualtune.errors import InputError
from dualtune.space.parameters import Configuration
from dualtune.text import counted
from dualtune.workers.outcome import Status

Reason = Literal["better", "worse", "harm", "answers", "unproven"]


@dataclass(frozen=True)
class Against:
    """The choice beside the baseline. A figure is None where it does not apply."""

    mean: float | None  # the baseline's
    wins: int = 0
    losses: int = 0
    gap: float | None = None  # the baseline's mean
    speedup: float | None = None  # the sample's median of baseline / choice
    total_speedup: float | None = None
    gain_at_least: float | None = None  # in the mean
    wins_at_least: float | None = None  # a share of the instances on which the two differ
    speedup_at_least: float | None = None


def means(pairs: list[Pair]) -> tuple[float, float] | None:
    """The baseline's and the choice's, over the pairs in which both gave a cost."""
    return _side_means([pair.costs for pair in pairs if pair.costs])


def gaps(pairs: list[Pair]) -> tuple[float, float] | None:
    """Likewise, over those in which neither solve failed or was stopped early."""
    return _side_means([pair.gaps for pair in pairs if pair.gaps])


def _side_means(known: list[tuple[float, float]]) -> tuple[float, float] | None:
    return (fmean(k[0] for k in known), fmean(k[1] for k in known)) if known else None


@dataclass(frozen=True)
class Findings:
    record: Record
    number: int  # of the look that they rest on, or SEARCH before the first

    @classmethod
    def of(cls, record: Record) -> "Findings":
        """A proven choice stands until a later one has been confirmed to its end."""
        looks = [cls(record, number) for number in range(len(record.looks), 0, -1)]
        proven = [each for each in looks if each.pairs and each.reason in ("better", None)]
        closed = [each for each in proven if each.look and each.look.finished]
        tried = [each for each in looks if each.pairs]
        return next(iter([*closed, *proven, *tried, *looks]), cls(record, SEARCH))

    @property
    def look(self) -> Look | None:
        return self.record.looks[self.number - 1] if self.number else None

    @cached_property
    def choice(self) -> str:
        return self.look.choice if self.look else _favourite(self.record)

    @property
    def paired(self) -> bool:
        return self.record.baseline not in (None, self.choice)

    @property
    def changes(self) -> Configuration:
        withdrawn = self.reason == "answers" and self.record.setup.given is None
        return {} if withdrawn else self.record.changes(self.choice)

    @cached_property
    def pairs(self) -> list[Pair]:
        return counted_pairs(self.record, self.number) if self.look else []

    @property
    def all_at_limit(self) -> bool:
        """Whether the cost is a time, and the same for every run of the pairs."""
        late = all(pair.choice.at_limit and pair.baseline.at_limit for pair in self.pairs)
        return self.record.setup.cost.cappable and late

    @cached_property
    def evidence(self) -> Evidence | None:
        if not (self.look and self.pairs):
            return None
        return Evidence(self.pairs, self.record.setup.cost, self.look, self.record.delta)

    @cached_property
    def contradictions(self) -> list[Contradiction]:
        """The choice's wrong answers at any stage, after the baseline's own on those instances."""
        if not self.paired:
            return []
        ours = [each for each in self.record.disqualified if each.configuration == self.choice]
        baseline, disputed = self.record.baseline, {each.instance for each in ours}
        own = [each for each in self.record.contradictions if each.configuration == baseline]
        return [each for each in own if each.instance in disputed] + ours

    @cached_property
    def harm(self) -> Harm | None:
        return self._guards.harm() if self._guards else None

    @cached_property
    def doubt(self) -> Doubt | None:
        """What only further runs can settle."""
        if not (guards := self._guards):
            return None
        general = self.evidence and self.evidence.better and not self.record.setup.over_seeds
        return guards.doubt() or self._unchecked() or (guards.slight() if general else None)

    @property
    def suspects(self) -> list[Measurement]:
        return self._guards.suspects() if self._guards else []

    def _unchecked(self) -> Doubt | None:
        """A solver's solution has at least been checked against its model."""
        setup, baseline = self.record.setup, self.record.baseline
        if setup.traits.solver:
            return None
        settled = {
            made.instance
            for made in self.record.measurements
            if made.configuration == baseline
            and made.run.status is not Status.CANCELLED
            and (made.run.status is not Status.TIMED_OUT or made.limit == setup.time_limit)
        }
        count = sum(
            ours.run.answer is not None
            and ours.run.status is Status.DONE
            and ours.made.instance not in settled
            for _, ours, _ in self.pairs
        )
        if not count:
            return None
        return Doubt(
            f"Their answer is unchecked in {counted(count, 'pair')}, where dualtune's own limit "
            "stopped the baseline",
            "more runs",
        )

    @cached_property
    def reason(self) -> Reason | None:
        evidence, harm = self.evidence, self.harm
        if self.record.baseline is None:
            return None
        if self.contradictions:
            return "answers"
        better = self.paired and evidence is not None and evidence.better
        if self.paired and evidence and evidence.worse and not better:
            return "worse"
        if harm and (better or harm.plain):
            return "harm"
        return "better" if better and not self.doubt else "unproven"

    @property
    def verdict(self) -> str | None:
        return self.reason and ("switch" if self.reason == "better" else "keep")

    @property
    def confirmed(self) -> bool:
        return bool(self.pairs and self.look and (self.look.finished or self.reason == "better"))

    @cached_property
    def against(self) -> Against | None:
        evidence = self.evidence
        if evidence is None or self.record.baseline is None:
            return None
        mean, gap = means(self.pairs), gaps(self.pairs)
        ratios = [
            r for r, pair in zip(evidence.ratios or [], self.pairs, strict=False) if pair.costs
        ]
        # Nothing is claimed for settings that gave a wrong answer.
        claims = self.paired and not self.contradictions
        return Against(
            mean=mean and mean[0],
            wins=evidence.wins,
            losses=evidence.losses,
            gap=gap and gap[0],
            speedup=median(ratios) if ratios else None,
            total_speedup=min(mean[0] / mean[1], 1e300) if ratios and mean and mean[1] else None,
            gain_at_least=evidence.gain_at_least if claims else None,
            wins_at_least=evidence.wins_at_least if claims else None,
            speedup_at_least=evidence.speedup_at_least if claims else None,
        )

    @cached_property
    def answers_checked(self) -> int:
        """The pairs in which the choice's answer met one of the baseline's that could refute it."""
        baseline = self.record.baseline
        finished = {
            each.instance
            for each in self.record.measurements
            if each.configuration == baseline
            and each.run.status is Status.DONE
            and each.run.answer is not None
        }
        return self.paired * sum(
            ours.run.answer is not None
            and (ours.made.instance in finished or ours.run.status is not Status.DONE)
            and (ours.made.instance in finished or theirs.run.answer is not None)
            for _, ours, theirs in self.pairs
        )

    @cached_property
    def _guards(self) -> Guards | None:
        if not (self.look and self.paired):
            return None
        return Guards(self.record, self.look, self.evidence.shift if self.evidence else LEAST_SHIFT)


def _favourite(record: Record) -> str:
    if record.setup.given is not None:
        return record.key(record.setup.given)
    wrong = {each.configuration for each in record.disqualified}
    for run in reversed(record.runs_of(SEARCH)):
        if run.leader in record.configurations and run.leader not in wrong:
            return run.leader
    if record.baseline is None:
        raise InputError("the study has no pick yet; run its command again")
    return record.baseline
