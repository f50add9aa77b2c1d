"""What the worker pool and the store add to each run.

    python benchmarks/worker_pool.py

A round trip sends one trivial item to a worker and waits for its outcome. Its peer is the standard
library's process pool, which has no limits and cannot cancel. Storing adds one row after each run
of 10 ms. Its peer waits for each commit.
"""

import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median

from dualtune.storage.database import writing
from dualtune.workers.pool import Resources, open_pool


def milliseconds(action, repeats, pause=0.0):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
        if pause:
            time.sleep(pause)
    return 1000 * median(times)


def report(name, ours, peer):
    print(f"{name}: median {ours:.3f} ms, peer {peer:.3f} ms, ratio {ours / peer:.2f}")


def main():
    with ProcessPoolExecutor(1) as executor:
        peer = milliseconds(lambda: executor.submit(abs, -1).result(), 3000)
    with open_pool(Resources(1), abs) as pool:
        ours = milliseconds(lambda: (pool.submit(-1, limit=60), pool.next_finished()), 3000)
    report("round trip", ours, peer)
    with tempfile.TemporaryDirectory() as folder, writing(Path(folder), 2) as writer:
        writer.describe("{}")
        row = [('{"run": 0}', b"")]
        peer = milliseconds(lambda: (writer.add(row), writer.flush()), 200, pause=0.01)
        report("storing", milliseconds(lambda: writer.add(row), 200, pause=0.01), peer)


if __name__ == "__main__":
    main()
