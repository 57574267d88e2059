"""The one-hot layout of additive models: every value of a feature selects one weight per class."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from whyso.schema import Feature, Floats, Ints, Schema


class OneHot:
    """Each feature has adjacent columns: one per category, or one for all its numbers, then one for null.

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
        as_floats = np.array([~self.numeric, self.starts, self.nulls], float)
        self._categorical, self._first, self._last = as_floats[..., None]

    def runs(self) -> Iterator[tuple[Feature, slice]]:
        for feature, start, null in zip(self.features, self.starts, self.nulls, strict=True):
            yield feature, slice(start, null + 1)

    @cached_property
    def owners(self) -> Ints:
        """The feature of each column."""
        return np.repeat(np.arange(len(self.features)), self.nulls + 1 - self.starts)

    def values(self, rows: Floats) -> Floats:
        values: Floats = rows.T[self.positions]
        return values

    def locate(self, values: Floats) -> Ints:
        # A number times 0 is its feature's first column. NaN and OTHER stay so, and fmin replaces them.
        columns = values * self._categorical
        columns += self._first
        return np.asarray(np.fmin(columns, self._last, out=columns), dtype=np.int64)

    def amounts(self, values: Floats, center: Floats) -> Floats:
        """How many times each value's column counts: a number by its distance from the centre, else once."""
        amounts = values - center[:, None]
        amounts[~self.numeric] = 1
        np.copyto(amounts, 1, where=np.isnan(amounts))
        return amounts
