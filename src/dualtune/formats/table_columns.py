"""Tables of results as other tools write them, brought into our own layouts."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from dualtune.errors import InputError
from dualtune.formats.arff import read_arff
from dualtune.formats.columns import find_columns, title_of
from dualtune.formats.csv_file import read_csv
from dualtune.formats.opening import format_suffix, naming
from dualtune.formats.run_status import with_failures
from dualtune.formats.sheet import Sheet
from dualtune.formats.spelled_numbers import is_number
from dualtune.formats.table_layout import CONFIGURATIONS, LAYOUTS
from dualtune.text import listing

ROLES = ("instance", "configuration", "value", "status", "start", "end")
_STATUS_TITLES = ("status", "runstatus", "state")
_ASLIB = {"instance": "instance_id", "configuration": "algorithm", "status": "runstatus"}
_ROW_NAME_TITLES = ("instance", "", "unnamed: 0")


def column_roles(given: Any) -> tuple[tuple[str, str], ...] | None:
    """Pairs of a role and a column, from "instance=name,value=3", a mapping or such pairs."""
    if isinstance(given, str):
        given = [part.split("=", 1) for part in given.split(",") if part.strip()]
    try:
        pairs = [(str(role), str(name).strip()) for role, name in dict(given or ()).items()]
    except (TypeError, ValueError):
        raise InputError("write --columns as ROLE=COLUMN,ROLE=COLUMN") from None
    for role, _ in pairs:
        if title_of(role) not in ROLES:
            raise InputError(f"--columns takes {', '.join(ROLES)}, not {role.strip()!r}")
    return tuple(sorted((title_of(role), name) for role, name in pairs)) or None


def read_table(path: Path, roles: Mapping[str, str]) -> tuple[Sheet, dict[str, str]]:
    """A sheet with the header of one of our layouts, and facts on where its columns came from."""
    if format_suffix(path) == ".arff":
        sheet, _ = read_arff(path)
    else:
        named = (name for name in roles.values() if name and not name.isdecimal())
        sought = next((name for name in named if "+" not in name), "instance")
        sheet = read_csv(path, header_with=[sought])
    if not sheet.titles and not sheet.cells[0, 0]:  # a matrix whose configurations are numbers
        sheet = sheet.below_first_row()
    given = _usual_roles(sheet, roles) | {role: name for role, name in roles.items() if name}
    with naming(path):
        columns = {role: _find(sheet, name) for role, name in given.items()}
    facts = {f"{role} column": given[role] for role in ROLES if given.get(role, role) != role}
    long = _renamed(sheet, columns)
    if _is_matrix(long, roles):
        return _melted(long), {"layout": "a column for each configuration"}
    if "status" in given:
        facts |= {"status column": given["status"]}
        long, statuses = with_failures(long, strict="status" in roles)
        facts |= statuses
    return long, facts


def _usual_roles(sheet: Sheet, roles: Mapping[str, str]) -> dict[str, str]:
    """The columns that go without saying. `status=` says that there is no status."""
    header = sheet.header
    status = next((title for title in _STATUS_TITLES if title in header), None)
    usual = {"status": status} if status else {}
    if "instance" in header[1:]:  # it then comes first, as a matrix needs
        usual["instance"] = "instance"
    if set(_ASLIB.values()) <= set(header) and not set(CONFIGURATIONS) <= set(header):
        usual |= _ASLIB
        measures = [title for title in header if title not in (*_ASLIB.values(), "repetition")]
        if len(measures) == 1:
            usual["value"] = measures[0]
        elif "value" not in roles:
            raise InputError(
                f"{sheet.path}: choose among {listing(measures)} with --columns value=COLUMN"
            )
    taken = set(map(title_of, roles.values()))
    return {role: name for role, name in usual.items() if role not in roles and name not in taken}


def _find(sheet: Sheet, name: str) -> list[int]:
    """One column, or those of `a+b`."""
    names = [name] if title_of(name) in sheet.header else name.split("+")
    found = [find_columns([each.strip()], sheet.header, sheet.cells.shape[1]) for each in names]
    if any(len(columns) > 1 for columns in found):
        raise InputError(f"two columns are named {name}")
    return [min(columns) for columns in found]


def _renamed(sheet: Sheet, columns: Mapping[str, list[int]]) -> Sheet:
    """The sheet with each role as the title of its column, and of no other."""
    if not columns:
        return sheet
    used = [at for found in columns.values() for at in found]
    if len(set(used)) < len(used):
        raise InputError(f"{sheet.path}: --columns gives one column two roles")
    header = sheet.header or tuple(str(at + 1) for at in range(sheet.cells.shape[1]))
    kept = [at for at, title in enumerate(header) if at not in used and title not in columns]
    chosen = [_joined(sheet, role, found, header) for role, found in columns.items()]
    titles = *columns, *((sheet.titles or header)[at] for at in kept)
    return replace(sheet, titles=titles, cells=np.column_stack([*chosen, sheet.cells[:, kept]]))


def _joined(sheet: Sheet, role: str, columns: list[int], header: tuple[str, ...]) -> Any:
    if len(columns) == 1:
        return sheet.cells[:, columns[0]]
    if role not in CONFIGURATIONS[:2]:
        raise InputError(f"{sheet.path}: the {role} must be one column")
    titles = [header[at].removeprefix("params_") for at in columns]
    names = [
        ", ".join(f"{title}={cell}" for title, cell in zip(titles, row, strict=True) if cell)
        for row in sheet.cells[:, columns]
    ]
    return np.array(names, dtype=object)


def _is_matrix(sheet: Sheet, roles: Mapping[str, str]) -> bool:
    """Whether the first column names instances, and each other one is a configuration."""
    first, *others = sheet.header or ("?",)
    if first not in _ROW_NAME_TITLES or not others or not all(others):
        return False
    if any(set(layout) <= set(sheet.header) for layout in LAYOUTS) or set(others) & set(ROLES):
        return False
    # In `instance,threads,time`, the names come again and again.
    names = sheet.cells[:, 0].tolist()
    distinct = len(set(names)) == len(names) or "instance" in roles
    return distinct and all(any(map(is_number, column)) for column in sheet.cells[:, 1:].T)


def _melted(matrix: Sheet) -> Sheet:
    names, values = matrix.titles[1:], matrix.cells[:, 1:]
    if len(set(names)) < len(names):
        raise InputError(f"{matrix.path}: two columns have the same name")
    configurations = np.tile(np.array(names, object), len(values))
    cells = np.column_stack([matrix.cells[:, 0].repeat(len(names)), configurations, values.ravel()])
    return replace(matrix, titles=CONFIGURATIONS, cells=cells, rows=matrix.rows.repeat(len(names)))
