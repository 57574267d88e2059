"""What a new version would do to those who call the present one."""

from collections.abc import Iterator

from whyso.errors import listed, shown
from whyso.models.base import Model
from whyso.schema import Json, spellings, warning
from whyso.store.repository.stored_model import StoredModel


def warnings(current: StoredModel | None, successor: StoredModel) -> Iterator[Json]:
    if not successor.model.used:
        yield warning("constant", None, f"{successor.label} uses no column, so all records get one answer.")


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
