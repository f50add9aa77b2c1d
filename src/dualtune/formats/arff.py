"""Weka's ARFF, in its dense form."""

import re
from pathlib import Path

from dualtune.errors import InputError
from dualtune.formats.opening import naming, read_text
from dualtune.formats.rows import SPACE, filled_lines, split_line
from dualtune.formats.sheet import MOST_BYTES, Sheet, sheet_of

_ATTRIBUTE = re.compile(r"""@attribute\s+('[^']*'|"[^"]*"|[^\s{]+)\s*(.*)""", re.IGNORECASE)


def read_arff(path: Path) -> tuple[Sheet, int | None]:
    """The cells, and the attribute that is declared as the class, if one is."""
    lines = filled_lines(read_text(path, MOST_BYTES), "%")
    start = next((at for at, (_, line) in enumerate(lines) if line.lower()[:5] == "@data"), None)
    attributes = [found for _, line in lines[:start] if (found := _ATTRIBUTE.match(line))]
    if start is None or not attributes:
        raise InputError(f"{path}: an ARFF file needs @attribute lines and then a @data line")
    with naming(path):
        rows = [(number, _cells(number, line)) for number, line in lines[start + 1 :]]
    sheet = sheet_of(path, [found[1].strip("'\"") for found in attributes], rows)
    if "class" in sheet.header:
        return sheet, sheet.column("class")
    nominal = attributes[-1][2].lower().startswith(("{", "string"))
    return sheet, len(attributes) - 1 if nominal else None


def _cells(number: int, line: str) -> list[str]:
    if line.startswith("{"):
        raise InputError(f"row {number}: sparse ARFF is not read; save it as dense")
    quote = '"' if re.search(r'(^|,)\s*"', line) else "'"
    line = line if quote in line else line.partition("%")[0]
    return split_line(number, line, "," if "," in line else SPACE, quotechar=quote, escapechar="\\")
