"""Numbered versions, the aliases that point at them, and their traffic and history."""

import hashlib
from collections.abc import Hashable, Sequence
from contextlib import suppress

from whyso.errors import Conflict, NotFound, Unavailable, shown, suggestion
from whyso.store.repository import history as past
from whyso.store.repository.history import Deletion, Event, Move, Rollback, Split, Upload
from whyso.store.repository.layout import archive, version_file, version_sizes
from whyso.store.repository.ledger import Decide, History, Ledger, State
from whyso.store.repository.reference import LIVE, Reference, checked_alias, checked_name, is_name
from whyso.store.repository.state_cache import StateCache
from whyso.store.repository.storage import Storage
from whyso.store.repository.traffic import Traffic
from whyso.store.repository.traffic_cache import TrafficCache


class Moved(Conflict):
    """An alias is not where a change expected it."""

    @classmethod
    def check(cls, name: str, alias: str, present: int | None, expected: int | None) -> None:
        if present != expected:
            now = "does not exist" if present is None else f"points at version {present}"
            raise cls(f"{name}@{alias} is not where it was expected: it {now}.")


class ModelDirectory:
    def __init__(self, storage: Storage) -> None:
        self._storage = storage
        self._states = StateCache(storage)
        self._traffic = TrafficCache(storage)

    @property
    def is_open(self) -> bool:
        """False while a first lookup would make the process unsafe to fork."""
        return True

    def check_reached(self) -> None:
        """Raises `Unavailable` if this is a server's copy of a bucket that has never been read."""

    def names(self) -> list[str]:
        """The models that have a version, even a damaged one."""
        return [name for name in sorted(self._storage.folders()) if is_name(name) and self._sizes(name)]

    def versions(self, name: str) -> list[int]:
        return self._versions(name, self._ledger(name).state())

    def ever_stored(self, name: str) -> list[int]:
        """With the archived versions."""
        return sorted(self._sizes(checked_name(name)) | self._sizes(archive(name)))

    def aliases(self, name: str) -> dict[str, int]:
        return self._ledger(name).state().aliases

    def check_exists(self, name: str) -> None:
        if not self._sizes(checked_name(name)):
            raise self._not_found(name, LIVE)

    def check_aliases(self, name: str) -> None:
        """Raises `Unavailable` if nothing says which of several versions is live."""
        self._require_aliases(name, self._ledger(name).state())

    def locate(self, reference: Reference) -> tuple[int, Hashable]:
        """Returns the version that a reference points at, and a stamp that changes if its file does."""
        name, selector = reference
        state = self._states.get(name)
        version = selector if isinstance(selector, int) else state.aliases.get(selector)
        if version is None:
            self._require_aliases(name, state)
        elif version not in state.deleted and (stamp := self._storage.stamp(version_file(name, version))):
            return version, stamp
        elif version != selector and self._sizes(name):
            raise NotFound(
                f"{reference} points at version {version}, but the model has no version {version}; "
                "restore its file, or promote another."
            )
        raise self._not_found(name, selector)

    def read(self, name: str, version: int, *, archived_too: bool = False) -> bytes:
        content = self._storage.read(version_file(checked_name(name), version))
        if content is None and archived_too:
            content = self._storage.read(version_file(archive(name), version))
        if content is None:
            raise self._not_found(name, version)
        return content

    def traffic(self, name: str) -> Traffic:
        """Cheap enough for every request."""
        return self._traffic.get(name)

    def history(self, name: str) -> list[Event]:
        """The oldest event first. A model that was removed still has its history."""
        state, history = self._ledger(name).read()
        if history.fault:
            raise Unavailable(f"{history.fault}. The next upload or promotion starts a new one.")
        if events := past.with_every_upload(history.events, [*self._sizes(name), *state.deleted]):
            return events
        raise self._not_found(name, LIVE)

    def live_before(self, name: str) -> list[int]:
        """The versions that one rollback after another would make live."""
        state, history = self._ledger(name).read()
        others = set(self._versions(name, state)) - {state.aliases.get(LIVE)}
        return [version for version in past.once_live(history.events) if version in others]

    def add(self, name: str, content: bytes) -> tuple[int, bool]:
        """Stores a verified file as the next version. Returns its number, and whether it is new."""
        ledger = self._ledger(name)
        while True:
            # The archive comes after the folder, so that a file on its way there is seen in one of them.
            sizes, archived = self._sizes(name), self._sizes(archive(name))
            state, history = ledger.read()
            present = sorted(sizes.keys() - set(state.deleted))
            for version in present:
                if (
                    sizes[version] == len(content)
                    and self._storage.read(version_file(name, version)) == content
                ):
                    return version, False
            if state.fault and not state.lost:
                # With a second version, the first would no longer be live by itself.
                self._record(name, _sole_version_is_live)
                continue
            named = (version for event in history.events for version in past.versions_named(event))
            version = max([0, *sizes, *archived, *state.deleted, *state.aliases.values(), *named]) + 1
            if version - 1 not in sizes and self._sizes(name) != sizes:
                continue  # The number before ours is another upload's, which may be of the same bytes.
            if not self._storage.create(version_file(name, version), content):
                continue
            if version not in ledger.state().deleted:
                upload = Upload(version, hashlib.sha256(content).hexdigest())
                return version, self._record_upload(name, upload, first=not present)
            # Others took this number and deleted it while we were writing.
            self._storage.remove(version_file(name, version))

    def _record_upload(self, name: str, upload: Upload, *, first: bool) -> bool:
        """Returns False if another writer of the same bytes was quicker."""

        def decide(state: State, history: History) -> list[Event]:
            if any(isinstance(own, Upload) and own.version == upload.version for own in history.events):
                return []
            if first and not state.aliases and not state.fault:  # All earlier versions are deleted.
                return [upload, Move(LIVE, upload.version, None)]
            return [upload, *_sole_version_is_live(state, history)]

        with suppress(Unavailable):  # The version is stored, and its history will only lack the time.
            return bool(self._record(name, decide))
        return True

    def point(self, name: str, alias: str, version: int, *, expected: int | None) -> None:
        """Moves an alias, provided that it still points at `expected` (None: that it does not exist yet)."""
        self._move(name, Move(checked_alias(alias), version, expected))

    def roll_back(self, name: str, version: int, *, expected: int | None) -> None:
        """Moves `live` as `point` does, and keeps later rollbacks from returning to where it was."""
        self._move(name, Rollback(LIVE, version, expected))

    def _move(self, name: str, move: Move) -> None:
        def decide(state: State, _: History) -> list[Event]:
            self._require_version(name, move.version or 0, state)
            Moved.check(name, move.alias, state.aliases.get(move.alias), move.previous)
            return [] if move.version == move.previous else [move]

        self._record(name, decide)

    def split(self, name: str, traffic: Traffic, *, expected: int | None) -> None:
        """Replaces the traffic, provided that `expected` is still live."""

        def decide(state: State, history: History) -> list[Event]:
            Moved.check(name, LIVE, state.aliases.get(LIVE), expected)
            for role, version in traffic.roles:
                self._require_version(name, version, state)
                if version == expected:
                    raise Conflict(f"{name}@{version} is live, so it cannot be the {role} as well.")
            return [] if traffic == past.traffic_after(history.events) else [Split(traffic)]

        self._record(name, decide)

    def remove_alias(self, name: str, alias: str) -> None:
        def decide(state: State, _: History) -> list[Event]:
            self._require_aliases(name, state)
            if alias not in state.aliases:
                raise self._not_found(name, alias)
            return [Move(alias, None, state.aliases[alias])]

        self._record(name, decide)

    def delete(self, name: str, version: int) -> None:
        """Archives a version: it is no longer served, but logged decisions still replay."""

        def decide(state: State, history: History) -> list[Event]:
            self._require_aliases(name, state)
            if version in state.deleted and version in self._sizes(name):
                return []  # An earlier attempt did not get as far as the archive.
            self._require_version(name, version, state)
            if aliases := [alias for alias, target in state.aliases.items() if target == version]:
                raise Conflict(f"{name}@{version} is in use as {', '.join(aliases)}; move that alias first.")
            for role, target in past.traffic_after(history.events).roles:
                if target == version:
                    raise Conflict(f"{name}@{version} is in use as the {role}; end that first.")
            return [Deletion(version)]

        self._record(name, decide)
        self._archive_deleted(name)

    def remove(self, name: str, *, expected: int | None) -> None:
        """Removes every alias and archives every version, provided that `expected` is live."""

        def decide(state: State, _: History) -> list[Event]:
            if not self._sizes(name):
                raise self._not_found(name, LIVE)
            self._require_aliases(name, state)
            live = state.aliases.get(LIVE)
            if live is not None and expected is None:
                raise Conflict(f"{name}@{live} is live. To remove the model anyway, give if_version={live}.")
            Moved.check(name, LIVE, live, expected)
            moves = (Move(alias, None, version) for alias, version in state.aliases.items())
            return [*moves, *map(Deletion, self._versions(name, state))]

        self._record(name, decide)
        self._archive_deleted(name)

    def _archive_deleted(self, name: str) -> None:
        for version in self._sizes(name).keys() & set(self._ledger(name).state().deleted):
            self._storage.move(version_file(name, version), version_file(archive(name), version))

    def _ledger(self, name: str) -> Ledger:
        return Ledger(self._storage, checked_name(name))

    def _record(self, name: str, decide: Decide) -> Sequence[Event]:
        return self._ledger(name).record(decide)

    def _sizes(self, folder: str) -> dict[int, int]:
        return version_sizes(self._storage, folder)

    def _versions(self, name: str, state: State) -> list[int]:
        return sorted(self._sizes(name).keys() - set(state.deleted))

    def _require_version(self, name: str, version: int, state: State) -> None:
        if version in state.deleted or self._storage.stamp(version_file(name, version)) is None:
            raise self._not_found(name, version)

    def _require_aliases(self, name: str, state: State) -> None:
        if state.lost:
            last = past.aliases_after(self._ledger(name).history().events).get(LIVE)
            hint = f" The last that its history shows as live is version {last}." if last else ""
            raise Unavailable(f"{state.fault}, so no version is live until one is promoted.{hint}")

    def _not_found(self, name: str, selector: int | str) -> NotFound:
        if not self._sizes(name):
            return NotFound(f"There is no model {shown(name)}{suggestion(name, self.names())}.")
        if isinstance(selector, int):
            return NotFound(f"The model {shown(name)} has no version {selector}.")
        return NotFound(f"The model {shown(name)} has no alias {shown(selector)}.")


def _sole_version_is_live(state: State, history: History) -> list[Event]:
    """The move that a model's only version makes by itself, if it is not on record yet."""
    live = state.aliases.get(LIVE)
    unrecorded = state.fault and live and past.aliases_after(history.events).get(LIVE) != live
    return [Move(LIVE, live, None)] if unrecorded else []
