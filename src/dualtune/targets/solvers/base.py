"""What all solvers share. A solver's own module only translates."""

import math
import os
import re
import textwrap
import time
from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar, Literal

from dualtune.capture.folder import captured, start_file
from dualtune.capture.paste import paste_lines, usage_lines
from dualtune.checks import check_whole
from dualtune.errors import InputError
from dualtune.flags import check_choices, option
from dualtune.formats.model_file import model_suffix
from dualtune.formats.opening import format_suffix, naming, uncompressed
from dualtune.formats.solver_settings import Setting, read_json_settings, read_settings
from dualtune.space.loading import as_space
from dualtune.space.parameters import Choice, Configuration, Value
from dualtune.space.space import Space
from dualtune.targets.cost import Cost, Integral, Objective, Time
from dualtune.targets.protocol import (
    Advice,
    Given,
    Sample,
    Scenario,
    SettingsFile,
    Target,
    Traits,
)
from dualtune.targets.run import Run
from dualtune.targets.solvers.answer import WRONG, Accuracy, agree, answer
from dualtune.targets.solvers.ending import OPTIMAL, SOLVED, STOPPED, Ending
from dualtune.targets.solvers.options import SolverOptions, UnknownOption
from dualtune.targets.solvers.repertoire import Repertoire
from dualtune.targets.solvers.watch import Load, Watch
from dualtune.text import counted, listing, printable
from dualtune.workers.outcome import Status

_CHECKING_SECONDS = 1.0  # spent on reading models before the first run
_CHECKED_BYTES = 20_000_000  # a larger file is first read by its first run
_LEAST_CHECKED = 3  # models, however long they take
_FULL_LISTING = 50  # so many settings at their defaults were written by the solver, not by hand
_ATTEMPTS, _NEARLY = 5, 0.97
_NO_LIMIT = 1e15
_SEEDS = 1_000_000


@dataclass(frozen=True, kw_only=True)
class Solver:
    """The flags of every solver."""

    cost: str = option(
        "time",
        "the time of a solve, its time on the clock, its incumbent at the limit, or the "
        "integral of its gap up to the limit",
        choices=("time", "wall-time", "objective", "integral"),
    )
    threads: int | None = option(
        None, "threads of a solve (default: the baseline's or the solver's)", type=int, metavar="N"
    )

    def __post_init__(self) -> None:
        check_choices(self)
        if self.threads is not None:
            check_whole(self.threads, "threads")


