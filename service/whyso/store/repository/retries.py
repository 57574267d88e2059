"""Retries of writes. The client must not do so blindly: the first try may have landed, and been undone."""

import random
import time
from collections.abc import Callable
from typing import TypeVar

from whyso.errors import Unavailable

_T = TypeVar("_T")

_PAUSES_SECONDS = (0.05, 0.1, 0.3, 1, 2)
_PATIENCE_SECONDS = 20


class WriteFailed(Unavailable):
    """Another try may succeed."""


def retrying(attempt: Callable[[], _T]) -> _T:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    for pause in _PAUSES_SECONDS:
        try:
            return attempt()
        except WriteFailed:
            if time.monotonic() > deadline:
                raise
        time.sleep(pause * random.uniform(0.5, 1))
    return attempt()
