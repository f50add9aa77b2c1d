"""All that a run of `configure` or `compare` keeps. It is plain data, and needs no target.

The field names are the keys of the stored format. Changing one needs a migration.
"""

import hashlib
import json
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from dualtune.inputs import Member
from dualtune.space.parameters import Configuration
from dualtune.targets.cost import Cost
from dualtune.targets.protocol import WHICH, Entrant, SettingsFile, Traits
from dualtune.targets.run import Run
from dualtune.workers.outcome import Status

SEARCH = 0  # in place of a look's number


class Draw(NamedTuple):
    instance: int  # its place among the setup's instances
    seed: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Measurement:
    """A run, and its place in the study."""

    look: int  # SEARCH, or the number of the look that it confirms, from 1
    draw: int
    instance: int
    seed: int
    configuration: str  # a key of `Record.configurations`
    limit: float | None
    run: Run
    seconds: float  # that it took of a worker, or of a budget of reported times
    at: float  # the seconds on the clock since the study began
    check: bool = False  # it repeats a stopped run for longer, to get an answer or show a hang
    lost: int = 0  # earlier tries whose worker was lost
    leader: str | None = None  # the search's favourite then
    gain: float | None = None  # an estimate for it: a ratio of times, or a difference of costs


@dataclass(frozen=True, kw_only=True)
class Setup:
    """What the job is. A stored study goes on only if this is unchanged."""

    target: str
    cost: Cost
    traits: Traits
    identity: dict[str, Any]
    space: str  # its fingerprint
    fixed: tuple[str, ...] = ()
    baseline: Configuration | None
    given: Configuration | None  # the settings that `compare` tests
    instances: tuple[Member, ...]  # shuffled, and those for the search first
    held_out: int  # the last so many are kept from the search
    separate_test: bool = False  # the user chose those, so they may be harder
    over_seeds: bool  # there are too few instances, so each is run with many seeds
    seed: int
    salt: str  # the shuffle and all seeds come from it
    time_limit: float | None  # the user's


@dataclass(frozen=True)
class Contradiction:
    """An answer that cannot be right if the baseline's is. Without that, it is wrong by itself."""

    configuration: str
    instance: int
    answer: Any
    expected: Any


@dataclass(frozen=True)
class Standing:
    """One of several solvers when it was dropped, or else when the search ended."""

    choice: str  # its best configuration
    leader: str  # the best of any solver then
    draws: list[int]  # of the search, which both had run


@dataclass(kw_only=True)
class Look:
    """A frozen choice, and the order in which it is confirmed."""

    choice: str
    limit: float | None
    draws: list[Draw]
    round: int = 1  # evidence is weighed after every so many draws
    shift: float | None = None  # seconds that are trivial. By default, the earlier pairs say.
    seconds: float | None  # the budget
    runs: int | None
    search_seconds: float
    worth: dict[str, float]  # of each change, estimated as `Measurement.gain` is
    standings: list[Standing] = field(default_factory=list)  # the best first
    finished: bool = False
    abandoned: bool = False  # it was hopeless or harmful, so the search went on without it


@dataclass(kw_only=True)
class Output:
    """What stands in the study's folder, and what the page shows of the target."""

    settings: SettingsFile | None = None  # the last proven choice, or else the baseline
    pick: SettingsFile | None = None  # the result's choice, proven or not
    choice: str | None = None  # its key
    path: str | None = None  # of its file
    written: dict[str, list[str]] = field(default_factory=dict)  # hashes, by the file's name
    illustrations: dict[str, Any] = field(default_factory=dict)  # by configuration


@dataclass(kw_only=True)
class Record:
    setup: Setup
    delta: float
    remarks: list[str]  # sentences on the input
    command: str = ""
    machine: dict[str, str] = field(default_factory=dict)  # the workers'
    looks: list[Look] = field(default_factory=list)
    searching: bool = True  # no look is frozen, or the search has gone on since the last
    # The first of each configuration, and the baseline's first on each instance.
    contradictions: list[Contradiction] = field(default_factory=list)
    seconds: float = 0.0
    overhead_seconds: float = 0.0
    output: Output = field(default_factory=Output)
    configurations: dict[str, Configuration] = field(default_factory=dict, repr=False)
    measurements: list[Measurement] = field(default_factory=list, repr=False)

    def key(self, configuration: Configuration) -> str:
        """The name under which the configuration is kept."""
        text = json.dumps(configuration, sort_keys=True)
        key = hashlib.sha256(text.encode()).hexdigest()[:16]
        self.configurations.setdefault(key, configuration)
        return key

    @property
    def baseline(self) -> str | None:
        return None if self.setup.baseline is None else self.key(self.setup.baseline)

    @property
    def finished(self) -> bool:
        return not self.searching and self.looks[-1].finished

    @property
    def disqualified(self) -> list[Contradiction]:
        baseline = self.baseline
        return [each for each in self.contradictions if each.configuration != baseline]

    def runs_of(self, look: int) -> list[Measurement]:
        return [each for each in self.measurements if each.look == look]

    def cost_of(self, measurement: Measurement) -> float | None:
        return self.setup.cost.of(measurement.run, measurement.limit or math.inf)

    def by_gaps(self, runs: Sequence[Measurement]) -> bool:
        """Whether most are solves that reached the limit, so that their times say nothing."""
        late = sum(made.run.solver and made.run.status is Status.TIMED_OUT for made in runs)
        return self.setup.cost.cappable and 2 * late > len(runs)

    def solver_of(self, key: str) -> str:
        """Its title, if there are several solvers."""
        entrant = self._entrant(key)
        return entrant.title if entrant else ""

    def other_solver(self, key: str) -> str:
        """Likewise, unless it is the baseline's."""
        entrant = self._entrant(key)
        return entrant.title if entrant and entrant.start != self.setup.baseline else ""

    def usual(self, key: str) -> Configuration:
        """The baseline, or another solver's defaults for what is searched."""
        if not ((entrant := self._entrant(key)) and self.other_solver(key)):
            return self.setup.baseline or {}
        return {n: v for n, v in entrant.start.items() if n not in (WHICH, *entrant.stated)}

    def _entrant(self, key: str) -> Entrant | None:
        entrants = self.setup.traits.entrants
        return next(
            (e for e in entrants if e.start[WHICH] == self.configurations[key][WHICH]), None
        )

    def changes(self, key: str) -> Configuration:
        """What differs from the baseline. Of another solver, that is all that it must be told."""
        baseline = self.usual(key)
        return {
            name: value
            for name, value in self.configurations[key].items()
            if name not in baseline or baseline[name] != value
        }
