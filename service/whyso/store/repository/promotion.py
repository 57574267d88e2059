"""Changing which version answers, without breaking those who call the model today.

Each function returns the reply that the API and the command line give.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeAlias

import msgspec
from msgspec import UNSET, UnsetType

from whyso.errors import BreaksCallers, Conflict, InvalidModel, NotFound, Unavailable
from whyso.schema import Json, warning
from whyso.store.repository import guard
from whyso.store.repository.directory import ModelDirectory, Moved
from whyso.store.repository.history import traffic_after
from whyso.store.repository.reference import LIVE, Reference, checked_alias
from whyso.store.repository.stored_model import StoredModel
from whyso.store.repository.traffic import Traffic

# The version at which an alias must point. None: it must not exist. UNSET: any will do.
Expected: TypeAlias = int | UnsetType | None


def promote(
    directory: ModelDirectory,
    name: str,
    alias: str,
    version: int,
    *,
    force: bool = False,
    if_version: Expected = UNSET,
) -> Json:
    checked_alias(alias)
    successor = StoredModel.from_directory(directory, Reference(name, version))

    def attempt(present: int | None) -> Json:
        warnings = _review(directory, present, successor, force=force)
        directory.point(name, alias, version, expected=present)
        return _reply({"name": name, "alias": alias, "version": version, "previous": present}, warnings)

    return _from_present(directory, name, alias, if_version, attempt)


def roll_back(directory: ModelDirectory, name: str, *, if_version: Expected = UNSET) -> Json:
    """Makes the version live that was so before. Breaks are only warned of, since this is for incidents."""
    directory.check_exists(name)
    directory.check_aliases(name)

    def attempt(live: int | None) -> Json:
        earlier, warnings = _live_before(directory, name)
        assert earlier.version is not None
        warnings += _review(directory, live, earlier, force=True)
        try:
            directory.roll_back(name, earlier.version, expected=live)
        except NotFound as error:  # It was deleted meanwhile, so the rollback leads elsewhere.
            raise Moved(str(error)) from None
        return _reply({"name": name, "alias": LIVE, "version": earlier.version, "previous": live}, warnings)

    return _from_present(directory, name, LIVE, if_version, attempt)


def split_traffic(directory: ModelDirectory, name: str, traffic: Traffic, *, force: bool = False) -> Json:
    """A new canary passes the guard of a promotion. A shadow breaks nobody, so it only gets warnings."""
    directory.check_exists(name)
    loaded = {own: StoredModel.from_directory(directory, Reference(name, own)) for _, own in traffic.roles}

    def attempt(live: int | None) -> Json:
        if traffic and live is None:
            raise Conflict(f"No version of {name} is live, so it has no traffic to share; promote one first.")
        newcomers = set(traffic.roles)
        with suppress(Unavailable):  # From the history, since a replica's `traffic` may lag.
            newcomers -= set(traffic_after(directory.history(name)).roles)
        warnings: list[Json] = []
        for version, stored in loaded.items():
            warnings += _review(directory, live, stored, force=force or ("canary", version) not in newcomers)
        directory.split(name, traffic, expected=live)
        return _reply(msgspec.to_builtins(traffic), warnings)

    return _from_present(directory, name, LIVE, UNSET, attempt)


def _from_present(
    directory: ModelDirectory,
    name: str,
    alias: str,
    expected: Expected,
    attempt: Callable[[int | None], Json],
) -> Json:
    """Starts again if someone moves the alias meanwhile, since its callers are then others."""
    while True:
        present = directory.aliases(name).get(alias)
        if expected is not UNSET:
            Moved.check(name, alias, present, expected)
        with suppress(Moved):
            return attempt(present)


def _live_before(directory: ModelDirectory, name: str) -> tuple[StoredModel, list[Json]]:
    """The latest that loads, and a warning for each that does not."""
    skipped: list[Json] = []
    for version in directory.live_before(name):
        try:
            return StoredModel.from_directory(directory, Reference(name, version)), skipped
        except (InvalidModel, NotFound) as error:
            skipped.append(warning("skipped_version", None, str(error)))
    directory.history(name)  # If it is damaged, that is the cause.
    causes = "".join(f" {own['message']}" for own in skipped)
    raise Conflict(
        f"The history of {name} shows no earlier live version to roll back to.{causes} "
        f"To choose one: whyso promote {name}@VERSION"
    )


def _review(
    directory: ModelDirectory, present: int | None, successor: StoredModel, *, force: bool
) -> list[Json]:
    """Refuses breaks unless forced, and returns the warnings."""
    current = None
    if present is not None:
        with suppress(InvalidModel, NotFound):  # A version that does not load has no callers left to break.
            current = StoredModel.from_directory(directory, Reference(successor.name, present))
    warnings = list(guard.warnings(current, successor))
    if current is None:
        return warnings
    breaks = list(guard.breaks(current.model, successor.model))
    if breaks and not force:
        raise BreaksCallers(
            f"{successor.label} would break the callers of {current.label}: "
            f"{'; '.join(message for _, message in breaks)}. "
            'To go ahead anyway, add --force ("force": true over HTTP).',
            [{"feature": feature, "message": message} for feature, message in breaks],
            warnings,
        )
    return warnings + [
        warning("breaks_callers", feature, f"In {successor.label}, {message}.") for feature, message in breaks
    ]


def _reply(fields: Json, warnings: list[Json]) -> Json:
    return fields | {"warnings": warnings} if warnings else fields
