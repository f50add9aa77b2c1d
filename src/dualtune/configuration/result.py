"""The result of `configure` and `compare` as users hold it."""

from dataclasses import asdict, dataclass, field, fields
from typing import Any

from dualtune.configuration import summary
from dualtune.configuration.certificate import Against
from dualtune.configuration.findings import Findings
from dualtune.configuration.record import Record
from dualtune.space.parameters import Configuration
from dualtune.workers.outcome import Status


@dataclass(frozen=True, kw_only=True)
class Configured:
    """The settings, and what is proven about them. The attributes are the JSON keys."""

    target: str
    configuration: Configuration  # what differs from the baseline
    verdict: str | None  # "switch", "keep", or None without a baseline
    confirmed: bool  # False if the run ended before anything was proven
    instances: int  # how many confirmed it
    mean: float | None  # of the choice, on those
    lower: float | None  # on its true mean, where there is no baseline
    upper: float | None
    against: Against | None
    unit: str
    maximize: bool
    delta: float
    time_limit: float | None
    runs: int
    seconds: float
    search_seconds: float
    overhead_seconds: float  # the search's own work between runs
    failed: list[str]  # the confirming instances on which the choice failed
    notes: list[str]
    assumptions: list[str]
    _findings: Findings = field(repr=False, compare=False)

    def summary(self) -> str:
        """The answer, the settings and the assumptions in plain sentences."""
        answer, settings = summary.answer(self._findings), summary.settings(self._findings)
        parts = [answer, settings, self.notes, self.assumptions]
        return "\n\n".join("\n".join(part) for part in parts if part)


def result_of(record: Record) -> Configured:
    findings, setup = Findings.of(record), record.setup
    certificate = findings.certificate
    last = None if record.searching else record.looks[-1]
    pairs = certificate.pairs if certificate else []
    fine = Status.DONE, Status.TIMED_OUT
    return Configured(
        target=setup.target,
        configuration=findings.changes,
        verdict=certificate.verdict if certificate else "keep" if record.baseline else None,
        confirmed=certificate is not None,
        instances=len(pairs),
        mean=float(certificate.costs.mean()) if certificate else None,
        lower=certificate.lower if certificate else None,
        upper=certificate.upper if certificate else None,
        against=certificate.against if certificate else None,
        unit=setup.terms.unit,
        maximize=setup.terms.maximize,
        delta=record.delta,
        time_limit=last.limit if last else setup.time_limit,
        runs=len(record.measurements),
        seconds=record.seconds,
        search_seconds=last.search_seconds if last else record.seconds,
        overhead_seconds=record.overhead_seconds,
        failed=sorted(
            {each.name for each in pairs if each.choice and each.choice.status not in fine}
        ),
        notes=summary.notes(findings),
        assumptions=summary.assumptions(findings),
        _findings=findings,
    )


def findings_of(result: Configured) -> Findings:
    return vars(result)["_findings"]


def as_json(result: Configured) -> dict[str, Any]:
    data = {each.name: getattr(result, each.name) for each in fields(result) if each.repr}
    return data | {"against": result.against and asdict(result.against)}
