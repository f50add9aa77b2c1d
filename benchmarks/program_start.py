"""What it costs dualtune to run a program: python benchmarks/program_start.py

The program is `true`, with 20 options. The peer is `subprocess.run`, in turns with dualtune.
"""

import subprocess
import time

import numpy as np

import dualtune
from dualtune.targets.registry import as_target

RUNS = 1000


def timed(call):
    """This process's CPU time, without the program's, and the elapsed time."""
    cpu, wall = time.process_time(), time.perf_counter()
    call()
    return time.process_time() - cpu, time.perf_counter() - wall


def main():
    space = {f"option{number}": (0.0, 1.0) for number in range(20)}
    target = as_target(dualtune.Command("true {options} {instance}"), space)
    configuration = target.space.sample(np.random.default_rng(0))
    arguments = ["true", *target.command_line.arguments(configuration), "instance"]
    calls = {
        "dualtune": lambda: target.run(configuration, "instance", 0, 10.0),
        "subprocess.run": lambda: subprocess.run(arguments, capture_output=True),
    }
    times = 1000 * np.median([[timed(call) for call in calls.values()] for _ in range(RUNS)], 0)
    for name, (cpu, wall) in zip(calls, times, strict=True):
        print(f"{name}: {cpu:.2f} ms of our CPU time, {wall:.2f} ms elapsed (medians of {RUNS})")
    print(f"ratio of CPU times: {times[0, 0] / times[1, 0]:.1f}")


if __name__ == "__main__":
    main()
