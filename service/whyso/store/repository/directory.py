"""Numbered versions and the aliases that point at them. Conditional writes make concurrent writers safe."""

import re
from collections.abc import Callable, Hashable
from contextlib import suppress

import msgspec

from whyso.errors import Conflict, NotFound, Unavailable, shown, suggestion
from whyso.store.repository.reference import LIVE, SUFFIX, Reference, checked_alias, checked_name, is_name
from whyso.store.repository.storage import Storage

STATE_FILE = "aliases.json"

_VERSION_FILE = re.compile(rf"([1-9][0-9]{{0,17}}){re.escape(SUFFIX)}")


class _State(msgspec.Struct):
    """One file per model, so that moving an alias cannot race with a deletion."""

    aliases: dict[str, int] = {}
    deleted: list[int] = []


_decode_state = msgspec.json.Decoder(_State).decode


class ModelDirectory:
    def __init__(self, storage: Storage) -> None:
        self._storage = storage

    def names(self) -> list[str]:
        """The models that have a version, even a damaged one."""
        return [name for name in sorted(self._storage.folders()) if is_name(name) and self._sizes(name)]

    def versions(self, name: str) -> list[int]:
        deleted = self._state(checked_name(name))[1].deleted
        return sorted(self._sizes(name).keys() - set(deleted))

    def aliases(self, name: str) -> dict[str, int]:
        return self._state(checked_name(name))[1].aliases

    def locate(self, reference: Reference) -> tuple[int, Hashable]:
        """Returns the version that a reference points at, and a stamp that changes if its file does."""
        name, selector = reference
        state = self._state(name)[1]
        version = selector if isinstance(selector, int) else state.aliases.get(selector)
        if version is not None and version not in state.deleted:
            stamp = self._storage.stamp(_file(name, version))
            if stamp is not None:
                return version, stamp
        raise self._not_found(name, selector if version is None else version)

    def read(self, name: str, version: int, *, archived_too: bool = False) -> bytes:
        content = self._storage.read(_file(checked_name(name), version))
        if content is None and archived_too:
            content = self._storage.read(_archived_file(name, version))
        if content is None:
            raise self._not_found(name, version)
        return content

    def add(self, name: str, content: bytes) -> tuple[int, bool]:
        """Stores a verified file as the next version. Returns its number, and whether it is new."""
        checked_name(name)
        while True:
            sizes, (stored, state) = self._sizes(name), self._state(name)
            for version in sorted(sizes.keys() - set(state.deleted)):
                if sizes[version] == len(content) and self._storage.read(_file(name, version)) == content:
                    return version, False
            version = max([0, *sizes, *state.deleted]) + 1
            if self._storage.create(_file(name, version), content):
                if stored is None:
                    self._record_first_version(name)
                if version not in self._state(name)[1].deleted:
                    return version, True
                # Others took this number and deleted it while we were writing.
                self._storage.remove(_file(name, version))

    def _record_first_version(self, name: str) -> None:
        # Only saves readers a listing: `_state` returns the same without the file.
        with suppress(Unavailable):
            self._update(name, lambda state: None)

    def point(self, name: str, alias: str, version: int, *, expected: int | None) -> None:
        """Moves an alias, provided that it still points at `expected` (None: that it does not exist yet)."""

        def change(state: _State) -> None:
            if version in state.deleted or version not in self._sizes(name):
                raise self._not_found(name, version)
            if (present := state.aliases.get(alias)) != expected:
                raise alias_conflict(name, alias, present)
            state.aliases[alias] = version

        checked_alias(alias)
        self._update(name, change)

    def remove_alias(self, name: str, alias: str) -> None:
        def change(state: _State) -> None:
            if state.aliases.pop(alias, None) is None:
                raise self._not_found(name, alias)

        self._update(name, change)

    def delete(self, name: str, version: int) -> None:
        """Archives a version: it is no longer served, but logged decisions still replay."""

        def change(state: _State) -> None:
            if version in state.deleted or version not in self._sizes(name):
                raise self._not_found(name, version)
            if aliases := [alias for alias, target in state.aliases.items() if target == version]:
                raise Conflict(f"{name}@{version} is in use as {', '.join(aliases)}; move that alias first.")
            state.deleted.append(version)

        self._update(name, change)
        self._storage.move(_file(name, version), _archived_file(name, version))

    def _sizes(self, name: str) -> dict[int, int]:
        matches = ((_VERSION_FILE.fullmatch(file), size) for file, size in self._storage.sizes(name).items())
        return {int(match[1]): size for match, size in matches if match}

    def _state(self, name: str) -> tuple[bytes | None, _State]:
        stored = self._storage.read(_state_file(name))
        if stored is None:
            # The first version is live from the moment that it exists, with no second write that could fail.
            versions = self._sizes(name)
            return None, _State({LIVE: min(versions)} if versions else {})
        try:
            return stored, _decode_state(stored)
        except (msgspec.DecodeError, UnicodeError) as error:
            raise Unavailable(f"{_state_file(name)} in the model directory is damaged ({error}).") from None

    def _update(self, name: str, change: Callable[[_State], None]) -> None:
        checked_name(name)
        while True:
            stored, state = self._state(name)
            change(state)
            if self._storage.swap(_state_file(name), stored, msgspec.json.encode(state)):
                return

    def _not_found(self, name: str, selector: int | str) -> NotFound:
        if not self._sizes(name):
            return NotFound(f"There is no model {shown(name)}{suggestion(name, self.names())}.")
        if isinstance(selector, int):
            return NotFound(f"The model {shown(name)} has no version {selector}.")
        return NotFound(f"The model {shown(name)} has no alias {shown(selector)}.")


def alias_conflict(name: str, alias: str, present: int | None) -> Conflict:
    now = "does not exist" if present is None else f"points at version {present}"
    return Conflict(f"{name}@{alias} is not where it was expected: it {now}.")


def _file(name: str, version: int) -> str:
    return f"{name}/{version}{SUFFIX}"


def _archived_file(name: str, version: int) -> str:
    return f"{name}/archive/{version}{SUFFIX}"


def _state_file(name: str) -> str:
    return f"{name}/{STATE_FILE}"
