"""A table of text cells, whichever format it came from."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from dualtune.errors import InputError
from dualtune.formats.columns import title_of
from dualtune.formats.rows import SPACE
from dualtune.formats.spelled_numbers import SpellingError, parse_numbers
from dualtune.piecewise.dual import Floats
from dualtune.text import counted

MOST_BYTES = 2**28  # of a table that is read whole, as all but CSV are
_MOST_CELLS = 50_000_000
_BLOCK = 2**10  # cells taken at once: with more, Python collects garbage for half the time


@dataclass(frozen=True)
class Sheet:
    """The cells below the header, as text without outer spaces. Empty rows are left out."""

    path: Path
    titles: tuple[str, ...]  # as they are written; () if the file has none
    cells: NDArray[Any]  # str objects, with a row for each row of data
    rows: NDArray[np.int64]  # their numbers in the file, from 1, as a spreadsheet shows them
    separator: str

    @cached_property
    def header(self) -> tuple[str, ...]:
        """The titles in the form in which they are looked up."""
        return tuple(map(title_of, self.titles))

    def below_first_row(self) -> Self:
        """The sheet whose titles are this one's first row."""
        if len(self.cells) == 1:
            raise InputError(f"{self.path}: there is no row of data")
        return replace(self, titles=tuple(self.cells[0]), cells=self.cells[1:], rows=self.rows[1:])

    def column(self, name: str) -> int | None:
        """The position of the column with this name, in any letter case."""
        found = [at for at, title in enumerate(self.header) if title == title_of(name)]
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


def sheet_of(
    path: Path, header: Sequence[str], rows: Iterable[tuple[int, list[str]]], separator: str = SPACE
) -> Sheet:
    """Gather numbered rows. Only with a separator other than SPACE may a row end early."""
    rows = iter(rows)
    if (first := next(rows, None)) is None:
        raise InputError(f"{path}: there is no row of data")
    width, rows = len(header or first[1]), chain([first], rows)
    blocks, numbers, size = [], [], 0
    while block := list(islice(rows, _BLOCK // width + 1)):
        for number, cells in block:
            if len(cells) > width or (separator == SPACE and len(cells) < width):
                hint = "; put quotes around a cell with a comma" if separator == "," else ""
                found = counted(len(cells), "cell")
                raise InputError(f"{path}, row {number}: {found} in a table that has {width}{hint}")
            cells += [""] * (width - len(cells))
        if (size := size + len(block) * width) > _MOST_CELLS:
            raise InputError(f"{path}: more than {_MOST_CELLS:,} cells")
        # Names and breakpoints repeat, and equal cells share one string.
        shared: dict[str, str] = {}
        texts = [shared.setdefault(cell, cell) for _, cells in block for cell in cells]
        blocks.append(np.array(texts, dtype=object).reshape(-1, width))
        numbers.append(np.array([number for number, _ in block], dtype=np.int64))
    return Sheet(path, tuple(header), np.concatenate(blocks), np.concatenate(numbers), separator)
