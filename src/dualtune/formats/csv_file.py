"""CSV as people save it. Every family that reads CSV reads it here."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dualtune.errors import InputError
from dualtune.formats.opening import opened
from dualtune.formats.spelled_numbers import SpellingError, is_number, parse_numbers
from dualtune.piecewise.dual import Floats

_SEPARATORS = "\t;|,"  # the comma comes last, as it may be a decimal mark
_TOP = 200  # lines among which the header is sought
_LONGEST_LINE = 2**24
_MOST_CELLS = 50_000_000
_BLOCK = 2**10  # cells taken at once: with more, Python collects garbage for half the time


@dataclass(frozen=True)
class Sheet:
    """The cells below the header, as text without outer spaces. Empty rows are left out."""

    path: Path
    header: tuple[str, ...]  # in lower case; () if the file has none
    cells: NDArray[Any]  # str objects, with a row for each row of data
    rows: NDArray[np.int64]  # their numbers in the file, from 1, as a spreadsheet shows them
    separator: str

    def column(self, name: str) -> int | None:
        """The position of the column with this name, in any letter case."""
        found = [at for at, title in enumerate(self.header) if title == _title(name)]
        if len(found) > 1:
            raise InputError(f"{self.path}: two columns are named {name}")
        return found[0] if found else None

    def texts(self, column: int) -> list[str]:
        """A column in which no cell may be empty."""
        texts: list[str] = self.cells[:, column].tolist()
        if "" in texts:
            raise self.error(texts.index(""), f"{self._name(column)} is empty")
        return texts

    def numbers(self, columns: Sequence[int], *, unknown: Collection[str] = ()) -> Floats:
        """Finite numbers, a column for each given. The words `unknown` become NaN.

        Ask for all columns at once: one cell may show what the comma in another means.
        """
        cells = self.cells[:, list(columns)]
        missing = np.zeros(cells.shape, bool)
        for word in unknown:
            for spelling in (word, word.title(), word.upper()):
                missing |= cells == spelling
        cells[missing] = "0"
        try:
            numbers = parse_numbers(cells, comma_expected=self.separator == ";")
        except SpellingError as error:
            index, at = error.cell
            cause = f"{self._name(columns[at])} {error}"
            if unknown and cells[index, at].lower() in ("", "na", "n/a", "nan", "inf"):
                cause += f"; write `{min(unknown)}` for a value that is unknown"
            raise self.error(index, cause) from None
        numbers[missing] = np.nan
        return numbers

    def error(self, index: int, cause: str) -> InputError:
        """An error that names the file and the row of `cells[index]`."""
        return InputError(f"{self.path}, row {self.rows[index]}: {cause}")

    def _name(self, column: int) -> str:
        named = self.header and self.header[column]
        return f"column {named or column + 1}"


def read_csv(path: str | Path, *, header_with: Collection[str] = ()) -> Sheet:
    """Read a file, which may be compressed. The first row with all of `header_with` is the header.

    If no row has those names, the header is the row of text above the numbers, if there is one.
    """
    path = Path(path)
    with opened(path, newline="") as file:
        return _sheet(path, _lines(path, file), {_title(name) for name in header_with})


def _lines(path: Path, file: Any) -> Iterator[str]:
    while line := file.readline(_LONGEST_LINE):
        if "\0" in line:
            raise InputError(f"{path}: not UTF-8 text; in a spreadsheet, save it as CSV UTF-8")
        if len(line) == _LONGEST_LINE:
            raise InputError(f"{path}: a line is longer than {_LONGEST_LINE:,} characters")
        yield line


def _sheet(path: Path, lines: Iterator[str], names: set[str]) -> Sheet:
    top = list(islice(lines, _TOP))
    separator = _separator(top, names)
    rows = _rows(path, chain(top, lines), separator)
    first = list(islice(rows, _TOP))
    header, start = _header([cells for _, cells in first], names)
    if start == len(first):
        raise InputError(f"{path}: there is no row of data")
    _check_titles(path, first[: max(0, start - 1)], [cells for _, cells in first[start:]])
    width = len(header or first[start][1])
    data = chain(first[start:], rows)
    blocks, numbers, size = [], [], 0
    while block := list(islice(data, _BLOCK // width + 1)):
        # Files that were joined end to end repeat the header.
        block = [row for row in block if not _repeats(row[1], header)]
        for number, cells in block:
            if len(cells) > width:
                hint = "; put quotes around a cell with a comma" if separator == "," else ""
                raise InputError(
                    f"{path}, row {number}: {len(cells)} cells in a table that has {width}{hint}"
                )
            cells += [""] * (width - len(cells))
        if (size := size + len(block) * width) > _MOST_CELLS:
            raise InputError(f"{path}: more than {_MOST_CELLS:,} cells")
        # Names and breakpoints repeat, and equal cells share one string.
        shared: dict[str, str] = {}
        texts = [shared.setdefault(cell, cell) for _, cells in block for cell in cells]
        blocks.append(np.array(texts, dtype=object).reshape(-1, width))
        numbers.append(np.array([number for number, _ in block], dtype=np.int64))
    if not size:
        raise InputError(f"{path}: there is no row of data")
    return Sheet(path, header, np.concatenate(blocks), np.concatenate(numbers), separator)


def _separator(lines: list[str], names: set[str]) -> str:
    """Sniff one telling line. Given all, sniffers prefer decimal commas, which are more common."""
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_SEPARATORS)
    filled = [line.rstrip("\r\n") for line in lines if re.search(r"\w", line)]
    headers = [line for line in filled if names and all(name in _title(line) for name in names)]
    data = [line for line in filled if not line.startswith("#")]
    for line in [*headers, *data[-1:]]:
        try:
            separator = sniffer.sniff(line[:2000], _SEPARATORS).delimiter
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        except csv.Error:
            continue
        if line in data[-1:] or names <= set(map(_title, cells)):
            return separator
    return ","


def _rows(path: Path, lines: Iterable[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """The rows that hold something, by number, without the empty cells at their ends."""
    number = 0
    try:
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
        for number, row in enumerate(reader, 1):
            cells = [cell.strip() for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if len(cells) > 1 or (cells and not cells[0].startswith("#")):
                yield number, cells
    except csv.Error as error:
        raise InputError(
            f"{path}, row {number + 1}: a quote is not closed where its cell ends ({error})"
        ) from error


def _header(rows: list[list[str]], names: set[str]) -> tuple[tuple[str, ...], int]:
    """The header, and the position of the first row of data."""
    for at, cells in enumerate(rows):
        if names and names <= set(map(_title, cells)):
            return tuple(map(_title, cells)), at + 1
    numeric = [at for at, cell in enumerate(rows[-1]) if is_number(cell)] if rows else []
    start = 0
    while start < len(rows) and not any(
        is_number(rows[start][at]) for at in numeric if at < len(rows[start])
    ):
        start += 1
    if not numeric:
        start = min(1, len(rows))
    # One cell above two may head a column of decimal commas, so it is not passed over as a title.
    if not start or (len(rows[start - 1]) == 1 and len(rows[-1]) > 2):
        return (), start
    return tuple(map(_title, rows[start - 1])), start


def _check_titles(path: Path, titles: list[tuple[int, list[str]]], data: list[list[str]]) -> None:
    """Sorting a file's lines moves its header down, and the rows above it must not get lost."""
    shapes = {tuple(map(is_number, cells)) for cells in data[:3]} if titles else set()
    for number, cells in titles:
        shape = tuple(map(is_number, cells))
        if any(shape) and shape in shapes and not cells[0].startswith("#"):
            raise InputError(
                f"{path}, row {number}: this looks like data, but stands above the header; "
                "move the header up, or remove the row"
            )


def _repeats(cells: list[str], header: tuple[str, ...]) -> bool:
    return bool(header) and cells[-1].lower() == header[-1] and tuple(map(_title, cells)) == header


def _title(cell: str) -> str:
    return cell.strip("\ufeff").strip().lower()
