"""Jobs for worker processes. This module imports nothing heavy, so that they start quickly."""

import os
import signal
import subprocess
import time
from pathlib import Path

BURN = "import time\nwhile time.process_time() < 0.2: pass"


def call(item):
    function, *arguments = item
    return function(*arguments)


def spawn_and(ending, log):
    """Start a child, one in its own session, its child and an orphan; then crash or hang."""
    with open(log, "a") as file:
        subprocess.Popen(["sh", "-c", "echo $$; exec sleep 600"], stdout=file)
        family = "echo $$; sleep 600 & echo $!; (sleep 600 & echo $!); wait"
        subprocess.Popen(["sh", "-c", family], stdout=file, start_new_session=True)
    while len(descendants(log)) < 4:
        time.sleep(0.005)
    if ending == "crash":
        os.kill(os.getpid(), signal.SIGKILL)
    time.sleep(600)


def descendants(log):
    return list(map(int, Path(log).read_text().split())) if Path(log).exists() else []
