"""How much a timed run says, by its draw.

Some draws are far noisier than others: on a satisfiable formula, a SAT solver's time is mostly
luck. And a long draw is a larger part of the total time than a short one.
"""

import numpy as np

from dualtune.search.history import Floats, Indices

_PRIOR_RUNS = 3  # a draw's variance is pulled towards the usual one, as by so many runs
_LENGTH_POWER = 0.75
_SHORTEST, _LONGEST = -2, 1  # against the usual log time, so that no draw rules or drops out


def relative_variances(draw: Indices, squares: Floats, weights: Floats, noise: float) -> Floats:
    """Each draw's variance as a multiple of a typical run's, from the runs' squared residuals."""
    # A fit absorbs a part of the noise, and most of it where it trusts the runs most.
    squares = squares + max(noise**2 - float(np.mean(weights * squares)), 1e-12) / weights.mean()
    sums = np.bincount(draw, squares) / squares.mean()
    variances = (sums + _PRIOR_RUNS) / (np.bincount(draw) + _PRIOR_RUNS)
    return variances / np.exp(np.log(variances)[draw].mean())


def length_weights(effects: Floats) -> Floats:
    """For each run, from its draw's log time, which is NaN while unknown."""
    known = ~np.isnan(effects)
    excess = np.where(known, effects - effects[known].sum() / max(known.sum(), 1), 0)
    return np.exp(_LENGTH_POWER * np.clip(excess, _SHORTEST, _LONGEST))
