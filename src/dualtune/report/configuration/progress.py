"""The time left and the best so far, on standard error."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich import progress
from rich.console import Console

from dualtune.configuration.runner import Progress

_SECONDS_BETWEEN_LINES = 30


@contextmanager
def budget_bar() -> Iterator[Progress]:
    """A live bar on a terminal. A log gets a line now and then instead."""
    console = Console(stderr=True)
    bar = progress.Progress(
        progress.BarColumn(bar_width=20),
        progress.TextColumn("{task.fields[left]}{task.description}", markup=False),
        console=console,
        transient=True,
        auto_refresh=False,
        disable=not console.is_terminal,
    )
    task = bar.add_task("Starting", left="", total=None)
    pause = 0.5 if console.is_terminal else _SECONDS_BETWEEN_LINES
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
            console.print(left + stage, highlight=False, markup=False, soft_wrap=True)

    with bar:
        yield update
