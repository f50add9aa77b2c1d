"""What holds a solver back, read from its runs as one would read a log."""

from collections import defaultdict
from collections.abc import Sequence
from enum import Enum, auto
from statistics import fmean

from dualtune.targets.run import Run
from dualtune.workers.outcome import Status

# The least share of an unfinished run that counts for the stage where its time went. It is more
# for one that was stopped well before the user's limit, and so may yet have finished.
_LEAST_SPEED, _LEAST_EARLY_SPEED, _EARLY = 0.15, 0.6, 0.7


class Bottleneck(Enum):
    LP = auto()  # the model has no integer variables
    # Where the time of a MIP goes.
    PRESOLVE = auto()
    ROOT = auto()
    TREE = auto()
    # What a MIP lacks at the limit.
    SOLUTION = auto()
    INCUMBENT = auto()
    BOUND = auto()


def bottlenecks(runs: Sequence[Run], limit: float) -> dict[Bottleneck, float]:
    """Each one's share of the runs' time. Those with none are left out."""
    runs = [run for run in runs if not run.failed and "integers" in run.counts]
    finished = [run.status is Status.DONE for run in runs if _is_mip(run)]
    seconds: dict[Bottleneck, float] = defaultdict(float)
    for run in runs:
        whole = max(run.trace[-1].seconds if run.trace else run.cpu_seconds or 0, 1e-6)
        if not _is_mip(run):
            seconds[Bottleneck.LP] += whole
            continue
        # Where most models finish, the others need speed rather than a smaller gap.
        least = _LEAST_EARLY_SPEED if whole < _EARLY * limit else _LEAST_SPEED
        speed = 1.0 if run.status is Status.DONE else max(fmean(finished), least)
        for stage, spent in _stages(run, whole).items():
            share = 1.0 if stage is Bottleneck.PRESOLVE else speed
            seconds[stage] += spent * share
            seconds[_lacking(run)] += spent * (1 - share)
    total = sum(seconds.values())
    return {each: spent / total for each, spent in seconds.items() if spent > 0}


def _is_mip(run: Run) -> bool:
    return bool(run.counts["integers"] or run.counts.get("nodes"))


def _stages(run: Run, whole: float) -> dict[Bottleneck, float]:
    presolve = run.counts.get("presolve_seconds", 0.0)
    root = run.counts.get("root_seconds", whole if run.counts.get("nodes", 0) <= 1 else whole / 2)
    tree = max(0.0, whole - presolve - root)
    return {Bottleneck.PRESOLVE: presolve, Bottleneck.ROOT: root, Bottleneck.TREE: tree}


def _lacking(run: Run) -> Bottleneck:
    """The side that still moved most, late in the run, is taken to be further from the optimum."""
    if run.value is None:
        return Bottleneck.SOLUTION
    early = [each for each in run.trace if each.seconds <= run.trace[-1].seconds / 3]
    # The root's best heuristics come last, so a run that ends there has not had them.
    if not early or early[-1].incumbent is None or run.counts.get("nodes", 2) <= 1:
        return Bottleneck.INCUMBENT
    if early[-1].bound is None or run.bound is None:
        return Bottleneck.BOUND
    improving = abs(run.value - early[-1].incumbent) > abs(run.bound - early[-1].bound)
    return Bottleneck.INCUMBENT if improving else Bottleneck.BOUND
