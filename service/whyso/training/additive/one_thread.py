"""Keeps matrix products on one thread. Small ones lose more to overhead than further threads gain, and their
rounding would depend on the number of threads."""

import functools
import threading
from contextlib import ContextDecorator, ExitStack

from threadpoolctl import ThreadpoolController

_libraries = functools.cache(ThreadpoolController)


class _OneThread(ContextDecorator):
    """The setting is the whole process's, so among folds that overlap, the last to finish restores it."""

    def __init__(self) -> None:
        self._lock, self._limit, self._users = threading.Lock(), ExitStack(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._limit.enter_context(_libraries().limit(limits=1, user_api="blas"))
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limit.close()


on_one_thread = _OneThread()
