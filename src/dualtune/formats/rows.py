"""Lines of text as rows of cells. Every format with columns splits them here."""

import csv
import re
from collections.abc import Iterable
from typing import Any

from dualtune.errors import InputError

SPACE = " "  # as a separator, any run of white space


def filled_lines(text: str, comments: str | tuple[str, ...] = ()) -> list[tuple[int, str]]:
    """The lines that are not empty and do not start with one of `comments`, numbered from 1."""
    lines = enumerate(map(str.strip, text.split("\n")), 1)
    return [(number, line) for number, line in lines if line and not line.startswith(comments)]


def separator_of(line: str, spaces: bool = False) -> str:
    """What separates this line's cells, or "". With `spaces`, white space may do so too."""
    line = re.sub(r'"[^"]*"', "0", line)
    # The comma comes last, as it may be a decimal mark.
    mark = next((mark for mark in (";|\t," if spaces else "\t;|,") if mark in line), "")
    spaced = mark == "," and line.count(",") == 1 and len(re.sub(r"\s*,\s*", ",", line).split()) > 1
    aligned = mark == "\t" and not line[0].isalpha()
    return SPACE if spaces and (spaced or aligned or not mark) else mark


def split_line(number: int, line: str, separator: str, **dialect: Any) -> list[str]:
    """The cells of one line. `dialect` goes to `csv.reader`."""
    if '"' not in line and not dialect:
        return line.split() if separator == SPACE else trimmed(line.split(separator))
    line = line if separator == "\t" else line.replace("\t", " ")
    try:
        reader = csv.reader([line], delimiter=separator, skipinitialspace=True, **dialect)
        return trimmed(next(reader))
    except csv.Error as error:
        raise InputError(f"line {number}: {error}") from error


def trimmed(row: Iterable[str]) -> list[str]:
    """The cells without outer spaces, and without the empty ones at the end."""
    cells = [cell.strip() for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells
