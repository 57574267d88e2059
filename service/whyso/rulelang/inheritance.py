"""The columns that a policy inherits from its models. Each model's limits hold for the policy too."""

from collections.abc import Sequence
from dataclasses import replace

from whyso.errors import InvalidInput, shown
from whyso.models.policy.held import HeldModel
from whyso.schema import Feature
from whyso.schema.features import KIND_WORDS


def inherited(models: Sequence[HeldModel]) -> dict[str, Feature]:
    """Each input of any model, without what refers to that model's positive class."""
    features: dict[str, Feature] = {}
    origins: dict[str, str] = {}
    for held in models:
        for own in held.model.encoder.features:
            origin = origins.setdefault(own.name, held.label)
            earlier = features.get(own.name)
            features[own.name] = _merged(earlier, own, origin, held.label) if earlier else without_risk(own)
    # A model that passes a column over asks only for its kind.
    for held in models:
        for own in held.model.schema.inputs:
            origin = origins.setdefault(own.name, held.label)
            _check_kind(features.setdefault(own.name, without_risk(own)), own, origin, held.label)
    return {own.name: features[own.name] for held in models for own in held.model.schema.inputs}


def without_risk(feature: Feature) -> Feature:
    return replace(feature, monotone=None, bins=(), code=None, reason=None)


def narrowed(feature: Feature, stated: Feature) -> Feature:
    """An inherited feature, with what the policy's own spec or flags add. They cannot loosen it."""
    origins = "its model", "the policy"
    _check_kind(feature, stated, *origins)
    (low, high), (least, most) = feature.bounds, stated.bounds
    if (stated.min is not None and least < low) or (stated.max is not None and most > high):
        raise _conflict(feature, f"takes numbers {feature.bounds_text}", stated.bounds_text, *origins)
    if feature.missing and stated.missing:
        _check_sentinels(feature, stated, *origins)
    values = tuple(value for value in feature.values if value not in stated.sentinels)
    tightest = _tightest(feature, stated, *origins)
    return replace(
        tightest if values == feature.values else replace(tightest, values=values, profile=None),
        label=stated.label or feature.label,
        missing=feature.missing or stated.missing,
        unseen=stated.unseen or feature.unseen,
    )


def with_values(feature: Feature, values: Sequence[str]) -> Feature:
    """With those of the categories that it lacks, which training never saw."""
    added = tuple(value for value in dict.fromkeys(values) if value not in feature.vocabulary.exact)
    profile = feature.profile and replace(feature.profile, counts=feature.profile.counts + (0,) * len(added))
    return replace(feature, values=feature.values + added, profile=profile)


def _merged(first: Feature, second: Feature, *origins: str) -> Feature:
    _check_kind(first, second, *origins)
    _check_sentinels(first, second, *origins)
    closed = [own for own in (first, second) if not own.open]
    if len({own.unseen for own in closed} - {None}) > 1:
        raise _conflict(first, f'has unseen = "{first.unseen}"', f'"{second.unseen}"', *origins)
    merged = replace(
        _tightest(first, second, *origins),
        open=not closed,
        label=first.label or second.label,
        unseen=next((own.unseen for own in closed if own.unseen), None),
    )
    return with_values(merged, [value for value in second.values if first.vocabulary.find(value) is None])


def _tightest(first: Feature, second: Feature, *origins: str) -> Feature:
    if first.bounds[0] > second.bounds[1] or second.bounds[0] > first.bounds[1]:
        raise _conflict(first, f"takes numbers {first.bounds_text}", second.bounds_text, *origins)
    neither_way = {first.change, second.change} == {"up", "down"}
    return replace(
        first,
        required=first.required or second.required,
        min=max((own.min for own in (first, second) if own.min is not None), default=None),
        max=min((own.max for own in (first, second) if own.max is not None), default=None),
        fixed=first.fixed or second.fixed or neither_way,
        change=None if neither_way else first.change or second.change,
    )


def _check_kind(first: Feature, second: Feature, *origins: str) -> None:
    if first.kind != second.kind:
        raise _conflict(first, f"holds {KIND_WORDS[first.kind]}", KIND_WORDS[second.kind], *origins)


def _check_sentinels(first: Feature, second: Feature, *origins: str) -> None:
    if set(first.sentinels.values) != set(second.sentinels.values):
        ours, theirs = (own.missing_text or "only null" for own in (first, second))
        raise _conflict(first, f"takes {ours} as missing", theirs, *origins)


def _conflict(feature: Feature, ours: str, theirs: str, *origins: str) -> InvalidInput:
    first, second = origins
    return InvalidInput(
        f"The column {shown(feature.name)} is in conflict: it {ours} in {first}, but {theirs} in {second}."
    )
