"""Weka's ARFF, in its dense form."""

import re
import unicodedata
from pathlib import Path

from dualtune.errors import InputError
from dualtune.formats.opening import naming, read_text
from dualtune.formats.rows import SPACE, filled_lines, split_line
from dualtune.formats.sheet import MOST_BYTES, Sheet, sheet_of
from dualtune.text import listing

_ATTRIBUTE = re.compile(r"""@attribute\s+('[^']*'|"[^"]*"|[^\s{]+)\s*(.*)""", re.IGNORECASE)
# A quote counts only where it opens a cell.
_QUOTED_OR_COMMENT = re.compile(r"""((?<![^\s,{])(?:'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"))|%.*""")


def read_arff(path: Path) -> tuple[Sheet, int | None]:
    """The cells, and the attribute that is declared as the class, if one is."""
    text = unicodedata.normalize("NFC", read_text(path, MOST_BYTES))
    lines = [(number, _uncommented(line)) for number, line in filled_lines(text, "%")]
    start = next((at for at, (_, line) in enumerate(lines) if line.lower()[:5] == "@data"), None)
    attributes = [(at, found) for at, line in lines[:start] if (found := _ATTRIBUTE.match(line))]
    if start is None or not attributes:
        raise InputError(f"{path}: an ARFF file needs @attribute lines and then a @data line")
    with naming(path):
        rows = [(number, _cells(number, line)) for number, line in lines[start + 1 :]]
        nominal = {
            column: _cells(at, found[2][1:].removesuffix("}").strip())
            for column, (at, found) in enumerate(attributes)
            if found[2].startswith("{")
        }
    sheet = sheet_of(path, [found[1].strip("'\"") for _, found in attributes], rows)
    for column, declared in nominal.items():
        _check_declared(sheet, column, declared)
    if "class" in sheet.header:
        return sheet, sheet.column("class")
    last = len(attributes) - 1
    return sheet, last if last in nominal or attributes[-1][1][2].lower() == "string" else None


def _uncommented(line: str) -> str:
    if "%" not in line:
        return line
    return _QUOTED_OR_COMMENT.sub(lambda found: found[1] or "", line).strip()


def _check_declared(sheet: Sheet, column: int, declared: list[str]) -> None:
    allowed = {*declared, "?"}
    for index, cell in enumerate(sheet.cells[:, column].tolist()):
        if cell not in allowed:
            cause = f"{sheet.header[column]} is {cell[:40]!r}, but the header lists"
            raise sheet.error(index, f"{cause} only {listing(declared, 8)}")


def _cells(number: int, line: str) -> list[str]:
    if line.startswith("{"):
        raise InputError(f"row {number}: sparse ARFF is not read; save it as dense")
    if not re.search(r"""['"\\]""", line):
        return split_line(number, line, "," if "," in line else SPACE)
    # One line may use both kinds of quote, and `csv` knows only one at a time.
    line = _QUOTED_OR_COMMENT.sub(_double_quoted, line)
    return split_line(number, line, "," if "," in line else SPACE, escapechar="\\")


def _double_quoted(found: re.Match[str]) -> str:
    if not found[0].startswith("'"):
        return found[0]
    return '"' + re.sub(r'(\\.)|"', lambda sign: sign[1] or '\\"', found[0][1:-1]) + '"'
