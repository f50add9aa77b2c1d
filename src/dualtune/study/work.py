"""What a worker does with one instance. A failure is a result, so the others go on."""

import time
from typing import Any

from dualtune.families.protocol import Family, Hooks, Run
from dualtune.piecewise.dual import Parameter
from dualtune.study.data import Record
from dualtune.study.inputs import Entry


def measure(family: Family[Any], entry: Entry) -> Record:
    start = time.perf_counter()
    try:
        dual = family.dual(entry.instance)
        seconds = time.perf_counter() - start
        notes, complexity = (
            Hooks(family).notes(entry.instance, dual),
            Hooks(family).complexity(entry.instance),
        )
    except Exception as error:
        cause = str(error) or type(error).__name__
        return Record(entry.name, entry.fingerprint, None, cause, time.perf_counter() - start)
    return Record(entry.name, entry.fingerprint, dual, "", seconds, tuple(notes), complexity)


def solve(family: Family[Any], trial: tuple[Any, Parameter]) -> Run:
    return family.solve(*trial)


def value(family: Family[Any], trial: tuple[Any, Parameter]) -> float:
    return float(family.solve(*trial).value)
