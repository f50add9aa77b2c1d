"""DIMACS CNF, WCNF with a `p` line, and the WCNF of 2022, where `h` marks a hard clause."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from dualtune.errors import InputError
from dualtune.formats.graph import check_count
from dualtune.formats.rows import filled_lines

_NUMBER = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]{1,3})?"
_HEADER = re.compile(rf"p (w?cnf) ([0-9]{{1,18}}) ([0-9]{{1,18}})(?: ({_NUMBER}))?")
_WEIGHT = re.compile(_NUMBER)
_LITERAL = re.compile(r"[-+]?[0-9]{1,18}")
_COMMENT = re.compile(r"(?:^|\s)[c#%]")


class Clause(NamedTuple):
    literals: tuple[int, ...]  # v or -v, for a variable numbered from 1
    weight: float | None  # None if the clause is hard
    place: str  # for messages, such as "line 7"


class _Header(NamedTuple):
    weighted: bool
    variables: int | None = None
    clauses: int | None = None
    top: Decimal | None = None  # the weight of hard clauses, which may be past a float's precision


def read_cnf(text: str, weighted_by_name: bool) -> tuple[list[Clause], int | None]:
    """The clauses, and the number of variables if the file states it."""
    rows = list(_words(text))
    if rows and rows[0][1][0] == "p":
        header = _header(*rows.pop(0))
    elif weighted_by_name or any(words[0] == "h" for _, words in rows):
        header = _Header(weighted=True)
    else:
        raise InputError(
            "the `p cnf` line is missing; only a file named .wcnf may go without one, "
            "and its clauses start with a weight"
        )
    clauses = list(_clauses(rows, header))
    if header.clauses is not None:
        check_count(header.clauses, len(clauses), "clauses")
    return clauses, header.variables


def _words(text: str) -> Iterator[tuple[int, list[str]]]:
    closing = False
    for number, line in filled_lines(text.lower()):
        words = (line if line[:1] == "p" else _COMMENT.split(line, maxsplit=1)[0]).split()
        # SATLIB's files end with a line "%" and a line "0".
        if words and not (closing and words == ["0"]):
            yield number, words
        closing = line == "%" or (closing and not words)


def _header(number: int, words: list[str]) -> _Header:
    found = _HEADER.fullmatch(" ".join(words[: words.index("c")] if "c" in words else words))
    if not found or (found[1] == "cnf" and found[4]):
        raise InputError(
            f"line {number}: expected `p cnf VARIABLES CLAUSES` or `p wcnf VARIABLES CLAUSES [TOP]`"
        )
    top = Decimal(found[4]) if found[4] else None
    return _Header(found[1] == "wcnf", int(found[2]), int(found[3]), top)


def _clauses(rows: list[tuple[int, list[str]]], header: _Header) -> Iterator[Clause]:
    """A clause ends at its 0, wherever the lines end."""
    stream = ((number, word) for number, words in rows for word in words)
    for number, word in stream:
        place, weight = f"line {number}", _weight(number, word, header) if header.weighted else 1.0
        literals = [] if header.weighted else [_literal(number, word, header)]
        while literals[-1:] != [0]:
            if (following := next(stream, None)) is None:
                raise InputError(f"{place}: the last clause does not end with 0")
            literals.append(_literal(*following, header))
        yield Clause(tuple(literals[:-1]), weight, place)


def _weight(number: int, word: str, header: _Header) -> float | None:
    if word == "h":
        return None
    if len(word) > 200 or not _WEIGHT.fullmatch(word):
        raise InputError(f"line {number}: expected a weight or h, but found {word[:40]!r}")
    return None if header.top is not None and Decimal(word) >= header.top else float(word)


def _literal(number: int, word: str, header: _Header) -> int:
    if not _LITERAL.fullmatch(word):
        raise InputError(f"line {number}: expected a literal or 0, but found {word[:40]!r}")
    literal = int(word)
    if header.variables is not None and abs(literal) > header.variables:
        raise InputError(
            f"line {number}: variable {abs(literal)} is beyond the header's "
            f"{header.variables:,} variables"
        )
    return literal
