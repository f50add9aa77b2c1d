"""The duals of one family on many instances. Every later question is answered from them."""

from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

from dualtune.families.protocol import Complexity, Family, Terms
from dualtune.piecewise.dual import Dual, Parameter

if TYPE_CHECKING:
    from dualtune.study.inputs import Inputs
    from dualtune.study.result import Result
    from dualtune.study.stages import Progress


@dataclass(frozen=True)
class Record:
    """What became of one instance."""

    name: str
    fingerprint: str
    dual: Dual | None
    error: str = ""  # why there is no dual
    seconds: float = 0.0
    notes: tuple[str, ...] = ()
    complexity: Complexity = field(default_factory=Complexity)


@dataclass(frozen=True, kw_only=True)
class Study:
    """Plain data: reading a study needs neither its family's code nor its instance files."""

    family: str
    settings: dict[str, Any]
    seed: int
    _terms: Terms
    _records: tuple[Record, ...] = field(repr=False)  # the instances that count, so no pilot
    _pilot: tuple[str, ...] = ()  # the names of the instances that chose a setting
    _pilot_fingerprints: tuple[str, ...] = field(default=(), repr=False)
    _pilot_choice: str | None = None  # that setting
    _remarks: tuple[str, ...] = ()  # sentences on the input, such as files left out
    _looks: int = 1  # how many different samples this study has been certified on
    _command: str = ""  # the command line that made the study, if one did
    _delta: float = 0.01  # as the last run of `tune` had it
    _source: str = ""  # the family as a command line names it, which may be `module:object`
    _live_family: Family[Any] | None = field(default=None, repr=False, compare=False)

    @property
    def names(self) -> list[str]:
        return [record.name for record in self._records]

    @property
    def duals(self) -> list[Dual | None]:
        """One dual for each name, or None where the instance failed."""
        return [record.dual for record in self._records]

    def certify(
        self,
        *,
        delta: float | None = None,
        method: str | None = None,
        at: Parameter | str | None = None,
        against: Parameter | str | None = None,
        holdout: "Inputs | None" = None,
        jobs: int | None = None,
        time_limit: float | None = None,
        duplicates: str | None = None,
        progress: "Progress | None" = None,
    ) -> "Result":
        """Certify the duals, with the study's own `delta` unless another is given.

        `holdout` names fresh instances, which alone need the family's code. The arguments after
        it say how to run them, as in `tune`.
        """
        # These modules build on this one.
        from dualtune.study.holdout import holdout_values
        from dualtune.study.result import certify_study
        from dualtune.workers.pool import Resources

        run_fresh = (
            None
            if holdout is None
            else partial(
                holdout_values,
                self,
                holdout,
                resources=Resources(jobs),
                time_limit=time_limit,
                duplicates=duplicates,
                progress=progress,
            )
        )
        delta = self._delta if delta is None else delta
        return certify_study(self, delta, method=method, at=at, against=against, holdout=run_fresh)
