"""What the model needs of a covariance matrix, by way of its Cholesky factor."""

import numpy as np
from scipy.linalg import lapack

from dualtune.search.history import Floats

JITTER = 1e-6


def sampled(mean: Floats, covariance: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Draws from a normal distribution, one a row."""
    return mean + rng.standard_normal((count, len(mean))) @ factor(covariance).T


def factor(matrix: Floats) -> Floats:
    """Cholesky's lower factor. Rounding can take a nearly singular matrix below zero."""
    for jitter in 0, 1e-8, 1e-6, 1e-4, 1e-2:
        padded = matrix + jitter * np.eye(len(matrix)) if jitter else matrix
        lower, failed = lapack.dpotrf(padded, lower=True)
        if not failed:
            return lower
    return np.diag(np.sqrt(np.abs(matrix.diagonal()) + JITTER))


def inverse(lower: Floats) -> Floats:
    half = lapack.dpotri(lower, lower=True)[0]
    return half + np.tril(half, -1).T
