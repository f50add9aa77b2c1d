"""Plain runs of a study's family on instances that the study has never seen."""

from collections.abc import Sequence

import numpy as np

from dualtune.errors import InputError
from dualtune.families.protocol import Hooks
from dualtune.piecewise.dual import Floats, Parameter
from dualtune.study.data import StudyData
from dualtune.study.inputs import Entry, Inputs, collect
from dualtune.study.rebuild import family_of, with_settings
from dualtune.study.runner import check_time_limit, open_runner
from dualtune.study.stages import Progress, Stages
from dualtune.text import counted, listing
from dualtune.workers.pool import Resources


def holdout_values(
    study: StudyData,
    inputs: Inputs,
    points: Sequence[Parameter],
    *,
    resources: Resources,
    time_limit: float | None = None,
    duplicates: str | None = None,
    progress: Progress | None = None,
) -> tuple[list[str], Floats]:
    """The names in the order of their hashes, and a row of values for each. NaN is a failure."""
    check_time_limit(time_limit)
    family = family_of(study)
    entries, _ = collect(family, inputs, duplicates)
    _check_fresh(study, entries)
    instances = [entry.instance for entry in entries]
    family = with_settings(Hooks(family).fitted(instances), study.settings, study.terms)
    trials = [(instance, float(at)) for instance in instances for at in points]
    with open_runner(resources, time_limit) as run:
        values = Stages(run, progress).values(family, trials)
    return [entry.name for entry in entries], np.reshape(values, (len(entries), len(points)))


def _check_fresh(study: StudyData, entries: Sequence[Entry]) -> None:
    used = {record.fingerprint for record in study.records} | set(study.pilot_fingerprints)
    if stale := sorted(entry.name for entry in entries if entry.fingerprint in used):
        raise InputError(
            f"a hold-out must be fresh, but the study or its pilot has already used "
            f"{counted(len(stale), 'instance')} of it: {listing(stale, 3)}"
        )
