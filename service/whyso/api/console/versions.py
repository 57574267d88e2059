"""What the Versions tab shows: which version has which role, and how that came about."""

from typing import NamedTuple

import msgspec

from whyso.errors import NotFound, Unavailable
from whyso.schema import Json
from whyso.store.repository.directory import ModelDirectory
from whyso.store.repository.history import Deletion, Event, Move, Rollback, Split, Upload
from whyso.store.repository.reference import LIVE
from whyso.store.repository.traffic import Canary, Traffic


class Release(NamedTuple):
    """A change is confirmed against this, and is not sent once this is out of date."""

    versions: list[int]
    live: int | None = None
    shadow: int | None = None
    canary: Canary | None = None
    rollback: int | None = None

    def as_json(self) -> Json:
        fields: Json = msgspec.to_builtins(self._asdict())
        return fields


class VersionsTab(NamedTuple):
    """`lines` is the history, the latest first, each with its time. `problem` says why there is none."""

    release: Release
    lines: list[tuple[str | None, str]]
    uploaded: dict[int, str | None]
    problem: str | None


def versions_tab(directory: ModelDirectory, entry: Json) -> VersionsTab:
    """`entry` is the model's, from the catalog's listing."""
    try:
        events, earlier = directory.history(entry["name"]), directory.live_before(entry["name"])
        problem = None
    except (NotFound, Unavailable) as error:
        events, earlier, problem = [], [], str(error)
    live, traffic = entry["aliases"].get(LIVE), msgspec.convert(entry.get("traffic", {}), Traffic)
    versions = [own["version"] for own in entry["versions"]]
    sound = {own["version"] for own in entry["versions"] if "error" not in own}
    rollback = next((version for version in earlier if version in sound), None)
    return VersionsTab(
        Release(versions, live, traffic.shadow, traffic.canary, rollback),
        [(event.time, _in_words(event)) for event in reversed(events)],
        {event.version: event.time for event in events if isinstance(event, Upload)},
        problem,
    )


def _in_words(event: Event) -> str:
    match event:
        case Upload():
            return f"Version {event.version} was uploaded"
        case Deletion():
            return f"Version {event.version} was deleted"
        case Rollback():
            return f"Rolled back to version {event.version}{_replacing(event)}"
        case Move(version=None):
            return f"The alias {event.alias} was removed from version {event.previous}"
        case Move():
            role = "went live" if event.alias == LIVE else f"became {event.alias}"
            return f"Version {event.version} {role}{_replacing(event)}"
        case Split(traffic=traffic):
            shadow = f"version {traffic.shadow} as the shadow" if traffic.shadow else "no shadow"
            canary = traffic.canary
            share = f"version {canary.version} as a {canary.percent:g}% canary" if canary else "no canary"
            return f"Traffic was set: {shadow}, and {share}"


def _replacing(move: Move) -> str:
    return f", in place of version {move.previous}" if move.previous else ""
