"""What `configure` needs of a solver, a program or a function."""

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from dualtune.errors import InputError
from dualtune.formats.opening import naming, opened, read_text
from dualtune.space.configspace import plain_values
from dualtune.space.parameters import Configuration, Value
from dualtune.space.space import Space
from dualtune.text import listing
from dualtune.workers.outcome import Status

_MOST_SETTINGS_BYTES = 10_000_000


class Instance(NamedTuple):
    name: str
    fingerprint: str  # a hash of the content, whatever its name or compression
    content: Any  # what `run` gets: a path where a file will do


@dataclass(frozen=True)
class Run:
    """What became of one configuration on one instance."""

    status: Status  # DONE, TIMED_OUT at the limit, or FAILED
    cost: float | None = None  # in the target's unit; after a timeout, the time used if known
    answer: Any = None  # JSON data on which all runs of the instance must agree, such as an optimum
    cause: str = ""  # of a failure
    reported_time: float | None = None  # what the run takes of `Scenario.reported_time`


@dataclass(frozen=True, kw_only=True)
class Terms:
    """What the costs mean. None of it depends on the sample."""

    quantity: str = "CPU time"
    unit: str = "seconds"
    timed: bool = True  # the cost is a time, which a run's limit caps
    maximize: bool = False
    value_range: tuple[float, float] | None = None  # of a cost that is not a time
    seeded: bool = True  # another seed may give another cost
    instance: str = "instance"  # what users call one, such as "model"
    caveats: tuple[str, ...] = ()  # sentences on what a certificate covers


@dataclass(frozen=True, kw_only=True)
class Scenario:
    """What a target's own files say of the job. The user's arguments come first."""

    instances: Sequence[Instance] = ()
    test: Sequence[Instance] = ()
    runs: int | None = None
    reported_time: float | None = None  # a budget for the total of the times that runs report
    time_limit: float | None = None
    jobs: int | None = None
    notes: list[str] = field(default_factory=list)


class Target(ABC):
    """An algorithm with many parameters. One copy goes to each worker, and may cache there.

    Users never hold a target. They give its `options`, a frozen dataclass whose `option` fields
    are also flags, and `registry.py` makes the target from that.
    """

    options: ClassVar[type]
    omitted_flags: ClassVar[tuple[str, ...]] = ()  # fields of `options` that do not apply
    suffixes: ClassVar[tuple[str, ...]] = ()  # the files to take from a folder; () takes all
    settings_file: ClassVar[str] = "settings.json"

    name: str
    terms: Terms
    space: Space
    # What the user runs today, with a value for each parameter whose value is known. Names outside
    # the space hold for every run. It is None if there is nothing to compare with.
    baseline: Configuration | None
    starts: Sequence[Configuration] = ()  # changes to the baseline that often win, best first
    most_changes: int | None = None  # that the choice may make to the baseline
    notes: Sequence[str] = ()  # sentences for the result, such as on what was read
    time_limit: float | None = None  # the baseline's own, which holds unless the user gives one
    needs_space = False  # it has none of its own, so without the user's it can only compare
    needs_time_limit = False  # the limit is an input that decides the cost, so none may be guessed

    @abstractmethod
    def __init__(self, options: Any, space: Any = None, baseline: Any = None) -> None:
        """`space` and `baseline` are the user's: a file's path, a Python object, or None."""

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

    def scenario(self, paths: Sequence[Path]) -> Scenario | None:
        """For a target whose input describes the job. It may set the space and the baseline."""
        return None

    def instances(self, files: Sequence[Path], objects: Sequence[Any]) -> list[Instance]:
        """The sample that these files, and these instances in memory, stand for."""
        if objects:
            raise InputError(f"{self.name} takes files, not a {type(objects[0]).__name__}")
        return [Instance(str(path), file_fingerprint(path), path.absolute()) for path in files]

    def suit(self, instances: Sequence[Instance]) -> None:  # noqa: B027
        """Adjust `starts` and the weights in `space` to the instances that the search will run."""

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

    def settings_text(self, configuration: Configuration) -> str:
        """The content of `settings_file`."""
        return json.dumps(configuration, indent=2) + "\n"

    def usage(self, configuration: Configuration, path: str) -> str:
        """The lines of code, or the command, that load the settings file at `path`."""
        return f"configuration = json.loads(pathlib.Path({path!r}).read_text())"

    def estimator(self, configuration: Configuration) -> dict[str, Any] | None:
        """The arguments of a `LinkageClustering` that runs the configuration, if one does."""
        return None

    def illustration(self, configuration: Configuration, instance: Any) -> dict[str, Any] | None:
        """JSON data, with a `kind`, from which the page draws what a run makes of an instance."""
        return None


def json_settings(given: Path | Mapping[str, Value]) -> Mapping[str, Value]:
    """The values in a JSON file or a mapping, as Python's own types."""
    if isinstance(given, Mapping):
        return {name: plain_values(name, [value])[0] for name, value in given.items()}
    text = read_text(given, _MOST_SETTINGS_BYTES)
    try:
        values = json.loads(text)
    except ValueError as error:
        raise InputError(f"{given}: not JSON ({error})") from error
    if not isinstance(values, Mapping):
        raise InputError(f"{given}: must map each parameter's name to its value")
    with naming(given):
        return json_settings(values)


def file_fingerprint(path: Path) -> str:
    with opened(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
