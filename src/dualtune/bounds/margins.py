"""How wide betting bounds will be for any number of instances, estimated from a sample.

The forecast is the bound of a larger or smaller sample with the same distribution. To be quick,
each quarter of a sorted row is replaced by two values with its mean, variance and skewness.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from dualtune.bounds.betting import Floats, lower_bounds_at_rate

_PARTS = 4
_LEAST_RATE = 1e-8  # below this, the normal approximation is the more accurate


class Losses(NamedTuple):
    """For each row, a few values and their chances."""

    values: Floats
    chances: Floats

    @classmethod
    def like(cls, samples: Floats) -> Self:
        size = samples.shape[1]
        values, chances = [], []
        for part in np.array_split(np.sort(samples, axis=1), min(_PARTS, size), axis=1):
            mean = part.mean(axis=1)
            centred = part - mean[:, None]
            variance = (centred**2).mean(axis=1) + 1e-30
            lean = (centred**2 * centred).mean(axis=1) / (2 * variance)
            reach = np.sqrt(lean**2 + variance)
            higher = np.clip((reach - lean) / (2 * reach), 0, 1)
            values += [mean + lean - reach, mean + lean + reach]
            chances += [chance * part.shape[1] / size for chance in (1 - higher, higher)]
        return cls(np.clip(np.transpose(values), 0, 1), np.transpose(chances))

    @property
    def mean(self) -> Floats:
        mean: Floats = (self.values * self.chances).sum(axis=1)
        return mean

    def margins(self, instances: float, level: float) -> Floats:
        """How far above its mean each row's upper bound will be."""
        rate, mean = -math.log(level) / float(instances), self.mean
        if rate > _LEAST_RATE:
            return 1 - lower_bounds_at_rate(1 - self.values, rate, self.chances) - mean
        variance = ((self.values - mean[:, None]) ** 2 * self.chances).sum(axis=1)
        return np.asarray(np.sqrt(2 * rate * variance) + rate * (1 - mean))
