"""Files as other programs and people write them, each of which was once refused or misread."""

import bz2
import gzip
import lzma
import tracemalloc
from pathlib import Path

import pytest

from dualtune import Rounding

FAULTS = Path(__file__).parent / "faults"
TABLE = "tune table --jobs 1 --value-range 0 20"
OPTUNA = "--columns instance=params_instance,configuration=params_configuration"
MODEL = "solve branching --engine highs"


@pytest.mark.parametrize(
    ("name", "command", "expected", "said"),
    [
        ("pyomo-unbounded-integer.mps", MODEL, {"objective": 12, "notes": []}, "integer: 2"),
        ("unused-variable.mps", MODEL, {"objective": 12}, "names spare"),
        ("two-sided-row.lp", MODEL, {"objective": 12}, "rows: 2"),
        ("crashed-runs.csv", TABLE, {"parameter": "B", "mean": 2.5}, "that fail: crash"),
        ("irace-matrix.csv", TABLE, {"parameter": "2", "mean": 2.5}, "configurations: 1, 2"),
        ("optuna-trials.csv", f"{TABLE} {OPTUNA}", {"parameter": "B", "mean": 2.5}, "2 instances"),
        ("timestamps.txt", "solve rounding", {}, "weights: 1,700,000,000 to 1,700,000,180"),
        ("timestamps.txt", "solve rounding --ignore 3", {"objective": 4}, "weight column: none"),
        (
            "signed-with-time.csv",
            "solve rounding --problem correlation --ignore 4",
            {"objective": 10},
            "weights: -2 to 4",
        ),
        ("numbered-header.csv", "solve rounding", {}, "0,1,2, was taken for an edge"),
        ("id-column.csv", "solve rounding", {"objective": 3}, "nodes: 4"),
        ("small.wcnf.xz", "solve rounding --problem max2sat", {"objective": 3}, "1 formula"),
        ("name-column.data", "solve linkage --label 4 --ignore 1 --at 0", {"value": 0}, "out: 1"),
        ("double-tab.txt", "solve linkage --label 3 --at 0", {"value": 0}, "points: 6"),
        ("quote-in-comment.arff", "solve linkage --at 0", {"value": 0}, "classes: 2"),
        ("two-spellings.csv", "solve linkage --at 0", {"value": 0}, "classes: 2"),
    ],
)
def test_the_answer_and_what_was_read(cli, name, command, expected, said):
    answer = cli.json(*command.split(), FAULTS / name)
    assert {key: answer[key] for key in expected} == expected
    assert said in " ".join([answer.get("read", ""), *answer["notes"]])


@pytest.mark.parametrize(
    ("name", "command", "cause"),
    [
        ("letter-case.lp", MODEL, "X, Y, Z would be new"),
        ("total-row.csv", TABLE, "row 6: instance Total sums up the others"),
        ("undeclared-class.arff", "solve linkage", "'virg', but the header lists only setosa"),
    ],
)
def test_the_refusal(cli, name, command, cause):
    assert cause in cli.error(*command.split(), FAULTS / name)


def test_nodes_without_edges_take_no_vectors():
    family = Rounding()
    family.dual(family.read(FAULTS / "id-column.csv"))  # compiling takes memory too
    graph = family.read(FAULTS / "many-nodes.txt")
    tracemalloc.start()
    try:
        assert family.dual(graph)(0) == pytest.approx(1)
        assert tracemalloc.get_traced_memory()[1] < 2e8  # the vectors would take 2 GB
    finally:
        tracemalloc.stop()


def test_the_runs_of_aslib(cli, shared_data):
    words = "--jobs", 1, "--value-range", 0, 72000
    answer = cli.json("tune", "table", shared_data / "runs" / "MIP-2016.arff", *words)
    assert (answer["parameter"], answer["instances"]) == ("Gurobi", 218)
    assert answer["mean"] == pytest.approx(3007.9266)


@pytest.mark.parametrize("packing", [(".gz", gzip), (".xz", lzma), (".bz2", bz2)])
def test_a_compressed_file_in_a_folder_is_read(cli, tmp_path, packing):
    suffix, packer = packing
    content = packer.compress((FAULTS / "irace-matrix.csv").read_bytes())
    (tmp_path / f"runs.csv{suffix}").write_bytes(content)
    assert cli.json(*TABLE.split(), tmp_path)["mean"] == 2.5


def test_running_out_of_memory_gets_one_line(cli, monkeypatch):
    monkeypatch.setattr(Rounding, "dual", lambda *_: bytearray(2**62))
    assert "out of memory" in cli.error("curve", "rounding", FAULTS / "id-column.csv")
