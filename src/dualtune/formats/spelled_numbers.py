"""Numbers with a decimal point or a decimal comma, and perhaps with marks between thousands."""

import math
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dualtune.piecewise.dual import Floats

# For each decimal mark, the numbers that are spelled with it.
_SPELLINGS = {
    mark: re.compile(
        rf"[-+−]?(?=[{mark}]?\d)(\d*|[1-9]\d{{0,2}}([{other}\s'’]\d{{3}})+)([{mark}]\d*)?"
        r"([eE][-+]?\d+)?"
    )
    for mark, other in (".,", ",.")
}
_PLAIN = {
    mark: str.maketrans({mark: ".", "−": "-"} | dict.fromkeys(other + " \xa0\u202f\u2009'’"))
    for mark, other in (".,", ",.")
}


class SpellingError(ValueError):
    def __init__(self, cell: tuple[int, ...], cause: str) -> None:
        super().__init__(cause)
        self.cell = cell


def is_number(text: str) -> bool:
    return bool(_readings(text))


def parse_numbers(texts: NDArray[Any], comma_expected: bool = False) -> Floats:
    """The finite numbers in a matrix of texts.

    A text such as 1,234 is read with the decimal mark that the others show, or else refused.
    """
    shown = {mark for text in texts.flat[:1000] if (mark := _only_mark(_readings(text)))}
    with suppress(ValueError):
        if _anywhere("_", texts):  # which Python's `float` would pass over
            raise ValueError
        if shown == {","} and not _anywhere(".", texts):
            return _finite((text.replace(",", ".") for text in texts.flat), texts.shape)
        if shown == {"."} or not comma_expected:
            return _finite(texts.flat, texts.shape)
    return _one_by_one(texts, comma_expected)


def _anywhere(sign: str, texts: NDArray[Any]) -> bool:
    cells = texts.ravel()
    return any(sign in "".join(cells[at : at + 4096].tolist()) for at in range(0, cells.size, 4096))


def _finite(texts: Iterable[str], shape: tuple[int, ...]) -> Floats:
    numbers = np.fromiter(map(float, texts), np.float64).reshape(shape)
    if not np.isfinite(numbers).all():
        raise ValueError
    return numbers


def _one_by_one(texts: NDArray[Any], comma_expected: bool) -> Floats:
    numbers = np.empty(texts.shape)
    doubtful = np.zeros(texts.shape, bool)
    marks: set[str] = set()
    for cell, text in np.ndenumerate(texts):
        readings = _readings(text)
        if not readings:
            raise SpellingError(cell, f"holds {text[:40]!r}, not a number" if text else "is empty")
        numbers[cell] = next(iter(readings.values()))
        doubtful[cell] = len(set(readings.values())) > 1
        marks.update(_only_mark(readings))
    marks = marks or _likely_marks(texts, numbers, doubtful, comma_expected)
    for cell in map(tuple, np.argwhere(doubtful)):
        readings = _readings(texts.item(cell))
        if len(marks) > 1:
            small, large = sorted(readings.values(), key=abs)
            # Either spelling shows the mark, so it also settles the cells that are like this one.
            text, other = texts[cell], "." if "," in texts[cell] else ","
            raise SpellingError(
                cell,
                f"holds {text}, which may mean {small:g} or {large:g}; "
                f"write {text}0 for the first, or {text}{other}0 for the second",
            )
        numbers[cell] = readings[min(marks)]
    return numbers


def _likely_marks(
    texts: NDArray[Any], numbers: Floats, doubtful: NDArray[Any], comma_expected: bool
) -> set[str]:
    """What the decimal mark may be, where no number shows it."""
    marks = {"," if "," in text else "." for text in texts[doubtful]}
    # In a column with 987, both 1.234 and 1,234 look like counts, and a wrong guess would even
    # change which is larger.
    counts = (doubtful.any(axis=0) & (~doubtful & (numbers != 0)).any(axis=0)).any()
    return {".", ","} if (counts if comma_expected else "," in marks) else marks


def _only_mark(readings: dict[str, float]) -> str:
    return min(readings) if len(readings) == 1 else ""


def _readings(text: str) -> dict[str, float]:
    """The finite value under each decimal mark that gives one."""
    readings = {}
    for mark, spelling in _SPELLINGS.items():
        if spelling.fullmatch(text):
            with suppress(ValueError):
                if math.isfinite(value := float(text.translate(_PLAIN[mark]))):
                    readings[mark] = value
    return readings
