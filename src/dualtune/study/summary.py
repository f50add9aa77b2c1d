"""A certificate in plain sentences, for the terminal and the page."""

import math
from collections import defaultdict

from dualtune.bounds.certificate import Certificate, Comparison
from dualtune.families.protocol import Terms
from dualtune.piecewise.dual import Parameter
from dualtune.study.data import PENDING, StudyData
from dualtune.study.references import beside_curve
from dualtune.text import (
    all_digits,
    confidence,
    counted,
    inside,
    listing,
    number,
    printable,
    rounded_down,
    rounded_up,
)

# A band wider than this share of the value range says little.
_WIDE = 0.5
# A best interval narrower than this share of the domain is not worth stating.
_PEAK = 1e-6
_UNFINISHED = (
    "Not computed yet, and charged the worst value, so this result is provisional. "
    "Run the same tune command again to resume."
)


def answer(certificate: Certificate, study: StudyData) -> list[str]:
    terms, (low, high) = study.terms, certificate.value_range
    instances = counted(
        certificate.instances, "fresh instance" if _fresh(certificate) else "instance"
    )
    mean, unknown = _amount(number(certificate.mean), terms), len(certificate.failed)
    # In a hold-out, a run may fail at a comparator alone.
    some = "up to " if _fresh(certificate) and certificate._comparisons else ""
    charged = f", with the worst value for {some}{unknown:,} of them" if unknown else ""
    lines = [
        *_progress(study),
        _choice(certificate, terms),
        f"Its mean {terms.quantity} on {instances} is {mean}{charged}.",
        *beside_curve({} if _fresh(certificate) else study.references, certificate._curve, terms),
        "",
        f"With {confidence(certificate.delta)} confidence{_method(certificate)}, "
        "all of this holds:",
        *_claims(certificate, terms),
    ]
    if certificate.upper - certificate.lower > _WIDE * (high - low):
        # The share that is unknown keeps its width at any sample size.
        many_unknown = unknown > _WIDE / 2 * certificate.instances
        remedy = "Too many values are unknown" if many_unknown else "More instances will narrow it"
        lines.append(f"The band is wide, so it says little. {remedy}.")
    return lines


def _progress(study: StudyData) -> list[str]:
    pending = sum(record.error == PENDING for record in study.records)
    done = f"{len(study.records) - pending:,} of {len(study.records):,}"
    return [f"This study is unfinished: {done} instances are done."] if pending else []


def chosen_text(certificate: Certificate) -> str:
    """The certified value as the user should type it."""
    if certificate.interval is None:
        return printable(str(certificate.parameter))
    at, band = certificate._at, certificate._band
    if certificate._named or band is None:
        return all_digits(at)
    # The shortened number must be one that the bounds still cover.
    (start, end), cell = certificate.interval, band.cell(at)
    return inside(at, max(start, band.edges[cell]), min(end, band.edges[cell + 1]))


def compared_text(at: Parameter, terms: Terms) -> str:
    """A customary value is known by its label. Any other may differ from its rounding."""
    return number(at) if at in terms.customary.values() else all_digits(at)


def notes(study: StudyData, certificate: Certificate | None = None) -> list[str]:
    """Failures, the pilot, and whatever else could make the answer mislead."""
    groups = defaultdict(list)
    for record in sorted(study.records, key=lambda record: record.name):
        if record.error == PENDING:
            groups[_UNFINISHED].append(record.name)
        elif record.dual is None:
            cause = printable(record.error)
            groups[f"Failed ({cause}), and charged the worst value."].append(record.name)
        for note in record.notes:
            groups[note].append(record.name)
    for name, cause in sorted(study.holdout_errors.items()):
        note = f"Failed in the hold-out ({printable(cause)}), and charged the worst value."
        groups[note].append(name)
    lines = [
        f"{counted(len(names), 'instance')} ({listing(names)}): {note}"
        for note, names in groups.items()
    ]
    if study.pilot_choice:
        lines.append(
            f"A pilot of {counted(len(study.pilot), 'instance')} chose the "
            f"{study.pilot_choice} ({study.settings[study.pilot_choice]}) "
            "and is left out of the certificate."
        )
    return [*lines, *study.remarks]


