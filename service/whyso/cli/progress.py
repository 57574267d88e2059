"""Progress on standard error: bars in a terminal, an occasional line in a log."""

import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import click

from whyso.execution.progress import announcing_to, watched_by

_SECONDS_BETWEEN_LINES = 5


@contextmanager
def showing_progress() -> Iterator[None]:
    """Shows the steps that training tracks. Print results after it ends."""
    if not sys.stderr.isatty():
        with watched_by(_as_lines), announcing_to(lambda text: click.echo(text, err=True)):
            yield
        return
    # Slow to import, for a script that scores a few rows.
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    console = Console(stderr=True, soft_wrap=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
    bars = Progress(*columns, TimeElapsedColumn(), console=console, transient=True, redirect_stdout=False)

    def as_bar(steps: Iterable[Any], description: str, total: int | None) -> Iterator[Any]:
        task = bars.add_task(description, total=total)
        for step in steps:
            yield step
            bars.advance(task)
        bars.remove_task(task)

    with bars, watched_by(as_bar), announcing_to(console.print):
        yield


def _as_lines(steps: Iterable[Any], description: str, total: int | None) -> Iterator[Any]:
    last_line = time.monotonic()
    for done, step in enumerate(steps, start=1):
        yield step
        if time.monotonic() - last_line >= _SECONDS_BETWEEN_LINES:
            click.echo(f"{description}: {done:,}" + (f" of {total:,}" if total else ""), err=True)
            last_line = time.monotonic()
