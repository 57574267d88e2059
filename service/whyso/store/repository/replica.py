"""A server's model directory in a bucket: writes go to the bucket, and lookups to a local mirror."""

import hashlib
import logging
import os
import tempfile
import time
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from gevent import monkey

from whyso.errors import NotFound, Unavailable
from whyso.store.repository.bucket import BucketStorage
from whyso.store.repository.directory import ModelDirectory
from whyso.store.repository.history import Event
from whyso.store.repository.ledger import Decide
from whyso.store.repository.mirror import Mirror, make_private
from whyso.store.repository.reference import Reference
from whyso.store.repository.traffic import Traffic

_T = TypeVar("_T")

_POLL_SECONDS = 2.0
_TIMEOUT_SECONDS = 5.0
_TICK_SECONDS = 0.05


def mirror_of(bucket: BucketStorage) -> Mirror:
    digest = hashlib.sha256(bucket.identity.encode()).hexdigest()[:16]
    folder = Path(tempfile.gettempdir(), f"whyso-bucket-{os.geteuid()}-{digest}")
    make_private(folder)
    return Mirror(bucket, folder)


def replica_of(bucket: BucketStorage) -> "Replica":
    mirror = mirror_of(bucket)
    return Replica(bucket, mirror, Poller(mirror.update))


class Poller:
    """Updates the mirror every few seconds, and on request.

    Greenlets and threads both wait for it, so they share plain attributes, and poll instead of locking.
    """

    def __init__(self, update: Callable[[], None]) -> None:
        self.failure: str | None = None
        self.running = False
        self._update = update
        self._requested = False
        self._started = self._finished = 0
        self._patient_until = 0.0

    def start(self) -> None:
        """Starts the thread, unless it is running. Waits a while for its first update."""
        if not self.running:
            self._patient_until = time.monotonic() + _TIMEOUT_SECONDS
            self.running = True
            monkey.get_original("_thread", "start_new_thread")(self._run, ())
        while not self._finished and time.monotonic() < self._patient_until:
            time.sleep(_TICK_SECONDS / 5)

    def _run(self) -> None:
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
    """Leaves the bucket alone until its first use, since obstore hangs in a process forked after that."""

    def __init__(self, bucket: BucketStorage, mirror: Mirror, poller: Poller) -> None:
        super().__init__(bucket)
        self._mirror = mirror
        self._poller = poller

    @property
    def is_open(self) -> bool:
        return self._poller.running

    def check_reached(self) -> None:
        self._copy()

    def names(self) -> list[str]:
        return self._copy().names()

    def versions(self, name: str) -> list[int]:
        return self._copy().versions(name)

    def aliases(self, name: str) -> dict[str, int]:
        return self._current(lambda directory: directory.aliases(name))

    def history(self, name: str) -> list[Event]:
        return self._current(lambda directory: directory.history(name))

    def live_before(self, name: str) -> list[int]:
        return self._current(lambda directory: directory.live_before(name))

    def check_exists(self, name: str) -> None:
        self._lookup(lambda copy: copy.check_exists(name))

    def check_aliases(self, name: str) -> None:
        self._copy().check_aliases(name)

    def traffic(self, name: str) -> Traffic:
        return self._copy().traffic(name)

    def locate(self, reference: Reference) -> tuple[int, Hashable]:
        return self._lookup(lambda copy: copy.locate(reference))

    def read(self, name: str, version: int, *, archived_too: bool = False) -> bytes:
        if archived_too:
            return super().read(name, version, archived_too=True)
        return self._lookup(lambda copy: copy.read(name, version))

    def add(self, name: str, content: bytes) -> tuple[int, bool]:
        added = super().add(name, content)
        self._catch_up()
        return added

    def _record(self, name: str, decide: Decide) -> Sequence[Event]:
        events = super()._record(name, decide)
        self._catch_up()
        return events

    def _archive_deleted(self, name: str) -> None:
        super()._archive_deleted(name)
        self._catch_up()

    def _copy(self) -> ModelDirectory:
        self._poller.start()
        return self._mirror.directory()

    def _current(self, read: Callable[[ModelDirectory], _T]) -> _T:
        """Reads from the bucket if it is reachable, since changes are decided on the result."""
        if not self._mirror.outage:
            with suppress(Unavailable):
                return read(ModelDirectory(self._storage))
        return read(self._copy())

    def _catch_up(self) -> None:
        self._poller.start()
        self._poller.catch_up()

    def _lookup(self, find: Callable[[ModelDirectory], _T]) -> _T:
        """On a miss, updates the mirror and retries: another replica may just have added the file."""
        try:
            return find(self._copy())
        except NotFound:
            if self._poller.failure or not self._poller.catch_up(_TIMEOUT_SECONDS):
                raise Unavailable(self._poller.failure or "The object store is slow to answer.") from None
        return find(self._copy())
