import subprocess
import sys

import pytest

import dualtune
from dualtune.cli import demo


@pytest.fixture
def auctions(cli, tmp_path):
    folder = tmp_path / "auctions"
    cli.text("generate", "regions", "--goods", 25, "--bids", 50, "--count", 12, "--out", folder)
    return folder


def test_curve_and_solve_agree(cli, auctions):
    curve = cli.json("curve", "branching", auctions / "0001.txt", "--scores", "product,achterberg")
    dual = dualtune.Steps(curve["breakpoints"], curve["values"])
    options = "--at", 0.4, "--scores", "product,achterberg"
    run = cli.json("solve", "branching", auctions / "0001.txt", *options)
    assert (run["value"], run["status"], curve["unit"]) == (dual(0.4), "optimal", "nodes")
    assert set(run["solution"]) == {0, 1}


def test_a_pilot_chooses_the_cap_and_is_left_out(cli, auctions):
    result, family = cli.json("tune", "branching", auctions, "--jobs", 1), dualtune.Branching()
    pilot = [family.read(name) for name in result["pilot"]]
    largest = max(family.solve(model, at).value for model in pilot for at in (0.5, 5 / 6))
    assert result["instances"] == 12 - len(pilot) == 9
    assert 1.5 * largest <= result["value_range"][1] <= max(1.7 * largest, 10)
    # Nine instances prove next to nothing, and the band says so.
    assert result["epsilon"] > 0.5


def test_a_bad_file_stops_tune_before_any_work(cli, auctions, tmp_path):
    (auctions / "cut.txt").write_text((auctions / "0000.txt").read_text()[:200])
    assert "cut.txt" in cli.error("tune", "branching", auctions, "--out", tmp_path / "study")
    assert not (tmp_path / "study").exists()


def test_the_demo_ends_by_naming_its_page(capfd, monkeypatch, tmp_path):
    monkeypatch.setattr(demo, "_AUCTIONS", 6)
    monkeypatch.setattr(demo, "_MODELS", 1)
    monkeypatch.setattr(demo, "_BUDGET", ["--runs", "3", "--jobs", "1"])
    assert dualtune.cli.main(["demo", "--out", str(tmp_path)]) == 0
    printed = capfd.readouterr()
    assert printed.out.index("highs/report.html") < printed.out.index("6 instances")
    assert printed.err.rstrip().endswith(str(tmp_path / "report.html"))
    assert (tmp_path / "report.html").exists()


def test_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "dualtune", "--help"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "certify" in printed.stdout
    assert "numpy" not in printed.stderr
