import os
import subprocess
import sys
from importlib.metadata import version

import pytest


def test_a_narrow_encoding_gets_escapes_and_no_traceback(tmp_path):
    options = ["--count", "1", "--out", tmp_path / "α"]
    command = [sys.executable, "-m", "dualtune", "generate", "maxcut", *options]
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    printed = subprocess.run(command, capture_output=True, text=True, env=environment, check=True)
    assert "\\u03b1" in printed.stdout


def test_the_version_is_the_packages():
    printed = subprocess.check_output([sys.executable, "-m", "dualtune", "--version"], text=True)
    assert printed.split() == ["dualtune", version("dualtune")]


def test_a_mistyped_flag_points_to_the_familys_help(cli):
    assert "`dualtune tune branching --help`" in cli.error("tune", "branching", "x", "--kap", "3")


@pytest.mark.skipif(os.name != "posix", reason="closes the streams with a shell")
def test_a_command_does_its_work_with_closed_streams(tmp_path):
    command = [sys.executable, "-m", "dualtune", "generate", "maxcut", "--count", "1", "--json"]
    subprocess.run(["sh", "-c", '"$@" >&- 2>&-', "sh", *command, "--out", tmp_path], check=True)
    assert len(list(tmp_path.iterdir())) == 1
