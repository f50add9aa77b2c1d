"""Spaces that SMAC's users have: ConfigSpace's objects, and its PCS, JSON and YAML files.

The result refers to nothing of ConfigSpace, which takes a second to import, so workers load it
quickly.
"""

import io
import operator
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from dualtune.errors import InputError
from dualtune.space.parameters import Choice, Formula, Parameter, Range, Value
from dualtune.space.space import Space
from dualtune.text import printable

SUFFIXES = (".pcs", ".pcs_new", ".json", ".yaml", ".yml")

# Conditions, forbidden clauses and forbidden relations share these words in their class names.
_COMPARISONS = {
    "Equals": ("==", operator.eq),
    "NotEquals": ("!=", operator.ne),
    "LessThan": ("<", operator.lt),
    "LessThanEquals": ("<=", operator.le),
    "GreaterThan": (">", operator.gt),
    "GreaterThanEquals": (">=", operator.ge),
}
_CLASS_NAME = re.compile(r"(?:Forbidden)?(\w+?)(?:Condition|Clause|Relation|Conjunction)")
# ConfigSpace skips a line or a line's end that it cannot read, so each line must look like these.
_PCS_PARAMETER = re.compile(
    r"[^\s\[{|]++\s*+(?P<type>real|integer|categorical|ordinal)?\s*+"
    r"(\{[^{}]*\}\s*\[[^\]]*\]|\[[^\]]*\]\s*\[[^\]]*\]\s*(?(type)(log)?|(il?|li?)?))"
)
_PCS_CONDITION = r"[^\s|]+\s+(?:in\s*\{[^{}]*\}|(?:[=!]=|[<>])\s*[^\s,|]+)"
_PCS_OTHER = re.compile(
    rf"[^\s|]+\s*\|\s*{_PCS_CONDITION}(\s*(&&|\|\|)\s*{_PCS_CONDITION})*"
    r"|\{[^{}]*\}|(?i:conditionals|forbidden):"
)


def is_pcs(text: str) -> bool:
    """Whether the text opens as PCS does. Such files are often named .txt, like irace's."""
    return any(_PCS_PARAMETER.fullmatch(line) for _, line in islice(_pcs_lines(text), 1))


def read(text: str, suffix: str) -> Space:
    try:
        from ConfigSpace import ConfigurationSpace
    except ImportError as error:
        raise InputError("this format needs ConfigSpace: pip install ConfigSpace") from error
    try:
        with warnings.catch_warnings(action="ignore"):  # it calls PCS and older JSON deprecated
            if suffix == ".json":
                space = ConfigurationSpace.from_json(io.StringIO(text))
            elif suffix in (".yaml", ".yml"):
                # It writes this tag in a ForbiddenInClause, and cannot read it back.
                plain = text.replace("!!python/tuple", "")
                space = ConfigurationSpace.from_yaml(io.StringIO(plain))
            else:
                space = _read_pcs(text)
    except InputError:
        raise
    except Exception as error:  # its readers raise errors of every kind
        cause = printable(" ".join(f"{type(error).__name__}: {error}".split()))
        raise InputError(f"ConfigSpace cannot read it ({cause:.300})") from error
    if not space and suffix in (".json", ".yaml", ".yml"):
        raise InputError(
            "not a space as ConfigSpace writes it, with a list of `hyperparameters`. By hand, a "
            'parameters file is easier to write, with lines such as: depth "--depth=" i (1, 20)'
        )
    return converted(space)


def _read_pcs(text: str) -> Any:
    from ConfigSpace.read_and_write import pcs, pcs_new

    lines, reader = [], pcs
    for number, line in _pcs_lines(text):
        parameter = _PCS_PARAMETER.fullmatch(line)
        if not (parameter or _PCS_OTHER.fullmatch(line)):
            raise InputError(
                f"line {number}: not a parameter, a condition or a forbidden clause of the PCS "
                f"format: {printable(line[:80])}"
            )
        reader = pcs_new if parameter and parameter["type"] else reader
        lines.append(line)
    return reader.read(lines)


