"""Graph files with an edge on each line: Gset, Biq Mac, DIMACS graphs and plain edge lists."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from dualtune.errors import InputError
from dualtune.formats.edge_columns import edge_rows
from dualtune.formats.facts import Facts
from dualtune.formats.graph import (
    TOP,
    Graph,
    Indices,
    Row,
    check_count,
    check_size,
    check_width,
    graph_rows,
    is_whole,
    weights_in,
    whole_numbers,
)
from dualtune.formats.spelled_numbers import is_number

# What is left of `(1, 2)` or `a: b` after splitting.
_PUNCTUATED = re.compile(r"^[(\[{][^)\]}]*$|^[^(\[{]*[)\]}]$|:$")


def read_edge_list(text: str, qubo: bool, ignore: Sequence[str] = ()) -> Graph:
    """With `qubo`, the lines are entries of a matrix Q, and each edge returned is a term."""
    if re.match(r"%[ \t]*bip\b", text):
        raise InputError("a bipartite KONECT file numbers each side from 1; number the nodes apart")
    rows = graph_rows(text)
    notes: list[str] = []
    for row in rows[:TOP]:
        if row.cells[:2] == ("p", "qubo") and len(row.cells) > 3:
            # Its couplers count once, where a Biq Mac entry counts twice.
            raise row.error("the `p qubo` format is not read; write Q as a Matrix Market file")
    if not rows:
        raise InputError("there is no edge in the file")
    first_line = rows[0].line
    header: Row | None
    facts: Facts = {}
    if any(_is_dimacs_header(row) for row in rows[:TOP]):
        if ignore:
            raise InputError("--ignore is for edge lists, and this is a DIMACS graph")
        header, rows = _dimacs_rows(rows)
    else:
        *comments, top = text.split("\n", first_line)[:first_line]
        rows, facts = edge_rows(rows, comments[-TOP:], ignore, notes)
        header, rows = _size_line(rows, notes)
        if not header and re.fullmatch(r"0,1(,2(,3)?)?", top.strip().replace(";", ",")):
            notes.append(
                f"The first line, {top.strip()}, was taken for an edge. If it is the header that "
                "pandas writes, start it with #."
            )
    width = len(rows[0].cells) if rows else 3
    layout = "node node" if width == 2 else "node node weight"
    check_width(rows, 2 if width == 2 else 3, layout, "; --ignore leaves columns out" * (width > 3))
    weights = np.ones(len(rows)) if width == 2 else weights_in(rows, 2)
    if header:
        (size, ends), names = _declared_nodes(header, rows, notes), None
    else:
        size, ends, names = _implied_nodes(rows, notes, headed=rows[0].line > first_line)
    graph = Graph(size, ends[0], ends[1], weights, names, tuple(notes), facts)
    if qubo:
        return _qubo_terms(graph, rows, sized=header is not None)
    if not header and _is_mirrored(graph):
        return _one_way(graph, "Every edge is listed in both directions, and counts once.")
    return graph


def _is_dimacs_header(row: Row) -> bool:
    words = [cell.lower() for cell in row.cells]
    return len(words) == 4 and words[0] == "p" and words[1] in ("edge", "edges", "col")


def _dimacs_rows(rows: list[Row]) -> tuple[Row, list[Row]]:
    header, *edges = (row for row in rows if not row.cells[0].lower().startswith("c"))
    for row in edges if _is_dimacs_header(header) else [header]:
        if row.cells[0].lower() != "e":
            raise row.error("a DIMACS graph has one `p edge` line, and then only `e` lines")
    return Row(header.line, header.cells[2:]), [Row(row.line, row.cells[1:]) for row in edges]


def _size_line(rows: list[Row], notes: list[str]) -> tuple[Row | None, list[Row]]:
    """Split off `nodes edges`. Above edges without weights, it looks like one more edge."""
    if not rows:
        raise InputError("there is no edge in the file")
    top, rest = rows[0], rows[1:]
    if _is_matrix_size(top, rest):
        raise top.error(
            "this may be a self-loop or a Matrix Market size line; start the file with "
            "`NODES EDGES` or with its %%MatrixMarket line"
        )
    if _is_small_matrix(rows):
        raise top.error(
            "these lines look like an adjacency matrix, which is read only as Matrix Market; "
            "if they are edges, start the file with `NODES EDGES` and give each a weight"
        )
    if len(top.cells) != 2 or not all(map(is_whole, top.cells)):
        return None, rows
    if not rest or len(rest[0].cells) != 2:
        return top, rest
    check_width(rest, 2, "node node")
    size, count = whole_numbers([top], "a count").ravel().tolist()
    largest = whole_numbers(rest, "a node").max()
    if count == len(rest) and size >= largest:
        notes.append("The first line fits the counts of nodes and edges, so it is not an edge.")
        return top, rest
    if count > largest + 1 and size >= largest:
        raise top.error(
            f"as a header this promises {count:,} edges, but the file has {len(rest):,}; "
            "if it is an edge, give every edge a weight"
        )
    if size >= largest or count == len(rest):
        notes.append("The first line does not fit the counts of nodes and edges, so it is an edge.")
    return None, rows


def _is_matrix_size(top: Row, rest: list[Row]) -> bool:
    size = top.cells[0]
    if len(rest) < 2 or top.cells != (size, size, str(len(rest))) or not is_whole(size):
        return False
    nodes = (cell for row in rest for cell in row.cells[:2])
    return all(is_whole(node) and float(node) <= float(size) for node in nodes)


def _is_small_matrix(rows: list[Row]) -> bool:
    """A matrix of two or three columns would pass for edges."""
    if len(rows) > 3:
        return False
    cells = [row.cells for row in rows]
    symmetric = len(cells) > 1 and cells == list(zip(*cells, strict=False))
    return symmetric and all(
        re.fullmatch(r"0(\.0*)?(e\+00)?", row[at]) for at, row in enumerate(cells)
    )


def _declared_nodes(header: Row, rows: list[Row], notes: list[str]) -> tuple[int, Indices]:
    size, count = whole_numbers([header], "a count").ravel().tolist()
    check_size(size, "nodes")
    check_count(count, len(rows), "edges")
    ends = whole_numbers(rows, "a node")
    base = int(ends.min(initial=1))
    beyond = np.flatnonzero(ends.max(axis=0) >= size + base)
    if len(beyond):
        raise rows[beyond[0]].error(
            f"node {ends[:, beyond[0]].max()} is beyond the header's {size:,} nodes, "
            f"numbered from {base}"
        )
    if base == 0:
        notes.append("Nodes are numbered from 0.")
    return size, ends - base


def _implied_nodes(
    rows: list[Row], notes: list[str], headed: bool
) -> tuple[int, Indices, tuple[str, ...] | None]:
    cells = [cell for row in rows for cell in row.cells[:2]]
    if "" in cells:
        raise rows[cells.index("") // 2].error("a node is missing")
    if not any(map(is_number, cells)):
        cells = [unicodedata.normalize("NFC", cell) for cell in cells]
        place = {name: index for index, name in enumerate(dict.fromkeys(cells))}
        _check_names(rows, cells, headed)
        notes.append("Nodes have names; a solution lists them in order of first appearance.")
        plain = {re.sub(r"\W", "", unicodedata.normalize("NFKC", name).lower()) for name in place}
        if len(plain) < len(place):
            notes.append("Some names differ only in case or punctuation; they are different nodes.")
        return len(place), np.array([place[cell] for cell in cells]).reshape(-1, 2).T, tuple(place)
    ends = whole_numbers(rows, "a node")
    used = np.unique(ends)
    if used[-1] > 10 * len(used) + 100:
        notes.append("Most node numbers are unused; a solution lists the others in rising order.")
        return len(used), used.searchsorted(ends), tuple(map(str, used))
    base = min(int(used[0]), 1)
    if base == 0:
        notes.append("Nodes are numbered from 0.")
    return int(used[-1]) + 1 - base, ends - base, None


def _check_names(rows: list[Row], cells: list[str], headed: bool) -> None:
    """Any two words make an edge, so look for signs that these are not meant as one."""
    for at, name in enumerate(cells):
        if _PUNCTUATED.search(name):
            raise rows[at // 2].error(
                f"{name[:40]!r} is no node's name; write an edge as `node node`, without brackets "
                "or a colon"
            )
    if not headed and len(rows[0].cells) == 2 and set(cells[:2]).isdisjoint(cells[2:]):
        if len(set(cells)) == len(cells):
            raise InputError("this is no edge list: it has no numbers, and no name comes twice")
        raise rows[0].error(
            "this may be a title or an edge, as its names never come again; start it with #, "
            "or put the header `source target` above it"
        )


def _is_mirrored(graph: Graph) -> bool:
    """Whether each edge comes exactly once in each direction, with one weight."""
    entries = sparse.csr_array((graph.weights, (graph.first, graph.second)), (graph.size,) * 2)
    once = entries.nnz == len(graph.weights) and (graph.first < graph.second).any()
    return bool(once and (entries != entries.T).nnz == 0)


def _one_way(graph: Graph, note: str) -> Graph:
    kept = graph.first <= graph.second
    first, second, weights = graph.first[kept], graph.second[kept], graph.weights[kept]
    return replace(graph, first=first, second=second, weights=weights, notes=(*graph.notes, note))


def _qubo_terms(graph: Graph, rows: list[Row], sized: bool) -> Graph:
    """Biq Mac lists one triangle of a symmetric Q, so an entry off the diagonal counts twice."""
    first, second = graph.first, graph.second
    mirrors = (first != second) & np.isin(first * graph.size + second, second * graph.size + first)
    if mirrors.any():
        if not _is_mirrored(graph):
            raise rows[mirrors.argmax()].error(
                "this entry of Q is also listed in the other triangle, but Q is not symmetric; "
                "list one triangle of a symmetric Q, or use Matrix Market"
            )
        graph = _one_way(graph, "Both triangles of Q are listed, and each entry counts once.")
    elif not sized:
        note = "Entries off the diagonal count twice, as one triangle of a symmetric Q."
        graph = replace(graph, notes=(*graph.notes, note))
    return replace(graph, weights=graph.weights * np.where(graph.first == graph.second, 1, 2))
