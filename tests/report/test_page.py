import base64
import csv
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest
from browser import needs_chromium, probed
from toy import Threshold

import dualtune
from dualtune.storage.files import replacing

SCRIPT = "<script>alert(1)</script>"
NAMES = [SCRIPT, "=1+1", r"$\frac$", '"><img src=x onerror=alert(1)>', "{{ 7 * 7 }}", "名" * 90]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.addresses, self.text = set(), [], ""
        self.feed(path.read_text(encoding="utf-8"))
        self.text = " ".join(self.text.split())
        self.plots = [
            " ".join(ElementTree.fromstring(base64.b64decode(address.split(",")[1])).itertext())
            for address in self.addresses
            if address.startswith("data:image/svg")
        ]

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for key, value in attributes if key in ("src", "srcset", "href")]

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    """A study in which every text that a user can give is hostile, and what `tune` printed."""
    folder = tmp_path_factory.mktemp("hostile")
    with (folder / "in.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["instance", "configuration", "value"])
        writer.writerows([name, each, k] for name in NAMES for k, each in enumerate(NAMES))
        writer.writerow(["\x1b[2J[red]lost", SCRIPT, "failed"])
    family = dualtune.Table(value_range=(0, 9), default="=1+1", unit="$ or $_", quantity="</h1>")
    result = dualtune.tune(
        family, folder / "in.csv", out=folder, jobs=1, _command=f"dualtune tune '{SCRIPT}'"
    )
    dualtune.write_page(result, folder / "report.html")
    return folder


def test_users_text_stays_text_in_the_page_and_its_plots(hostile):
    page = Page(hostile / "report.html")
    assert "script" not in page.tags
    assert all(address.startswith("data:") for address in page.addresses)
    for text in [*NAMES, f"dualtune tune '{SCRIPT}'", r"\x1b[2J[red]lost", "mean </h1> of"]:
        assert text in page.text
    for text in [SCRIPT, "=1+1", r"$\frac$", "($ or $_)"]:
        assert text in page.plots[1]


def test_users_text_stays_text_in_the_terminal_and_the_export(hostile, cli):
    printed = cli.text("certify", hostile)
    assert SCRIPT in printed and "=1+1" in printed and r"\x1b[2J[red]lost" in printed
    assert "\x1b" not in printed
    cli.text("export", hostile)
    exported = (hostile / "duals.csv").read_text(encoding="utf-8")
    assert f'"\'=1+1","{SCRIPT}",0.0\n' in exported and "\x1b" not in exported


@needs_chromium
def test_in_chromium_every_plot_shows_and_nothing_runs_or_overflows(hostile, tmp_path):
    widths = "[...page.images].map(image => image.naturalWidth)"
    laptop, phone = probed(hostile / "report.html", widths, tmp_path)
    for seen in (laptop, phone):
        assert (seen["overflow"], seen["scripts"]) == (0, 0)
        assert len(seen["found"]) >= 8 and all(seen["found"])
    assert phone["found"][0] < laptop["found"][0] / 2  # the main plot is drawn for each


def test_report_states_what_certify_states(cli, tmp_path):
    numbers = [*np.random.default_rng(0).uniform(0.2, 0.6, 200), -1.0]
    dualtune.tune(Threshold(), numbers, out=tmp_path, jobs=1, _command="dualtune tune toy in")
    options = ["--at", "0.75", "--against", "0.3", "--delta", "0.05"]
    assert cli.json("report", tmp_path, *options) == {"file": str(tmp_path / "report.html")}
    page = Page(tmp_path / "report.html")
    for line in cli.text("certify", tmp_path, *options).splitlines():
        assert line.removeprefix("- ") in page.text
    assert "Its expected cost on a new instance is between" in page.text
    assert "instance 200negative" in page.text  # the row of the failure
    assert "dualtune tune toy in" in page.text and " ".join(options) in page.text
    for label in ["95% band", "chosen: r = 0.75", "your value: r = 0.3", "usual: r = 0.1"]:
        assert label in page.plots[1]


def test_a_maximised_quadratic_dual_without_a_default_gets_its_page(tmp_path):
    dual = dualtune.Quadratics([0, 1, 3], [[0.1, 0, 0], [0.1, 1, -1]])  # 0.35 at its peak, s = 2
    family = dualtune.Table(value_range=(0, 1), maximize=True)
    dualtune.write_page(dualtune.tune(family, [("only", dual)], jobs=1), tmp_path / "report.html")
    page = Page(tmp_path / "report.html")
    assert (
        "The best on the sample is r = 2." in page.text
        and "0.35" in page.text
        and "Higher is better" in page.text
    )
    assert "Proven mean gain" not in page.text and "made from Python" in page.text


def test_a_hold_out_has_no_band(tmp_path):
    study = dualtune.tune(Threshold(), [0.2, 0.3, 0.4], jobs=1).study
    dualtune.write_page(study.certify(holdout=[0.25, 0.35], jobs=1), tmp_path / "report.html")
    page = Page(tmp_path / "report.html")
    assert "2 fresh instances" in page.text and "band" not in page.plots[1]


def test_a_large_study_gives_a_small_page(tmp_path):
    rng = np.random.default_rng(0)
    sizes = [50_000, *[20] * 1500]
    duals = [dualtune.Steps(np.linspace(0, 1, size + 1), rng.random(size)) for size in sizes]
    family = dualtune.Table(value_range=(0, 1), default=0.5)
    dualtune.write_page(dualtune.tune(family, enumerate(duals), jobs=1), tmp_path / "report.html")
    assert (tmp_path / "report.html").stat().st_size < 1_500_000
    assert "first 200 of 1,501 rows" in Page(tmp_path / "report.html").text


def test_a_failed_write_keeps_the_old_file(tmp_path):
    path = tmp_path / "report.html"
    path.write_text("old")
    with (
        pytest.raises(dualtune.InputError, match=r"report\.html: cannot be written: No space"),
        replacing(path) as draft,
    ):
        draft.write_text("ne")
        raise OSError(28, "No space left on device")
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


def test_a_studys_folder_gives_the_page_of_its_result(tmp_path):
    result = dualtune.tune(Threshold(), [0.2, 0.3, 0.4], jobs=1, out=tmp_path)
    dualtune.write_page(result, tmp_path / "result.html")
    dualtune.write_page(tmp_path, tmp_path / "folder.html")
    assert Page(tmp_path / "folder.html").text == Page(tmp_path / "result.html").text


def test_the_page_is_written_when_the_output_goes_to_a_closed_pipe(tmp_path):
    (tmp_path / "in.csv").write_text("instance,configuration,value\na,x,1\na,y,2\n")
    reading, writing = os.pipe()
    os.close(reading)
    words = "-m dualtune tune table in.csv --value-range 0 9 --jobs 1 --out study"
    subprocess.run([sys.executable, *words.split()], cwd=tmp_path, stdout=writing, stderr=writing)
    os.close(writing)
    assert "configuration x" in Page(tmp_path / "study" / "report.html").text


def test_a_page_goes_when_its_study_changes(tmp_path):
    def page_outlasts(numbers, **options):
        (tmp_path / "report.html").write_text("about the study as it was")
        with ThreadPoolExecutor(1) as executor:
            dualtune.tune(Threshold(), numbers, out=tmp_path, executor=executor, **options)
        return (tmp_path / "report.html").exists()

    page_outlasts([0.2, 0.3])
    assert page_outlasts([0.2, 0.3])
    assert not page_outlasts([0.2, 0.3, 0.4])
    assert not page_outlasts([0.2, 0.3, 0.4], delta=0.1)
