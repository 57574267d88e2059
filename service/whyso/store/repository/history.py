"""What has happened to a model, and what follows from it: its traffic, and where a rollback leads."""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

import msgspec

from whyso.schema import Json
from whyso.store.repository.reference import LIVE
from whyso.store.repository.traffic import NO_TRAFFIC, Traffic


class _Event(msgspec.Struct, frozen=True, kw_only=True, tag_field="event"):
    """`change` identifies the write that recorded it. What an earlier release or a hand did has no time."""

    time: str | None = None
    change: str | None = None


class Upload(_Event, frozen=True, tag="upload"):
    version: int
    sha256: str | None = None


class Move(_Event, frozen=True, tag="alias"):
    """None stands for an alias that does not exist."""

    alias: str
    version: int | None
    previous: int | None


class Rollback(Move, frozen=True, tag="rollback"):
    pass


class Deletion(_Event, frozen=True, tag="delete"):
    version: int


class Split(_Event, frozen=True, tag="traffic"):
    traffic: Traffic


Event: TypeAlias = Upload | Move | Rollback | Deletion | Split


def as_json(event: Event) -> Json:
    fields: Json = msgspec.to_builtins(event)
    del fields["change"]
    return {"time": fields.pop("time"), **fields}


def aliases_after(events: Iterable[Event], start: dict[str, int] | None = None) -> dict[str, int]:
    moved = {event.alias: event.version for event in events if isinstance(event, Move)}
    return {alias: version for alias, version in {**(start or {}), **moved}.items() if version is not None}


def traffic_after(events: Sequence[Event]) -> Traffic:
    for event in reversed(events):
        if isinstance(event, Split):
            return event.traffic
        if isinstance(event, Move) and event.alias == LIVE:
            break
    return NO_TRAFFIC


def once_live(events: Iterable[Event]) -> list[int]:
    """The versions that have been live and were not rolled back since, the latest first."""
    versions: list[int] = []
    for event in events:
        if isinstance(event, Rollback) and event.version in versions:
            del versions[: versions.index(event.version)]
        elif isinstance(event, Move) and event.alias == LIVE:
            latest = filter(None, (event.version, event.previous))
            versions = list(dict.fromkeys([*latest, *versions]))
    return versions


def versions_named(event: Event) -> list[int]:
    if isinstance(event, Split):
        return [version for _, version in event.traffic.roles]
    return list(filter(None, (event.version, event.previous if isinstance(event, Move) else None)))


def with_every_upload(events: Sequence[Event], versions: Iterable[int]) -> list[Event]:
    """Adds the versions that came unrecorded, each before the first event that shows it to be there."""
    recorded = {event.version for event in events if isinstance(event, Upload)}
    unrecorded = sorted(set(versions) - recorded, reverse=True)
    whole: list[Event] = []
    for event in events:
        while unrecorded and unrecorded[-1] <= max(versions_named(event), default=0):
            whole.append(Upload(unrecorded.pop()))
        whole.append(event)
    return [*whole, *map(Upload, reversed(unrecorded))]
