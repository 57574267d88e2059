"""Threads for slow work, so that the event loop stays free for probes and small requests."""

from collections.abc import Callable
from typing import TypeVar

from gevent import monkey
from gevent.threadpool import ThreadPool

T = TypeVar("T")


class WorkQueue:
    """Runs work in order of arrival; on the calling thread where there is no gevent loop."""

    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._pool: ThreadPool | None = None

    def __call__(self, work: Callable[[], T]) -> T:
        if not monkey.is_module_patched("socket"):
            return work()
        if self._pool is None:
            self._pool = ThreadPool(self._threads)
        results: list[T] = []
        errors: list[Exception] = []

        def attempt() -> None:
            # gevent would print an exception that left the thread, with whatever values it quotes.
            try:
                results.append(work())
            except Exception as error:
                errors.append(error)

        self._pool.apply(attempt)
        if errors:
            raise errors.pop()
        return results.pop()
