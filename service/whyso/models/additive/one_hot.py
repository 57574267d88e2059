"""The layout that the adding families share: every value of a feature selects one row of a table."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from whyso.schema.features import Feature, Schema
from whyso.schema.types import Floats, Ints


class OneHot:
    """Each feature has a run of slots: one per category, or one for all its numbers, and last one for null.

    Arrays of values are laid out [feature, row], with the features in the order of `positions`.
    """

    def __init__(self, schema: Schema, positions: Sequence[int]) -> None:
        self.positions = np.array(positions, dtype=np.int64)
        self.features = [schema.features[position] for position in positions]
        self.numeric = np.array([feature.numeric for feature in self.features], dtype=bool)
        widths = np.array([2 if f.numeric else f.code_count + 1 for f in self.features], dtype=np.int64)
        self.nulls = np.cumsum(widths) - 1
        self.starts = self.nulls + 1 - widths
        self.count = int(widths.sum())
        self._nominal, self._first, self._last = np.array([~self.numeric, self.starts, self.nulls], float)[
            ..., None
        ]

    def runs(self) -> Iterator[tuple[Feature, slice]]:
        for feature, start, null in zip(self.features, self.starts, self.nulls, strict=True):
            yield feature, slice(start, null + 1)

    @cached_property
    def owners(self) -> Ints:
        """The feature of each slot."""
        return np.repeat(np.arange(len(self.features)), self.nulls + 1 - self.starts)

    def values(self, rows: Floats) -> Floats:
        values: Floats = rows.T[self.positions]
        return values

    def locate(self, values: Floats) -> Ints:
        # A number times 0 is its feature's first slot. NaN stays NaN, which fmin replaces.
        one_hot = values * self._nominal
        one_hot += self._first
        return np.asarray(np.fmin(one_hot, self._last, out=one_hot), dtype=np.int64)

    def amounts(self, values: Floats, center: Floats) -> Floats:
        """How many times each value's slot counts: a number by its distance from the centre, others once."""
        amounts = values - center[:, None]
        amounts[~self.numeric] = 1
        np.copyto(amounts, 1, where=np.isnan(amounts))
        return amounts
