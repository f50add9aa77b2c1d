"""The semidefinite relaxation in low rank, by coordinate ascent (the mixing method).

No library routine takes part, so the vectors do not depend on a machine's BLAS or its threads.
"""

import math

import numpy as np

from dualtune.families.rounding.program import Indices, Program
from dualtune.jit import cached_njit
from dualtune.piecewise.dual import Floats

# Rank √(2n) is always enough. Past this one, sweeps cost more than the rank gains.
_MOST_RANK = 64
# Each vector overshoots its best direction by this share of its step.
_OVERSHOOT = 0.8
_MOST_SWEEPS = 3000


def random_vectors(size: int, rng: np.random.Generator) -> Floats:
    rank = min(math.ceil(math.sqrt(2 * size)) + 1, _MOST_RANK)
    vectors = rng.standard_normal((size, rank))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors


def ascend(program: Program, vectors: Floats, sweeps: int = _MOST_SWEEPS) -> None:
    """Improve the unit vectors in place, until a sweep has only a tiny share of W to gain."""
    # In a large program the rank limits the accuracy first.
    tolerance = 1e-8 if program.size <= 10_000 else 1e-7
    matrix, enough = program.couplings, tolerance * program.weight
    for _ in range(sweeps):
        if _sweep(matrix.indptr, matrix.indices, matrix.data, vectors) <= enough:
            break


@cached_njit
def _sweep(starts: Indices, neighbours: Indices, couplings: Floats, vectors: Floats) -> float:
    """Turn each vector towards the pull of its neighbours. Return what there was to gain."""
    size, rank = vectors.shape
    pull = np.empty(rank)
    gain = 0.0
    for node in range(size):
        pull[:] = 0.0
        for entry in range(starts[node], starts[node + 1]):
            other, coupling = vectors[neighbours[entry]], couplings[entry]
            for axis in range(rank):
                pull[axis] += coupling * other[axis]
        vector = vectors[node]
        squared = along = own = 0.0
        for axis in range(rank):
            squared += pull[axis] * pull[axis]
            along += pull[axis] * vector[axis]
            own += vector[axis] * vector[axis]
        if squared < 1e-300:
            continue
        length = math.sqrt(squared)
        gain += 2 * (length - along)
        ahead, back = 1 + _OVERSHOOT, _OVERSHOOT
        norm = math.sqrt(ahead * ahead - 2 * ahead * back * along / length + back * back * own)
        ahead, back = ahead / (length * norm), back / norm
        for axis in range(rank):
            vector[axis] = ahead * pull[axis] - back * vector[axis]
    return gain


@cached_njit
def project(vectors: Floats, normal: Floats) -> Floats:
    """Each vector's product with a hyperplane's normal."""
    projections = np.zeros(len(vectors))
    for node in range(len(vectors)):
        for axis in range(len(normal)):
            projections[node] += vectors[node, axis] * normal[axis]
    return projections
