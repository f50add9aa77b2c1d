"""irace's scenario.txt and its lists of instances."""

import difflib
import glob
import math
import os
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from dualtune.errors import InputError
from dualtune.formats.opening import naming, read_text
from dualtune.formats.r_syntax import Call, Statement, parse_statements, variables
from dualtune.formats.r_values import Vector, as_text, value_of

_MOST_BYTES = 50_000_000
_MOST_INCLUDED = 20

# The options that dualtune follows, with irace's defaults. None is NA.
_TEXTS = {
    "configurationsFile": "",
    "execDir": ".",
    "parameterFile": "parameters.txt",
    "targetCmdline": "{configurationID} {instanceID} {seed} {instance} {bound} {targetRunnerArgs}",
    "targetRunner": "target-runner",
    "targetRunnerLauncher": "",
    "testInstancesDir": "",
    "testInstancesFile": "",
    "trainInstancesDir": "",
    "trainInstancesFile": "",
}
_WHOLE_NUMBERS = {
    "boundDigits": 0,
    "capping": None,
    "deterministic": 0,
    "elitist": 1,
    "maxExperiments": 0,
    "minExperiments": 0,
    "parallel": 0,
    "targetRunnerRetries": 0,
}
_NUMBERS = {
    "boundMax": 0,
    "boundPar": 1,
    "maxTime": 0,
    "minMeasurableTime": 0.01,
    "targetRunnerTimeout": 0,
}
_LISTS = ("instances", "testInstances")
# These steer irace's own search or its reports. They leave the meaning of a run as it is.
_UNUSED = """blockSize boundAsTimeout boundType budgetEstimation cappingAfterFirstTest cappingType
    confidence debugLevel eachTest elitistLimit elitistNewInstances firstTest loadBalancing logFile
    minNbSurvival mpi mu nbConfigurations nbExperimentsPerIteration nbIterations postselection quiet
    recoveryFile sampleInstances scenarioFile seed softRestart softRestartThreshold
    targetRunnerData testIterationElites testNbElites testType"""
_REFUSED = {
    "aclib": "call the wrapper from a target-runner",
    "batchmode": "run the program directly, and use --scheduler for a cluster",
    "digits": "since irace 4 it belongs in the parameters file, below [global]",
    "forbiddenFile": "since irace 4 its lines belong in the parameters file, below [forbidden]",
    "initConfigurations": "use configurationsFile",
    "parameters": "use parameterFile",
    "repairConfiguration": "repair the configuration in the target-runner",
    "targetEvaluator": "a run's cost must not depend on other runs, so let the runner print it",
    "targetRunnerParallel": "use --jobs or --scheduler",
}


def read_scenario(path: Path) -> tuple[dict[str, Any], list[str]]:
    """The value of each option that dualtune follows, and the names of the others that are set."""
    assigned: dict[str, Vector] = {}
    _assign(path, assigned, [])
    options: dict[str, Any] = _TEXTS | _WHOLE_NUMBERS | _NUMBERS | dict.fromkeys(_LISTS, ())
    unused = []
    with naming(path):
        for name, vector in assigned.items():
            if name.startswith(".") or vector in ([], [None], [""]):
                continue
            if name in options:
                options[name] = _checked(name, vector)
            elif name in _UNUSED.split():
                unused.append(name)
            elif name not in _REFUSED:
                close = difflib.get_close_matches(name, [*options, *_UNUSED.split(), *_REFUSED], 1)
                hint = f"; did you mean {close[0]}?" if close else ""
                raise InputError(f"{name[:80]!r} is no option of irace{hint}")
            elif vector not in ([0], ["0"]):
                raise InputError(f"{name} is not supported: {_REFUSED[name]}")
    return options, unused


def read_instances(file: Path | None, folder: Path | None, working: Path) -> list[list[str]]:
    """The arguments for each instance of a list, or else for each file below the folder."""
    if folder and not folder.is_dir():
        raise InputError(f"{folder}: no such folder of instances")
    if file:
        lines = [line.partition("#")[0] for line in read_text(file, _MOST_BYTES).split("\n")]
        with naming(file):
            found = [instance_words(line, folder, working) for line in lines if line.strip()]
    else:
        found = [[str(path)] for path in _visible_files(folder)] if folder else []
    if not found and (file or folder):
        raise InputError(f"{file or folder}: holds no instances")
    return found


def instance_words(line: str, folder: Path | None, working: Path) -> list[str]:
    """An instance and its extra arguments. The instance need not be a file."""
    line = line.strip()
    try:
        first, *extra = [line] if os.path.isfile((folder or working) / line) else shlex.split(line)
    except ValueError as error:
        raise InputError(f"{str(error).lower()} in {line[:80]!r}") from None
    return [f"{folder}/{first}" if folder else first, *extra]


def _visible_files(folder: Path) -> list[Path]:
    names = glob.glob("**", root_dir=folder, recursive=True)
    return [folder / name for name in sorted(names) if os.path.isfile(folder / name)]


def _assign(path: Path, assigned: dict[str, Vector], included: list[Path]) -> None:
    included.append(path)
    if len(included) > _MOST_INCLUDED:
        raise InputError(f"source() is called over {_MOST_INCLUDED} times, perhaps in a circle")
    text = read_text(path, _MOST_BYTES)
    with naming(path):
        for statement in parse_statements(text):
            try:
                _follow(statement, path.parent, assigned, included)
            except InputError as error:
                raise InputError(f"line {statement.line}: {error}") from error


def _follow(
    statement: Statement, folder: Path, assigned: dict[str, Vector], included: list[Path]
) -> None:
    _, variable, tree = statement
    if variable is None:
        if not (isinstance(tree, Call) and tree.function == "source" and tree.arguments):
            raise InputError("expected option = value, since dualtune runs no R code")
        tree = tree.arguments[0]
    known = {"T": [True], "F": [False]} | {n: assigned[n] for n in variables(tree) if n in assigned}
    if unknown := sorted(variables(tree) - known.keys()):
        raise InputError(f"{unknown[0]} is not defined; text needs quotes")
    if variable is None:
        _assign(folder / _checked("source", value_of(tree, known)), assigned, included)
    else:
        assigned[variable] = value_of(tree, known)


def _checked(name: str, vector: Sequence[Any]) -> Any:
    if name in _LISTS:
        return [as_text(each) for each in vector]
    if len(vector) != 1:
        raise InputError(f"{name} must be one value, not {len(vector)}")
    if name not in _NUMBERS | _WHOLE_NUMBERS:
        return as_text(vector[0])
    (number,) = value_of(Call("as.numeric", (list(vector),)), {})
    whole = name in _WHOLE_NUMBERS
    if not isinstance(number, float) or not 0 <= number < math.inf or (whole and number % 1):
        kind = "a whole number" if whole else "a number"
        raise InputError(f"{name} must be {kind} of at least 0, not {as_text(vector[0])[:40]!r}")
    return int(number) if whole else number
