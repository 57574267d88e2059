"""A model's traffic, looked up cheaply enough for every request."""

from collections.abc import Hashable

from whyso.store.repository.history import aliases_after, traffic_after
from whyso.store.repository.layout import HISTORY_FILE, version_file
from whyso.store.repository.ledger import Ledger
from whyso.store.repository.reference import LIVE
from whyso.store.repository.storage import Storage
from whyso.store.repository.traffic import NO_TRAFFIC, Traffic


class TrafficCache:
    """A lookup costs one `stat`, unless there is a shadow or a canary. It is never stale."""

    def __init__(self, storage: Storage) -> None:
        self._storage = storage
        # By name: the stamp of the history, the traffic that it ends with, and the version that was live.
        self._recorded: dict[str, tuple[Hashable, Traffic, int | None]] = {}

    def get(self, name: str) -> Traffic:
        stamp = self._storage.stamp(f"{name}/{HISTORY_FILE}")
        if stamp is None:
            return NO_TRAFFIC
        recorded = self._recorded.get(name)
        if recorded is None or recorded[0] != stamp:
            events = Ledger(self._storage, name).history().events
            recorded = self._recorded[name] = stamp, traffic_after(events), aliases_after(events).get(LIVE)
        return self._still_in_force(name, *recorded) if recorded[1] else NO_TRAFFIC

    def _still_in_force(self, name: str, stamp: Hashable, traffic: Traffic, live: int | None) -> Traffic:
        """An earlier release, or a hand, may have moved `live` or deleted a version."""
        ledger = Ledger(self._storage, name)
        state = ledger.state()
        if state.aliases.get(LIVE) != live:
            if not state.fault:
                # Otherwise the traffic would resume if `live` were moved back in the same way.
                self._recorded[name] = stamp, NO_TRAFFIC, None
                ledger.record_outside_changes()
            return NO_TRAFFIC

        def exists(version: int) -> bool:
            return version not in state.deleted and bool(self._storage.stamp(version_file(name, version)))

        shadow, canary = traffic.shadow, traffic.canary
        return Traffic(
            shadow if shadow and exists(shadow) else None,
            canary if canary and exists(canary.version) else None,
        )
