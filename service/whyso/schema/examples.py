"""Records made up from a schema alone, so that none is a person's row."""

import random
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain

from whyso.errors import InvalidRecords
from whyso.schema.dates import DAY
from whyso.schema.encoder import Encoder
from whyso.schema.features import Feature
from whyso.schema.numbers import plain_number
from whyso.schema.types import Json

_ANY_DATE = 1_704_067_200.0  # 2024-01-01
_TRIALS = 100


def typical_value(feature: Feature) -> str | int | float | None:
    """The median or the commonest category."""
    if feature.numeric:
        return plain_number(typical_number(feature))
    if feature.is_date:
        return feature.decode(feature.profile.median if feature.profile else _ANY_DATE)
    if not feature.values:
        return "any" if feature.open else None
    counts = feature.profile.counts if feature.profile else (1,)
    return feature.values[counts.index(max(counts))]


def typical_number(feature: Feature) -> float:
    """The median, or else zero; or a number nearby, if the feature would not take that one as it is."""
    low, high = feature.bounds
    start = min(max(feature.profile.median if feature.profile else 0.0, low), high)
    tries = range(len(feature.missing) + 1)
    step = min(1.0, (high - low) / (2 * len(tries)))
    nearby = (start + side * count * step for count in tries for side in (1, -1))
    return next((n for n in nearby if low <= n <= high and n not in feature.sentinels.numbers), start)


def example_record(features: Sequence[Feature]) -> Json:
    return {feature.name: typical_value(feature) for feature in features}


def accepted_example(encoder: Encoder) -> Json:
    """The typical record, or if its derived values are refused (as 0 / 0 may be), one with other numbers."""
    rng, example = random.Random(0), example_record(encoder.features)
    numeric = [feature for feature in encoder.features if not feature.categorical]
    others = (example | {own.name: _trial_value(own, rng) for own in numeric} for _ in range(_TRIALS))
    for record in chain([example], others):
        with suppress(InvalidRecords):
            encoder.records([record], "error")
            return record
    return example


def _trial_value(feature: Feature, rng: random.Random) -> str | int | float | None:
    if feature.profile:
        return _any_value(feature, rng)
    step = rng.choice((1, 10, 100, 1000))
    return feature.decode(_ANY_DATE + step * DAY if feature.is_date else typical_number(feature) + step)


def varied_records(features: Sequence[Feature], count: int) -> list[Json]:
    """The example, then records spread over the training ranges, some with nulls. Always the same ones."""
    rng = random.Random(0)
    varied = [{feature.name: _any_value(feature, rng) for feature in features} for _ in range(count - 1)]
    return [example_record(features), *varied]


def _any_value(feature: Feature, rng: random.Random) -> str | int | float | None:
    if not feature.required and rng.random() < 0.1:
        return None
    if feature.numeric and feature.profile:
        return rng.choice((feature.profile.low, *feature.profile.edges, feature.profile.high))
    if feature.is_date and feature.profile:
        return feature.decode(rng.choice((feature.profile.low, feature.profile.high)))
    return rng.choice(feature.values) if feature.values else typical_value(feature)
