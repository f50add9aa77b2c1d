"""A mixed-integer linear model as a file states it."""

from typing import Any, NamedTuple

SMALLEST_ENTRY = 1e-12  # HiGHS can be told to keep none smaller


class Model(NamedTuple):
    """One number may stand for all entries of `rows`, `bounds` or `integer`."""

    cost: Any
    matrix: Any
    rows: tuple[Any, Any]  # the least and the greatest value of matrix·x
    bounds: tuple[Any, Any]
    integer: Any
    constant: float = 0.0
    maximize: bool = False
