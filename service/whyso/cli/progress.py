"""Progress on standard error: bars in a terminal, an occasional line in a log."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import click
from numba.core import event
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from whyso.execution.progress import watched_by

_SECONDS_BETWEEN_LINES = 5


@contextmanager
def showing_progress() -> Iterator[None]:
    """Shows the steps that training tracks. Print results after it ends."""
    console = Console(stderr=True)
    with event.install_listener("numba:compile", _CompilationNotice(console)):
        if not console.is_terminal:
            with watched_by(_as_lines):
                yield
            return
        columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
        bars = Progress(*columns, TimeElapsedColumn(), console=console, transient=True, redirect_stdout=False)

        def as_bar(steps: Iterable[Any], description: str, total: int | None) -> Iterator[Any]:
            task = bars.add_task(description, total=total)
            for step in steps:
                yield step
                bars.advance(task)
            bars.remove_task(task)

        with bars, watched_by(as_bar):
            yield


def _as_lines(steps: Iterable[Any], description: str, total: int | None) -> Iterator[Any]:
    last_line = time.monotonic()
    for done, step in enumerate(steps, start=1):
        yield step
        if time.monotonic() - last_line >= _SECONDS_BETWEEN_LINES:
            click.echo(f"{description}: {done:,}" + (f" of {total:,}" if total else ""), err=True)
            last_line = time.monotonic()


class _CompilationNotice(event.Listener):  # type: ignore[misc]
    def __init__(self, console: Console) -> None:
        self._console = console
        self._given = False

    def on_start(self, compilation: event.Event) -> None:
        if not self._given:
            self._given = True
            later = "later runs skip this."
            if compilation.data["dispatcher"].stats.cache_path is None:
                later = "to skip this in later runs, set NUMBA_CACHE_DIR to a folder that you can write."
            self._console.print(f"Compiling this learner for your machine; {later}", soft_wrap=True)

    def on_end(self, _: object) -> None:
        """Nothing to add."""
