"""The line that says what was read. Most misreadings show in it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from dualtune.text import counted, number, printable

# Each value is a text, a number, or several numbers of which the least and the greatest are shown.
Facts = Mapping[str, Any]


def describe(noun: str, instances: Sequence[Facts]) -> str:
    """Such as "Read 20 graphs (nodes: 50 to 60; weights: -1 to 1)." """
    found: dict[str, list[Any]] = {}
    for facts in instances:
        for name, value in facts.items():
            if value not in ("", ()):
                found.setdefault(name, []).append(value)
    details = "; ".join(f"{name}: {_summary(values)}" for name, values in found.items())
    return f"Read {counted(len(instances), noun)} ({details})."


def extremes(values: Any) -> tuple[float, ...]:
    return (float(np.min(values)), float(np.max(values))) if np.size(values) else ()


def _summary(values: list[Any]) -> str:
    if isinstance(values[0], str):
        texts = sorted(set(values))
        return printable(" or ".join(texts[:2])) + " or others" * (len(texts) > 2)
    ends = (number(end) for end in extremes(np.hstack(values)))
    return " to ".join(dict.fromkeys(ends))
