"""Configurations as points: a position in [0, 1] for each parameter, or NaN if it has no value."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dualtune.search.history import Floats, Indices
from dualtune.space.parameters import Choice, Configuration, Parameter, Range, Value
from dualtune.space.space import Space

# A number's own effect is a sum of cosines, of which the quick ones are small.
_WAVES = np.array([1.0, 0.6, 0.3, 0.15])
_LEAVING_THE_BASELINE = 0.3  # a default such as 0 or -1 often differs in kind from its neighbours
_WIDE = 80  # parameters, above which they are too many to try one at a time
_MOST_LEVELS = 1000  # a range of more whole numbers is taken as real
_CATEGORY_SIZE, _RANGE_SIZE = 0.7, 2  # two categories lie 1 apart, and a range's ends 2
_MOST_CATEGORIES = 40  # further ones share their features
_SAME = 1e-9  # between two positions


class Features(NamedTuple):
    """A row for each point. A column belongs to one parameter."""

    effects: Floats  # the cost is in part a weighted sum of these
    coordinates: Floats  # and in part a smooth function of these
    changes: Floats  # how many parameters differ from the baseline


class Encoding:
    def __init__(self, space: Space, baseline: Configuration | None) -> None:
        self.space = space.including(baseline or {})
        self.baseline = baseline
        self.parameters = list(self.space.parameters.values())
        self.size = len(self.parameters)
        self.levels = np.array([_levels(each) for each in self.parameters])
        self.categorical = np.array(
            [isinstance(each, Choice) and not each.ordered for each in self.parameters]
        )
        self.origin = self.point(baseline or {})
        self._defaults = self.point(
            {each.name: each.default for each in self.parameters if each.default is not None}
        )
        # A baseline that leaves an active parameter to the program lets any be left so.
        partial = baseline is not None and any(
            each.name not in baseline and (not each.condition or each.condition.evaluate(baseline))
            for each in self.parameters
            if not _bounded(each)
        )
        self.optional = np.isnan(self.origin) & partial
        self._dependent = [
            index
            for index, each in enumerate(self.parameters)
            if (each.condition or _bounded(each)) and not self.optional[index]
        ]
        self._lay_out_columns()
        self.weigh({})
        self.mark_shortcuts({})

    def weigh(self, weights: Mapping[str, float]) -> None:
        """A parameter of weight 0 is frozen at the baseline's value, or else at its default."""
        self.weights = np.array([weights.get(each.name, each.weight) for each in self.parameters])
        self.frozen = self.weights == 0
        self.wide = np.count_nonzero(self.weights) > _WIDE
        self._held = np.where(np.isnan(self.origin) & ~self.optional, self._defaults, self.origin)

    def mark_shortcuts(self, shortcuts: Mapping[str, Sequence[Value]]) -> None:
        places = [
            (index, each.position(value))
            for index, each in enumerate(self.parameters)
            for value in shortcuts.get(each.name, ())
            if each.holds(value) and each.position(value) != self.origin[index]
        ]
        self._shortcut_owner = np.array([index for index, _ in places], np.intp)
        self._shortcut_position = np.array([position for _, position in places])

    def shortcuts(self, points: Floats) -> Floats:
        """For each point, how many shortcuts it takes that the baseline does not."""
        taken = np.abs(points[:, self._shortcut_owner] - self._shortcut_position) < _SAME
        return taken.sum(axis=1, dtype=np.float64)

    def thaws(self, points: Floats) -> NDArray[np.bool_]:
        """Whether each point changes a frozen parameter. It may leave one inactive."""
        held = self.frozen & (self.optional | ~np.isnan(self._held))
        return (held & ~np.isnan(points) & (points != self._held)).any(axis=-1)

    def movable(self, points: Floats) -> NDArray[np.bool_]:
        return (~np.isnan(points) | self.optional) & (self.levels != 1) & ~self.frozen

    def held(self, points: Floats) -> Floats:
        """The points with their frozen parameters put back."""
        return np.where(self.frozen & (self.optional | ~np.isnan(self._held)), self._held, points)

    def point(self, configuration: Configuration) -> Floats:
        return np.array([_position(each, configuration) for each in self.parameters])

    def configuration(self, point: Floats, rng: np.random.Generator) -> Configuration | None:
        """The allowed configuration at a point, with values for what it makes active."""
        values, point = dict(self.baseline or {}), self.held(point)
        for index in np.flatnonzero(self.changed(point)):
            each = self.parameters[index]
            if np.isnan(point[index]):
                del values[each.name]
            elif not _bounded(each):
                values[each.name] = each.value(float(point[index]), {})
            else:
                values.pop(each.name, None)
        spare = point
        for fallback in self.origin, self._defaults, rng.random(self.size):
            spare = np.where(np.isnan(spare), fallback, spare)
        bounded = np.flatnonzero(self.optional & ~np.isnan(point)).tolist()
        named = {self.parameters[i].name: float(spare[i]) for i in [*self._dependent, *bounded]}
        made = self.space.completed(values, named)
        # Bounds that depend on other parameters may have moved a frozen one.
        return None if made and self.frozen.any() and self.thaws(self.point(made)) else made

    def changed(self, points: Floats) -> NDArray[np.bool_]:
        """Which positions differ from the baseline's."""
        return (points != self.origin) & ~(np.isnan(points) & np.isnan(self.origin))

    def changes(self, points: Floats) -> Floats:
        """For each point, how many values a user would have to set."""
        counted = self.changed(points) & ~np.isnan(points) & (self.baseline is not None)
        return counted.sum(axis=1, dtype=np.float64)

    def snapped(self, points: Floats) -> Floats:
        """Each position of a parameter with few values, at the middle of its value's share."""
        levels = np.maximum(self.levels, 1)
        middles = (np.minimum(np.floor(points * levels), levels - 1) + 0.5) / levels
        return np.where(self.levels > 0, middles, points)

    def features(self, points: Floats) -> Features:
        absent = np.isnan(points)
        changed = self.changed(points) & (self.baseline is not None)
        codes = np.where(absent, -1, points * self.levels).astype(np.intp)
        codes = np.where(absent, -1, codes % _MOST_CATEGORIES)
        hot = (codes[:, self._hot_owner] == self._hot_code) * _CATEGORY_SIZE
        numbers = np.nan_to_num(points[:, self._numeric], nan=0.5)
        # Chebyshev's recurrence gives the further cosines from the first.
        waves = [np.ones_like(numbers), np.cos(np.pi * numbers)]
        while len(waves) <= len(_WAVES):
            waves.append(2 * waves[1] * waves[-1] - waves[-2])
        present = ~absent[:, self._numeric]
        effects = [size * wave * present for size, wave in zip(_WAVES, waves[1:], strict=True)]
        leaving = _LEAVING_THE_BASELINE * changed[:, self._numeric]
        return Features(
            np.hstack([hot, *effects, leaving]),
            np.hstack([hot, _RANGE_SIZE * numbers]),
            self.changes(points),
        )

    def _lay_out_columns(self) -> None:
        may_lack = self.optional | [bool(each.condition) for each in self.parameters]
        columns = [
            (index, code)
            for index in range(self.size)
            for code in range(
                -1 if may_lack[index] else 0,
                min(self.levels[index], _MOST_CATEGORIES) if self.categorical[index] else 0,
            )
        ]
        self._hot_owner, self._hot_code = np.array(columns, dtype=np.intp).reshape(-1, 2).T
        self._numeric = np.flatnonzero(~self.categorical)
        self.effect_owner: Indices = np.concatenate(
            [self._hot_owner, *[self._numeric] * (len(_WAVES) + 1)]
        )
        self.coordinate_owner: Indices = np.concatenate([self._hot_owner, self._numeric])


def _levels(parameter: Parameter) -> int:
    """The number of evenly spread values, or 0 if they are many or uneven."""
    if isinstance(parameter, Choice):
        return len(parameter.values)
    count = parameter.high - parameter.low + 1
    return int(count) if parameter.integer and not parameter.log and count < _MOST_LEVELS else 0


def _bounded(parameter: Parameter) -> bool:
    return isinstance(parameter, Range) and bool(parameter.at_least or parameter.at_most)


def _position(parameter: Parameter, configuration: Configuration) -> float:
    value = configuration.get(parameter.name)
    if isinstance(parameter, Choice):
        known = parameter.name in configuration and parameter.holds(value)
        return parameter.position(value) if known else np.nan
    return parameter.position(value) if isinstance(value, int | float) else np.nan