def assumptions(study: StudyData, certificate: Certificate | None = None) -> list[str]:
    lines = [
        "This assumes that future instances come from the same source as these, "
        "each drawn independently.",
        *study.terms.caveats,
    ]
    if study.looks > 1 and not (certificate and _fresh(certificate)):
        lines.append(
            f"This study grew, and this is look {study.looks} at its data. δ covers this look "
            f"alone: the chance that any of the {study.looks} was wrong is up to the sum of "
            "their δ. If you added instances until the answer looked good, δ does not cover "
            "that; confirm it with --holdout."
        )
    return lines


def _fresh(certificate: Certificate) -> bool:
    return certificate.method == "holdout"


def _amount(figure: str, terms: Terms) -> str:
    return f"{figure} {printable(terms.unit)}".rstrip()


def _choice(certificate: Certificate, terms: Terms) -> str:
    chosen = chosen_text(certificate)
    setting = f"{terms.parameter} {chosen}" if terms.choices else f"{terms.parameter} = {chosen}"
    if certificate._named:
        return f"This is about {setting}, as you asked."
    if certificate.interval is None:
        return f"Use {setting}. Of the {len(terms.choices):,} listed, it is best on the sample."
    start, end = certificate.interval
    if end - start < _PEAK * (terms.interval[1] - terms.interval[0]):
        return f"Use {setting}, which is best on the sample."
    # Enough digits to tell the ends apart, and one more.
    digits = max(4, 2 + math.ceil(math.log10(max(-start, end) / (end - start))))
    return (
        f"Use {setting}. On the sample, every value between "
        f"{rounded_up(start, digits)} and {rounded_down(end, digits)} does as well."
    )


def _method(certificate: Certificate) -> str:
    names = certificate.method.split(",")
    pieces = f" at {counted(certificate.pieces, 'piece')}" if certificate.pieces else ""
    if len(names) > 1:
        return f", by the best of {', '.join(names)} with δ split between them"
    return "" if names == ["band"] else f", by the method {names[0]}{pieces}"


def _claims(certificate: Certificate, terms: Terms) -> list[str]:
    low, high = certificate.value_range
    expected = (
        f"- The expected {terms.quantity} on a new instance is between "
        f"{rounded_down(certificate.lower)} and {_amount(rounded_up(certificate.upper), terms)}."
    )
    comparisons = [_comparison(other, certificate, terms) for other in certificate._comparisons]
    if _fresh(certificate):
        return [expected, *comparisons]
    excess = _amount(rounded_up(certificate.excess_at_most), terms)
    margin = f" by more than {excess}" if certificate.excess_at_most else ""
    start, end = terms.interval
    covered = terms.parameter
    if not terms.choices:
        covered += f" from {all_digits(start)} to {all_digits(end)}"
    return [
        expected,
        f"- No other {covered} is better{margin} on average.",
        *comparisons,
        f"- At every {covered}, the true mean is within "
        f"{rounded_up(100 * certificate.epsilon, 3)}% of the value range "
        f"({number(low)} to {_amount(number(high), terms)}) of the sample's mean.",
    ]


def _comparison(other: Comparison, certificate: Certificate, terms: Terms) -> str:
    label = next((name for name, at in terms.customary.items() if at == other._at), "your value")
    value = printable(str(other.parameter)) if terms.choices else compared_text(other._at, terms)
    which = "" if value == printable(label) else f"{terms.parameter} = {value}, "
    lead = f"- Against {printable(label)} ({which}sample mean {number(other.mean)})"
    if other._at == certificate._at:
        return f"{lead}: no gain, as it is the same."
    if other.gain_at_least <= 0:
        late = other._at not in terms.customary.values() and not _fresh(certificate)
        return f"{lead}: no gain proven." + " --holdout would compare them more sharply." * late
    return f"{lead}: better by at least {_amount(rounded_down(other.gain_at_least), terms)}."
