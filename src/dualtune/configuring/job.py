"""From a user's arguments to the job that they describe. All input is checked before any run."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, Self

from dualtune.checks import check_confidence, check_time_limit
from dualtune.configuring.budget import Budget, seconds_in
from dualtune.configuring.record import Record, Setup
from dualtune.configuring.split import distinct, split
from dualtune.errors import InputError
from dualtune.formats.folders import instance_files
from dualtune.inputs import Inputs, Member, listed, parted
from dualtune.piecewise.dual import checked_interval
from dualtune.targets.cost import Cost
from dualtune.targets.cost import Value as ValueCost
from dualtune.targets.protocol import Given, Instance, Scenario, Target
from dualtune.targets.registry import as_target
from dualtune.text import counted, listing
from dualtune.workers.pool import Resources

File = str | os.PathLike[str]


@dataclass(frozen=True, kw_only=True)
class Request:
    """The arguments of `configure` or, with `settings`, of `compare`."""

    target: Any
    inputs: Inputs
    settings: Mapping[str, Any] | File | None = None
    budget: float | str | None
    runs: int | None
    out: File | None
    space: Any
    baseline: Mapping[str, Any] | File | None
    test: Inputs | None = None
    fix: Sequence[str] | str | None = None
    time_limit: float | None
    value_range: tuple[float, float] | None
    delta: float
    seed: int
    resources: Resources
    duplicates: str | None

    @classmethod
    def of(cls, arguments: Mapping[str, Any]) -> Self:
        """From those of a call or of a command line, which have the same names."""
        own = {each.name: arguments[each.name] for each in fields(cls) if each.name in arguments}
        resources = Resources(arguments["jobs"], arguments.get("executor"), arguments["scheduler"])
        own["inputs"] = listed(own["inputs"])
        return cls(**own, resources=resources)


@dataclass(frozen=True)
class Job:
    target: Target
    instances: list[Instance]
    record: Record
    budget: Budget
    resources: Resources
    folder: Path | None


def job_of(request: Request, started: float) -> Job:
    check_confidence(request.delta, request.seed)
    limit, searches = request.time_limit, request.settings is None
    check_time_limit(limit)
    seconds = None if request.budget is None else seconds_in(request.budget)
    budget = Budget(seconds, request.runs, started)
    folder = None if request.out is None else Path(request.out)
    baseline = None if request.baseline is None else _settings(request.baseline, "the baseline")
    settings = None if request.settings is None else _settings(request.settings, "the settings")
    paths = parted(request.inputs)[0]
    fixed = (request.fix,) if isinstance(request.fix, str) else tuple(request.fix or ())
    target = as_target(
        request.target,
        Given(
            paths=paths,
            space=request.space,
            baseline=baseline,
            settings=settings,
            fixed=fixed,
            folder=folder,
            time_limit=limit,
        ),
    )
    scenario = target.scenario
    if searches and seconds is None and request.runs is None:
        budget = _own_budget(scenario, started)
    cost = _ranged(target.cost, request.value_range)
    _check_fixed(target, fixed)
    if settings is not None and target.baseline is None:
        raise InputError("there is nothing to compare with: give --baseline")
    given = None if settings is None else target.settings(settings)
    instances, test, remarks = _sample(target, request, folder)
    divided = split(instances, test, int(request.seed), search=searches)
    limit = limit or scenario.time_limit
    limit = limit and min(limit, scenario.longest_run or math.inf)
    if cost.needs_limit and not (limit and math.isfinite(limit)):
        raise InputError(
            f"the {cost.quantity} depends on how long {target.name} may run, so give --time-limit"
        )
    resources = request.resources
    if resources == Resources():
        resources = Resources(jobs=scenario.jobs)
    setup = Setup(
        target=target.name,
        cost=cost,
        traits=target.traits,
        identity=target.identity(),
        space=" ".join(each.space.fingerprint() for each in target.members or [target]),
        fixed=tuple(sorted(fixed)),
        baseline=target.baseline,
        given=given,
        instances=tuple(Member(each.name, each.fingerprint) for each in divided.instances),
        held_out=divided.held_out,
        separate_test=searches and bool(test),
        over_seeds=divided.over_seeds,
        seed=int(request.seed),
        salt=divided.salt,
        time_limit=float(limit) if limit and math.isfinite(limit) else None,
    )
    remarks = [*scenario.notes, *target.space.notes, *remarks]
    record = Record(setup=setup, delta=float(request.delta), remarks=remarks)
    return Job(target, divided.instances, record, budget, resources, folder)


def _own_budget(scenario: Scenario, started: float) -> Budget:
    if scenario.reported_time:
        return Budget(scenario.reported_time, None, started, reported=0.0)
    if scenario.runs:
        return Budget(None, scenario.runs, started)
    raise InputError("say how long to search: --budget 10m (budget=600), or --runs N")


def _ranged(cost: Cost, value_range: tuple[float, float] | None) -> Cost:
    if value_range is None:
        return cost
    if cost.cappable:
        raise InputError("a time has no --value-range: it lies between 0 and --time-limit")
    if not isinstance(cost, ValueCost):
        raise InputError(f"a solver's {cost.quantity} takes no --value-range")
    return replace(cost, value_range=checked_interval(value_range, "the value range"))


def _check_fixed(target: Target, names: Sequence[str]) -> None:
    """A solver has more options than its space, and checks the names itself."""
    if names and target.baseline is None:
        raise InputError("--fix keeps the baseline's values, so give --baseline")
    known = {*target.space.parameters, *(target.baseline or {})}
    if (unknown := [name for name in names if name not in known]) and not target.traits.solver:
        raise InputError(f"--fix: no parameter is named {listing(unknown)}")


def _settings(given: Any, what: str) -> Mapping[str, Any] | Path:
    if not isinstance(given, Mapping | str | os.PathLike):
        raise InputError(f"{what} must be a file or a dict, not a {type(given).__name__}")
    return given if isinstance(given, Mapping) else Path(given)


def _sample(
    target: Target, request: Request, folder: Path | None
) -> tuple[list[Instance], list[Instance], list[str]]:
    scenario = target.scenario if target.scenario.instances else None
    instances, remarks = list(target.scenario.instances), list[str]()
    if scenario is None:
        instances, remarks, too_few = _collected(target, request.inputs, folder)
        if too_few:
            raise InputError(too_few)
    # A scenario may list an instance twice, to give it more weight in irace's race.
    duplicates = request.duplicates or ("drop" if scenario else None)
    instances, repeated = distinct(instances, duplicates)
    test = list(scenario.test if scenario else ())
    if request.test is not None:
        test, skipped, _ = _collected(target, request.test, folder)
        remarks += skipped
    test, also_repeated = distinct(test, duplicates)
    remarks += [*repeated, *also_repeated]
    used = {each.fingerprint for each in instances}
    if duplicates == "keep":  # but an instance that is listed on both sides is still one draw
        listed_twice = {each[:2] for each in instances} & {each[:2] for each in test}
        same = {key for name, key in listed_twice if scenario or os.path.isfile(name)}
        alike = used - same
        if twins := sorted(each.name for each in test if each.fingerprint in alike):
            remarks.append(
                "Kept as independent draws, though the input has identical ones: "
                f"{counted(len(twins), 'test instance')} ({listing(twins, 3)})."
            )
        used = same
    if stale := sorted(each.name for each in test if each.fingerprint in used):
        if request.test is not None:
            raise InputError(
                f"test instances must be fresh, but the input has {len(stale):,} of them too: "
                f"{listing(stale, 3)}"
            )
        test = [each for each in test if each.fingerprint not in used]
        remarks.append(
            f"Left out of the test, as the scenario also trains on them: "
            f"{counted(len(stale), 'instance')} ({listing(stale, 3)})."
        )
    return instances, test, remarks


def _collected(
    target: Target, inputs: Inputs, folder: Path | None
) -> tuple[list[Instance], list[str], str]:
    paths, objects = parted(inputs)
    files, remarks = instance_files(paths, target.suffixes, folder)
    instances, notes, too_few = target.sample(files, objects) if files or objects else ([], (), "")
    remarks = [*notes, *remarks]
    if not instances:
        raise InputError("there is no instance to run")
    return instances, remarks, too_few
