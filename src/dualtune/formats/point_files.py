"""Files of points: which columns are coordinates, and where the labels are."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dualtune.errors import InputError
from dualtune.formats.arff import read_arff
from dualtune.formats.csv_file import read_columns, read_csv
from dualtune.formats.labels import MISSING, find_label_file, labels_in, read_label_file
from dualtune.formats.npy import read_npy
from dualtune.formats.opening import format_suffix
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


def read_points(
    path: Path, label: str, distances: bool, if_unlabelled: str
) -> tuple[NDArray[Any], NDArray[np.int64] | None, tuple[str, ...]]:
    """The coordinates, the class numbers, and notes on doubtful readings.

    Args:
        path: The file.
        label: The labels' column, by name or number, or their file.
        distances: Whether the file is a matrix of distances, which may name its rows.
        if_unlabelled: What to advise if there are no labels, or "" if none are needed.
    """
    notes: list[str] = []
    if format_suffix(path) == ".npy":
        return read_npy(path), _labels_beside(path, label, if_unlabelled, (), notes), tuple(notes)
    sheet, column = _sheet(path, label, distances)
    if column is None:
        labels = _labels_beside(path, label, if_unlabelled, sheet.header, notes)
    else:
        labels = labels_in(sheet, column, False, notes)
    return _coordinates(sheet, column, distances, notes), labels, tuple(notes)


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
        titles = tuple(sheet.cells[0].tolist())
        sheet = replace(sheet, header=titles, cells=sheet.cells[1:], rows=sheet.rows[1:])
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


def _coordinates(sheet: Sheet, label: int | None, distances: bool, notes: list[str]) -> Floats:
    columns = [column for column in range(sheet.cells.shape[1]) if column != label]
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
    return sheet.numbers(columns)


def _doubts(sheet: Sheet, columns: list[int]) -> Iterator[str]:
    """Sentences on numbers that were taken for coordinates, but may be something else."""
    for column in columns if len(columns) > 1 else ():
        title = sheet.header[column] if sheet.header else ""
        name = f"The column {printable(title) or column + 1}"
        if len(sheet.cells) > 9 and _counts(sheet.cells[:, column]):
            yield f"{name} counts the rows, yet it was taken for a coordinate."
        elif _NO_COORDINATE.fullmatch(title):
            yield f"{name} was taken for a coordinate."
    if not sheet.header:
        if len(columns) > 1 and _counts(sheet.cells[0]):
            yield "The first row counts the columns, yet it was taken for a point."
        elif _only_first_is_whole(sheet):
            yield "Only the first row is all whole numbers, yet it was taken for a point."


def _counts(cells: Iterable[str]) -> bool:
    return any(
        all(cell == str(number) for number, cell in enumerate(cells, start)) for start in (0, 1)
    )


def _labels_beside(
    path: Path, label: str, advice: str, header: tuple[str, ...], notes: list[str]
) -> NDArray[np.int64] | None:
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
    return read_label_file(beside, notes)
