"""What `configure` needs of a solver, a program or a function."""

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Protocol, runtime_checkable

from dualtune.errors import InputError
from dualtune.formats.opening import naming, opened
from dualtune.formats.solver_settings import read_json_settings
from dualtune.inputs import Instance as Instance
from dualtune.space.configspace import plain_values
from dualtune.space.parameters import Configuration, Value
from dualtune.space.space import Space
from dualtune.targets.cost import Cost
from dualtune.targets.run import Run
from dualtune.text import listing

WHICH = "target"  # among several solvers, the entry of a configuration that names its own


class Sample(NamedTuple):
    instances: list[Instance]
    notes: Sequence[str] = ()  # sentences on what was read, so that a misread shows
    too_few: str = ""  # why these cannot be the whole input, though they may be a test set


@dataclass(frozen=True, kw_only=True)
class Given:
    """The user's arguments that shape a target."""

    paths: Sequence[Path] = ()  # the input, which may be or hold a description of the job
    space: Any = None  # a file's path, a Python object, or None
    baseline: Mapping[str, Value] | Path | None = None
    settings: Mapping[str, Value] | Path | None = None  # those that `compare` tests
    fixed: Sequence[str] = ()  # parameters that the search leaves as the baseline has them
    folder: Path | None = None  # the study's
    time_limit: float | None = None


@dataclass(frozen=True)
class Entrant:
    """One of several solvers."""

    title: str
    start: Configuration  # where its search begins. The first solver's is the baseline.
    stated: tuple[str, ...]  # the names in that which its settings file must state, such as the gap


@dataclass(frozen=True, kw_only=True)
class Traits:
    """What a result must say of a target. None of it depends on the sample."""

    instance: str = "instance"  # what users call one, such as "model"
    seeded: bool = True  # another seed may give another cost
    threads: int | None = None  # how many a run may use, if that is known
    solver: bool = False  # its runs have a gap
    private: bool = False  # its command line and its options may hold secrets
    caveats: tuple[str, ...] = ()  # sentences on what a certificate covers
    entrants: tuple[Entrant, ...] = ()  # if it is several solvers


@dataclass(frozen=True, kw_only=True)
class Scenario:
    """What a target's own files say of the job. The user's arguments come first."""

    instances: Sequence[Instance] = ()  # if there are any, they stand for the input
    test: Sequence[Instance] = ()
    runs: int | None = None
    reported_time: float | None = None  # a budget for the total of the times that runs report
    time_limit: float | None = None
    longest_run: float | None = None  # no run goes on past this, whatever the user's limit
    jobs: int | None = None
    notes: Sequence[str] = ()  # sentences for the result


@dataclass(frozen=True, kw_only=True)
class Advice:
    """Where the search should look."""

    starts: Sequence[Configuration] = ()  # changes to the baseline that often win, best first
    # In place of the space's own weights. A parameter of weight 0 is never changed.
    weights: Mapping[str, float] = field(default_factory=dict)
    most_changes: int | None = None  # that the choice may make to the baseline
    # Values that skip work which easy instances do not need, and hard ones may.
    shortcuts: Mapping[str, Sequence[Value]] = field(default_factory=dict)


@dataclass(frozen=True)
class SettingsFile:
    name: str
    text: str
    usage: str  # the lines of code, or the command, that put the settings to use
    options: dict[str, Any]  # what the text says, under the target's own names; some are lists
    layers: Mapping[str, str] = field(default_factory=dict)  # other ways to use it, by title
    solver: str | None = None  # the target that reads it, if that is a solver


class Target(ABC):
    """An algorithm with many parameters. It does not change once made, except for caches.

    Users never hold a target. They give its `options`, a frozen dataclass whose `option` fields
    are also flags, and `registry.py` makes the target from that. One copy goes to each worker.
    """

    options: ClassVar[type]
    omitted_flags: ClassVar[tuple[str, ...]] = ()  # fields of `options` that do not apply
    suffixes: tuple[str, ...] = ()  # the files to take from a folder; () takes all

    name: str
    cost: Cost
    traits = Traits()
    scenario = Scenario()
    members: Sequence["Target"] = ()  # one for each entrant, with its own space and advice
    space: Space
    # What the user runs today, with a value for each parameter whose value is known. Names outside
    # the space hold for every run. It is None if there is nothing to compare with.
    baseline: Configuration | None

    @abstractmethod
    def __init__(self, options: Any, given: Given) -> None: ...

    @abstractmethod
    def run(self, configuration: Configuration, instance: Any, seed: int, limit: float) -> Run:
        """One run, which stops itself after `limit` seconds, perhaps infinite.

        An exception is a failure too. A worker that runs far past the limit is killed.
        """

    @abstractmethod
    def identity(self) -> dict[str, Any]:
        """JSON data on all that decides a run's cost but the space, such as a solver's version."""

    def warm_up(self) -> None:  # noqa: B027
        """Import or compile, once in each worker and outside every run's time."""

    def sample(self, files: Sequence[Path], objects: Sequence[Any]) -> Sample:
        """The instances that these files, and these objects in memory, stand for."""
        if objects:
            raise InputError(f"{self.name} takes files, not a {type(objects[0]).__name__}")
        return Sample(
            [Instance(str(path), file_fingerprint(path), path.absolute()) for path in files]
        )

    def advice(self, runs: Sequence[Run]) -> Advice:
        """`runs` are the baseline's so far."""
        return Advice()

    def checked(self, run: Run, usual: Sequence[Run], of_baseline: bool) -> Run:
        """The run, or a failure if the baseline's runs so far show that its value is no cost."""
        return run

    def agree(self, answer: Any, other: Any) -> bool:
        """Whether both can be right for one instance. Neither is None."""
        return bool(answer == other)

    def settings(self, given: Path | Mapping[str, Value]) -> Configuration:
        """The whole configuration that a settings file, or a change to the baseline, stands for."""
        values = json_settings(given)
        source = "the settings" if isinstance(given, Mapping) else str(given)
        names = {*self.space.parameters, *(self.baseline or {})}
        if unknown := [str(name) for name in values if name not in names]:
            known = listing(list(self.space.parameters), 12)
            raise InputError(f"{source}: no parameter is named {listing(unknown)}; use {known}")
        return self.space.active({**self.space.defaults(), **(self.baseline or {}), **values})

    def saved(self, configuration: Configuration, folder: Path, comment: str = "") -> SettingsFile:
        """The file that will stand in `folder`. It opens with the comment, if its format allows."""
        path = folder / "settings.json"
        usage = f"configuration = json.loads(pathlib.Path({str(path)!r}).read_text())"
        return SettingsFile(
            path.name, json.dumps(configuration, indent=2) + "\n", usage, configuration
        )


@runtime_checkable
class Illustrator(Protocol):
    def illustration(self, configuration: Configuration, instance: Any) -> dict[str, Any] | None:
        """JSON data, with a `kind`, from which the page draws what a run makes of an instance."""


def json_settings(given: Path | Mapping[str, Value]) -> Mapping[str, Value]:
    """The values in a JSON file or a mapping, as Python's own types."""
    if isinstance(given, Mapping):
        return {name: plain_values(name, [value])[0] for name, value in given.items()}
    values = read_json_settings(given)
    with naming(given):
        return json_settings(values)


def file_fingerprint(path: Path) -> str:
    with opened(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
