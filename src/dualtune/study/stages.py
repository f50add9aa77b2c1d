"""The stages of a study's work: the pilot, the duals and the hold-out."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from dualtune.errors import InputError
from dualtune.families.protocol import Family, Run
from dualtune.piecewise.dual import Parameter
from dualtune.study.data import Record
from dualtune.study.inputs import Entry
from dualtune.study.runner import Runner, Work
from dualtune.study.work import measure, solve, value
from dualtune.workers.outcome import Outcome, Status

# Called with the name of a stage, how much of it is done, and its size.
Progress = Callable[[str, int, int], None]


def pilot_size(instances: int, choice: str | None) -> int:
    if choice is None:
        return 0
    if instances < 2:
        raise InputError(
            f"one instance cannot both choose the {choice} and test it: set --{choice}"
        )
    return min(10, max(instances // 10, min(3, instances // 2)))


@dataclass(frozen=True)
class Stages:
    run: Runner
    progress: Progress | None

    def pilot(
        self, family: Family[Any], trials: Sequence[tuple[Any, Parameter]]
    ) -> list[Run | None]:
        return self._all("Pilot", solve, family, trials)

    def values(self, family: Family[Any], trials: Sequence[tuple[Any, Parameter]]) -> list[float]:
        values = self._all("Hold-out", value, family, trials)
        return [math.nan if each is None else each for each in values]

    def duals(
        self, family: Family[Any], entries: Sequence[Entry], done: int = 0
    ) -> Iterator[list[Record]]:
        """Records as they arrive. `done` counts those of earlier runs."""
        total = done + len(entries)
        self._report("Duals", done, total)
        for batch in self.run(measure, family, entries):
            if batch:
                yield [_record(entries[index], result) for index, result in batch]
            done += len(batch)
            self._report("Duals", done, total)

    def _all(self, stage: str, work: Work, family: Family[Any], items: Sequence[Any]) -> list[Any]:
        """The results in order, with None for those that were lost."""
        results: dict[int, Any] = {}
        self._report(stage, 0, len(items))
        for batch in self.run(work, family, items):
            results.update(batch)
            self._report(stage, len(results), len(items))
        return [results[index].value for index in range(len(items))]

    def _report(self, stage: str, done: int, total: int) -> None:
        if self.progress:
            self.progress(stage, done, total)


def _record(entry: Entry, outcome: Outcome) -> Record:
    if outcome.status is not Status.DONE:
        return Record(entry.name, entry.fingerprint, None, outcome.cause, outcome.wall_seconds)
    return outcome.value
