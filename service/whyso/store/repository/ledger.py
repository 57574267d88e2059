"""A model's aliases and history: two files that change as one, by conditional writes alone.

`aliases.json` decides what is served, and earlier releases and people write it too. So a writer announces its
events as pending in `history.json`, writes the aliases, and then confirms the events. Pending events count as
soon as the aliases show them, so a writer may die at any step. Other writers wait for them, but not for long.
"""

import codecs
import hashlib
import random
import secrets
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from typing import Annotated, TypeAlias

import msgspec

from whyso.errors import Unavailable
from whyso.store.repository.history import Deletion, Event, Move, aliases_after
from whyso.store.repository.layout import ALIASES_FILE, HISTORY_FILE, archive, version_sizes
from whyso.store.repository.reference import LIVE
from whyso.store.repository.retries import retrying
from whyso.store.repository.storage import Storage

_PENDING_SECONDS = 5.0
_CONTENTION_SECONDS = 60.0

_Version: TypeAlias = Annotated[int, msgspec.Meta(ge=0, lt=10**18)]


class _Aliases(msgspec.Struct):
    """Earlier releases drop any other key when they write the file."""

    aliases: dict[str, _Version] = {}
    deleted: list[_Version] = []


class _History(msgspec.Struct):
    events: list[Event] = []
    pending: list[Event] = []


_decode_aliases = msgspec.json.Decoder(_Aliases).decode
_decode_history = msgspec.json.Decoder(_History).decode


@dataclass(slots=True)
class State:
    """`fault` says why `aliases.json` is of no use. If it is missing or empty, a sole version is live."""

    stored: bytes | None
    aliases: dict[str, int]
    deleted: list[int]
    fault: str | None = None

    @property
    def lost(self) -> bool:
        return bool(self.fault and not self.aliases)

    def shows(self, event: Event) -> bool:
        if isinstance(event, Move):
            return self.aliases.get(event.alias) == event.version
        return not isinstance(event, Deletion) or event.version in self.deleted


@dataclass(slots=True)
class History:
    stored: bytes | None
    events: list[Event]
    pending: list[Event]
    fault: str | None = None

    def in_step_with(self, state: State) -> "History":
        """Confirms the pending events that have happened, and adds the changes that nobody recorded."""
        events, pending = self.events, self.pending
        if all(map(state.shows, pending)):
            events, pending = [*events, *pending], []
        if not state.fault:
            known = aliases_after(events)
            moved = sorted({alias for alias, _ in known.items() ^ state.aliases.items()})
            events = [*events, *(Move(alias, state.aliases.get(alias), known.get(alias)) for alias in moved)]
            recorded = {event.version for event in events if isinstance(event, Deletion)}
            events += [Deletion(version) for version in state.deleted if version not in recorded]
        return replace(self, events=events, pending=pending)


Decide: TypeAlias = Callable[[State, History], Sequence[Event]]


