"""A server's model directory in a bucket: writes go to the bucket, and lookups to a copy that follows it."""

import hashlib
import logging
import os
import sys
import tempfile
import time
from collections.abc import Callable, Hashable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from whyso.errors import NotFound, Unavailable
from whyso.store.repository.bucket import BucketStorage
from whyso.store.repository.directory import ModelDirectory
from whyso.store.repository.mirror import Mirror, make_private
from whyso.store.repository.reference import Reference

_T = TypeVar("_T")

_POLL_SECONDS = 2.0
_TIMEOUT_SECONDS = 5.0
_TICK_SECONDS = 0.05


def directory_in_bucket(location: str) -> ModelDirectory:
    """A command asks the bucket itself. A gevent worker must not: one such call stalls all its requests."""
    bucket = BucketStorage.at(location)
    monkey = sys.modules.get("gevent.monkey")
    if not (monkey and monkey.is_module_patched("socket")):
        return ModelDirectory(bucket)
    digest = hashlib.sha256(bucket.identity.encode()).hexdigest()[:16]
    folder = Path(tempfile.gettempdir(), f"whyso-bucket-{os.geteuid()}-{digest}")
    make_private(folder)
    mirror = Mirror(bucket, folder)
    follower = Follower(mirror.update)
    monkey.get_original("_thread", "start_new_thread")(follower.run, ())
    follower.catch_up(_TIMEOUT_SECONDS)
    return Replica(bucket, mirror, follower)


class Follower:
    """Updates the copy every few seconds, and when asked.

    Greenlets and threads both wait for it, so they share plain attributes, and sleep in place of a lock.
    """

    def __init__(self, update: Callable[[], None]) -> None:
        self.failure: str | None = None
        self._update = update
        self._asked = False
        self._begun = self._finished = 0

    def run(self) -> None:
        while True:
            self._follow()
            due = time.monotonic() + _POLL_SECONDS
            time.sleep(_TICK_SECONDS)
            while not self._asked and time.monotonic() < due:
                time.sleep(_TICK_SECONDS)

    def catch_up(self, patience: float = float("inf")) -> bool:
        """Waits for an update that begins after this call, and tells whether it succeeded in time."""
        awaited, deadline = self._begun + 1, time.monotonic() + patience
        while self._finished < awaited:
            if time.monotonic() > deadline:
                return False
            if self._begun < awaited:
                self._asked = True
            time.sleep(_TICK_SECONDS / 5)
        return self.failure is None

    def _follow(self) -> None:
        self._begun += 1
        self._asked = False
        earlier = self.failure
        try:
            self._update()
        except Exception as error:  # Were this thread to end, the copy would grow stale unnoticed.
            self.failure = str(error)
        else:
            self.failure = None
        self._finished = self._begun
        if bool(earlier) != bool(self.failure):
            logging.getLogger("gunicorn.error").warning(self.failure or "The object store answers again.")


class Replica(ModelDirectory):
    def __init__(self, bucket: BucketStorage, mirror: Mirror, follower: Follower) -> None:
        super().__init__(bucket)
        self._mirror = mirror
        self._follower = follower

    def names(self) -> list[str]:
        return self._mirror.directory().names()

    def versions(self, name: str) -> list[int]:
        return self._mirror.directory().versions(name)

    def aliases(self, name: str) -> dict[str, int]:
        """From the bucket while it answers, since promotions act on these."""
        if not self._mirror.outage:
            with suppress(Unavailable):
                return super().aliases(name)
        return self._mirror.directory().aliases(name)

    def locate(self, reference: Reference) -> tuple[int, Hashable]:
        return self._found(lambda copy: copy.locate(reference))

    def read(self, name: str, version: int, *, archived_too: bool = False) -> bytes:
        if archived_too:
            return super().read(name, version, archived_too=True)
        return self._found(lambda copy: copy.read(name, version))

    def add(self, name: str, content: bytes) -> tuple[int, bool]:
        added = super().add(name, content)
        self._follower.catch_up()
        return added

    def _update(self, name: str, change: Callable[[Any], None]) -> None:
        super()._update(name, change)
        self._follower.catch_up()

    def _found(self, find: Callable[[ModelDirectory], _T]) -> _T:
        """What the copy lacks, another replica may just have added; only a newer copy can tell."""
        try:
            return find(self._mirror.directory())
        except NotFound:
            if self._follower.failure or not self._follower.catch_up(_TIMEOUT_SECONDS):
                raise Unavailable(self._follower.failure or "The object store is slow to answer.") from None
        return find(self._mirror.directory())
