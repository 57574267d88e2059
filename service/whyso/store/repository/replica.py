"""A server's model directory in a bucket: writes go to the bucket, and lookups to a local mirror."""

import hashlib
import logging
import os
import sys
import tempfile
import time
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from whyso.errors import NotFound, Unavailable
from whyso.store.repository.bucket import BucketStorage
from whyso.store.repository.directory import ModelDirectory
from whyso.store.repository.history import Event
from whyso.store.repository.ledger import History, State
from whyso.store.repository.mirror import Mirror, make_private
from whyso.store.repository.reference import Reference
from whyso.store.repository.traffic import Traffic

_T = TypeVar("_T")

_POLL_SECONDS = 2.0
_TIMEOUT_SECONDS = 5.0
_TICK_SECONDS = 0.05


def directory_in_bucket(location: str) -> ModelDirectory:
    """Commands call the bucket directly. A gevent worker must not: the call blocks all its requests."""
    bucket = BucketStorage.at(location)
    monkey = sys.modules.get("gevent.monkey")
    if not (monkey and monkey.is_module_patched("socket")):
        return ModelDirectory(bucket)
    digest = hashlib.sha256(bucket.identity.encode()).hexdigest()[:16]
    folder = Path(tempfile.gettempdir(), f"whyso-bucket-{os.geteuid()}-{digest}")
    make_private(folder)
    mirror = Mirror(bucket, folder)
    poller = Poller(mirror.update)
    monkey.get_original("_thread", "start_new_thread")(poller.run, ())
    poller.catch_up(_TIMEOUT_SECONDS)
    return Replica(bucket, mirror, poller)


class Poller:
    """Updates the mirror every few seconds, and on request.

    Greenlets and threads both wait for it, so they share plain attributes, and poll instead of locking.
    """

    def __init__(self, update: Callable[[], None]) -> None:
        self.failure: str | None = None
        self._update = update
        self._requested = False
        self._started = self._finished = 0

    def run(self) -> None:
        while True:
            self._poll()
            due = time.monotonic() + _POLL_SECONDS
            time.sleep(_TICK_SECONDS)
            while not self._requested and time.monotonic() < due:
                time.sleep(_TICK_SECONDS)

    def catch_up(self, timeout: float = float("inf")) -> bool:
        """Waits for an update that begins after this call, and returns whether it succeeded in time."""
        awaited, deadline = self._started + 1, time.monotonic() + timeout
        while self._finished < awaited:
            if time.monotonic() > deadline:
                return False
            if self._started < awaited:
                self._requested = True
            time.sleep(_TICK_SECONDS / 5)
        return self.failure is None

    def _poll(self) -> None:
        self._started += 1
        self._requested = False
        previous = self.failure
        try:
            self._update()
        except Exception as error:  # If this thread died, the mirror would go stale unnoticed.
            self.failure = str(error)
        else:
            self.failure = None
        self._finished = self._started
        if bool(previous) != bool(self.failure):
            logging.getLogger("gunicorn.error").warning(self.failure or "The object store answers again.")


class Replica(ModelDirectory):
    def __init__(self, bucket: BucketStorage, mirror: Mirror, poller: Poller) -> None:
        super().__init__(bucket)
        self._mirror = mirror
        self._poller = poller

    def names(self) -> list[str]:
        return self._mirror.directory().names()

    def versions(self, name: str) -> list[int]:
        return self._mirror.directory().versions(name)

    def aliases(self, name: str) -> dict[str, int]:
        """Reads from the bucket if it is reachable, since promotions depend on current aliases."""
        if not self._mirror.outage:
            with suppress(Unavailable):
                return super().aliases(name)
        return self._mirror.directory().aliases(name)

    def check_exists(self, name: str) -> None:
        self._lookup(lambda copy: copy.check_exists(name))

    def check_aliases(self, name: str) -> None:
        self._mirror.directory().check_aliases(name)

    def traffic(self, name: str) -> Traffic:
        return self._mirror.directory().traffic(name)

    def history(self, name: str) -> list[Event]:
        if not self._mirror.outage:
            with suppress(Unavailable):
                return super().history(name)
        return self._mirror.directory().history(name)

    def locate(self, reference: Reference) -> tuple[int, Hashable]:
        return self._lookup(lambda copy: copy.locate(reference))

    def read(self, name: str, version: int, *, archived_too: bool = False) -> bytes:
        if archived_too:
            return super().read(name, version, archived_too=True)
        return self._lookup(lambda copy: copy.read(name, version))

    def add(self, name: str, content: bytes) -> tuple[int, bool]:
        added = super().add(name, content)
        self._poller.catch_up()
        return added

    def _record(self, name: str, decide: Callable[[State, History], Sequence[Event]]) -> Sequence[Event]:
        events = super()._record(name, decide)
        self._poller.catch_up()
        return events

    def _archive_deleted(self, name: str) -> None:
        super()._archive_deleted(name)
        self._poller.catch_up()

    def _lookup(self, find: Callable[[ModelDirectory], _T]) -> _T:
        """On a miss, updates the mirror and retries: another replica may just have added the file."""
        try:
            return find(self._mirror.directory())
        except NotFound:
            if self._poller.failure or not self._poller.catch_up(_TIMEOUT_SECONDS):
                raise Unavailable(self._poller.failure or "The object store is slow to answer.") from None
        return find(self._mirror.directory())
