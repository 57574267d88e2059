"""Progress reporting: long-running loops pass their steps through the current watcher, if any."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeAlias, TypeVar

_Step = TypeVar("_Step")

# Given the steps, their description and their number if known, a watcher passes the steps on.
Watcher: TypeAlias = Callable[[Iterable[Any], str, int | None], Iterable[Any]]

_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)
# Not a context variable, since the threads that run folds announce too.
_listeners: list[Callable[[str], None]] = []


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


@contextmanager
def announcing_to(listener: Callable[[str], None]) -> Iterator[None]:
    """The listener hears each text once."""
    _listeners.append(cache(listener))
    try:
        yield
    finally:
        _listeners.pop()


def announce(text: str) -> None:
    """Explains a pause that has no steps."""
    for listener in _listeners:
        listener(text)