class SolverTarget(Target):
    """A solver on models in files. A subclass sets the class variables and the abstract methods.

    A configuration holds the baseline's own settings and a value for each active parameter.
    """

    title: ClassVar[str]
    package: ClassVar[str]
    settings_file: ClassVar[str]
    usage: ClassVar[str]  # the code that loads the settings file, which is at `{path!r}`
    repertoire: ClassVar[Repertoire]
    seed_option: ClassVar[str]
    time_option: ClassVar[str]  # in seconds on the clock
    threads_option: ClassVar[str]  # 0 leaves the number to the solver
    # Options that say what the job is: gaps, tolerances, limits, threads and the seed.
    rules: ClassVar[re.Pattern[str]]
    # Options that print or write files. They stay in the settings file, but runs ignore them.
    output: ClassVar[re.Pattern[str]]
    # Options that name a licence or a server. They are dropped as they are read.
    private: ClassVar[re.Pattern[str]] = re.compile(r"(?!)")
    skips_unknown: ClassVar[bool] = False  # it reads on after an unknown name in a settings file

    @classmethod
    @abstractmethod
    def _installed_options(cls) -> SolverOptions: ...

    @abstractmethod
    def _version(self) -> str: ...

    @abstractmethod
    def _accuracy(self, options: Mapping[str, Any]) -> Accuracy:
        """`options` has a value for every option."""

    @abstractmethod
    def _check(self, path: Path) -> None:
        """Raise an InputError if the model cannot be read or solved."""

    @abstractmethod
    def _solve(self, path: Path, options: Configuration, watch: Watch) -> Ending:
        """Solve in a fresh solver, inside `watch.timing`, from `start_of(path)` if it has one.

        An InputError is the run's failure.
        """

    @abstractmethod
    def settings_text(self, configuration: Configuration) -> str:
        """The `solver_settings`, as a file that the solver loads, also after lines of `#`."""

    def _default_threads(self, cores: int) -> int:
        return cores

    def _limits_size(self) -> bool:
        """Whether the licence takes small models only."""
        return False

    def _lines(self, path: Path) -> Iterable[Setting]:
        """Of a settings file. A repeated field is one setting, whose value is a list."""
        return read_settings(path)

    def _applied(self, lines: Sequence[Setting]) -> Configuration:
        """What a fresh solver holds after these lines, whose names and values are its own."""
        return {line.name: line.value for line in lines}

    def _spelled_out(self, values: Configuration) -> Configuration:
        """With each setting that stands for several of the solver's replaced by those."""
        return values

    def _for_scripts(self, values: Configuration) -> dict[str, Any]:
        """With the types that the solver's Python binding takes."""
        return values

    def _covered(self, name: str, value: Value) -> set[str]:
        """The options that a user has decided by this setting."""
        return {name}

    def __init__(self, options: Solver, given: Given) -> None:
        self.check_installed()
        known = self.known()
        notes: list[str] = []
        self._script = captured(given.paths, self.name)
        written, self.own = self._baseline(given, notes)
        self.own = self._spelled_out(self.own)
        if options.threads:
            self.own[self.threads_option] = known.value(self.threads_option, options.threads)
        space = None if given.space is None else self._own_space(given.space)
        with naming("fix"):
            fixed = [known.name(name) for name in given.fixed]
        searched = set(space.parameters if space else ())
        decided = [self._covered(name, written[name]) for name in written.keys() - searched]
        self.kept: set[str] = set().union(*decided) - searched  # the search leaves these alone
        self.kept.update(*(self._covered(name, known.defaults[name]) for name in fixed))
        space = space or self.repertoire.space(known, self.kept)
        values = {name: known.defaults[name] for name in space.parameters} | self.own
        self.space = space.including(values)
        self.baseline: Configuration = self.space.active(values) | self.own
        notes += self._on_rules(list(self.space.parameters), "The space varies")
        tested = self.baseline
        if given.settings is not None:
            tested = self.settings(given.settings, notes)
            notes += self._on_rules(list(self.changes(tested)), "The settings change")
        threads = self._most_threads(tested)
        self._clock: Literal["cpu", "wall"] = (
            "cpu" if threads == 1 and options.cost != "wall-time" else "wall"
        )
        costs: dict[str, Cost] = {"objective": Objective(), "integral": Integral(self._clock)}
        self.cost = costs.get(options.cost, Time(self._clock))
        seeded = self.seed_option not in self.own
        self.traits = Traits(instance="model", seeded=seeded, threads=threads, solver=True)
        limit = float(self.own.get(self.time_option) or 0)
        self.scenario = Scenario(time_limit=limit if 0 < limit < _NO_LIMIT else None, notes=notes)
        self._limit = given.time_limit or self.scenario.time_limit or math.inf
        self._load = Load()

    @classmethod
    def check_installed(cls) -> None:
        try:
            import_module(cls.package)
        except ImportError as error:
            raise InputError(
                f"{cls.title} is not installed: run `pip install {cls.package}`"
            ) from error

    @classmethod
    @cache
    def known(cls) -> SolverOptions:
        return cls._installed_options()

    def warm_up(self) -> None:
        self.known()

    def identity(self) -> dict[str, Any]:
        return {"solver": self.title, "version": self._version()}

    def run(self, configuration: Configuration, instance: Any, seed: int, limit: float) -> Run:
        options = {self.seed_option: seed % _SEEDS} | {
            name: value
            for name, value in self.solver_settings(configuration).items()
            if name != self.time_option and not self.output.search(name)
        }
        for attempt in range(_ATTEMPTS):
            wall = limit if self._clock == "wall" else self._load.wall_limit(limit, attempt)
            if wall < _NO_LIMIT:
                options[self.time_option] = float(wall)
            watch = Watch(limit, self._clock)
            try:
                ending = self._solve(Path(instance), options, watch)
            except InputError as error:
                return Run(Status.FAILED, cause=str(error))
            self._load.observe(watch)
            # The solver's own limit may come a moment before ours.
            nearly = self._clock == "wall" or watch.seconds >= _NEARLY * limit
            late = watch.seconds >= limit or (ending.status == STOPPED and nearly)
            if late or ending.status != STOPPED:
                break
        return self._reported(ending, options, watch, late)

    def _reported(self, ending: Ending, options: Configuration, watch: Watch, late: bool) -> Run:
        """Only a solve that is complete by the baseline's gap is done."""
        defaults = self.known().defaults
        accuracy = self._accuracy(defaults | self.own)
        claim = answer(ending, accuracy) if ending.status in (*SOLVED, STOPPED) else None
        incumbent, bound, cause = ending.incumbent, ending.bound, ""
        continuous = ending.model is not None and not ending.model.integer.any()
        if claim and claim["status"] == WRONG and ending.status == STOPPED and continuous:
            claim = incumbent = None  # an LP's last iterate may be called feasible in error
        if ending.status not in SOLVED and not late:
            cause = f"{self.title} ended unsolved: {ending.status}"
        elif claim and claim.get("optimum") is not None and bound is not None:
            loosened = self._accuracy(defaults | options) != accuracy
            if loosened and abs(claim["optimum"] - bound) > claim["within"]:
                cause = f"{self.title} ended at a wider gap than the baseline's"
        elif ending.status == OPTIMAL and bound is None:
            bound = incumbent
        trace = watch.trace(incumbent, bound)
        return Run(
            Status.FAILED if cause else Status.TIMED_OUT if late else Status.DONE,
            incumbent,
            None if cause else claim,
            cause=cause,
            cpu_seconds=watch.cpu_seconds,
            wall_seconds=watch.wall_seconds,
            solver=True,
            bound=bound,
            maximize=ending.maximize,
            trace=trace,
            counts={**(ending.model.counts if ending.model else {}), **ending.counts}
            | watch.counts(trace),
        )

    def agree(self, answer: Any, other: Any) -> bool:
        return agree(answer, other)

    def advice(self, runs: Sequence[Run]) -> Advice:
        return self.repertoire.advice(runs, self._limit, self.space, self.baseline, self.kept)

    def sample(self, files: Sequence[Path], objects: Sequence[Any]) -> Sample:
        """Reads as many models as it can in a moment, so that a bad one is refused early."""
        sample = super().sample(files, objects)
        for path in files:
            name = uncompressed(path).name.lower()
            if model_suffix(path) not in self.suffixes and not name.endswith(self.suffixes):
                kinds = ", ".join(self.suffixes)
                raise InputError(f"{path}: {self.title} reads models named {kinds}")
        if self._limits_size():  # any model may be too large, and those that fit are read quickly
            for path in sorted(files, key=lambda each: -each.stat().st_size):
                self._check(path)
            return _with_starts(sample)
        deadline = time.perf_counter() + _CHECKING_SECONDS
        # By size, since a file that is empty or cut short is likely to be the smallest.
        for index, (size, path) in enumerate(sorted((each.stat().st_size, each) for each in files)):
            late = index >= _LEAST_CHECKED and time.perf_counter() > deadline
            if late or size > _CHECKED_BYTES:
                break
            self._check(path)
        return _with_starts(sample)

    def saved(self, configuration: Configuration, folder: Path, comment: str = "") -> SettingsFile:
        lines = [part for line in comment.splitlines() for part in textwrap.wrap(line, 98)]
        text = "".join(f"# {printable(line)}\n" for line in lines)
        options = self._for_scripts(self.solver_settings(configuration))
        return SettingsFile(
            self.settings_file,
            text + self.settings_text(configuration),
            usage_lines(self.name, options, self._script.layer)
            if self._script
            else self.usage.format(path=str(folder / self.settings_file)),
            options,
            layers=paste_lines(self.name, options),
            solver=self.name,
        )

    def settings(
        self, given: Path | Mapping[str, Value], notes: list[str] | None = None
    ) -> Configuration:
        """A dict changes the baseline. A solver's file replaces it, but for its gaps and limits."""
        defaults = self.known().defaults
        notes = [] if notes is None else notes
        values, limit = self._read(given, notes)[1], self.time_option
        if values.pop(limit, None) not in (None, (defaults | self.own)[limit]):
            notes.append(f"The settings' {limit} is left out, since both sides get the same limit.")
        if _is_solvers_file(given):
            values = {n: defaults[n] for n in self.own if not self.rules.search(n)} | values
        values |= {n: v for n, v in self._spelled_out(values).items() if n in self.kept}
        usual = defaults | self.baseline
        changes = {name: value for name, value in values.items() if value != usual[name]}
        return self.space.active({**self.space.defaults(), **self.baseline, **changes}) | changes

    def solver_settings(self, configuration: Configuration) -> Configuration:
        """What to tell a fresh solver: the baseline's own settings, then the changes."""
        changes = self.changes(configuration)
        meant = self._spelled_out(changes).items()
        return self.own | {n: v for n, v in meant if n in changes or n not in self.kept}

    def changes(self, configuration: Configuration) -> Configuration:
        known = self.known()
        return {
            name: value
            for name, value in configuration.items()
            if value is not None and value != self.own.get(name, known.defaults[known.name(name)])
        }

    def _baseline(self, given: Given, notes: list[str]) -> tuple[Configuration, Configuration]:
        """The user's, or else the options of the script that the models were captured from."""
        if script := self._script:
            notes += script.on_options if given.baseline is None else []
            notes += script.caveats + script.on_version(self.title, self._version())
        if given.baseline is not None or not script:
            return self._read({} if given.baseline is None else given.baseline, notes)
        try:
            return self._read(script.options, notes)
        except InputError as error:
            cause = str(error).removeprefix("the settings: ")
            raise InputError(
                f"the captured script's options: {cause}. Install the script's version of "
                f"{self.title} beside dualtune, or give --baseline"
            ) from error

    def _read(self, given: Any, notes: list[str]) -> tuple[Configuration, Configuration]:
        """The settings as the user wrote them, and as the solver holds them."""
        known, native = self.known(), _is_solvers_file(given)
        if not isinstance(given, Mapping | str | os.PathLike):
            raise InputError(f"settings are a file or a dict, not a {type(given).__name__}")
        if native and not isinstance(given, Mapping):
            entries = [(f"{given}, line {each.line}", each) for each in self._lines(Path(given))]
        else:
            source = "the settings" if isinstance(given, Mapping) else str(given)
            values = given if isinstance(given, Mapping) else read_json_settings(Path(given))
            entries = [(source, Setting(0, str(name), value)) for name, value in values.items()]
        lines = []
        for source, line in entries:
            with naming(source):
                try:
                    name = known.name(line.name, in_file=native)
                except UnknownOption as error:
                    if not (native and self.skips_unknown):
                        raise
                    notes.append(f"{source} is skipped, as {self.title} skips it: {error}")
                    continue
                if self.private.search(name):
                    notes.append(
                        f"{name} is left out of the runs and the settings file. {self.title} "
                        "takes its licence and servers from its licence file."
                    )
                    continue
                value = known.value(name, line.value)
                if type(value) is int and re.match(r"[\d.]+[eE]", line.rest):
                    raise InputError(f"write {name} as {value}, since solvers read 1e3 as 1")
                lines.append(line._replace(name=name, value=value))
        written = {line.name: line.value for line in lines}
        with naming(str(given)):
            held = self._applied(lines) if native else written
        if sum(value == known.defaults[name] for name, value in written.items()) < _FULL_LISTING:
            return written, held
        changed = {name: value for name, value in held.items() if value != known.defaults[name]}
        return changed, changed

    def _own_space(self, given: Any) -> Space:
        loaded = as_space(given)
        with naming(str(given) if isinstance(given, str | os.PathLike) else "the space"):
            return self.known().space(loaded)

    def _most_threads(self, tested: Configuration) -> int:
        """The most that any run may use."""
        name = self.threads_option
        asked: list[Any] = [self.own.get(name), tested.get(name)]
        if varied := self.space.parameters.get(name):
            asked += varied.values if isinstance(varied, Choice) else [varied.high]
        usable = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else None
        default = self._default_threads(os.cpu_count() or 1)
        default = min(default, len(usable)) if usable else default
        return max(int(each) if each and each > 0 else default for each in asked)

    def _on_rules(self, names: list[str], opening: str) -> list[str]:
        rules = [name for name in names if self.rules.search(name)]
        note = (
            f"{opening} {listing(rules)}. A run counts only if it solves the model to the "
            "baseline's gap and agrees with the baseline's optimum."
        )
        return [note] if rules else []


def _with_starts(sample: Sample) -> Sample:
    """A captured start is part of its model, so a study does not go on with another."""
    starts = [start_file(each.content) for each in sample.instances]
    if not (count := len(starts) - starts.count(None)):
        return sample
    instances = [
        each._replace(fingerprint=f"{each.fingerprint}-{start.stem}") if start else each
        for each, start in zip(sample.instances, starts, strict=True)
    ]
    note = f"On {counted(count, 'model')}, every run gets the script's starting solution."
    return sample._replace(instances=instances, notes=[*sample.notes, note])


def _is_solvers_file(given: Any) -> bool:
    return isinstance(given, str | os.PathLike) and format_suffix(Path(given)) != ".json"
