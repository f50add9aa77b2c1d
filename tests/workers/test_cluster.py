"""A real scheduler and two worker processes, all on loopback."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack

import numpy as np
import psutil
import pytest
from toy import Threshold
from unruly import Watched, alive, wait_until

from dualtune import InputError, tune

distributed = pytest.importorskip("distributed")

NUMBERS = np.random.default_rng(4).uniform(0.2, 0.8, 60).tolist()


@pytest.fixture
def cluster(tmp_path):
    common = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    common += ["--scheduler-file", str(tmp_path / "scheduler.json")]
    with ExitStack() as stack:

        def start(*words):
            process = subprocess.Popen(
                [sys.executable, "-m", "dask", *words, *common],
                cwd=tmp_path,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
                stderr=subprocess.DEVNULL,
            )
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", "0")
        workers = [start("worker", "--nthreads", "1", "--no-nanny") for _ in range(2)]
        with distributed.Client(scheduler_file=tmp_path / "scheduler.json", timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
        yield json.loads((tmp_path / "scheduler.json").read_text())["address"], workers


def test_a_cluster_that_loses_a_worker_gives_the_same_result(cluster, tmp_path):
    address, workers = cluster
    family = Watched(cap=None, log=str(tmp_path / "log"), pause=0.05)
    paths = [tmp_path / f"{index}.txt" for index in range(len(NUMBERS))]
    for path, number in zip(paths, NUMBERS, strict=True):
        path.write_text(repr(number))
    expected = tune(Threshold(cap=None), paths, jobs=1)
    killed_at = []

    def meddle(stage, done, total):
        for path in paths:
            path.unlink(missing_ok=True)  # so no worker can be reading the files
        if not killed_at and done >= 10:
            wait_until(lambda: len(family.workers()) == 2)
            parents = {psutil.Process(child).parent().ppid() for child in family.workers()}
            assert parents == {worker.pid for worker in workers}
            workers[0].kill()
            killed_at.append(done / total)

    result = tune(family, paths, out=tmp_path / "study", scheduler=address, progress=meddle)
    assert killed_at[0] < 1
    assert result._json() == expected._json()
    assert result.study.duals == expected.study.duals
    wait_until(lambda: not any(map(alive, family.workers())), seconds=30)


def test_a_malformed_address_gets_one_line():
    with pytest.raises(InputError, match="no Dask scheduler answers"):
        tune(Threshold(), NUMBERS, scheduler="pigeon://127.0.0.1")
