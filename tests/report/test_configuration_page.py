import csv
import json
import os
import re
import subprocess
import sys
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest
from browser import needs_chromium, probed
from hypothesis import given
from hypothesis import strategies as st

import dualtune
from dualtune.configuring import store
from dualtune.configuring.findings import Findings
from dualtune.configuring.record import (
    Contradiction,
    Draw,
    Look,
    Measurement,
    Member,
    Output,
    Record,
    Setup,
)
from dualtune.report.configuring.chart import Axis
from dualtune.report.configuring.page import keep_page, write_findings
from dualtune.targets.cost import Time, Value
from dualtune.targets.protocol import SettingsFile, Traits
from dualtune.targets.run import Progress, Run
from dualtune.workers.outcome import Status

SCRIPT = "<script>alert(1)</script>"
NAMES = [SCRIPT, "=1+1", '"><img src=x onerror=alert(1)>', "{{ 7 * 7 }}", "名" * 90]
OLD, NEW = {SCRIPT: "a", "depth": -1}, {SCRIPT: "=1+1", "depth": 3}
SCORE = Value(quantity="</h1>", unit="points", maximize=True, value_range=(0, 100))


class Page(HTMLParser):
    """`paths` has the pixels of each drawn path, by the figure's title and the path's style."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.text, self.paths = set(), "", {}
        self.source = path.read_text(encoding="utf-8")
        self.feed(self.source)
        self.text = " ".join(self.text.split())
        self.headline = re.sub("<.*?>", "", re.search("<h1>(.*)</h1>", self.source)[1])

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        attributes = dict(attributes)
        if tag == "svg":
            self.figure = self.paths[attributes["aria-label"].removeprefix("Plot: ")] = {}
        if tag == "path":
            numbers = [int(each) for each in re.findall(r"\d+", attributes["d"].replace("h0", ""))]
            self.figure[attributes["class"]] = np.reshape(numbers[: len(numbers) // 2 * 2], (-1, 2))

    def handle_data(self, data):
        self.text += data


def made_up(factor=0.25, pairs=40, searched=60, **changed):
    """A finished study whose choice costs `factor` times the baseline, but on instance 1."""
    names = [*NAMES, *(f"model{each}" for each in range(pairs - len(NAMES)))]
    setup = Setup(
        target="made-up",
        cost=Time(),
        traits=Traits(instance="model"),
        identity={"version": SCRIPT},
        space="",
        baseline=OLD,
        given=None,
        instances=tuple(Member(name, name) for name in names),
        held_out=pairs,
        over_seeds=False,
        seed=0,
        salt="",
        time_limit=None,
    )
    record = Record(setup=replace(setup, **changed), delta=0.01, remarks=["\x1b[2Jred"], seconds=9)
    rng, new = np.random.default_rng(0), record.key(NEW)

    def add(look, draw, key, cost, cause=""):
        status, at = Status.FAILED if cause else Status.DONE, len(record.measurements) / 20
        run = Run(status, cost, cause=cause, cpu_seconds=cost, wall_seconds=cost)
        place = {"look": look, "draw": draw, "instance": draw % pairs, "seed": 7, "limit": 50}
        state = {"seconds": 0.1, "at": at, "leader": new, "gain": 1 + at % 3}
        record.measurements.append(Measurement(**place, **state, configuration=key, run=run))

    for draw in range(searched):
        add(0, draw, record.key(NEW | {"depth": draw % 500}), float(rng.uniform(1, 9)))
    add(0, 0, record.key(NEW | {"depth": 0}), None, f"=cmd {SCRIPT}")
    record.contradictions = [Contradiction(record.key(NEW | {"depth": 0}), 0, "sat", "unsat")]
    for draw, cost in enumerate(rng.uniform(2, 20, pairs).tolist()):
        add(1, draw, new, cost / 1.2 if draw == 1 and factor > 1 else cost * factor)
        if record.baseline:
            add(1, draw, record.baseline, cost * factor / 2 if draw == 1 and factor < 1 else cost)
    draws, worth = [Draw(each, 7) for each in range(pairs)], {SCRIPT: 1.5, "depth": 2.25}
    budget = {"seconds": 9, "runs": None, "search_seconds": 6}
    record.looks = [Look(choice=new, limit=50, draws=draws, worth=worth, finished=True, **budget)]
    record.searching = False
    pick = SettingsFile("f", "a\t1\n</pre>\n", "load(f)", {})
    record.output = Output(pick=pick, choice=new, path="out/f")
    return record


def page_of(record, folder):
    write_findings(Findings.of(record), folder / "report.html")
    return Page(folder / "report.html")


def stored(record, folder):
    with store.opened(folder, replace(record, measurements=[])) as kept:
        for run in record.measurements:
            kept.add(run)
    return folder


def test_the_page_has_the_verdict_the_pairs_and_the_settings(tmp_path):
    page = page_of(made_up(), tmp_path)
    assert page.headline == (
        "Switch. With 99% confidence, these 2 settings are at least 4 times faster on a typical "
        "model."
    )
    dots = page.paths["Before against after"]
    # The diagonal runs from (64, 254) to (384, 10), and a lower dot has a larger y.
    below = {style: (xy[:, 1] > 254 - (xy[:, 0] - 64) * 244 / 320) for style, xy in dots.items()}
    assert below["dots chosen"].all() and below["dots other"].tolist() == [False]
    assert "better: 39 worse: 1" in page.text
    assert re.search("<tbody>\n *<tr><td>=1\\+1<", page.source)  # the one loss comes first
    solved = page.paths["Solved over time"]
    assert solved["chosen"][-2, 0] < solved["usual"][-2, 0]
    assert solved["chosen"][-1, 1] == solved["usual"][-1, 1]
    # On a log scale, 1.5 is half of 2.25.
    assert re.findall(r'>([\d.]+)×<span style="width: (\d+)%', page.source) == [
        ("2.25", "100"),
        ("1.5", "50"),
    ]
    assert "<pre>a\t1\n&lt;/pre&gt;\n</pre>" in page.source and "To use it: load(f)" in page.text
    assert {"The best so far", "Every run of the search"} <= page.paths.keys()
    assert "satunsat" in page.text and f"=cmd {SCRIPT}1 in the search" in page.text


def test_users_text_stays_text(tmp_path):
    page = page_of(made_up(3, cost=SCORE), tmp_path)
    assert not {"script", "img"} & page.tags
    assert re.findall(r'(?:src|href)="(.*?)"', page.source) == ["data:,"]
    for text in [*NAMES, r"\x1b[2Jred", "in the mean </h1> by"]:
        assert text in page.text


def test_higher_is_better_where_the_cost_is_maximized(tmp_path):
    page = page_of(made_up(3, cost=SCORE), tmp_path)
    assert "better: 39 worse: 1" in page.text and "better above the diagonal" in page.text
    assert re.search("<tbody>\n *<tr><td>=1\\+1<", page.source)
    assert "Solved over time" not in page.paths and "2.2 points" in page.text


@pytest.mark.parametrize(
    ("changed", "headline", "present", "absent"),
    [
        ({"factor": 1.5}, "Keep the baseline.", "The unproven settings", "To use it"),
        ({"baseline": NEW}, "Keep the baseline.", "Solved over time", "Before against"),
        ({"baseline": None}, "There is no baseline", "True mean", "The best so far"),
        ({"given": NEW}, "Switch.", "dualtune.compare", "Every run of the search"),
        ({"over_seeds": True}, "Switch.", "model0, seed 7", "typical model"),
    ],
)
def test_each_kind_of_result_shows_only_what_applies(tmp_path, changed, headline, present, absent):
    page = page_of(made_up(**changed), tmp_path)
    assert page.headline.startswith(headline)
    assert present in page.text and absent not in page.text


@pytest.mark.parametrize("searching", [False, True])
def test_a_study_that_was_killed_before_its_first_pair_claims_nothing(tmp_path, cli, searching):
    record = made_up()
    record.looks[0].finished, record.output = False, Output()
    record.measurements = record.runs_of(0)
    if searching:
        record.looks, record.searching = [], True
    cli.text("report", stored(record, tmp_path))
    page = Page(tmp_path / "report.html")
    assert page.headline.startswith("Unconfirmed") and "confidence" not in page.text
    assert list(page.paths) == ["The best so far", "Every run of the search"]
    assert not dualtune.load(tmp_path).confirmed


def test_runs_that_did_not_finish_are_marked_and_not_counted_as_solved(tmp_path):
    record = made_up()
    del record.measurements[-1]
    record.measurements[-3] = replace(record.measurements[-3], run=Run(Status.CRASHED))
    record.measurements[-4] = replace(record.measurements[-4], run=Run(Status.TIMED_OUT))
    page = page_of(record, tmp_path)
    assert "better: 36 worse: 1 a run was stopped at its limit: 1" in page.text
    assert "On 39 models" in page.text and "1 in the confirmation" in page.text
    whole = page_of(made_up(), tmp_path).paths["Solved over time"]["chosen"]
    assert page.paths["Solved over time"]["chosen"][-1, 1] > whole[-1, 1]


def test_unfinished_solves_show_their_gaps_over_time_and_their_counts(tmp_path):
    record = made_up()
    for place, made in enumerate(record.measurements):
        found, nodes = (120.0, 10) if made.configuration == record.baseline else (105.0, 300)
        trace = Progress(1, 200.0, 90.0), Progress(25, found, 100.0)
        facts = {"solver": True, "bound": 100.0, "trace": trace, "counts": {"nodes": nodes}}
        record.measurements[place] = replace(made, run=Run(Status.TIMED_OUT, found, **facts))
    page = page_of(record, tmp_path)
    assert "smaller gap" in page.headline and "nodes1030040" in page.text.replace(" ", "")
    assert "Solved over time" not in page.paths and "Mean, baseline" not in page.text
    assert "as fast" not in page.text
    gaps, values = page.paths["The gap over time"], page.paths["Incumbent and bound"]
    assert (
        gaps["chosen"][0, 1] == gaps["usual"][0, 1] < gaps["usual"][-1, 1] < gaps["chosen"][-1, 1]
    )
    assert values["usual"][-1, 1] < values["chosen"][-1, 1] < values["chosen thin"][-1, 1]


def test_a_page_that_the_user_edited_stays(tmp_path):
    findings, page = Findings.of(made_up()), tmp_path / "report.html"
    assert keep_page(findings, tmp_path) == keep_page(findings, tmp_path) == page
    page.write_bytes(edited := page.read_bytes().replace(b"Switch", b"Swap"))
    assert keep_page(findings, tmp_path).name == "report-2.html" and page.read_bytes() == edited


def test_a_large_study_gives_a_small_page(tmp_path):
    assert len(page_of(made_up(pairs=1000, searched=18_000), tmp_path).source) < 120_000


@given(st.lists(st.floats(allow_nan=False), max_size=4), st.booleans())
def test_an_axis_holds_any_values_and_its_labels_are_true(values, log):
    axis = Axis.around("", values, log)
    shares = [axis.share(each) for each in sorted(values)]
    assert shares == sorted(shares) and all(0 <= each <= 1 for each in shares)
    assert 1 <= len(axis.ticks()) <= 7
    for value, text in axis.ticks():
        assert axis.share(float(text.replace(",", ""))) == pytest.approx(
            axis.share(value), abs=0.01
        )


def test_report_load_and_write_page_agree_on_a_stored_study(tmp_path, cli):
    direct = page_of(made_up(), tmp_path).source
    folder = stored(made_up(), tmp_path / "study")
    result = dualtune.load(folder)
    assert (result.verdict, result.configuration, result.against.speedup) == ("switch", NEW, 4)
    for source in result, folder:
        dualtune.write_page(source, tmp_path / "again.html")
        assert Page(tmp_path / "again.html").source == direct
    assert Page(folder / cli.json("report", folder)["file"]).source == direct
    cli.text("report", folder, "--delta", 0.2)
    text = Page(folder / "report.html").text
    assert "With 80% confidence" in text and "--delta 0.2" in text
    assert dualtune.load(folder).delta == 0.01


def test_what_needs_duals_is_refused_in_one_line(tmp_path, cli):
    stored(made_up(), tmp_path)
    for words in [
        ("report", "--at", 1),
        ("report", "--method", "band"),
        ("certify",),
        ("online",),
        ("plan", "--epsilon", 0.1),
        ("private", "--privacy", 1),
    ]:
        assert "made by `configure` or `compare`" in cli.error(words[0], tmp_path, *words[1:])
    assert "delta" in cli.error("report", tmp_path, "--delta", 2)
    assert ".html" in cli.error("report", tmp_path, "--out", tmp_path / "study.sqlite")


def test_the_export_has_every_run_and_no_formula(tmp_path, cli):
    record = made_up()
    assert cli.json("export", stored(record, tmp_path))["rows"] == 141
    with (tmp_path / "runs.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["cost"] for row in rows] == [
        str(run.run.value or "") for run in record.measurements
    ]
    confirming = [row for row in rows if row["stage"] == "confirmation"]
    assert {(row["role"], row["parameter:depth"]) for row in confirming} == {
        ("choice", "3"),
        ("baseline", "-1"),
    }
    assert rows[60]["cause"] == f"'=cmd {SCRIPT}" and rows[1]["instance"] == "'=1+1"
    assert not any(cell.startswith("=") for row in rows for cell in row.values())


def test_the_command_writes_the_page_before_a_closed_pipe_stops_it(tmp_path):
    (tmp_path / "own.py").write_text(
        "import dualtune\n"
        "def cost(path, configuration, seed): return configuration['x']\n"
        "target = dualtune.Function(cost, {'x': [1, 2]}, default={'x': 2})\n"
    )
    (tmp_path / "in").mkdir()
    for each in range(30):
        (tmp_path / "in" / f"{each}.txt").write_text(str(each))
    (tmp_path / "new.json").write_text(json.dumps({"x": 1}))
    words = "compare own:target in --settings new.json --jobs 1 --out out"
    code = (
        f"import os, sys, dualtune.cli; status = dualtune.cli.main({words.split()}); "
        "os._exit(status + 10 * ('matplotlib' in sys.modules))"
    )
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, stdout=writing, timeout=120)
    os.close(writing)
    assert done.returncode == 1
    assert Page(tmp_path / "out" / "report.html").headline.startswith("Switch.")


def test_clusters_and_trees_are_drawn_before_and_after(tmp_path):
    record = made_up()
    picture = {
        "kind": "clustering",
        "points": 3,
        "error": 1 / 3,
        "axes": "the data's own columns",
        "plane": [[0, 0], [0.5, 1], [1, 0]],
        "clusters": [0, 1, 1],
        "wrong": [False, True, False],
        "links": [{"x": [5, 5, 15, 15], "y": [0, 2, 2, 0], "cluster": 1}],
    }
    right = picture | {"error": 0, "wrong": [False] * 3}
    record.output.illustrations = {record.baseline: picture, record.key(NEW): right}
    paths = page_of(record, tmp_path).paths
    before = paths["Baseline: 33.3% of the points are misplaced"]
    assert before["dots ring"].tolist() == before["dots hue1"][:1].tolist()
    assert "dots ring" not in paths["New settings: 0.0% of the points are misplaced"]
    assert len(paths["New settings: the top of the tree"]["thin hue1"]) == 4


@needs_chromium
def test_in_chromium_every_plot_shows_and_nothing_runs_or_overflows(tmp_path):
    page_of(made_up(), tmp_path)
    drawn = """[...page.querySelectorAll("svg")].map(svg => {
        const frame = svg.getBoundingClientRect(), last = svg.lastElementChild;
        const cut = [...svg.children].map(each => each.getBoundingClientRect()).some(
            box => box.left < frame.left - 2 || box.right > frame.right + 2);
        return frame.width > 250 && !cut && getComputedStyle(last).stroke != "none";
    })"""
    for seen in probed(tmp_path / "report.html", drawn, tmp_path):
        assert seen == {"overflow": 0, "scripts": 0, "found": [True] * 4}
