"""The runs, reduced to one least-squares score for each configuration.

A run's score is its configuration's, plus its draw's effect, plus the drift of the machine's speed
in its period, plus noise. Draws and periods are eliminated exactly, so the model's work depends on
the number of configurations and not on that of runs.
"""

import numpy as np

from dualtune.search.cholesky import factor, inverse
from dualtune.search.history import Floats, Indices

_RIDGE = 1e-3  # fixes the level that configurations and draws could otherwise trade
_STEADINESS = 3  # the noise's variance over that of a period's drift


class Observations:
    """The arguments have an entry for each run. Its variance is the noise's over its weight."""

    def __init__(
        self, configuration: Indices, draw: Indices, period: Indices, score: Floats, weight: Floats
    ) -> None:
        size = int(configuration.max()) + 1
        self._counts = np.vstack([_crossed(each, draw, weight) for each in (configuration, period)])
        self._draw_weights = np.bincount(draw, weight)
        self._draw_sums = np.bincount(draw, weight * score)
        shares = self._counts / (self._draw_weights + _RIDGE)
        normal = np.diag(self._counts.sum(axis=1) + _STEADINESS * (np.arange(len(shares)) >= size))
        normal[:size, size:] = _crossed(configuration, period, weight)
        normal[size:, :size] = normal[:size, size:].T
        normal -= shares @ self._counts.T
        sums = [np.bincount(each, weight * score) for each in (configuration, period)]
        right = np.concatenate(sums) - shares @ self._draw_sums
        self._drift_equations = normal[size:], right[size:]

        covariance = inverse(factor(normal))
        scores = covariance[:size] @ right
        self.scores: Floats = scores - scores.mean()
        self.covariance = covariance[:size, :size]  # in units of the noise's variance
        effects, drifts = self.effects_and_drifts(scores)
        residuals = score - scores[configuration] - effects[draw] - drifts[period]
        self.freedom = max(len(score) - size - len(effects) + 1, 0)
        squares = weight @ residuals**2 + _STEADINESS * drifts @ drifts
        self.squares = float(squares) if self.freedom else 0.0

    def effects_and_drifts(self, scores: Floats) -> tuple[Floats, Floats]:
        """Of each draw and each period, if the configurations have these scores."""
        (normal, right), size = self._drift_equations, len(scores)
        drifts = np.linalg.solve(normal[:, size:], right - normal[:, :size] @ scores)
        explained = np.concatenate([scores, drifts]) @ self._counts
        return (self._draw_sums - explained) / self._draw_weights, drifts


def _crossed(rows: Indices, columns: Indices, weight: Floats) -> Floats:
    height, width = rows.max() + 1, columns.max() + 1
    cells = np.bincount(rows * width + columns, weight, height * width)
    return cells.reshape(height, width).astype(np.float64)