def _pcs_lines(text: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(text.split("\n"), 1):
        if words := re.sub("[\"']", "", line.partition("#")[0]).split():
            yield number, " ".join(words)


def converted(space: Any) -> Space:
    conditions = {each.child.name: _formula(each) for each in space.conditions}
    return Space(
        [_parameter(each, conditions.get(each.name)) for each in space.values()],
        [_formula(each) for each in space.forbidden_clauses],
    )


def plain_values(name: str, values: Iterable[Any]) -> tuple[Value, ...]:
    """The values as Python's own types, which a study can store."""
    plain = tuple(each.item() if isinstance(each, np.generic) else each for each in values)
    for each in plain:
        if not isinstance(each, Value) or each != each:
            raise InputError(
                f"the values of the parameter {name} must be text, numbers, True, False or None, "
                f"not {each!r:.80}; list names, and look them up in your function"
            )
    return plain


def _parameter(given: Any, condition: Formula | None) -> Parameter:
    name = given.name
    (default,) = plain_values(name, [given.default_value])
    shared: dict[str, Any] = {"name": name, "default": default, "condition": condition}
    if hasattr(given, "lower"):
        low, high = np.array([given.lower, given.upper]).tolist()
        return Range(**shared, low=low, high=high, integer=isinstance(low, int), log=given.log)
    if hasattr(given, "sequence"):
        return Choice(**shared, values=plain_values(name, given.sequence), ordered=True)
    return Choice(**shared, values=plain_values(name, getattr(given, "choices", [default])))


def _formula(clause: Any) -> Formula:
    """A condition or a forbidden clause. Either is false where a parameter is inactive."""
    match = _CLASS_NAME.fullmatch(type(clause).__name__)
    kind = match[1] if match else ""
    if kind in ("And", "Or"):
        parts = [_formula(each) for each in clause.components]
        return Formula(
            f"({f' {kind.lower()} '.join(each.text for each in parts)})",
            frozenset().union(*(each.names for each in parts)),
            partial(_joined, all if kind == "And" else any, parts),
        )
    if kind != "In" and kind not in _COMPARISONS:
        raise InputError(f"ConfigSpace's {type(clause).__name__} is not supported")
    if hasattr(clause, "left"):
        sign, compare = _COMPARISONS[kind]
        left, right = clause.left.name, clause.right.name
        evaluate = partial(_related, compare, left, right)
        return Formula(f"{left} {sign} {right}", frozenset([left, right]), evaluate)
    subject = clause.parent if hasattr(clause, "parent") else clause.hyperparameter
    name = subject.name
    if kind == "In":
        return _one_of(name, clause.values)
    sign, compare = _COMPARISONS[kind]
    if hasattr(subject, "sequence"):  # an ordinal's values compare by their place in the list
        place = list(subject.sequence).index(clause.value)
        return _one_of(name, [v for i, v in enumerate(subject.sequence) if compare(i, place)])
    (value,) = plain_values(name, [clause.value])
    evaluate = partial(_compared, compare, name, value)
    return Formula(f"{name} {sign} {value!r}", frozenset([name]), evaluate)


def _one_of(name: str, values: Iterable[Any]) -> Formula:
    listed = sorted(plain_values(name, values), key=repr)
    return Formula(f"{name} in {listed}", frozenset([name]), partial(_among, name, listed))


def _joined(join: Any, parts: list[Formula], values: Mapping[str, Value]) -> bool:
    return bool(join(each.evaluate(values) for each in parts))


def _related(compare: Any, left: str, right: str, values: Mapping[str, Value]) -> bool:
    return left in values and right in values and compare(values[left], values[right])


def _compared(compare: Any, name: str, value: Value, values: Mapping[str, Value]) -> bool:
    return name in values and compare(values[name], value)


def _among(name: str, listed: list[Value], values: Mapping[str, Value]) -> bool:
    return name in values and values[name] in listed
