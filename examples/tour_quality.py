"""Make a heuristic find better solutions: the cost is the length of the tour that it prints.

    python examples/tour_quality.py [RUNS]

The program is `annealing.py`, and the baseline is that program with no options.
"""

import shlex
import sys
import tempfile
from pathlib import Path

import numpy as np

import dualtune

PROGRAM = [sys.executable, "-S", str(Path(__file__).with_name("annealing.py"))]
SPACE = {
    "start": ["given", "nearest"],
    "temperature": (0.001, 10.0, "log"),
    "cooling": (1e-5, 1.0, "log"),
    "reach": (2, 60),
}


def main(runs=400):
    command = shlex.join(PROGRAM) + " --seed {seed} {options} {instance}"
    heuristic = dualtune.Command(command, cost="last-number")
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        for number in range(100):
            np.savetxt(Path(folder, f"{number}.txt"), rng.random((60, 2)))
        result = dualtune.configure(heuristic, folder, space=SPACE, runs=runs)
    print(result.summary())
    return result


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
