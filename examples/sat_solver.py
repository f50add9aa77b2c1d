"""Make the SAT solver CaDiCaL faster on random 3-SAT. It needs `apt install cadical`.

    python examples/sat_solver.py [SECONDS]

On a folder of your own formulas, the same job is:

    dualtune configure command FOLDER --run 'cadical -q {options} {instance}' \\
        --space examples/cadical.txt --ok 10,20 --budget 1m
"""

import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np

import dualtune

SPACE = Path(__file__).with_name("cadical.txt")


def write_formulas(folder, count, variables=175, seed=0):
    """With 4.26 clauses for each variable, about half are satisfiable, and they are hardest."""
    rng, clauses = np.random.default_rng(seed), round(4.26 * variables)
    for number in range(count):
        chosen = rng.random((clauses, variables)).argpartition(3)[:, :3] + 1
        literals = chosen * rng.choice([-1, 1], chosen.shape)
        path, header = Path(folder, f"{number}.cnf"), f"p cnf {variables} {clauses}"
        np.savetxt(path, literals, "%d %d %d 0", header=header, comments="")


def main(seconds=60.0):
    if not shutil.which("cadical"):
        sys.exit("This example needs the program cadical.")
    # It ends with 10 for "satisfiable" and 20 for "unsatisfiable".
    solver = dualtune.Command("cadical -q {options} {instance}", ok=(10, 20))
    with tempfile.TemporaryDirectory() as folder:
        write_formulas(folder, 200)
        result = dualtune.configure(solver, folder, space=SPACE, budget=seconds)
    print(result.summary())
    return result


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
