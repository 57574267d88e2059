"""Independent fits, spread over the cores, or over whatever backend joblib was told to use."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from joblib import Parallel, delayed

from whyso.execution.progress import tracked, watched_by

_Result = TypeVar("_Result")


def run_all(
    work: Callable[..., _Result], tasks: Sequence[tuple[Any, ...]], description: str
) -> list[_Result]:
    # Threads suffice, since the compiled loops release the GIL; they also share the table and start at once.
    pool = Parallel(n_jobs=-1, prefer="threads", return_as="generator")
    return list(tracked(pool(delayed(_unwatched)(work, task) for task in tasks), description, len(tasks)))


def _unwatched(work: Callable[..., _Result], arguments: tuple[Any, ...]) -> _Result:
    with watched_by(None):
        return work(*arguments)
