"""A space from whatever the user holds: a dict, a ConfigSpace object or a file."""

import os
from collections.abc import Mapping
from numbers import Integral, Real
from pathlib import Path
from typing import Any

from dualtune.errors import InputError
from dualtune.formats.opening import format_suffix, naming, read_text
from dualtune.space import configspace
from dualtune.space.irace_parameters import read_parameters
from dualtune.space.parameters import Choice, Parameter, Range
from dualtune.space.space import Space

MOST_BYTES = 10_000_000


def as_space(given: Any) -> Space:
    if isinstance(given, Space):
        return given
    if isinstance(given, str | os.PathLike):
        return _read(Path(given))
    if hasattr(given, "forbidden_clauses"):  # a ConfigurationSpace, which is a Mapping too
        return configspace.converted(given)
    if isinstance(given, Mapping):
        return Space(_parameter(name, values) for name, values in given.items())
    raise InputError(
        "a space is a dict, a ConfigSpace object or the path of a file, "
        f"not a {type(given).__name__}"
    )


def _read(path: Path) -> Space:
    text = read_text(path, MOST_BYTES)
    with naming(path):
        if format_suffix(path) in configspace.SUFFIXES or configspace.is_pcs(text):
            return configspace.read(text, format_suffix(path))
        return read_parameters(text)


def _parameter(name: Any, values: Any) -> Parameter:
    if not isinstance(name, str):
        raise InputError(f"a parameter's name must be text, not {name!r}")
    if isinstance(values, list):
        return Choice(name=name, values=configspace.plain_values(name, values))
    if isinstance(values, tuple) and len(values) >= 2 and values[2:] in ((), ("log",)):
        ends = values[:2]
        if all(isinstance(end, Real) and not isinstance(end, bool) for end in ends):
            integer = all(isinstance(end, Integral) for end in ends)
            low, high = map(int if integer else float, ends)
            return Range(name=name, low=low, high=high, integer=integer, log=len(values) == 3)
    raise InputError(
        f"the parameter {name} needs a list of values, (low, high) or (low, high, 'log'), "
        f"not {values!r:.80}"
    )
