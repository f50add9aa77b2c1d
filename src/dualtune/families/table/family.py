"""The family whose duals were measured elsewhere."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from dualtune.errors import InputError, UnsettledError
from dualtune.families.fingerprint import fingerprint
from dualtune.families.protocol import Family, Run, Terms
from dualtune.families.table.measurements import Measurements, in_natural_order
from dualtune.families.table.reader import read_tables
from dualtune.formats.spelled_numbers import SpellingError, parse_numbers
from dualtune.options import option
from dualtune.piecewise.dual import Dual, Floats, Interval, Parameter, checked_interval
from dualtune.piecewise.quadratics import Quadratics
from dualtune.piecewise.steps import Steps
from dualtune.text import counted, listing, printable

_FIXED_LIST = (
    "The certificate is valid only if the list of configurations was fixed before these instances "
    "were seen. Instances on which a tuner found the configurations must not be among them."
)
_TAKEN_AS_GIVEN = (
    "The values are taken as the table gives them. No instance may have been left out for its "
    "result, and the value range must hold for future instances too."
)


@dataclass(frozen=True, kw_only=True)
class Table(Family[Measurements]):
    """Results from any tool: step functions of one parameter, or a finite list of configurations.

    The interval and the configurations come from the table, unless they are given.
    """

    _name = "table"
    _suffixes = (".csv", ".tsv")

    value_range: Interval | None = option(
        None,
        "the least and the greatest value that any instance can have, such as 0 and the timeout",
        type=float,
        nargs=2,
        metavar=("LO", "HI"),
    )
    maximize: bool = option(False, "higher values are better", action="store_true")
    default: str | float | Sequence[str | float] | None = option(
        None,
        "the parameter value or the configuration to beat; may be repeated",
        action="append",
        metavar="R",
    )
    quantity: str = option("value", "what was measured, for the output", metavar="TEXT")
    unit: str = option("units", "its unit", metavar="TEXT")
    configurations: Sequence[str] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.value_range is not None:
            value_range = checked_interval(self.value_range, "the value range")
            object.__setattr__(self, "value_range", value_range)
        defaults = () if self.default is None else np.atleast_1d(np.array(self.default, object))
        object.__setattr__(self, "default", tuple(map(str, defaults)))
        object.__setattr__(self, "configurations", tuple(map(str, self.configurations)))

    def read(self, path: str | Path) -> Measurements:
        """The instance in a table of one instance. `tune` reads tables of many."""
        instances = read_tables([Path(path)], self.value_range)
        if len(instances) > 1:
            raise InputError(
                f"{path}: holds {counted(len(instances), 'instance')}, where one is needed; "
                "`dualtune tune table` takes them all"
            )
        return instances[0]

    def solve(self, instance: Measurements, at: Parameter) -> Run:
        """Look the value up."""
        fitted = self._fitted([instance])
        fitted._check_parameter(at)
        breakpoints, values = fitted._pieces(instance)
        piece = int((breakpoints[1:-1] <= at).sum())
        value = sum(term / at**power for power, term in enumerate(values[piece]) if term)
        return Run(float(value), fitted.configurations[piece] if fitted.configurations else None)

    def dual(self, instance: Measurements) -> Dual:
        fitted = self if self.interval or self.configurations else self._fitted([instance])
        breakpoints, values = fitted._pieces(instance)
        if values.shape[1] == 1:
            return Steps(breakpoints, values[:, 0])._merged()
        try:
            dual = Quadratics(breakpoints, values)._merged()
        except InputError as error:
            raise instance.error(f"cannot be used: {error}") from error
        # Unlike steps, curved duals could have their optimum in a last piece that narrow.
        if np.nextafter(breakpoints[-1], -np.inf) in dual._jumps():
            raise instance.error("jumps at the upper end of the range: end --range elsewhere")
        return dual

    def _pieces(self, instance: Measurements) -> tuple[Floats, Floats]:
        if instance.values is None:
            raise UnsettledError("marked as failed in the table")
        if bool(self.configurations) != bool(instance.configurations):
            raise instance.error("does not fit: step functions and configurations cannot be mixed")
        if self.configurations:
            rows = instance.positions(self.configurations)
            return np.arange(len(rows) + 1.0), instance.values[rows]
        assert self.interval is not None
        breakpoints, pieces = instance.within(self.interval)
        return breakpoints, instance.values[pieces]

    def _terms(self) -> Terms:
        choices = tuple(self.configurations)
        return Terms(
            parameter="configuration" if choices else "r",
            interval=(0.0, float(len(choices))) if choices else self.interval or (0.0, 1.0),
            quantity=printable(self.quantity),
            unit=printable(self.unit),
            value_range=self.value_range or (-math.inf, math.inf),
            maximize=self.maximize,
            customary=self._customary() if choices or self.interval else {},
            choices=choices,
            caveats=(_FIXED_LIST, _TAKEN_AS_GIVEN) if choices else (_TAKEN_AS_GIVEN,),
        )

    def _customary(self) -> dict[str, Parameter]:
        assert isinstance(self.default, tuple)
        return {
            f"alternative {number}" if number else "the default": self._locate(text)
            for number, text in enumerate(self.default)
        }

    def _locate(self, default: str) -> Parameter:
        if default in self.configurations:
            return self.configurations.index(default) + 0.5
        if self.configurations:
            raise InputError(f"the default {default} is not among {listing(self.configurations)}")
        assert self.interval is not None
        low, high = self.interval
        try:
            at = parse_numbers(np.array([[default]], dtype=object)).item()
        except SpellingError as error:
            raise InputError(f"--default {error}") from None
        if not low <= at <= high:
            raise InputError(f"the default must lie in [{low:g}, {high:g}], not at {default}")
        return float(at)

    def _fingerprint(self, instance: Measurements) -> str:
        # The name counts: two instances with equal results are still two draws.
        labels = repr((instance.name, instance.configurations)).encode("unicode_escape")
        arrays = [() if part is None else part for part in (instance.breakpoints, instance.values)]
        return fingerprint(np.frombuffer(labels, np.uint8), *arrays)

    def _gather(self, paths: Sequence[Path]) -> Iterator[tuple[str, Measurements]]:
        instances = read_tables(paths, self._stated_range())
        self._fitted(instances)
        return ((instance.name, instance) for instance in instances)

    def _accept(self, given: Any) -> Measurements:
        self._stated_range()
        return given if isinstance(given, Measurements) else Measurements.of(given)

    def _stated_range(self) -> Interval:
        if self.value_range is None:
            raise InputError(
                "give --value-range LO HI: the least and the greatest value that any instance "
                "can have, such as 0 and the timeout. The table cannot tell"
            )
        return self.value_range

    def _fitted(self, instances: Sequence[Measurements]) -> Self:
        """Learn the interval or the configurations, and check that every instance covers them."""
        known = [instance for instance in instances if instance.values is not None]
        ends = [end for each in known or instances for end in _ends(each)]
        names = [name for each in known or instances for name in each.configurations]
        if names and self.interval:
            raise InputError("--range is for step functions, not for a list of configurations")
        if names:
            fitted = replace(self, configurations=self.configurations or in_natural_order(names))
        else:
            fitted = replace(self, interval=self.interval or (min(ends), max(ends)))
        fitted._customary()
        for instance in known:
            fitted._check_values(instance)
        return fitted

    def _check_values(self, instance: Measurements) -> None:
        dual = self.dual(instance)
        least, most = dual._value_span()
        low, high = self.value_range or (least, most)
        # A quadratic piece may pass the end of its range by rounding alone.
        if max(low - least, most - high) > 1e-9 * (high - low):
            raise instance.error(
                f"has values from {least:g} to {most:g}, outside the range [{low:g}, {high:g}]"
            )


def _ends(instance: Measurements) -> list[float]:
    return [] if instance.breakpoints is None else instance.breakpoints[[0, -1]].tolist()
