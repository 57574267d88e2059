"""How far the inputs have moved from what a model saw in training."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from operator import itemgetter
from typing import Any

import numpy as np

from whyso.schema import Coded, Column, Feature, Floats, Ints, Json, Profile, Schema

MODERATE_SHIFT, LARGE_SHIFT = 0.1, 0.25
FEWEST_TO_JUDGE = 100
# The usual stand-in for an empty bin, whose logarithm would be infinite.
_MIN_SHARE = 1e-4
# After a feature's own bins come these two.
_MISSING, _UNSEEN = -2, -1


class Drift:
    """Counts values into the bins of each feature's training histogram."""

    def __init__(self, schema: Schema) -> None:
        self._profiled = [
            (feature, feature.profile) for feature in schema.inputs if feature.profile and not feature.is_date
        ]
        self._counts = {f.name: np.zeros(len(profile.counts) + 2) for f, profile in self._profiled}

    @staticmethod
    def pooled(parts: Sequence["Drift"]) -> "Drift":
        """The parts are of one schema."""
        whole = copy(parts[0])
        whole._counts = {name: np.sum([own._counts[name] for own in parts], axis=0) for name in whole._counts}
        return whole

    @property
    def features(self) -> list[Feature]:
        return [feature for feature, _ in self._profiled]

    def add(self, column_of: Callable[[Feature], Column]) -> None:
        for feature, profile in self._profiled:
            np.add.at(self._counts[feature.name], _bins(feature, profile, column_of(feature)), 1)

    def add_value(self, feature: Feature, value: object, count: int) -> None:
        assert feature.profile
        self.add_to_bin(feature, _bin(feature, feature.profile, value), count)

    def add_to_bin(self, feature: Feature, place: int, count: int) -> None:
        self._counts[feature.name][place] += count

    def forget_if_only_null(self, features: Iterable[Feature]) -> None:
        for counts in (self._counts[feature.name] for feature in features):
            if counts[_MISSING] == counts.sum():
                counts[_MISSING] = 0

    def indexes(self) -> dict[str, float]:
        """The population stability index of each feature that had any values."""
        return {
            feature.name: stability_index(np.array([*profile.counts, profile.missing, 0.0]), counts)
            for feature, profile in self._profiled
            if (counts := self._counts[feature.name]).any()
        }

    def is_nil(self) -> bool | None:
        """Whether every bin holds as many values as in training. None if no feature had any values."""
        matches = [
            counts.tolist() == [*profile.counts, profile.missing, 0]
            for feature, profile in self._profiled
            if (counts := self._counts[feature.name]).any()
        ]
        return all(matches) if matches else None


def stability_index(expected: Floats, observed: Floats) -> float:
    before, after = (np.maximum(counts / (counts.sum() or 1), _MIN_SHARE) for counts in (expected, observed))
    return float((after - before) @ np.log(after / before))


def shift_word(index: float) -> str:
    """The customary reading of a population stability index."""
    return "large" if index >= LARGE_SHIFT else "moderate" if index >= MODERATE_SHIFT else ""


def shifts(versions: Iterable[Json]) -> dict[str, str]:
    """Each feature's reading over the versions of a monitoring report, the one that moved most first."""
    indexes: dict[str, list[tuple[bool, float]]] = {}
    for entry in versions:
        for name, index in entry["drift"].items():
            indexes.setdefault(name, []).append((entry["decisions"] >= FEWEST_TO_JUDGE, index))
    ranked = sorted(((max(own), name) for name, own in indexes.items()), key=itemgetter(0), reverse=True)
    return {name: shift_word(index) if enough else "" for (enough, index), name in ranked}


def _bins(feature: Feature, profile: Profile, column: Column) -> Ints:
    if isinstance(column, Coded):
        return np.take(_bins(feature, profile, [*column.values, None]), column.codes)
    if isinstance(column, np.ndarray):
        missing = np.isnan(column) | np.isin(column, feature.sentinels.numbers)
        return np.where(missing, _MISSING, np.searchsorted(profile.edges, column))
    return np.array([_bin(feature, profile, value) for value in column], dtype=np.int64)


def _bin(feature: Feature, profile: Profile, value: Any) -> int:
    if value is None or value in feature.sentinels:
        return _MISSING
    if feature.numeric:
        return bisect_left(profile.edges, value) if type(value) in (int, float) else _UNSEEN
    code = feature.vocabulary.find(value)
    return _UNSEEN if code is None else code
