"""Which columns of an edge list hold the nodes and the weight."""

import re
from collections.abc import Sequence

from dualtune.errors import InputError
from dualtune.formats.columns import column_list, find_columns, title_of
from dualtune.formats.facts import Facts
from dualtune.formats.graph import TOP, Row, check_width, is_whole
from dualtune.formats.spelled_numbers import is_number

_NODE_TITLE = re.compile(
    r"(source|target|from|to|src|dst)([ _]?node)?([ _]?id)?|head|tail|(node|vertex|id)[ _]?[12ab]"
)
_SECOND_NODE_TITLES = ("target", "to", "dst")
_WEIGHT_TITLES = ("weight", "w", "sign", "value", "cost")
_ROW_TITLES = ("id", "index", "edge", "edge_id")  # of a column that numbers the rows


def edge_rows(
    rows: list[Row], comments: Sequence[str], ignore: Sequence[str], notes: list[str]
) -> tuple[list[Row], Facts]:
    """The rows below any titles as `node node [weight]`, and which columns those were.

    A size line stays as it is. `comments` are the comment lines above the rows.
    """
    width = max(len(row.cells) for row in rows[-TOP:])
    commented = _commented_header(comments, len(rows[-1].cells))
    titles = _titles(rows, ignore) or commented
    left_out = find_columns(ignore, titles, max(width, len(titles)))
    kept = [at for at in range(max(width, len(titles))) if at not in left_out]
    if len(kept) < 2 and left_out:
        raise InputError("--ignore leaves fewer than two columns for the nodes")
    if left_out:
        rows = _without(rows, left_out)
        commented = tuple(title for at, title in enumerate(commented) if at not in left_out)
    if found := _below_header(rows, notes):
        header, columns, rows = found
    else:
        rows = _below_titles(rows, notes)
        header, columns = commented, _named_columns(Row(1, commented), rows, notes)
        if columns:
            rows = [_picked(row, columns) if len(row.cells) == len(header) else row for row in rows]
    if not columns:
        header, columns = (), list(range(min(len(rows[-1].cells), len(kept), 3)))
    names = [header[at] if header and header[at] else str(kept[at] + 1) for at in columns]
    return rows, {
        "node columns": ", ".join(names[:2]),
        "weight column": "".join(names[2:]) or "none",
        "left out": column_list(left_out, titles),
    }


def _commented_header(comments: Sequence[str], width: int) -> tuple[str, ...]:
    """The names in a comment such as `# source target weight`, if they include both nodes."""
    for comment in reversed(comments):
        titles = tuple(re.findall(r'[^\s,;|"#%/]+', comment.lower().rpartition(":")[2]))
        if len(titles) == width and len(_node_columns(titles, range(width))) == 2:
            return titles
    return ()


def _titles(rows: list[Row], ignore: Sequence[str]) -> tuple[str, ...]:
    """The header in which to look the ignored columns up."""
    names = {title_of(name) for name in ignore if not name.isdecimal()}
    for row in rows[:TOP] if names else ():
        titles = tuple(map(title_of, row.cells))
        if names <= set(titles) or len(_node_columns(titles, range(len(titles)))) == 2:
            return titles
    return ()


def _without(rows: list[Row], columns: set[int]) -> list[Row]:
    top = next((row for row in rows[:TOP] if is_number(row.cells[0])), None)
    size_line = top if top and len(top.cells) == 2 and all(map(is_whole, top.cells)) else None
    kept = []
    for row in rows:
        cells = tuple(cell for at, cell in enumerate(row.cells) if at not in columns)
        kept.append(row if row is size_line else Row(row.line, cells or ("",)))
    return kept


def _picked(row: Row, columns: list[int]) -> Row:
    return Row(row.line, tuple(row.cells[column] for column in columns))


def _below_header(
    rows: list[Row], notes: list[str]
) -> tuple[tuple[str, ...], list[int], list[Row]] | None:
    """The header, the columns that it names, and the rows below it with those columns only."""
    alike = 0  # rows so far that are as wide as the last. After a few, these are the edges
    for at, row in enumerate(rows[:TOP]):
        if alike < 3 and (columns := _named_columns(row, rows[at + 1 : at + TOP], notes)):
            data = [each for each in rows[at + 1 :] if each.cells != row.cells]
            check_width(data, len(row.cells), " ".join(row.cells)[:60])
            if data and 0 not in columns and title_of(data[-1].cells[0]) in ("total", "sum"):
                raise data[-1].error("a row of totals is no edge; remove it")
            return tuple(map(title_of, row.cells)), columns, [_picked(e, columns) for e in data]
        alike += len(row.cells) == len(rows[-1].cells)
    return None


def _below_titles(rows: list[Row], notes: list[str]) -> list[Row]:
    if not is_number(rows[-1].cells[0]):
        return rows
    start = next(at for at, row in enumerate(rows) if is_number(row.cells[0]))
    titles = [row for row in rows[:start] if row.cells[0] != "c"]
    for row in titles:
        if len(row.cells) in (2, 3) and all(map(is_number, row.cells[1:])):
            raise row.error(f"{row.cells[0][:40]!r} is not a number; start a title with #")
    if titles:
        notes.append("Text above the edges is skipped; the first two columns are the nodes.")
    return rows[start:]


def _named_columns(row: Row, below: list[Row], notes: list[str]) -> list[int]:
    """The columns of the two nodes and of any weight, if this row is a header."""
    titles = [cell.lower() for cell in row.cells]
    weight = [column for column, title in enumerate(titles) if title in _WEIGHT_TITLES]
    others = [column for column, title in enumerate(titles) if title and column not in weight]
    if len(others) > 2:
        others = [column for column in others if titles[column] not in _ROW_TITLES]
    nodes = _node_columns(titles, others)
    # In `id,friend,years`, an id that comes twice is a node.
    numbered = len(titles) == 3 and (not titles[0] or _numbers_rows(titles, below))
    if len(others) == 2 and (len(weight) == 1 or numbered):
        nodes = others
    if len(nodes) != 2 or any(map(is_number, titles)):
        return []
    if len(others) == 3 and not weight:
        weight = [column for column in others if column not in nodes]
        notes.append(f"The column {titles[weight[0]][:40]!r} is read as the weight.")
    if len(weight) > 1 or (len(others) > 3 and not weight):
        raise row.error("name exactly one column `weight`, or leave the others out with --ignore")
    return sorted(nodes, key=lambda column: titles[column].startswith(_SECOND_NODE_TITLES)) + weight


def _node_columns(titles: Sequence[str], among: Sequence[int]) -> list[int]:
    nodes = [column for column in among if _NODE_TITLE.fullmatch(titles[column])]
    if nodes or len(titles) < 3:  # alone on their line, the letters could be an edge
        return nodes
    return [column for column in among if titles[column] in ("u", "v", "i", "j")]


def _numbers_rows(titles: Sequence[str], rows: list[Row]) -> bool:
    at = next((column for column, title in enumerate(titles) if title in _ROW_TITLES), None)
    return at is not None and len({row.cells[at : at + 1] for row in rows}) == len(rows)
