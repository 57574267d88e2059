"""Restates a library's splits as tests of the raw columns, with its own rounding and routing of nulls."""

from typing import NamedTuple

import numpy as np

from whyso.importers.ensembles.fitted import Fitted, FittedTree
from whyso.importers.original import Original
from whyso.importers.thresholds import raw_thresholds, unrounded
from whyso.schema import Floats, Ints, Mask


class Splits(NamedTuple):
    """As in `FittedTree`, but over splits alone."""

    columns: Ints
    limits: Floats
    null_left: Mask
    takes_blank: Mask
    heavier_left: Mask
    listed: list[tuple[int, ...]] | None

    @classmethod
    def of(cls, nodes: FittedTree, splits: Ints, left_shares: Floats) -> "Splits":
        listed = [tuple(nodes.listed.get(node, ())) for node in splits.tolist()] if nodes.listed else None
        flags = nodes.null_left[splits], np.asarray(nodes.takes_blank)[splits], left_shares >= 0.5
        return cls(nodes.column[splits], nodes.limit[splits], *flags, listed)

    def take(self, chosen: Ints) -> "Splits":
        listed = self.listed and [self.listed[place] for place in chosen.tolist()]
        flags = self.null_left[chosen], self.takes_blank[chosen], self.heavier_left[chosen]
        return Splits(self.columns[chosen], self.limits[chosen], *flags, listed)


class Tests(NamedTuple):
    """As in `Ensemble`, but each test has its own `routes`, which are empty for a number."""

    columns: Ints
    thresholds: Floats
    null_right: Mask
    bands: Floats
    routes: list[Mask]


def restated(original: Original, fitted: Fitted, splits: Splits) -> tuple[Tests, Ints]:
    """The distinct tests, and each split's place among them."""
    features = original.schema.features
    required = np.array([feature.required for feature in features])[original.sources[splits.columns]]
    splits, places = _distinct(splits._replace(heavier_left=splits.heavier_left & required))
    splits = splits._replace(limits=unrounded(splits.limits, fitted.rounded))
    positions, count, blank = original.sources[splits.columns], len(splits.columns), _blank(original, fitted)
    # Where the original refuses a null, only a category that counts as "other" can come its way.
    null_right, routes = ~splits.heavier_left, [np.zeros(0, dtype=bool)] * count
    by_code = original.inputs_by_code()
    for position in np.unique(positions).tolist():
        feature, own = features[position], np.flatnonzero(positions == position)
        seen = by_code[[*range(feature.code_count), -1]][:, splits.columns[own]]
        right = ~_go_left(fitted, splits.take(own), seen, blank)
        if not feature.required:
            null_right[own] = right[-1]
        for test, route in zip(own.tolist(), right[: feature.code_count].T, strict=True):
            routes[test] = route
    numeric = np.flatnonzero(np.array([feature.numeric for feature in features])[positions])
    thresholds, bands = np.zeros(count), np.zeros((count, 2))
    thresholds[numeric], bands[numeric] = _numeric_tests(original, splits.take(numeric), blank)
    return Tests(splits.columns, thresholds, null_right, bands, routes), places


def _distinct(splits: Splits) -> tuple[Splits, Ints]:
    numbers: dict[tuple[int, ...], int] = {}
    lists = [numbers.setdefault(own, len(numbers)) for own in splits.listed or ()]
    keys = np.column_stack([*splits[:-1], *[lists] * bool(lists)])
    _, firsts, places = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    return splits.take(firsts), places.ravel()


def _blank(original: Original, fitted: Fitted) -> Floats | None:
    """The inputs over the first number and up to the second count as null."""
    if fitted.sparse_is_null and original.sparse:
        return np.array([np.nextafter(0, -1), 0])
    if np.isnan(fitted.blank):
        return None
    return unrounded(np.array([np.nextafter(fitted.blank, -np.inf), fitted.blank]), fitted.rounded)


def _go_left(fitted: Fitted, splits: Splits, seen: Floats, blank: Floats | None) -> Mask:
    """[value, split], from the estimator's inputs. A native category comes as its place."""
    left, null = seen <= splits.limits, np.isnan(seen)
    for split, listed in enumerate(splits.listed or ()):
        if (categories := fitted.native.values.get(splits.columns.item(split))) is not None:
            left[:, split] = np.isin(seen[:, split], listed) == fitted.listed_go_left
            null[:, split] |= fitted.unknown_is_null & (seen[:, split] == len(categories))
    if blank is not None:
        null |= splits.takes_blank & (blank[0] < seen) & (seen <= blank[1])
    return np.where(null, splits.null_left, left)


def _numeric_tests(original: Original, splits: Splits, blank: Floats | None) -> tuple[Floats, Floats]:
    """The thresholds, and the bands: the blank numbers that a threshold alone would send the wrong way."""
    thresholds = raw_thresholds(original, splits.columns, splits.limits)
    bands = np.zeros((len(thresholds), 2))
    if blank is not None and splits.takes_blank.any():
        low, high = (raw_thresholds(original, splits.columns, np.full(len(bands), end)) for end in blank)
        low = np.where(splits.null_left, np.maximum(low, thresholds), low)
        high = np.where(splits.null_left, high, np.minimum(high, thresholds))
        wrong = splits.takes_blank & (low < high)
        bands[wrong] = np.column_stack([low, high])[wrong]
    return thresholds, bands
