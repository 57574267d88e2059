"""Pointing an alias at a version, without breaking those who call the alias today."""

from collections.abc import Iterator

from whyso.errors import Conflict, InvalidModel, NotFound, listed, shown
from whyso.models.base import Model
from whyso.schema import spellings
from whyso.store.repository.directory import ModelDirectory, alias_conflict
from whyso.store.repository.reference import Reference, checked_alias
from whyso.store.repository.stored_model import StoredModel


def promote(
    directory: ModelDirectory,
    name: str,
    alias: str,
    version: int,
    *,
    force: bool = False,
    if_version: int | None = None,
) -> int | None:
    """Returns the version that the alias pointed at before. With `if_version`, that must be the one."""
    checked_alias(alias)
    successor = StoredModel.from_directory(directory, Reference(name, version))
    while True:
        present = directory.aliases(name).get(alias)
        if if_version is not None and present != if_version:
            raise alias_conflict(name, alias, present)
        if present is not None and not force:
            _refuse_breaks(directory, Reference(name, present), successor)
        try:
            directory.point(name, alias, version, expected=present)
        except Conflict:
            continue  # Someone moved the alias meanwhile, so its callers are others now.
        return present


def _refuse_breaks(directory: ModelDirectory, present: Reference, successor: StoredModel) -> None:
    try:
        current = StoredModel.from_directory(directory, present)
    except (InvalidModel, NotFound):
        return  # A version that does not load has no callers left to break.
    if found := list(breaks(current.model, successor.model)):
        summary = "; ".join(message for _, message in found[:3]) + ("; and more" if len(found) > 3 else "")
        raise Conflict(
            f"{successor.label} would break the callers of {present} unless forced: {summary}.",
            [{"feature": feature, "message": message} for feature, message in found[:100]],
        )


def breaks(current: Model, successor: Model) -> Iterator[tuple[str | None, str]]:
    """The ways in which a request that works today would fail, or get an answer of another kind."""
    old, new = current.schema, successor.schema
    if old.target.classes != new.target.classes:
        before, after = (listed(schema.target.classes) or "numbers" for schema in (old, new))
        yield None, f"the classes change from {before} to {after}"
    needed_today = {feature.name: feature for feature in current.encoder.features}
    for feature in successor.encoder.features:
        today, name = needed_today.get(feature.name), shown(feature.name)
        if today is None:
            yield feature.name, f"{name} is newly needed"
        elif today.kind != feature.kind:
            yield feature.name, f"{name} changes from {today.kind} to {feature.kind}"
        elif feature.required and not today.required:
            yield feature.name, f"{name} no longer takes null"
        elif feature.bounds[0] > today.bounds[0] or feature.bounds[1] < today.bounds[1]:
            yield feature.name, f"{name} now takes only numbers {feature.bounds_text}"
        elif today.unseen and today.takes_unseen and not feature.takes_unseen:
            yield feature.name, f"{name} no longer takes unknown categories"
        elif lost := [value for value in today.sentinels.values if value not in feature.sentinels]:
            yield feature.name, f"{name} no longer takes {shown(spellings(lost[0])[0])} as missing"
    for column in sorted(needed_today.keys() - new.known_columns):
        yield column, f"{shown(column)} is no longer a known column"
