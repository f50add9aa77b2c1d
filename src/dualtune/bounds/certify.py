"""Choose the best parameter of a sample, and certify it."""

import math
from collections.abc import Iterable, Sequence
from functools import partial, reduce
from numbers import Real

import numpy as np

from dualtune.bounds.band import prove_by_band
from dualtune.bounds.certificate import Certificate, Comparison
from dualtune.bounds.holdout import Holdout, prove_by_holdout
from dualtune.bounds.methods import fitted_rate, method_names
from dualtune.bounds.proof import Claim, Proof, gain_between, together
from dualtune.bounds.rate import Rate
from dualtune.bounds.sample import Sample
from dualtune.bounds.uniform import prove_by_rate
from dualtune.checks import check_confidence
from dualtune.errors import InputError
from dualtune.learn.optimum import or_customary, plateau
from dualtune.piecewise.dual import Dual, Floats, Interval, Parameter
from dualtune.piecewise.ops import check_within


def certify(
    duals: Iterable[Dual | None],
    *,
    value_range: Interval,
    delta: float = 0.01,
    maximize: bool = False,
    method: str | None = None,
    at: Parameter | None = None,
    against: Parameter | None = None,
    holdout: Iterable[Dual | None] | None = None,
    unit: str = "",
    seed: int = 0,
) -> Certificate:
    """The best parameter for the duals of independent instances, or `at`, with its guarantee.

    None stands for an instance that failed. `holdout` takes the duals of fresh instances.
    `at` may depend on `duals`. Every other argument must be fixed before they are seen: in
    particular, never try several seeds.
    """
    if not isinstance(duals, Iterable):
        raise InputError(
            f"certify takes a list of duals, not a {type(duals).__name__}; "
            "a study has its own method `certify`"
        )
    given = list(duals)
    check_confidence(delta, seed)
    sample = Sample.shuffled(given, value_range, maximize, seed)
    return certify_sample(
        sample,
        delta=delta,
        method=method,
        at=at,
        early=[] if against is None else [against],
        holdout=None if holdout is None else partial(_evaluated, list(holdout), sample),
        unit=unit,
        failed=[f"dual {number}" for number, dual in enumerate(given) if dual is None],
    )


def certify_sample(
    sample: Sample,
    *,
    delta: float,
    method: str | None = None,
    at: Parameter | None = None,
    early: Sequence[Parameter] = (),
    late: Sequence[Parameter] = (),
    holdout: Holdout | None = None,
    unit: str = "",
    failed: Sequence[str] = (),
) -> Certificate:
    """`early` comparators were named before the sample was seen, and `late` ones after."""
    methods = method_names(method, holdout is not None)
    early, late = ([_checked(sample, point) for point in points] for points in (early, late))
    chosen, interval = _choice(sample, None if at is None else _checked(sample, at), early)
    claim = Claim(chosen, early, late)
    if holdout is None:
        values = sample.values_at(claim.points)
    else:
        names, rows = holdout(claim.points)
        values = rows.T
        failed = sorted(name for name, row in zip(names, rows, strict=True) if np.isnan(row).any())
    means = np.where(np.isnan(values), sample.worst, values).mean(axis=1)
    proof = _prove(sample, methods, claim, values, means, float(delta))
    comparisons = [
        Comparison(_spoken(sample, other), float(mean), gain, other)
        for other, mean, gain in zip(claim.points[1:], means[1:], proof.gains, strict=True)
    ]
    return Certificate(
        parameter=_spoken(sample, chosen),
        interval=interval,
        instances=values.shape[1],
        failed=list(failed),
        unit=unit,
        value_range=sample.value_range,
        maximize=sample.maximize,
        delta=float(delta),
        method=",".join(methods),
        mean=float(means[0]),
        lower=proof.bounds[0],
        upper=proof.bounds[1],
        epsilon=proof.epsilon,
        excess_at_most=_excess(sample, proof, chosen),
        against=comparisons[0] if comparisons else None,
        also_against=comparisons[1:],
        pieces=proof.pieces,
        caveats=list(proof.caveats),
        _at=chosen,
        _named=at is not None,
        _band=proof.band,
        _curve=sample.survey.curve,
    )


def _checked(sample: Sample, point: Parameter) -> Parameter:
    low, high = sample.domain
    if not (isinstance(point, Real) and low <= point <= high):
        raise InputError(f"the parameter must lie in [{low:g}, {high:g}], not at {point!r}")
    return float(point)


def _choice(
    sample: Sample, at: Parameter | None, customary: Sequence[Parameter]
) -> tuple[Parameter, Interval | None]:
    if at is not None:
        return at, None if sample.choices else plateau(sample.duals, at)
    best, (start, end) = or_customary(
        sample.survey.optimum, sample.duals, customary, sample.maximize
    )
    if sample.choices:
        best = math.floor(start) + 0.5
    # A tie is no reason to leave a customary value.
    best = next((each for each in customary if start < each < end), best)
    return best, None if sample.choices else (start, end)


def _spoken(sample: Sample, at: Parameter) -> Parameter | str:
    return sample.choices[math.floor(at)] if sample.choices else at


def _prove(
    sample: Sample, methods: list[str], claim: Claim, values: Floats, means: Floats, delta: float
) -> Proof:
    if methods == ["holdout"]:
        return prove_by_holdout(sample, values, delta)
    share = delta / len(methods)
    fitted: dict[str, Rate] = {}
    proofs = [
        prove_by_band(sample, claim, values, share)
        if name == "band"
        else prove_by_rate(sample, fitted_rate(name, sample, fitted), means, share)
        for name in methods
    ]
    return reduce(together, proofs)


def _excess(sample: Sample, proof: Proof, chosen: Parameter) -> float:
    rivals = sample.value_range
    if proof.band is not None:
        # A configuration fills its cell, so it has no rival there.
        own = [proof.band.cell(chosen)] if sample.choices else []
        lower, upper = np.delete(proof.band.lower, own), np.delete(proof.band.upper, own)
        rivals = lower.min(initial=np.inf), upper.max(initial=-np.inf)
    return max(0.0, -gain_between(proof.bounds, rivals, sample.maximize))


def _evaluated(
    duals: list[Dual | None], sample: Sample, points: list[Parameter]
) -> tuple[list[str], Floats]:
    if not all(dual is None or isinstance(dual, Dual) for dual in duals):
        raise InputError("the hold-out must be dual functions, such as Steps")
    fresh = Sample(tuple(duals), sample.domain, sample.value_range, sample.maximize)
    if not fresh.known:
        raise InputError("there is no dual in the hold-out")
    for dual in fresh.known:
        check_within(dual, sample.value_range, "the hold-out")
    return [f"dual {number}" for number in range(len(duals))], fresh.values_at(points).T
