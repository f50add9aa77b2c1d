"""Files of points: which columns are coordinates, and where the labels are."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dualtune.errors import InputError
from dualtune.formats.arff import read_arff
from dualtune.formats.columns import column_list, find_columns
from dualtune.formats.csv_file import read_columns, read_csv
from dualtune.formats.facts import Facts
from dualtune.formats.labels import MISSING, find_label_file, labels_in, read_label_file
from dualtune.formats.npy import read_npy
from dualtune.formats.opening import format_suffix, naming
from dualtune.formats.sheet import Sheet
from dualtune.formats.spelled_numbers import is_number
from dualtune.piecewise.dual import Floats
from dualtune.text import listing, printable

DEFAULT_LABEL = "label"
_LABEL_SUFFIXES = (".labels", *(f".labels{version}" for version in range(10)))
POINT_SUFFIXES = (".csv", ".tsv", ".txt", ".data", ".arff", ".npy", *_LABEL_SUFFIXES)
_NO_COORDINATE = re.compile(
    r"(.*[ _.])?(id|index|label|class|target|cluster)|labels|species|unnamed: [.\d]+"
)


class Points(NamedTuple):
    numbers: NDArray[Any]  # a row for each point
    labels: NDArray[np.int64] | None
    notes: tuple[str, ...]  # on doubtful readings
    facts: Facts  # which columns were used


def read_points(
    path: Path, label: str, ignore: Sequence[str], distances: bool, if_unlabelled: str
) -> Points:
    """Read a file of points, and their labels.

    Args:
        path: The file.
        label: The labels' column, by name or number, or their file.
        ignore: The columns to leave out, by name or number.
        distances: Whether the file is a matrix of distances, which may name its rows.
        if_unlabelled: What to advise if there are no labels, or "" if none are needed.
    """
    notes: list[str] = []
    header: tuple[str, ...]
    labels: NDArray[np.int64] | None
    if format_suffix(path) == ".npy":
        sheet, column, header, cells = None, None, (), read_npy(path)
    else:
        sheet, column = _sheet(path, label, distances)
        header, cells = sheet.header, sheet.cells
    width = cells.shape[1] if cells.ndim == 2 else 0
    with naming(path):
        left_out = find_columns(ignore, header, width)
    if column in left_out and label != DEFAULT_LABEL:
        raise InputError(f"{path}: column {label} holds the labels, so it cannot be ignored")
    if sheet and column is not None and column not in left_out:
        labels, place = labels_in(sheet, column, False, notes), column_list([column], header)
        facts = {"label column": place}
    else:
        beside = _label_file(path, label, if_unlabelled, header)
        labels = read_label_file(beside, notes) if beside else None
        facts = {"labels": "in a file of their own" if beside else "none"}
    used = [at for at in range(width) if at != column and at not in left_out]
    if sheet:
        used = _coordinates(sheet, used, distances, notes)
    numbers = _numbers(sheet, used) if sheet else cells[:, used] if left_out else cells
    facts["distance columns" if distances else "coordinate columns"] = column_list(used, header)
    facts["left out"] = column_list(set(range(width)) - {*used, column}, header)
    return Points(numbers, labels, tuple(notes), facts)


def _sheet(path: Path, label: str, distances: bool) -> tuple[Sheet, int | None]:
    """The cells, and which column holds the labels."""
    # Sought as a title, a column's number would make a header of any row that holds it.
    kind, names, declared = format_suffix(path), [] if label.isdecimal() else [label], None
    if kind == ".arff":
        sheet, declared = read_arff(path)
    elif kind in (".csv", ".tsv"):
        sheet = read_csv(path, header_with=names)
    else:
        sheet = read_columns(path, names)
    if sum(title in MISSING for title in sheet.header) > len(set(sheet.header) & MISSING):
        raise InputError(f"{path}: the first row has missing values ({listing(sheet.header)})")
    if not sheet.header and _starts_with_titles(sheet, distances):
        sheet = sheet.below_first_row()
    column = sheet.column(label)
    if column is None and label.isdecimal() and 1 <= int(label) <= sheet.cells.shape[1]:
        column = int(label) - 1
    return sheet, declared if column is None and label == DEFAULT_LABEL else column


def _starts_with_titles(sheet: Sheet, distances: bool) -> bool:
    """pandas numbers the columns that have no name, so their titles look like data."""
    corner, *titles = first = sheet.cells[0].tolist()
    if len(sheet.cells) == 1:
        return False
    if is_number(corner):
        return len(first) > 2 and _counts(first) and _only_first_is_whole(sheet)
    return distances or (not corner and _counts(titles))


def _only_first_is_whole(sheet: Sheet) -> bool:
    whole = (all(map(str.isdecimal, row)) for row in sheet.cells)
    return len(sheet.cells) > 9 and next(whole) and not any(whole)


def _coordinates(sheet: Sheet, columns: list[int], distances: bool, notes: list[str]) -> list[int]:
    """These columns, without a first one that names the rows."""
    first = sheet.cells[:, 0].tolist()
    if columns[:1] == [0] and sheet.header:
        names_rows = distances and len(columns) == len(first) + 1
        if names_rows or sheet.header[0] in ("", "unnamed: 0"):
            if not names_rows and not _counts(first) and all(map(is_number, first)):
                notes.append("The first column has no title, and was taken for the rows' names.")
            del columns[0]
    if not columns:
        raise InputError(f"{sheet.path}: there is no column of coordinates")
    if not distances:
        notes += _doubts(sheet, columns)
    return columns


def _numbers(sheet: Sheet, columns: list[int]) -> Floats:
    try:
        return sheet.numbers(columns)
    except InputError as error:
        if all(any(map(is_number, sheet.cells[:20, column])) for column in columns):
            raise
        raise InputError(f"{error}; --ignore leaves a column of text out") from error


def _doubts(sheet: Sheet, columns: list[int]) -> Iterator[str]:
    """Sentences on numbers that were taken for coordinates, but may be something else."""
    for column in columns if len(columns) > 1 else ():
        title = sheet.header[column] if sheet.header else ""
        name = f"The column {printable(title) or column + 1}"
        if len(sheet.cells) > 9 and _counts(sheet.cells[:, column]):
            yield f"{name} counts the rows, yet it was taken for a coordinate (see --ignore)."
        elif _NO_COORDINATE.fullmatch(title):
            yield f"{name} was taken for a coordinate (see --ignore)."
    if not sheet.header:
        if len(columns) > 1 and _counts(sheet.cells[0]):
            yield "The first row counts the columns, yet it was taken for a point."
        elif _only_first_is_whole(sheet):
            yield "Only the first row is all whole numbers, yet it was taken for a point."


def _counts(cells: Iterable[str]) -> bool:
    return any(
        all(cell == str(number) for number, cell in enumerate(cells, start)) for start in (0, 1)
    )


def _label_file(path: Path, label: str, advice: str, header: tuple[str, ...]) -> Path | None:
    chosen = None if label == DEFAULT_LABEL else label
    beside = find_label_file(path, chosen)
    if beside is None:
        if not advice and chosen is None:
            return None
        among = f" among {listing(header, 8)}" if header else ""
        raise InputError(
            f"{path}: no column {label!r}{among}, and no label file beside it. Give --label a "
            f"column's name or number, or a file{advice and '; '}{advice}"
        )
    if beside.samefile(path):
        raise InputError(f"{path}: this file holds labels; give the file with the points")
    return beside
