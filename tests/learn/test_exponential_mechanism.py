import math
import random
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from dualtune import Steps
from dualtune.learn.exponential_mechanism import UNITS, draw, exponents, total_losses

POINTS = (np.arange(8) + 0.5) / 8


def log_probabilities(duals, privacy, maximize=False):
    totals = total_losses(duals, POINTS, (0, 10), maximize)
    return special.log_softmax([-float(each) for each in exponents(totals, privacy)])


def test_two_points_have_the_published_odds():
    """Totals 3 and 5 at privacy 1: 1 / (1 + 1/e)."""
    powers, randbelow = exponents([3 * UNITS, 5 * UNITS], 1.0), random.Random(0).randrange
    first = sum(draw(powers, randbelow) == 0 for _ in range(10_000))
    assert stats.binomtest(first, 10_000, 0.73106).pvalue > 0.01


def test_draws_follow_the_exact_probabilities():
    powers, randbelow = (
        [Fraction(each, 7) for each in (0, 2, 7, 10, 24)],
        random.Random(1).randrange,
    )
    counts = np.bincount([draw(powers, randbelow) for _ in range(10_000)])
    expected = 10_000 * special.softmax([-float(each) for each in powers])
    assert stats.chisquare(counts, expected).pvalue > 0.01


# Failures and values outside the range must not raise the sensitivity either.
DUALS = st.none() | st.lists(st.floats(-20, 30), min_size=4, max_size=4).map(
    lambda values: Steps(np.linspace(0, 1, 5), values)
)


@given(st.lists(DUALS, max_size=6), DUALS, DUALS, st.sampled_from([0.1, 1, 10]), st.booleans())
def test_neighbours_differ_by_at_most_the_privacy_level(shared, one, other, privacy, maximize):
    first, second = (log_probabilities([*shared, own], privacy, maximize) for own in (one, other))
    assert np.abs(first - second).max() <= privacy + 1e-12


def test_the_worst_neighbours_use_up_the_privacy_level():
    """So no noise is wasted. One unlikely point gains all that the others lose."""
    edges = [0, 1 / 8, 1]
    shared = [Steps(edges, [10, 0])] * 60
    first, second = (
        log_probabilities([*shared, Steps(edges, pair)], 1.0) for pair in ([0, 10], [10, 0])
    )
    assert first[0] - second[0] == pytest.approx(1.0)


def test_an_enormous_exponent_takes_no_time():
    assert draw(exponents([10**15, 0], 1e300)) == 1
    assert math.isclose(exponents([0, UNITS], 1e-300)[1], 5e-301)
