"""The lines of a graph file as rows of cells, and cells as node numbers and weights."""

import csv
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dualtune.errors import InputError
from dualtune.families.rounding.program import Indices
from dualtune.formats.spelled_numbers import SpellingError, parse_numbers
from dualtune.piecewise.dual import Floats

_WHOLE = re.compile(r"\+?([0-9]{1,18})(\.0{0,2})?")
# What NetworkX's write_edgelist puts after an edge.
_ATTRIBUTES = re.compile(r"\{(?:'weight': (?:np\.\w+\()?([^,()]+)\)?)?\}$")


class Row(NamedTuple):
    line: int
    cells: tuple[str, ...]

    def error(self, cause: str) -> InputError:
        return InputError(f"line {self.line}: {cause}")


def split_rows(lines: Sequence[str]) -> list[Row]:
    """The lines that hold data. The last one shows the separator, which a title could not."""
    data = [(number, _uncommented(line)) for number, line in enumerate(lines, 1)]
    data = [(number, line) for number, line in data if line.strip(',;|" \t')]
    separator = _separator(data[-1][1]) if data else None
    return [Row(number, _cells(line, separator, number)) for number, line in data]


def _uncommented(line: str) -> str:
    line = line.strip()
    if line.startswith(("#", "%", "//")):
        return ""
    if "#" in line or "%" in line:
        line = re.split(r"\s[#%]", line)[0]
    if line.endswith("}"):
        line = _ATTRIBUTES.sub(lambda found: found[1] or "1", line)
    return line


def _separator(line: str) -> str | None:
    """None is white space. A comma separates only where nothing else does: it may be decimal."""
    line = re.sub(r'"[^"]*"', "0", line)
    for mark in ";|":
        if mark in line:
            return mark
    if "\t" in line:
        return "\t" if line[0].isalpha() else None
    spaced = len(re.sub(r"\s*,\s*", ",", line).split()) > 1
    return "," if "," in line and (not spaced or line.count(",") > 1) else None


def _cells(line: str, separator: str | None, number: int) -> tuple[str, ...]:
    if separator is not None and separator not in line:
        separator = None  # a size line keeps its spaces
    if '"' in line:
        text = line if separator else line.replace("\t", " ")
        try:
            cells = next(csv.reader([text], delimiter=separator or " ", skipinitialspace=True))
        except csv.Error as error:
            raise InputError(f"line {number}: {error}") from error
    elif separator is None:
        return tuple(line.split())
    else:
        cells = line.split(separator)
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return tuple(cells)


def is_whole(cell: str) -> bool:
    return _WHOLE.fullmatch(cell) is not None


def whole_numbers(rows: Sequence[Row], column: int, what: str) -> Indices:
    numbers = np.empty(len(rows), dtype=np.int64)
    for index, row in enumerate(rows):
        cell = row.cells[column]
        if found := _WHOLE.fullmatch(cell):
            numbers[index] = int(found[1])
        elif re.fullmatch(r"[0-9]\.[0-9]{4,20}e\+(0[0-9]|1[0-4])", cell) and float(cell) % 1 == 0:
            numbers[index] = float(cell)  # as numpy.savetxt writes it
        else:
            raise row.error(f"{what} must be a whole number of at least 0, not {cell[:40]!r}")
    return numbers


def weights_in(rows: Sequence[Row], column: int) -> Floats:
    texts = np.array([row.cells[column] for row in rows], dtype=object)
    try:
        return parse_numbers(texts[:, None])[:, 0]
    except SpellingError as error:
        raise rows[error.cell[0]].error(f"the weight {error}") from None


def check_width(rows: Sequence[Row], width: int, layout: str) -> None:
    for row in rows:
        if len(row.cells) != width:
            raise row.error(f"expected `{layout}`, but found {' '.join(row.cells)[:40]!r}")


def check_count(promised: int, found: int, what: str) -> None:
    if promised != found:
        raise InputError(f"the header promises {promised:,} {what}, but the file has {found:,}")
