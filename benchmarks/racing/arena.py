"""A scenario made ready: the runs that tuners ask for, and the score of a pick."""

import fcntl
import hashlib
import json
import math
import shutil
from contextlib import contextmanager
from statistics import fmean

import numpy as np

from dualtune.space.loading import as_space
from dualtune.storage.files import replacing
from dualtune.targets.registry import as_target
from dualtune.workers.outcome import Status
from racing.clock import cpu_seconds
from racing.scenarios import SCENARIOS

_TRAINING, _SPARE = 100, 10
_LIMIT, _SCORING_LIMIT, _SHORTEST = 1.5, 3.0, 0.002  # seconds of one run
_GIVE_UP, _FEWEST_SCORED = 2, 10  # at this multiple of the default's time, after so many runs
_REFERENCE_EVERY = 5


@contextmanager
def locked(path):
    """Another race in the same folder waits here."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.with_name(f".{path.name}.lock").open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def save(path, data):
    with replacing(path) as draft:
        draft.write_text(json.dumps(data))


class Arena:
    """`seed` orders the training instances, and gives each its seed."""

    def __init__(self, name, out, seed):
        self.scenario, self._folder, self._seed = SCENARIOS[name], out / name, seed
        files = self._files()
        self.training_files, self.spare_files = files[:_TRAINING], files[_TRAINING:][:_SPARE]
        self.space = as_space(self.scenario.space)
        self._target = as_target(self.scenario.options(), self.space, self.scenario.default())
        self._target.warm_up()
        contents = [each.content for each in self._target.instances(files, [])]
        self.training = [contents[k] for k in np.random.default_rng(seed).permutation(_TRAINING)]
        self._tests = contents[_TRAINING + _SPARE :]
        self.default = {name: self._target.baseline[name] for name in self.space.parameters}
        self.timed = self._target.terms.timed
        self.limit = _LIMIT if self.timed else math.inf
        self.runs = 0

    def cost(self, configuration, index, cap=math.inf, seed=None):
        """A time that reaches the cap counts as the cap, and a failure as the limit."""
        self.runs += 1
        limit = min(max(cap, _SHORTEST), self.limit) if self.timed else math.inf
        seed = 1 + _TRAINING * self._seed + index if seed is None else seed
        run = self._target.run(configuration, self.training[index], seed, limit)
        if run.status is Status.DONE:
            return min(run.cost, limit)
        return limit if run.status is Status.TIMED_OUT else self.limit

    def usual_seconds(self):
        """The default's mean time, and what a run takes beside it, such as reading the model."""
        default = self._scored(self.default)
        return (fmean(default["costs"]), default["overhead"]) if self.timed else (0.0, 0.0)

    def score(self, pick):
        """The pick's mean cost on fresh instances, as a share of the default's."""
        default = self._scored(self.default)
        return _share(self._scored(pick, default), default)

    def _files(self):
        folder = self._folder / "instances"
        with locked(folder):
            if not folder.exists():
                draft = folder.with_name("draft")
                shutil.rmtree(draft, ignore_errors=True)
                draft.mkdir()
                self.scenario.write(draft, _TRAINING + _SPARE + self.scenario.tests)
                draft.rename(folder)
        return sorted(folder.iterdir(), key=lambda path: int(path.stem))

    def _scored(self, pick, default=None):
        text = self._target.settings_text(dict(sorted(pick.items())))
        path = self._folder / "scores" / f"{hashlib.sha256(text.encode()).hexdigest()[:16]}.json"
        with locked(path):
            if not path.exists():
                save(path, {"settings": text} | self._measured(pick, default))
        return json.loads(path.read_text())

    def _measured(self, pick, default):
        """CPU times drift with the machine's load, so one fixed run is repeated among them."""
        target, limit = self._target, _SCORING_LIMIT if self.timed else math.inf
        found = {"costs": [], "answers": [], "references": []}
        overheads = []
        for number, instance in enumerate(self._tests):
            if self.timed and number % _REFERENCE_EVERY == 0:
                found["references"].append(target.run(self.default, self._tests[0], 1, 60).cost)
            before = cpu_seconds()
            run = target.run(pick, instance, 1 + number, limit)
            answers = [run.answer, default and default["answers"][number]]
            right = run.status is Status.DONE and (None in answers or target.agree(*answers))
            overheads += [cpu_seconds() - before - run.cost] if right else []
            found["costs"].append(run.cost if right else limit)
            found["answers"].append(run.answer)
            enough = self.timed and default and number + 1 >= _FEWEST_SCORED
            if enough and _share(found, default) > _GIVE_UP:
                break
        return found | {"overhead": fmean(overheads or [0]) if self.timed else None}


def _share(found, default):
    drift = fmean(found["references"] or [1]) / fmean(default["references"] or [1])
    return sum(found["costs"]) / drift / sum(default["costs"][: len(found["costs"])])
