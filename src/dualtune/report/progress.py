"""Progress on standard error: a live bar on a terminal, and a line now and then in a log."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from rich import progress
from rich.console import Console

from dualtune.workers.pool import Progress

_SECONDS_BETWEEN_LINES = 30


def _bar(*columns: str | progress.ProgressColumn, **options: Any) -> progress.Progress:
    console = Console(stderr=True)
    return progress.Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal, **options
    )


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """For `tune`: the count and the time left in each stage."""
    counts = progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeRemainingColumn()
    bar = _bar("{task.description}", *counts, "left", speed_estimate_period=3600)
    tasks: dict[str, progress.TaskID] = {}
    last_line = time.monotonic()

    def update(stage: str, done: int, total: int) -> None:
        nonlocal last_line
        if stage not in tasks:
            tasks[stage] = bar.add_task(stage, total=total, completed=done)
        bar.update(tasks[stage], completed=done, total=total)
        if bar.disable and time.monotonic() - last_line > _SECONDS_BETWEEN_LINES:
            last_line = time.monotonic()
            left = bar.tasks[tasks[stage]].time_remaining
            estimate = "" if left is None else f", about {timedelta(seconds=round(left))} left"
            bar.console.print(f"{stage}: {done}/{total}{estimate}", highlight=False)

    with bar:
        yield update


@contextmanager
def budget_bar() -> Iterator[Progress]:
    """For `configure`: the time left of the whole budget, and the best so far."""
    text = progress.TextColumn("{task.fields[left]}{task.description}", markup=False)
    bar = _bar(progress.BarColumn(bar_width=20), text, auto_refresh=False)
    task = bar.add_task("Starting", left="", total=None)
    pause = _SECONDS_BETWEEN_LINES if bar.disable else 0.5
    begun = shown = time.monotonic()
    first: int | None = None

    def update(stage: str, done: int, total: int) -> None:
        nonlocal first, shown, begun
        now = time.monotonic()
        if first is None:
            first, begun = done, now
        if now - shown < pause:
            return
        shown, left = now, ""
        if done > first + 1:
            seconds = (total - done) * (now - begun) / (done - first)
            left = f"{timedelta(seconds=round(seconds))} left. "
        bar.update(task, description=stage, left=left, completed=done, total=total, refresh=True)
        if bar.disable:
            bar.console.print(left + stage, highlight=False, markup=False, soft_wrap=True)

    with bar:
        yield update
