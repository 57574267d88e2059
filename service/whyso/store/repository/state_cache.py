"""A model's aliases, looked up cheaply enough for every request."""

import time
from collections.abc import Hashable
from typing import NamedTuple

from whyso.store.repository.layout import ALIASES_FILE
from whyso.store.repository.ledger import Ledger, State
from whyso.store.repository.storage import Storage

# The coarsest clock of a file system. Two writes within one of its ticks can leave the same stamp.
_TICK_SECONDS = 2


class _Seen(NamedTuple):
    stamp: Hashable
    since: float
    settled: State | None = None


class StateCache:
    """A lookup costs one `stat`, once the file has been left alone for a tick. It is never stale."""

    def __init__(self, storage: Storage) -> None:
        self._storage = storage
        self._seen: dict[str, _Seen] = {}

    def get(self, name: str) -> State:
        stamp, seen = self._storage.stamp(f"{name}/{ALIASES_FILE}"), self._seen.get(name)
        if seen and seen.stamp == stamp and seen.settled:
            return seen.settled
        now, state = time.monotonic(), Ledger(self._storage, name).state()
        if stamp is None or state.fault:
            self._seen.pop(name, None)
        elif seen is None or seen.stamp != stamp:
            self._seen[name] = _Seen(stamp, now)
        elif now > seen.since + _TICK_SECONDS:
            self._seen[name] = seen._replace(settled=state)
        return state