class Ledger:
    def __init__(self, storage: Storage, name: str) -> None:
        self._storage = storage
        self._name = name

    def state(self) -> State:
        stored = self._storage.read(f"{self._name}/{ALIASES_FILE}")
        try:
            if stored is not None:
                decoded = _decode_aliases(stored.removeprefix(codecs.BOM_UTF8))
                return State(stored, decoded.aliases, decoded.deleted)
            fault = "is missing"
        except (msgspec.DecodeError, UnicodeError) as error:
            fault = f"is damaged ({error})" if stored else "is empty"
        versions = version_sizes(self._storage, self._name)
        if len(versions) > 1 and self._storage.read(f"{self._name}/{ALIASES_FILE}") != stored:
            return self.state()  # A second upload wrote the file between our read and our listing.
        aliases = {LIVE: min(versions)} if len(versions) == 1 and not stored else {}
        return State(stored, aliases, [], self._about(ALIASES_FILE, fault) if versions else None)

    def history(self) -> History:
        """As it is stored. A damaged file counts as empty, so that it stops no request and no promotion."""
        stored = self._storage.read(f"{self._name}/{HISTORY_FILE}")
        try:
            decoded = _History() if stored is None else _decode_history(stored.removeprefix(codecs.BOM_UTF8))
        except (msgspec.DecodeError, UnicodeError) as error:
            return History(stored, [], [], self._about(HISTORY_FILE, f"is damaged ({error})"))
        return History(stored, decoded.events, decoded.pending)

    def read(self) -> tuple[State, History]:
        # The history comes first: a write that depends on it then fails if anything has happened since.
        history, state = self.history(), self.state()
        return state, history.in_step_with(state)

    def record(self, decide: Decide) -> Sequence[Event]:
        """Makes the events happen that `decide` returns. It is asked again if another writer comes first."""
        return retrying(partial(self._record, decide, secrets.token_hex(8)))

    def _record(self, decide: Decide, change: str) -> Sequence[Event]:
        deadline = time.monotonic() + _CONTENTION_SECONDS
        first_seen: dict[str | None, float] = {}
        while (now := time.monotonic()) < deadline:
            state, history = self.read()
            # A write that seemed to fail has landed if only its reply was lost.
            if landed := [event for event in history.events if event.change == change]:
                return landed
            writer = history.pending[0].change if history.pending else change
            if writer == change or now > first_seen.setdefault(writer, now) + _PENDING_SECONDS:
                moment = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
                events = [
                    msgspec.structs.replace(event, time=moment, change=change)
                    for event in decide(state, history)
                ]
                if self._write(state, history, events):
                    return events
            time.sleep(random.uniform(0.005, 0.1))
        raise Unavailable(f"Too many others are changing {self._name} at once; try again.")

    def record_outside_changes(self) -> None:
        """Tries once and never fails, since a server may be answering a request, or may not write."""
        with suppress(Unavailable):
            stored = self.history()
            history = stored.in_step_with(self.state())
            if not stored.pending and not stored.fault and history.events != stored.events:
                self._swap(HISTORY_FILE, stored.stored, _History(history.events))

    def _write(self, state: State, history: History, events: list[Event]) -> bool:
        deleted = [event.version for event in events if isinstance(event, Deletion)]
        after = _Aliases(aliases_after(events, state.aliases), [*state.deleted, *deleted])
        if history.fault:
            self._keep_damaged(HISTORY_FILE, history.stored)
        if after == _Aliases(state.aliases, state.deleted) and (state.lost or not state.fault):
            confirmed = _History([*history.events, *events])
            unchanged = history.stored == msgspec.json.encode(confirmed)
            return unchanged or self._swap(HISTORY_FILE, history.stored, confirmed)
        if state.fault:
            self._keep_damaged(ALIASES_FILE, state.stored)
        announced = _History(history.events, events)
        if not self._swap(HISTORY_FILE, history.stored, announced):
            return False
        try:
            written = self._swap(ALIASES_FILE, state.stored, after)
        except Unavailable:
            with suppress(Unavailable):
                self._conclude(announced, all(map(self.state().shows, events)))
            raise
        self._conclude(announced, written)
        return written

    def _conclude(self, announced: _History, happened: bool) -> None:
        events = [*announced.events, *announced.pending] if happened else announced.events
        with suppress(Unavailable):  # The next writer will do it.
            retrying(partial(self._swap, HISTORY_FILE, msgspec.json.encode(announced), _History(events)))

    def _swap(self, file: str, old: bytes | None, new: _Aliases | _History) -> bool:
        return self._storage.swap(f"{self._name}/{file}", old, msgspec.json.encode(new))

    def _keep_damaged(self, file: str, content: bytes | None) -> None:
        if content:
            digest = hashlib.sha256(content).hexdigest()[:12]
            self._storage.create(f"{archive(self._name)}/damaged-{digest}-{file}", content)

    def _about(self, file: str, fault: str) -> str:
        return f"{self._name}/{file} in the model directory {fault}"
