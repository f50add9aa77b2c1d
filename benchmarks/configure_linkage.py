"""What `configure linkage` gains on fresh draws, beside SciPy's four rules.

    python benchmarks/configure_linkage.py DATA [--budget 40] [--only wine iris]

The sets are scikit-learn's breast cancer and every labelled set in DATA/points. The result's
estimator and its rivals are scored on draws from another seed, and on the whole set. The best
rival is picked on those same draws, which favours it.
"""

import argparse
import resource
import time
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import AgglomerativeClustering
from sklearn.datasets import load_breast_cancer
from sklearn.metrics.cluster import contingency_matrix
from sklearn.preprocessing import scale

import dualtune

FRESH_DRAWS = 300
RULES = "ward", "average", "complete", "single"


def error(labels, clusters):
    table = contingency_matrix(labels[labels >= 0], clusters[labels >= 0])
    return 1 - table[linear_sum_assignment(table, maximize=True)].sum() / table.sum()


def mean_error(draws, model, prepare=np.asarray):
    errors = []
    for points, labels in draws:
        model.set_params(n_clusters=len(set(labels.tolist()) - {-1}))
        errors.append(error(labels, model.fit_predict(prepare(points))))
    return np.mean(errors)


def data_sets(folder):
    yield "breast cancer", load_breast_cancer(return_X_y=True)
    for path in sorted(folder.iterdir()):
        if ".labels" not in path.name and ".curve" not in path.name:
            found = dualtune.Linkage().read(path)
            yield path.name.removesuffix(".data.gz"), (found.points, found.labels)


def cpu_seconds():
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def measure(name, data, budget):
    size, start = min(100, 2 * len(data[0]) // 3), cpu_seconds()
    result = dualtune.configure(dualtune.Linkage(subsample=size), [data], budget=budget, jobs=1)
    seconds = cpu_seconds() - start
    fresh = dualtune.Linkage(subsample=size, draws=FRESH_DRAWS, seed=1).draw(data)
    draws = [(draw.points, draw.labels) for draw in fresh]
    rivals = {
        f"{rule}{note}": mean_error(draws, AgglomerativeClustering(linkage=rule), prepare)
        for note, prepare in [("", np.asarray), (", standardised", scale)]
        for rule in RULES
    }
    best = min(rivals, key=rivals.get)
    whole = [mean_error([data], each) for each in (AgglomerativeClustering(), result.estimator())]
    print(
        f"| {name} | {size} | {rivals['ward']:.3f} | {rivals[best]:.3f} ({best}) "
        f"| {mean_error(draws, result.estimator()):.3f} | {whole[0]:.3f} → {whole[1]:.3f} "
        f"| {result.verdict}, {result.runs} runs, {seconds:.0f} CPU s, {result.configuration}",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--budget", type=float, default=40)
    parser.add_argument("--only", nargs="+", metavar="NAME")
    arguments = parser.parse_args()
    for cut in "height", "pruning":  # compile the kernels
        dualtune.LinkageClustering(cut=cut).fit([[0.0], [1.0], [3.0]])
    print("| data | points in a draw | Ward | SciPy's best | configured | whole set |")
    for name, data in data_sets(arguments.data / "points"):
        if not arguments.only or name in arguments.only:
            measure(name, data, arguments.budget)


if __name__ == "__main__":
    main()
