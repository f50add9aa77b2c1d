"""What is read must be what was written, for any content."""

import statistics

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dualtune.formats.arff import read_arff
from dualtune.formats.edge_list import read_edge_list
from dualtune.formats.table_files import read_tables

NAMES = st.text("ab %,'\"{\\", min_size=1).map(str.strip).filter(bool)
COMMENTS = st.sampled_from(["", " % it's", '% a "b", c', " %"])


@given(st.lists(st.tuples(NAMES, st.sampled_from("'\""), COMMENTS), min_size=1))
def test_arff_labels_survive_quotes_and_comments(tmp_path_factory, rows):
    def quoted(name, quote):
        return quote + name.replace("\\", "\\\\").replace(quote, "\\" + quote) + quote

    declared = ", ".join(quoted(name, quote) for name, quote, _ in rows)
    lines = ["@attribute x real", f"@attribute class {{{declared}}}{rows[0][2]}", "@data"]
    lines += [f"1, {quoted(name, quote)}{comment}" for name, quote, comment in rows]
    path = tmp_path_factory.mktemp("arff") / "p.arff"
    path.write_text("\n".join(lines))
    sheet, column = read_arff(path)
    assert sheet.texts(column) == [name for name, _, _ in rows]


@given(
    edges=st.lists(st.tuples(st.integers(1, 5), st.integers(6, 9), st.integers(-9, 9)), min_size=1),
    order=st.permutations(range(4)),
    separator=st.sampled_from(" \t,;"),
    start=st.sampled_from(["", "# ", "% "]),
    by_name=st.booleans(),
)
def test_a_header_puts_the_columns_of_edges_in_order(edges, order, separator, start, by_name):
    rows = [("source", "target", "weight", "time"), *((*edge, 1700000000) for edge in edges)]
    text = start + "\n".join(separator.join(str(row[at]) for at in order) for row in rows)
    graph = read_edge_list(text, False, ["time" if by_name else str(order.index(3) + 1)])
    assert list(zip(graph.first + 1, graph.second + 1, graph.weights, strict=True)) == edges


@given(st.lists(st.tuples(*map(st.sampled_from, ("pq", "AB")), st.floats(0, 9)), min_size=1))
def test_repeated_runs_are_averaged(tmp_path_factory, runs):
    path = tmp_path_factory.mktemp("runs") / "runs.csv"
    lines = (",".join(map(str, run)) for run in runs)
    path.write_text("\n".join(["instance,configuration,value", *lines]))
    found = {
        (each.name, name): value
        for each in read_tables([path], None, {})
        for name, (value,) in zip(each.configurations, each.values, strict=True)
    }
    means = {run[:2]: statistics.fmean(r[2] for r in runs if r[:2] == run[:2]) for run in runs}
    assert found == pytest.approx(means)
