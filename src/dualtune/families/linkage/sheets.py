"""The text formats that hold points, each as the cells that a CSV file would have."""

import csv
import re
from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np

from dualtune.errors import InputError
from dualtune.formats.csv_file import Sheet, read_csv
from dualtune.formats.opening import read_text
from dualtune.formats.spelled_numbers import is_number
from dualtune.text import counted

_MOST_CHARACTERS = 2**28
_ATTRIBUTE = re.compile(r"""@attribute\s+('[^']*'|"[^"]*"|[^\s{]+)\s*(.*)""", re.IGNORECASE)

Rows = Sequence[tuple[int, list[str]]]


def read_columns(path: Path, names: Collection[str]) -> Sheet:
    """Columns between spaces or, as in many `.data` files, between CSV's separators."""
    every = filled_lines(path, ())
    lines = [(number, line) for number, line in every if not line.startswith("#")]
    if not lines or re.search("[,;|]", lines[-1][1]) or _tabs_separate(lines):
        return read_csv(path, header_with=names)
    rows = [(number, line.replace('"', "").split()) for number, line in lines]
    first, wanted = rows[0][1], {name.lower() for name in names}
    if not any(map(is_number, first)) or wanted & set(map(str.lower, first)):
        return sheet_of(path, first, rows[1:])
    # NumPy's savetxt writes its header as a comment.
    above = every[: every.index(lines[0])]
    titles = above[-1][1].lstrip("#").lower().split() if above else []
    return sheet_of(
        path, titles if wanted & set(titles) and len(titles) == len(first) else [], rows
    )


def read_arff(path: Path) -> tuple[Sheet, int | None]:
    """The cells, and the attribute that is declared as the class, if one is."""
    lines = filled_lines(path, "%")
    start = next((at for at, (_, line) in enumerate(lines) if line.lower()[:5] == "@data"), None)
    attributes = [found for _, line in lines[:start] if (found := _ATTRIBUTE.match(line))]
    if start is None or not attributes:
        raise InputError(f"{path}: an ARFF file needs @attribute lines and then a @data line")
    rows = []
    for number, line in lines[start + 1 :]:
        if line.startswith("{"):
            raise InputError(f"{path}, row {number}: sparse ARFF is not read; save it as dense")
        quote = '"' if re.search(r'(^|,)\s*"', line) else "'"
        line = line if quote in line else line.partition("%")[0]
        comma = "," if "," in line else " "
        reader = csv.reader(
            [line.replace("\t", " ").strip()],
            delimiter=comma,
            quotechar=quote,
            escapechar="\\",
            skipinitialspace=True,
        )
        try:
            rows.append((number, [cell.strip() for cell in next(reader)]))
        except csv.Error as error:
            raise InputError(f"{path}, row {number}: {error}") from error
    sheet = sheet_of(path, [found[1].strip("'\"") for found in attributes], rows)
    if "class" in sheet.header:
        return sheet, sheet.column("class")
    nominal = attributes[-1][2].lower().startswith(("{", "string"))
    return sheet, len(attributes) - 1 if nominal else None


def filled_lines(path: Path, comment: str | tuple[()]) -> list[tuple[int, str]]:
    """The lines that are neither empty nor comments, by number."""
    text = read_text(path, _MOST_CHARACTERS)
    lines = enumerate(map(str.strip, text.split("\n")), 1)
    return [(number, line) for number, line in lines if line and not line.startswith(comment)]


def sheet_of(path: Path, header: list[str], rows: Rows) -> Sheet:
    if not rows:
        raise InputError(f"{path}: there is no row of data")
    width = len(header or rows[0][1])
    for number, cells in rows:
        if len(cells) != width:
            raise InputError(
                f"{path}, row {number}: {counted(len(cells), 'cell')} in a table that has {width}"
            )
    return Sheet(
        path,
        tuple(title.lower() for title in header),
        np.array([cells for _, cells in rows], object),
        np.array([number for number, _ in rows]),
        " ",
    )


def _tabs_separate(lines: list[tuple[int, str]]) -> bool:
    """Whether spaces are inside cells, as in a label of two words."""
    aligned = re.compile(r"^[-+.\d]+ +[-+.\d]|\t\s|\s\t")
    return all("\t" in line and not aligned.search(line) for _, line in lines[-3:])
