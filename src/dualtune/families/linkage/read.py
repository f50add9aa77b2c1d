"""From a file to an instance: which columns are coordinates, and where the labels are."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dualtune.errors import InputError
from dualtune.families.linkage import label_files, sheets
from dualtune.families.linkage.points import (
    NOISE,
    PRECOMPUTED,
    PointSet,
    checked_labels,
    class_numbers,
    point_set,
)
from dualtune.formats.csv_file import Sheet, read_csv
from dualtune.formats.opening import format_suffix, opened
from dualtune.formats.spelled_numbers import is_number
from dualtune.piecewise.dual import Floats
from dualtune.text import listing, printable

DEFAULT_LABEL = "label"
_MISSING = {"?", "na", "n/a", "#n/a", "nan", "null"}
_NO_COORDINATE = re.compile(
    r"(.*[ _.])?(id|index|label|class|target|cluster)|labels|species|unnamed: [.\d]+"
)


def read_points(path: Path, label: str, metric: str | None, needs_labels: bool) -> PointSet:
    notes: list[str] = []
    if format_suffix(path) == ".npy":
        points = _array(path)
        labels = _labels_beside(path, label, needs_labels, (), notes)
    else:
        sheet, column = _sheet(path, label, metric)
        if column is None:
            labels = _labels_beside(path, label, needs_labels, sheet.header, notes)
        else:
            labels = _labels(sheet, column, False, notes)
        points = _coordinates(sheet, column, metric, notes)
    return point_set(str(path), points, labels, metric, tuple(notes))


def _array(path: Path) -> NDArray[Any]:
    with opened(path, "rb") as file:
        try:
            return np.lib.format.read_array(file, allow_pickle=False)
        except (ValueError, MemoryError) as error:
            raise InputError(f"{path}: not a plain NumPy array ({error})") from error


def _sheet(path: Path, label: str, metric: str | None) -> tuple[Sheet, int | None]:
    """The cells, and which column holds the labels."""
    # Sought as a title, a column's number would make a header of any row that holds it.
    kind, names, declared = format_suffix(path), [] if label.isdecimal() else [label], None
    if kind == ".arff":
        sheet, declared = sheets.read_arff(path)
    elif kind in (".csv", ".tsv"):
        sheet = read_csv(path, header_with=names)
    else:
        sheet = sheets.read_columns(path, names)
    if sum(title in _MISSING for title in sheet.header) > len(set(sheet.header) & _MISSING):
        raise InputError(f"{path}: the first row has missing values ({listing(sheet.header)})")
    if not sheet.header and _starts_with_titles(sheet, metric):
        titles = tuple(sheet.cells[0].tolist())
        sheet = replace(sheet, header=titles, cells=sheet.cells[1:], rows=sheet.rows[1:])
    column = sheet.column(label)
    if column is None and label.isdecimal() and 1 <= int(label) <= sheet.cells.shape[1]:
        column = int(label) - 1
    return sheet, declared if column is None and label == DEFAULT_LABEL else column


def _starts_with_titles(sheet: Sheet, metric: str | None) -> bool:
    """pandas numbers the columns that have no name, so their titles look like data."""
    corner, *titles = first = sheet.cells[0].tolist()
    if len(sheet.cells) == 1:
        return False
    if is_number(corner):
        return len(first) > 2 and _counts(first) and _only_first_is_whole(sheet)
    return metric == PRECOMPUTED or (not corner and _counts(titles))


def _only_first_is_whole(sheet: Sheet) -> bool:
    whole = (all(map(str.isdecimal, row)) for row in sheet.cells)
    return len(sheet.cells) > 9 and next(whole) and not any(whole)


def _coordinates(sheet: Sheet, label: int | None, metric: str | None, notes: list[str]) -> Floats:
    columns = [column for column in range(sheet.cells.shape[1]) if column != label]
    first = sheet.cells[:, 0].tolist()
    if columns[:1] == [0] and sheet.header:
        names_rows = metric == PRECOMPUTED and len(columns) == len(first) + 1
        if names_rows or sheet.header[0] in ("", "unnamed: 0"):
            if not names_rows and not _counts(first) and all(map(is_number, first)):
                notes.append("The first column has no title, and was taken for the rows' names.")
            del columns[0]
    if not columns:
        raise InputError(f"{sheet.path}: there is no column of coordinates")
    if metric != PRECOMPUTED:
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
    path: Path, label: str, needed: bool, header: tuple[str, ...], notes: list[str]
) -> NDArray[np.int64] | None:
    chosen = None if label == DEFAULT_LABEL else label
    beside = label_files.find(path, chosen)
    if beside is None:
        if not needed and chosen is None:
            return None
        among = f" among {listing(header, 8)}" if header else ""
        raise InputError(
            f"{path}: no column {label!r}{among}, and no label file beside it. Give --label a "
            "column's name or number, or a file; without labels, give --cost kmeans --clusters K"
        )
    if beside.samefile(path):
        raise InputError(f"{path}: this file holds labels; give the file with the points")
    noisy = label_files.marks_noise(beside)
    if format_suffix(beside) == ".npy":
        labels = checked_labels(str(beside), _array(beside), 0 if noisy else None)
    else:
        labels = _labels(_label_sheet(beside), 0, noisy, notes)
    if (labels == NOISE).any():
        notes.append("Points with the label 0 are noise: they are clustered, but never counted.")
    return labels


def _label_sheet(path: Path) -> Sheet:
    rows = [(number, [line]) for number, line in sheets.filled_lines(path, "#")]
    if len(rows) == 1:
        rows = [(rows[0][0], [cell]) for cell in re.split(r"[,;\s]+", rows[0][1][0])]
    titled = bool(rows) and rows[0][1][0].strip('"').lower() in ("label", "labels", "class")
    table = all(re.match(r'("[^"]*"|[^",;\t]*)[,;\t]\s*\S', line) for _, (line,) in rows)
    for number, (line,) in rows:
        if table or re.match(r'"?[-.\d]*"?[,;\t]\s*\S', line):
            raise InputError(f"{path}, row {number}: a label file has one label a line")
    return sheets.sheet_of(path, [], rows[titled:])


def _labels(sheet: Sheet, column: int, noisy: bool, notes: list[str]) -> NDArray[np.int64]:
    texts = sheet.texts(column)
    names: dict[str, Any] = dict.fromkeys(texts)
    for text in names:
        if text.lower() in _MISSING:
            raise sheet.error(texts.index(text), f"the label is missing ({text})")
        # 1 and 1.0 are one class, but long codes keep all their digits.
        names[text] = _plain_number(" ".join(text.split()))
    spellings = {text.casefold(): text for text in names}
    for text in names:
        if names[twin := spellings[text.casefold()]] != names[text]:
            notes.append(f"The labels {printable(text)} and {printable(twin)} are two classes.")
            break
    return class_numbers(np.array([names[text] for text in texts]), "0" if noisy else None)


def _plain_number(text: str) -> str:
    if re.fullmatch(r"[-+]?\d{1,15}([.,]0*|\.\d*[eE][-+]?\d{1,2})?", text):
        return f"{float(text.replace(',', '.')) + 0.0:.15g}"
    return text
