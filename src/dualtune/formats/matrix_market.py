"""Matrix Market files. Every cell is checked, since a lenient parser reads 1,5 as 1."""

import numpy as np
from scipy import sparse

from dualtune.errors import InputError
from dualtune.formats.graph import (
    check_count,
    check_size,
    check_width,
    graph_rows,
    weights_in,
    whole_numbers,
)

_BANNER = (
    ("matrix",),
    ("coordinate", "array"),
    ("real", "double", "integer", "pattern"),
    ("general", "symmetric"),
)


def read_matrix_market(text: str) -> tuple[sparse.csr_array, tuple[str, ...]]:
    """A square matrix, and notes on how it was read."""
    words = text.lstrip().partition("\n")[0].lower().split()[1:]
    if len(words) != 4 or any(word not in fit for word, fit in zip(words, _BANNER, strict=True)):
        raise InputError(
            "a Matrix Market file must hold a real, integer or pattern matrix that is general or "
            f"symmetric, not {' '.join(words)[:60]!r}"
        )
    listed, symmetric = words[1] == "coordinate", words[3] == "symmetric"
    pattern = listed and words[2] == "pattern"
    rows = graph_rows(text)
    if not rows:
        raise InputError("the size line is missing")
    header, rows = rows[:1], rows[1:]
    check_width(header, 2 + listed, "rows columns entries" if listed else "rows columns")
    size, columns, *count = whole_numbers(header, "a count", 2 + listed).ravel().tolist()
    if size != columns:
        raise InputError(f"the matrix must be square, not {size:,} by {columns:,}")
    check_size(size, "nodes")
    if listed:
        check_count(count[0], len(rows), "entries")
        check_width(rows, 3 - pattern, "row column" if pattern else "row column value")
        first, second = ends = whole_numbers(rows, "an index") - 1
        if (outside := ((ends < 0) | (ends >= size)).any(axis=0)).any():
            raise rows[outside.argmax()].error(f"rows and columns are numbered from 1 to {size:,}")
    else:
        check_count(size * (size + 1) // 2 if symmetric else size**2, len(rows), "entries")
        check_width(rows, 1, "value")
        # Values come column by column, and a symmetric matrix gives its lower triangle.
        second, first = np.triu_indices(size, 0 if symmetric else -size)
    values = np.ones(len(rows)) if pattern else weights_in(rows, -1)
    if symmetric:
        first, second = np.maximum(first, second), np.minimum(first, second)
    matrix = sparse.csr_array((values, (first, second)), shape=(size, size))
    notes = ("Some entries are repeated, and add up.",) if matrix.nnz < len(values) else ()
    if symmetric:
        matrix = matrix + sparse.tril(matrix, -1).T
    return matrix, notes
