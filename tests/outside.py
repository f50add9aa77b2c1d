"""Small shell programs to configure, and the real irace where it is installed."""

import functools
import shutil
import subprocess
from pathlib import Path

import pytest


def script(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def rscript(code, *arguments):
    """What R prints. The test is skipped without irace 4."""
    irace_folder()
    ran = subprocess.run(["Rscript", "-e", code, *arguments], capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout


def irace_folder():
    if not _found():
        pytest.skip("needs Rscript on PATH, with irace 4")
    return Path(_found())


@functools.cache
def _found():
    if not shutil.which("Rscript"):
        return ""
    code = 'if (packageVersion("irace") >= "4") cat(find.package("irace"))'
    return subprocess.run(["Rscript", "-e", code], capture_output=True, text=True).stdout
