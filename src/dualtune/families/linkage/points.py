"""An instance: points, or the distances between them, and perhaps their classes."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dualtune.errors import InputError
from dualtune.formats.facts import Facts
from dualtune.formats.labels import checked_labels
from dualtune.piecewise.dual import Floats
from dualtune.text import counted

PRECOMPUTED = "precomputed"
METRICS = (
    *("euclidean", "cityblock", "chebyshev", "cosine", "correlation", "sqeuclidean", "seuclidean"),
    *("minkowski", "mahalanobis", "braycurtis", "canberra", "jensenshannon", "hamming", "jaccard"),
    *("dice", "rogerstanimoto", "russellrao", "sokalsneath", "yule", PRECOMPUTED),
)

# Distances may miss symmetry, or a zero diagonal, by this share of the largest one.
_ROUNDING = 1e-6


@dataclass(frozen=True)
class Origin:
    name: str  # what messages call the instance
    notes: tuple[str, ...] = ()
    facts: Facts = field(default_factory=dict)  # which columns of a file were used
    drawn: bool = False  # whether it is a subsample


@dataclass(frozen=True, eq=False)
class PointSet:
    points: Floats  # a row of coordinates, or of distances, for each point
    labels: NDArray[np.int64] | None  # classes from 0 in order of appearance, or NOISE
    origin: Origin

    @property
    def classes(self) -> int:
        return 0 if self.labels is None else int(self.labels.max()) + 1


def check_size(instance: PointSet, most: int) -> None:
    if len(instance.points) > most:
        raise InputError(
            f"{instance.origin.name}: {len(instance.points):,} points pass the limit of "
            f"{most:,}. Tune on draws from them, with --subsample SIZE --draws N"
        )


def as_point_set(given: Any, metric: str | None, label: str) -> PointSet:
    """An instance from `(points, labels)`, or from the points alone."""
    if isinstance(given, PointSet):
        return given
    if isinstance(given, str | Path):
        raise InputError(f"{given}: read the file first, with family.read(path)")
    points, labels = given if _is_pair(given) else (given, None)
    if getattr(points, "ndim", 2) == 1:
        raise InputError(
            f"the points must be a table with a row for each, not of shape {points.shape}. "
            "`tune` takes a list of data sets, such as [(points, labels)]"
        )
    for title in getattr(points, "columns", ()):
        if str(title).strip().lower() in ("label", label.strip().lower()):
            raise InputError(
                f"the points have a column {title!r}: give (the other columns, that column)"
            )
    classes = None if labels is None else checked_labels("the data", labels)
    return point_set(Origin("the data"), points, classes, metric)


def _is_pair(given: Any) -> bool:
    """Two points, given as two rows, are not points and their labels."""
    if not isinstance(given, tuple | list) or len(given) != 2:
        return False
    if isinstance(given[0], tuple | list):
        return bool(given[0]) and hasattr(given[0][0], "__len__")
    return np.ndim(given[0]) == 2


def point_set(
    origin: Origin, points: ArrayLike, labels: NDArray[np.int64] | None, metric: str | None
) -> PointSet:
    """Check an instance. `metric` is None if the user has not said what the numbers are."""
    source, notes = origin.name, origin.notes
    rows = _finite_rows(source, points)
    if metric in (None, PRECOMPUTED):
        rows = _without_names(rows)
    if metric == PRECOMPUTED:
        rows = _checked_distances(source, rows)
    elif metric is None and len(rows) == rows.shape[1]:
        if not rows.diagonal().any() or _asymmetry(rows) is None:
            raise InputError(
                f"{source}: this square matrix may hold distances. Give --metric precomputed if "
                "it does, or --metric euclidean if its rows are points"
            )
        notes += ("The matrix is square, and its rows were taken for points, not distances.",)
    if labels is not None and len(labels) != len(rows):
        raise InputError(f"{source}: {len(rows):,} points, but {counted(len(labels), 'label')}")
    return PointSet(rows, labels, replace(origin, notes=notes))


def _without_names(rows: Floats) -> Floats:
    """The matrix of distances that is left without one row or column of numbers, or all rows."""
    for part in rows[1:], rows[:, 1:], rows[:, :-1]:
        square = len(part) == part.shape[1] > 2
        if square and part.any() and not part.diagonal().any() and _asymmetry(part) is None:
            return part
    return rows


def _finite_rows(source: str, points: ArrayLike) -> Floats:
    try:
        if np.iscomplexobj(points):
            raise TypeError("they are complex")
        rows = np.array(points, dtype=np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(f"{source}: the points must be a table of numbers: {error}") from error
    if rows.ndim != 2:
        raise InputError(
            f"{source}: the points must be a table with a row for each, not of shape {rows.shape}"
        )
    if len(rows) < 2:
        raise InputError(f"{source}: {counted(len(rows), 'point')}, but clustering needs two")
    if not rows.size:
        raise InputError(f"{source}: there is no column of coordinates")
    if not np.isfinite(rows).all():
        row, column = np.argwhere(~np.isfinite(rows))[0]
        raise InputError(
            f"{source}: point {row + 1}, column {column + 1} is {rows[row, column]}, "
            "a missing or infinite value"
        )
    return rows


def _checked_distances(source: str, rows: Floats) -> Floats:
    if len(rows) != rows.shape[1]:
        raise InputError(
            f"{source}: precomputed distances must be a square matrix, "
            f"not {len(rows):,} rows of {rows.shape[1]:,}"
        )
    slack = _ROUNDING * np.abs(rows).max()
    if rows.min() < -slack:
        one, other = np.argwhere(rows < -slack)[0]
        raise InputError(
            f"{source}: the distance from point {one + 1} to {other + 1} is negative "
            f"({rows[one, other]:g})"
        )
    if rows.diagonal().max() > slack:
        one = np.argmax(rows.diagonal() > slack)
        raise InputError(
            f"{source}: the distance from point {one + 1} to itself is {rows[one, one]:g}, not 0. "
            "Turn similarities into distances first"
        )
    if place := _asymmetry(rows):
        one, other = place
        raise InputError(
            f"{source}: the distances are not symmetric: {rows[one, other]:.8g} from point "
            f"{one + 1} to {other + 1}, but {rows[other, one]:.8g} back"
        )
    upper = np.triu(np.maximum(rows, 0), 1)
    return upper + upper.T


def _asymmetry(rows: Floats) -> tuple[int, int] | None:
    differs = np.abs(rows - rows.T) > _ROUNDING * np.abs(rows).max()
    return divmod(int(differs.argmax()), len(rows)) if differs.any() else None
