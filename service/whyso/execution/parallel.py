"""Runs independent tasks on local threads, or with another runner such as a cluster's."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any, TypeAlias, TypeVar

from whyso.execution.progress import tracked, watched_by

_Result = TypeVar("_Result")

Task: TypeAlias = Callable[[], Any]
# Yields the tasks' results, in order.
Runner: TypeAlias = Callable[[Sequence[Task]], Iterable[Any]]


def _run_on_threads(tasks: Sequence[Task]) -> Iterator[Any]:
    from joblib import Parallel, delayed  # Slow to import, and scoring one file has no use for it.

    # Threads suffice, since the compiled loops release the GIL; they also share the table and start at once.
    yield from Parallel(n_jobs=-1, prefer="threads", return_as="generator")(delayed(task)() for task in tasks)


_runner: ContextVar[Runner] = ContextVar("runner", default=_run_on_threads)


@contextmanager
def run_with(runner: Runner) -> Iterator[None]:
    token = _runner.set(runner)
    try:
        yield
    finally:
        _runner.reset(token)


def run_all(
    work: Callable[..., _Result], tasks: Sequence[tuple[Any, ...]], description: str
) -> list[_Result]:
    results = _runner.get()([partial(_unwatched, work, arguments) for arguments in tasks])
    return list(tracked(results, description, len(tasks)))


def _unwatched(work: Callable[..., _Result], arguments: tuple[Any, ...]) -> _Result:
    with watched_by(None):
        return work(*arguments)
