"""Coverage where the bounds have least slack: results of 0 or 1, for one or two configurations.

With 1,024 cells even a faulty band is seldom wrong. Here a right one is wrong now and then, so a
δ that is spent twice shows. The seed stays at its default, as it does for most users.
"""

import numpy as np
import pytest
from scipy.stats import binom

from dualtune import Steps, Study
from dualtune.bounds.certificate import evidence
from dualtune.families.protocol import Terms
from dualtune.study.data import Record, StudyData
from dualtune.study.result import certify_study, data_of


def certified(rows, delta, method, maximize=False, customary=()):
    """`rows` has the values of each instance. A hold-out runs the same rows."""
    names = [f"{number:03}" for number in range(len(rows))]
    choices = tuple("ab"[: rows.shape[1]])
    edges = np.arange(len(choices) + 1.0)
    terms = Terms("c", (0, edges[-1]), "", "", (0, 1), maximize, dict(customary), choices)
    seen = rows if method == "band" else np.zeros((1, len(choices)))
    records = tuple(
        Record(name, "", Steps(edges, row)) for name, row in zip(names, seen, strict=False)
    )
    study = Study(StudyData(family="table", settings={}, seed=0, terms=terms, records=records))

    def holdout(points):
        return names, rows[:, np.array(points, dtype=int)]

    return certify_study(data_of(study), delta, holdout=None if method == "band" else holdout)


@pytest.mark.parametrize("method", ["band", "holdout"])
def test_no_success_rate_is_unlucky_under_the_default_seed(method):
    """If all samples with k successes shared one order, some rate would be missed 20% of times."""
    rng, size, rates = np.random.default_rng(0), 20, np.linspace(0.01, 0.99, 99)
    wrong = np.zeros(len(rates))
    for successes in range(size + 1):
        for _ in range(40):
            rows = 1.0 * (rng.permutation(size) < successes)[:, None]
            found = certified(rows, 0.05, method)
            missed = (rates < found.lower) | (rates > found.upper)
            wrong += missed * binom.pmf(successes, size, rates) / 40
    assert 0 < wrong.max() <= 0.05


@pytest.mark.parametrize("maximize", [False, True])
@pytest.mark.parametrize("method", ["band", "holdout"])
def test_all_claims_on_two_equal_configurations_hold_together(method, maximize):
    rng, delta, wrong = np.random.default_rng(1), 0.3, []
    for _ in range(300):
        rows = 1.0 * rng.integers(2, size=(40, 2))
        found = certified(rows, delta, method, maximize, {"usual": 1.5})
        bands = (
            [evidence(found).band.lower, evidence(found).band.upper] if evidence(found).band else []
        )
        lower, upper = bands or np.array([found.lower, found.upper])
        wrong.append(lower.max() > 0.5 or upper.min() < 0.5 or found.against.gain_at_least > 0)
    assert delta / 5 < np.mean(wrong) <= delta
