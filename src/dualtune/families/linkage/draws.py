"""Independent instances from one data set, or from a few."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dualtune.errors import InputError
from dualtune.families.fingerprint import fingerprint
from dualtune.families.linkage.points import PointSet
from dualtune.formats.labels import NOISE, class_numbers

_MOST_NUMBERS = 500_000_000


def content_hash(instance: PointSet) -> str:
    return fingerprint(instance.points, [] if instance.labels is None else instance.labels)


def suggested_size(source: PointSet) -> int:
    """Of draws from one data set: quick to cluster, and well short of all of it."""
    return max(2, min(100, 2 * len(source.points) // 3))


def subsamples(
    sources: Sequence[PointSet], size: int, count: int, seed: int, distances: bool
) -> list[PointSet]:
    """Each draw picks a source and then `size` of its points. More draws extend fewer."""
    for source in sources:
        if size >= len(source.points):
            raise InputError(
                f"{source.origin.name}: --subsample must be below its {len(source.points):,} points"
            )
        width = size if distances else source.points.shape[1]
        if count * size * width > _MOST_NUMBERS:
            raise InputError(
                f"{count:,} draws of {size:,} × {width:,} numbers pass the limit of "
                f"{_MOST_NUMBERS:,} numbers: lower --draws or --subsample"
            )
    hashed = sorted(((content_hash(source), source) for source in sources), key=lambda at: at[0])
    # The hash keeps these streams apart from all others that use the seed.
    stream, drawn = int(hashed[0][0][:16], 16), []
    for number in range(1, count + 1):
        rng = np.random.default_rng([stream, number, seed])
        _, source = hashed[rng.integers(len(hashed))]
        rows = rng.choice(len(source.points), size, replace=False)
        points = source.points[np.ix_(rows, rows) if distances else rows]
        labels = None if source.labels is None else class_numbers(source.labels[rows], NOISE)
        name = f"{source.origin.name} (draw {number})"
        drawn.append(PointSet(points, labels, replace(source.origin, name=name, drawn=True)))
    return drawn
