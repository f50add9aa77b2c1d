"""Weighted graphs, and the rows of node numbers and weights that their files consist of."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dualtune.errors import InputError
from dualtune.formats.facts import Facts
from dualtune.formats.rows import SPACE, filled_lines, separator_of, split_line
from dualtune.formats.spelled_numbers import SpellingError, parse_numbers
from dualtune.piecewise.dual import Floats

Indices = NDArray[np.int64]

MOST_NODES = 5_000_000
TOP = 200  # rows among which titles and headers are sought
_WHOLE = re.compile(r"\+?([0-9]{1,18})(\.0{0,2})?")
_SPREADSHEET_ERROR = re.compile(r"#(N/A|NAME\?|(DIV/0|REF|VALUE|NUM|NULL)!)")
# What NetworkX's write_edgelist puts after an edge.
_ATTRIBUTES = re.compile(r"\{(?:'weight': (?:np\.\w+\()?([^,()]+)\)?)?\}$")


@dataclass(frozen=True)
class Graph:
    """Edges between nodes numbered from 0. In a QUBO, an edge is the term weight·y_i·y_j."""

    size: int
    first: Indices
    second: Indices
    weights: Floats
    names: tuple[str, ...] | None = None
    notes: tuple[str, ...] = ()
    facts: Facts = field(default_factory=dict)  # which columns of a file were used


class Row(NamedTuple):
    line: int
    cells: tuple[str, ...]

    def error(self, cause: str) -> InputError:
        return InputError(f"line {self.line}: {cause}")


def graph_rows(text: str) -> list[Row]:
    """The lines that hold data. The last one shows the separator, which a title could not."""
    data = [(number, _uncommented(line)) for number, line in filled_lines(text, ("%", "//"))]
    data = [(number, line) for number, line in data if line.strip(',;|" \t')]
    mark = separator_of(data[-1][1], spaces=True) if data else SPACE
    # A size line keeps its spaces.
    return [
        Row(at, tuple(split_line(at, line, mark if mark in line else SPACE))) for at, line in data
    ]


def _uncommented(line: str) -> str:
    if line[0] == "#" and not _SPREADSHEET_ERROR.match(line):
        return ""
    if "#" in line or "%" in line:
        line = re.split(r"\s[#%]", line)[0]
    if line.endswith("}"):
        line = _ATTRIBUTES.sub(lambda found: found[1] or "1", line)
    return line


def is_whole(cell: str) -> bool:
    return _WHOLE.fullmatch(cell) is not None


def whole_numbers(rows: Sequence[Row], what: str, columns: int = 2) -> Indices:
    """The first columns, each as a row of the result."""
    numbers = np.empty((columns, len(rows)), dtype=np.int64)
    for column, index in product(range(columns), range(len(rows))):
        cell = (row := rows[index]).cells[column]
        if found := _WHOLE.fullmatch(cell):
            numbers[column, index] = int(found[1])
        elif re.fullmatch(r"[0-9]\.[0-9]{4,20}e\+(0[0-9]|1[0-4])", cell) and float(cell) % 1 == 0:
            numbers[column, index] = float(cell)  # as numpy.savetxt writes it
        else:
            raise row.error(f"{what} must be a whole number of at least 0, not {cell[:40]!r}")
    return numbers


def weights_in(rows: Sequence[Row], column: int) -> Floats:
    texts = np.array([row.cells[column] for row in rows], dtype=object)
    try:
        return parse_numbers(texts[:, None])[:, 0]
    except SpellingError as error:
        raise rows[error.cell[0]].error(f"the weight {error}") from None


def check_width(rows: Sequence[Row], width: int, layout: str, advice: str = "") -> None:
    for row in rows:
        if len(row.cells) != width:
            raise row.error(f"expected `{layout}`, but found {' '.join(row.cells)[:40]!r}{advice}")


def check_count(promised: int, found: int, what: str) -> None:
    if promised != found:
        raise InputError(f"the header promises {promised:,} {what}, but the file has {found:,}")


def check_size(size: int, what: str) -> None:
    if size < 1:
        raise InputError(f"there are no {what}")
    if size > MOST_NODES:
        raise InputError(f"{size:,} {what} are more than the limit of {MOST_NODES:,}")
