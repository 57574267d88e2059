"""Progress reporting: long-running loops pass their steps through the current watcher, if any."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeAlias, TypeVar

_Step = TypeVar("_Step")

# Given the steps, their description and their number if known, a watcher passes the steps on.
Watcher: TypeAlias = Callable[[Iterable[Any], str, int | None], Iterable[Any]]

_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@contextmanager
def watched_by(watcher: Watcher | None) -> Iterator[None]:
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def tracked(steps: Iterable[_Step], description: str, total: int | None = None) -> Iterable[_Step]:
    watcher = _watcher.get()
    return steps if watcher is None else watcher(steps, description, total)
