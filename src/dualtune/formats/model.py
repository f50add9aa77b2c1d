"""A mixed-integer linear model as a file states it."""

from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from dualtune.errors import InputError
from dualtune.text import listing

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
    notes: tuple[str, ...] = ()  # on doubtful readings


def stray_variable_notes(strays: Collection[str], used: Iterable[str]) -> tuple[str, ...]:
    """A note on variables that only a bound or a type names, unless one is a slip of case."""
    spellings = {name.casefold(): name for name in used} if strays else {}
    twins = [name for name in strays if name.casefold() in spellings]
    if twins:
        meant = listing([spellings[name.casefold()] for name in twins])
        raise InputError(
            f"letter case matters: {listing(twins)} would be new and unused, apart from {meant}"
        )
    note = f"Only a bound or a type names {listing([*strays])}, in no row and not in the objective."
    return (note,) if strays else ()
