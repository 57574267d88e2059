"""A shared stock of memory or time, which refuses rather than queues."""

import threading

from whyso.errors import Unavailable


class Quota:
    def __init__(self, total: float, what: str) -> None:
        self._left = total
        self._what = what
        self._lock = threading.Lock()

    def take(self, amount: float) -> None:
        with self._lock:
            if amount > self._left:
                raise Unavailable(f"The server is busy with {self._what}; try again shortly.")
            self._left -= amount

    def give_back(self, amount: float) -> None:
        with self._lock:
            self._left += amount
