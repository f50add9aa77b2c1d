"""What HiGHS would read in an MPS file otherwise than it is meant, and without a word."""

import re
from collections.abc import Iterator

from dualtune.errors import InputError
from dualtune.formats.model import stray_variable_notes

_SENSE = r"(?im)^OBJSENSE?\b\s*(?:^\*.*\s*)*(\S+)"
_FIXED_LINE = re.compile(r" (..) (.{8})  (.{8})  (.{12})   (.{8})  (.{12}) *")
_SECTION_NAMES = ("NAME", "OBJSENSE", "QCMATRIX", "QSECTION", "CSECTION")


def plain_mps(text: str) -> str:
    # HiGHS takes a file that stops early for a smaller model.
    if not re.search(r"(?im)^ENDATA\b", text):
        raise InputError("there is no closing ENDATA; is the file cut short?")
    text, stated = re.subn(_SENSE, _plain_sense, text.replace("\N{NO-BREAK SPACE}", " "))
    if not stated and re.search(r"(?im)^\*SENSE:MAX", text):  # PuLP writes this
        raise InputError(
            "only the comment *SENSE says to maximise, and solvers would minimise: "
            "put the line OBJSENSE MAX before ROWS"
        )
    return re.sub(r"(?im)^LAZYCONS[ \t]*$", "", text)  # they continue ROWS


def _plain_sense(found: re.Match[str]) -> str:
    if not re.fullmatch(r"(?i)m(ax|in)(imi[sz]e|imum)?", found[1]):
        raise InputError(f"OBJSENSE must be MAX or MIN, not {found[1][:20]}")
    return f"OBJSENSE\n    {found[1][:3].upper()}"


def without_spaces_in_names(text: str) -> str:
    """Fixed format as free format, whose reader checks far more."""
    lines = []
    for line in text.split("\n"):
        if fields := _FIXED_LINE.fullmatch(line.ljust(61)):
            line = " " + " ".join(field.strip().replace(" ", "␣") for field in fields.groups())
        elif line.startswith(" "):
            return text
        lines.append(line)
    return "\n".join(lines)


def check_mps(text: str) -> tuple[str, ...]:
    """Refuse what solvers read in different ways, and return notes on the rest."""
    columns = set()
    for name, *rest in _lines(text, "COLUMNS"):
        columns.add(name)
        if name.upper() in _SECTION_NAMES:
            raise InputError(
                f"a column is named {name}, which HiGHS takes for a section: rename it"
            )
        if len(rest) % 2:
            raise InputError(f"a line of column {name} lacks a value")
    objective = next((words[-1] for words in _lines(text, "ROWS") if words[0] == "N"), None)
    if (named := re.search(r"(?im)^OBJNAME\s+(\S+)", text)) and named[1] != objective:
        raise InputError(f"OBJNAME is not supported: make {named[1]} the first N row")
    if re.search(r"(?ims)^RANGES[ \t]*$.*^RHS[ \t]*$", text):
        raise InputError("RANGES must come after RHS")
    if re.search(r"(?ims)^ENDATA\b.*^(QUADOBJ|QMATRIX)", text):
        raise InputError("the model has a quadratic objective, which is not supported")
    if re.search(r"(?ims)^ENDATA\b.*^ROWS", text):
        raise InputError("a second model follows ENDATA: give each its own file")
    rows = {words[-1] for words in _lines(text, "ROWS")}
    for words in _lines(text, "RANGES"):
        if lacking := [name for name in words[len(words) % 2 :: 2] if name not in rows]:
            raise InputError(f"RANGES names the row {lacking[0]}, which ROWS lacks")
    for section in "RHS", "RANGES":
        _check_one_set(section, {words[0] for words in _lines(text, section) if len(words) % 2})
    bounds = list(_lines(text, "BOUNDS"))
    _check_bounds(bounds)
    # OR-Tools writes a bound, and no column, for a variable that is in no row.
    strays = [words[:3][-1] for words in bounds if columns.isdisjoint(words[1:3])]
    return stray_variable_notes(dict.fromkeys(strays), columns)


def _check_bounds(lines: list[list[str]]) -> None:
    _check_one_set("BOUNDS", {words[1] for words in lines if len(words) == 4})
    lowered = {word for words in lines if words[0] in ("LO", "LI", "MI") for word in words[1:3]}
    for kind, *_, name, value in (words for words in lines if len(words) > 2):
        if kind in ("UP", "UI") and re.match(r"-[0.]*[1-9]", value) and name not in lowered:
            raise InputError(
                f"column {name} has a negative upper bound alone, so solvers differ on its lower "
                "one: give it LO or MI"
            )


def _check_one_set(section: str, names: set[str]) -> None:
    if len(names) > 1:
        one, other, *_ = sorted(names)
        raise InputError(f"{section} has the sets {one} and {other}, and solvers differ: keep one")


def _lines(text: str, section: str) -> Iterator[list[str]]:
    """The words on each line of a section."""
    found = re.search(rf"(?ims)^{section}[ \t]*$(.*?)^(\w+[ \t]*$|ENDATA|OBJ|Q)", text)
    for line in found[1].split("\n") if found else ():
        if line.strip() and not line.startswith("*"):
            yield line.split()
