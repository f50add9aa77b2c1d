"""The real irace. R asks for each run through a pipe, so no process starts for one."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil

from dualtune.space.parameters import Choice
from racing.clock import cpu_seconds

_OWN_SECONDS = 0.005  # that irace spends for each run, as measured
_MS = 1000  # irace rounds some times up to whole units, so it is told milliseconds
_GENEROSITY = 1.1  # it stops when no whole race fits, and so leaves a part of its budget
_FEW_RUNS = 100


def with_irace(arena, seed, budget):
    """The pick, the CPU seconds that it took, and the options."""
    if not shutil.which("Rscript"):
        sys.exit("irace needs Rscript on PATH, with the package irace 4")
    options = {"seed": seed + 1, "maxTime": round(_GENEROSITY * _MS * budget)}
    options["minMeasurableTime"] = 1
    usual, overhead = arena.usual_seconds()
    shift = overhead + _OWN_SECONDS
    if arena.timed:
        # With its default races, irace refuses a small budget or leaves much of it unused.
        size = 2 if budget / usual < _FEW_RUNS else 3
        options |= {"firstTest": size, "mu": size, "minNbSurvival": size}
        options |= {"capping": 1, "boundMax": round(_MS * (arena.limit + shift))}
        # It lowers boundMax until two configurations' first runs fit into its estimation. At its
        # default share of these budgets, the default settings would always time out.
        share = 2 * size * 2 * (usual + shift) / budget
        options["budgetEstimation"] = round(min(max(share, 0.05), 0.25), 3)
    return *_run(arena, options, shift), options


def _run(arena, options, shift):
    parameters = list(arena.space.parameters.values())
    with tempfile.TemporaryDirectory() as folder:
        lines = [_declared(f"p{place}", each) for place, each in enumerate(parameters)]
        Path(folder, "parameters").write_text("\n".join([*lines, "[global]", "digits = 8", ""]))
        header = " ".join(f"p{place}" for place in range(len(parameters)))
        default = " ".join(_spelled(each, arena.default[each.name]) for each in parameters)
        Path(folder, "default").write_text(f"{header}\n{default}\n")
        command = ["Rscript", Path(__file__).with_suffix(".R"), "parameters", "default"]
        command += [str(len(arena.training)), *(f"{key}={each}" for key, each in options.items())]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        with subprocess.Popen(command, cwd=folder, text=True, **pipes) as process:
            return _serve(process, arena, parameters, shift)


def _serve(process, arena, parameters, shift):
    """irace's budget counts only the times that runs report, so they carry all other work too.

    Under capping, a time must keep to its bound. So each is raised by the same `shift`, which
    changes no comparison.
    """
    watched, printed, start, reported = psutil.Process(process.pid), [], None, 0.0
    for line in process.stdout:
        if not line.startswith("@ "):
            printed.append(line)
            continue
        now = cpu_seconds() + sum(watched.cpu_times()[:2])
        start = now if start is None else start
        _, kind, *words = line.split()
        values = zip(parameters, words[-len(parameters) :], strict=True)
        configuration = {each.name: _value(each, word) for each, word in values}
        if kind == "pick":
            return configuration, now - start
        before, bound = cpu_seconds(), float(words[2]) / _MS
        cost = arena.cost(configuration, int(words[0]), bound - shift, int(words[1]))
        if arena.timed:
            capped = cost >= bound - shift
            cost = time = float(words[2]) if capped else _MS * (cost + shift)
        else:
            time = max(_MS * (now - start + cpu_seconds() - before) - reported, 1)
            reported += time
        print(cost, time, file=process.stdin, flush=True)
    raise RuntimeError("irace failed:\n" + "".join(printed[-20:]))


def _declared(name, parameter):
    if isinstance(parameter, Choice):
        return f'{name} "" c ({", ".join(map(str, range(len(parameter.values))))})'
    kind = ("i" if parameter.integer else "r") + ",log" * parameter.log
    return f'{name} "" {kind} ({parameter.low}, {parameter.high})'


def _spelled(parameter, value):
    return str(parameter.values.index(value) if isinstance(parameter, Choice) else value)


def _value(parameter, word):
    if isinstance(parameter, Choice):
        return parameter.values[int(word)]
    return round(float(word)) if parameter.integer else float(word)
