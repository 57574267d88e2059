"""Bins each column, so that a set of its values fits a 64-bit word, and turns such sets into conditions."""

from collections.abc import Iterator

import numpy as np

from whyso.models.conditions import Condition, among
from whyso.schema import Floats, Ints, Mask
from whyso.schema.numbers import short_threshold
from whyso.tables.datasets.dataset import Dataset
from whyso.training.rule_search.bitsets import ALL_BINS, MISSING, POOLED, Codes

_NEARBY_BINS = 3


class Binning:
    """`codes` is [feature, row]. A numeric column's bins are intervals of its values, in order."""

    def __init__(self, data: Dataset) -> None:
        self._features = data.schema.features
        self.numeric = np.array([feature.numeric for feature in self._features], dtype=bool)
        self.codes: Codes = np.full(data.columns.shape, MISSING, dtype=np.uint8)
        self._values: list[Floats] = []
        self._bins: list[Ints] = []
        for numeric, column, coded in zip(self.numeric, data.columns, self.codes, strict=True):
            known = ~np.isnan(column)
            values, inverse, counts = np.unique(column[known], return_inverse=True, return_counts=True)
            bins = _numeric_bins(counts) if numeric else _categorical_bins(counts)
            coded[known] = bins[inverse]
            self._values.append(values)
            self._bins.append(bins)
        self.widths = np.array([bins.max(initial=-1) + 1 for bins in self._bins], dtype=np.int64)

    def conditions(self, box: Ints) -> Iterator[Condition]:
        for feature in np.flatnonzero(box != ALL_BINS).tolist():
            values, inside = self._values[feature], (box[feature] >> self._bins[feature]) & 1 == 1
            if not inside.any():
                yield Condition(feature, "is missing")
            elif inside.all():
                yield Condition(feature, "is not missing")
            elif not self.numeric[feature]:
                yield self._among(feature, inside)
            else:
                first, last = np.flatnonzero(inside)[[0, -1]]
                if first > 0:
                    yield Condition(feature, ">", (short_threshold(*values[first - 1 : first + 1]),))
                if last < len(values) - 1:
                    yield Condition(feature, "<=", (short_threshold(*values[last : last + 2]),))

    def _among(self, position: int, inside: Mask) -> Condition:
        """Categories that no row has go with the pooled ones, or else with the larger side."""
        feature, values = self._features[position], self._values[position]
        pooled = self._bins[position] == POOLED
        if inside[pooled].any() if pooled.any() else 2 * inside.sum() > len(inside):
            return among(
                position, feature, np.setdiff1d(np.arange(feature.code_count), values[~inside]).tolist()
            )
        return among(position, feature, values[inside].tolist())

    def nearby_range(self, bound: Condition) -> tuple[float, float]:
        """The range of the few bins on either side of a threshold."""
        values, bins = self._values[bound.feature], self._bins[bound.feature]
        under = bins[np.searchsorted(values, bound.values[0], side="right") - 1]
        near = values[(bins > under - _NEARBY_BINS) & (bins <= under + _NEARBY_BINS)]
        return near.item(0), near.item(-1)


def _numeric_bins(counts: Ints) -> Ints:
    """Balances rows and distinct values at once, so that a column of mostly zeros keeps a fine tail."""
    if len(counts) <= MISSING:
        return np.arange(len(counts))
    quantile = ((np.cumsum(counts) - counts) / counts.sum() + np.arange(len(counts)) / len(counts)) / 2
    return np.unique((quantile * MISSING).astype(np.int64), return_inverse=True)[1]


def _categorical_bins(counts: Ints) -> Ints:
    """Categories past the number of bins, the rarest, share the last one."""
    ranks = np.argsort(np.argsort(-counts, kind="stable"))
    return np.minimum(ranks, POOLED)
