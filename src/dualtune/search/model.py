"""A Gaussian process for the score of a configuration.

The kernel has a term for each parameter alone and a Matérn term for their interactions. One
relevance for each parameter scales both, and is learnt from the marginal likelihood.
"""

import numpy as np
from scipy.linalg import lapack, solve_triangular

from dualtune.search.cholesky import JITTER, factor, inverse
from dualtune.search.encoding import Encoding, Features
from dualtune.search.history import Floats, Indices
from dualtune.search.observations import Observations

_LEVEL = 10.0  # the prior variance of the level of all scores
_HARM = 0.03**2  # and of the harm that any change does on average
_PRIOR_WIDTH = 1.5  # of the logarithm of each variance and relevance
_STEP = 0.2
# After the relevances: the variance of a parameter's own effect, that of the smooth part and its
# reach, the variance of what is particular to one configuration, and that of a run.
_ADDITIVE, _SMOOTH, _REACH, _OWN, _NOISE = range(-5, 0)


class Model:
    def __init__(self, encoding: Encoding) -> None:
        self._encoding = encoding
        weights, size = encoding.weights, encoding.size
        variances = [1.2 / (size + 5), 0.3, 1 / (size + 2), 0.001, 0.05]  # _ADDITIVE to _NOISE
        self._prior = np.log([*weights / weights.mean(), *variances])
        self._logs = self._prior.copy()
        self._momentum = np.zeros_like(self._prior)
        self._energy = np.ones_like(self._prior)

    @property
    def noise(self) -> float:
        """The standard deviation of a typical run's score."""
        return float(np.exp(self._logs[_NOISE] / 2))

    @property
    def relevance(self) -> Floats:
        return np.exp(self._logs[: self._encoding.size])

    def fit(self, points: Floats, seen: Observations, steps: int) -> None:
        """Take a few more steps up the likelihood, from where the last fit ended."""
        self._known = self._encoding.features(points)
        for step in range(steps + 1):
            prior, smooth, slope = self._kernel(self._known, self._known)
            own = np.exp(self._logs[_OWN]) + JITTER
            total = prior + self.noise**2 * seen.covariance
            total.flat[:: len(points) + 1] += own
            self._lower = factor(total)
            self._weights = lapack.dpotrs(self._lower, seen.scores, lower=True)[0]
            if step < steps:
                self._climb(self._gradient(seen, smooth, slope))
        self.means: Floats = prior @ self._weights + own * self._weights

    def mean(self, points: Floats) -> Floats:
        """The expected score of configurations that have not been run."""
        return self._kernel(self._encoding.features(points), self._known)[0] @ self._weights

    def posterior(self, points: Floats, places: Indices) -> tuple[Floats, Floats]:
        """The scores' mean and covariance. `places` has each point's place in the fit, or -1."""
        features, own = self._encoding.features(points), np.exp(self._logs[_OWN]) + JITTER
        across = self._kernel(features, self._known)[0]
        fitted = np.flatnonzero(places >= 0)
        across[fitted, places[fitted]] += own
        reduced = solve_triangular(self._lower, across.T, lower=True, check_finite=False)
        covariance = self._kernel(features, features)[0] - reduced.T @ reduced
        covariance += own * (
            np.eye(len(points), dtype=bool) | (places[:, None] == places) & (places >= 0)
        )
        return across @ self._weights, covariance

    def _scales(self) -> tuple[Floats, Floats]:
        relevance, encoding = self.relevance, self._encoding
        return (
            np.exp(self._logs[_ADDITIVE]) * relevance[encoding.effect_owner],
            np.exp(self._logs[_REACH]) * relevance[encoding.coordinate_owner],
        )

    def _kernel(self, rows: Features, columns: Features) -> tuple[Floats, Floats, Floats]:
        """The covariance, its smooth part, and that part's slope in the squared distance."""
        sizes, reaches = self._scales()
        squared = (rows.coordinates * (-10 * reaches)) @ columns.coordinates.T
        squared += (rows.coordinates**2 @ (5 * reaches))[:, None]
        squared += columns.coordinates**2 @ (5 * reaches)
        distance = np.sqrt(np.abs(squared))
        decay = np.exp(self._logs[_SMOOTH] - distance)
        slope = (1 + distance) * decay
        smooth = slope + squared * decay / 3
        total = (rows.effects * sizes) @ columns.effects.T
        total += smooth
        total += _LEVEL + np.outer(_HARM * rows.changes, columns.changes)
        return total, smooth, -5 / 6 * slope

    def _gradient(self, seen: Observations, smooth: Floats, slope: Floats) -> Floats:
        encoding, (sizes, reaches) = self._encoding, self._scales()
        effects, coordinates, _ = self._known
        pull = (np.outer(self._weights, self._weights) - inverse(self._lower)) / 2
        by_effect = sizes * np.einsum("ij,ij->j", effects, pull @ effects)
        bent = pull * slope
        spread = bent.sum(axis=1) @ coordinates**2
        spread -= np.einsum("ij,ij->j", coordinates, bent @ coordinates)
        by_coordinate = 2 * reaches * spread
        noise = self.noise**2
        gradient = np.zeros_like(self._logs)
        gradient[: encoding.size] += np.bincount(encoding.effect_owner, by_effect, encoding.size)
        gradient[: encoding.size] += np.bincount(
            encoding.coordinate_owner, by_coordinate, encoding.size
        )
        gradient[_ADDITIVE], gradient[_REACH] = by_effect.sum(), by_coordinate.sum()
        gradient[_SMOOTH] = np.vdot(pull, smooth)
        gradient[_OWN] = np.exp(self._logs[_OWN]) * np.trace(pull)
        gradient[_NOISE] = noise * np.vdot(pull, seen.covariance)
        gradient[_NOISE] += (seen.squares / noise - seen.freedom) / 2
        widths = np.full(len(gradient), _PRIOR_WIDTH)
        widths[: encoding.size] = 0.7 + len(effects) / 160  # with more data, they may differ more
        widths[_OWN] /= 2  # a large one would take luck for merit
        return gradient - (self._logs - self._prior) / widths**2

    def _climb(self, gradient: Floats) -> None:
        """One step of Adam, with a short memory as the data keep changing."""
        self._momentum += 0.4 * (gradient - self._momentum)
        self._energy += 0.15 * (gradient**2 - self._energy)
        self._logs += _STEP * self._momentum / (np.sqrt(self._energy) + 0.1)
        self._logs = np.clip(self._logs, self._prior - 7, self._prior + 6)
