"""The speed of exact duals in this checkout, against an earlier commit, and whether they agree.

    python benchmarks/against_commit.py DATA COMMIT [--rows ROW ...] [--files N]
        [--part LO HI] [--repeats N]

The commit's source is unpacked in build/, where its compiled kernels are kept for the next run.
Each measurement is a fresh process on one thread, and the two sides take turns. Times are the least
CPU time of the repeats. Only `first-run` includes compiling. The rows `mean-2000`, `100k-nodes` and
`million-nodes` take minutes, so they run only when they are named.
"""

import argparse
import hashlib
import json
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from measuring import peak_bytes
from scipy.optimize import Bounds, LinearConstraint
from threadpoolctl import threadpool_limits

import dualtune

ROOT = Path(__file__).resolve().parents[1]


def duals(family, instances):
    """The work to time. It returns the arrays that both sides must agree on."""

    def arrays(dual):
        steps = isinstance(dual, dualtune.Steps)
        return dual.breakpoints, dual.values if steps else dual.coefficients

    return lambda: [array for instance in instances for array in arrays(family.dual(instance))]


def part(arguments, low, high):
    return tuple(low + share * (high - low) for share in arguments.part)


def generated(*words):
    folder = Path(tempfile.mkdtemp())
    command = [sys.executable, "-m", "dualtune", "generate", *map(str, words), "--count", "1"]
    subprocess.run([*command, "--out", folder], check=True, stdout=subprocess.DEVNULL)
    return next(folder.iterdir())


def small_branching_dual():
    row = LinearConstraint([[4, 3, 2]], 0, 4)
    model = {"c": [-5, -4, -3], "constraints": row, "bounds": Bounds(0, 1), "integrality": 1}
    return duals(dualtune.Branching(), [model])()


def auctions(folder, arguments):
    small_branching_dual()
    family = dualtune.Branching(interval=part(arguments, 0, 1))
    paths = sorted((arguments.data / "auctions" / folder).iterdir())
    return duals(family, [family.read(path) for path in paths[: arguments.files]])


def large_auction(arguments):
    small_branching_dual()
    family = dualtune.Branching(cap=100, interval=part(arguments, 0, 1))
    return duals(family, [family.read(generated("arbitrary", "--bids", 800, "--goods", 400))])


def linkage(rule, size, arguments):
    from linkage import digits  # scikit-learn is slow to load

    interval = part(arguments, -16, 16) if rule == "mean" else None
    family = dualtune.Linkage(rule=rule, interval=interval)
    family.dual(([[0.0], [1.0], [3.0]], [0, 0, 1]))
    if size == 400:
        return duals(family, [family.read(arguments.data / "points" / "digits400.csv")])
    return duals(family, [digits(size, np.random.default_rng(0))])


def relaxation(arguments):
    """Five starts on G1, each up to a confirmed bound."""
    from dualtune.families.rounding.bound import upper_bound
    from dualtune.families.rounding.relaxation import ascend, random_vectors

    program = dualtune.Rounding().read(arguments.data / "graphs" / "G1")

    def solve(seed):
        vectors = random_vectors(program.size, np.random.default_rng(seed))
        ascend(program, vectors)
        return np.append(vectors, round(upper_bound(program, vectors).value, 1))

    solve(0)
    return lambda: [solve(seed) for seed in range(5)]


def large_graph(nodes, arguments):
    family, path = dualtune.Rounding(), generated("maxcut", "--nodes", nodes, "--edges", 5 * nodes)
    family.dual(np.ones((2, 2)))
    return lambda: duals(family, [family.read(path)])()


QUICK = {
    "small": partial(auctions, "small"),
    "arbitrary": partial(auctions, "arbitrary"),
    "regions": partial(auctions, "regions"),
    "800-bids": large_auction,
    "linear": partial(linkage, "linear", 400),
    "mean": partial(linkage, "mean", 400),
    "G1": relaxation,
    "first-run": lambda arguments: small_branching_dual,
}
ROWS = QUICK | {
    "mean-2000": partial(linkage, "mean", 2000),
    "100k-nodes": partial(large_graph, 100_000),
    "million-nodes": partial(large_graph, 1_000_000),
}


def measure_here(row, arguments):
    work = ROWS[row](arguments)
    with threadpool_limits(1):
        start = time.process_time()
        arrays = work()
        seconds = time.process_time() - start
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(np.ascontiguousarray(array, float))
    print(json.dumps([seconds, peak_bytes() / 1e9, digest.hexdigest()]))


def measure(source, row, arguments):
    with tempfile.TemporaryDirectory() as scratch:
        environment = os.environ | {"PYTHONPATH": str(source), "TMPDIR": scratch}
        if row == "first-run":
            environment["NUMBA_CACHE_DIR"] = scratch
        words = [arguments.data, arguments.commit, "--files", arguments.files, "--child", row]
        words += ["--part", *arguments.part]
        command = [sys.executable, __file__, *map(str, words)]
        return json.loads(subprocess.check_output(command, env=environment))


def unpacked(commit):
    git = ["git", "-C", ROOT]
    name = subprocess.check_output([*git, "rev-parse", "--verify", commit], text=True).strip()
    folder = ROOT / "build" / name
    if not (folder / "src").exists():
        folder.mkdir(parents=True, exist_ok=True)
        archive = subprocess.check_output([*git, "archive", name, "src"])
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    return folder / "src"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("commit", metavar="COMMIT")
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(QUICK))
    parser.add_argument("--files", type=int, default=2, help="the first N auctions of a folder")
    parser.add_argument(
        "--part",
        type=float,
        nargs=2,
        default=(0, 1),
        metavar=("LO", "HI"),
        help="only this share of the range of r, or of α under `mean`",
    )
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--child", choices=ROWS, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.child:
        return measure_here(arguments.child, arguments)
    sources, agree = (unpacked(arguments.commit), ROOT / "src"), True
    print("row            before s     now s   ratio  before GB  now GB  results")
    for row in arguments.rows:
        runs = [measure(side, row, arguments) for _ in range(arguments.repeats) for side in sources]
        before, now = min(runs[::2]), min(runs[1::2])
        same = len({digest for _, _, digest in runs}) == 1
        agree &= same
        print(
            f"{row:<14}{before[0]:>9.3f}{now[0]:>10.3f}{before[0] / now[0]:>8.2f}"
            f"{before[1]:>11.2f}{now[1]:>8.2f}  {'same' if same else 'DIFFERENT'}",
            flush=True,
        )
    return 0 if agree else 1


if __name__ == "__main__":
    sys.exit(main())
