"""A feature's values, cut into the cells that a model's conditions cannot tell apart.

A set of cells is an int with one bit per cell, so that `&`, `|` and `~` are the operations on sets.
"""

import math
import sys
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import cached_property
from itertools import count
from typing import TypeAlias

from whyso.models.conditions import EXCLUSIONS, INCLUSIONS, LOWER_BOUNDS, Condition
from whyso.schema import Feature
from whyso.schema.examples import typical_number

Cells: TypeAlias = int

# Cell 0 of every axis holds the null.
MISSING: Cells = 1
_LARGEST = sys.float_info.max


def members(cells: Cells) -> Iterator[int]:
    while cells:
        lowest = cells & -cells
        yield lowest.bit_length() - 1
        cells ^= lowest


class Axis(ABC):
    """`known` is the set of all cells that hold a value."""

    feature: Feature
    known: Cells

    @abstractmethod
    def cell(self, value: float) -> int:
        """The cell of an encoded value."""

    @abstractmethod
    def typical(self, cells: Cells) -> float:
        """An encoded value in these cells, as ordinary as they allow. It is null only if it must be."""

    def holding(self, condition: Condition) -> Cells:
        """The cells on which a condition holds."""
        if condition.op == "is missing":
            return MISSING
        named = sum({1 << self.cell(value) for value in condition.values})
        if condition.op in INCLUSIONS:
            return named
        if condition.op in (*EXCLUSIONS, "is not missing"):
            return self.known & ~named
        below = named - 1 if condition.op in ("<", ">=") else 2 * named - 1
        return self.known & (~below if condition.op in LOWER_BOUNDS else below)


class CategoricalAxis(Axis):
    """One cell per category, and for an open feature one more for all that are not listed."""

    def __init__(self, feature: Feature) -> None:
        self.feature = feature
        self.known = (1 << feature.code_count) - 1 << 1

    def cell(self, value: float) -> int:
        return 0 if math.isnan(value) else int(min(value, len(self.feature.values))) + 1

    def typical(self, cells: Cells) -> float:
        counts = (*self.feature.profile.counts, -1) if self.feature.profile else None
        codes = (cell - 1 for cell in members(cells & self.known))
        return float(max(codes, key=lambda code: counts[code] if counts else 0, default=math.nan))


class NumericAxis(Axis):
    """Cut i is cell 2i + 2, and the odd cells are the open intervals around the cuts.

    A cell holds only numbers that a record can have: those within the bounds that are not sentinels.
    """

    def __init__(self, feature: Feature, cuts: Iterable[float]) -> None:
        self.feature = feature
        self.cuts = sorted(set(cuts))
        self.typical_number = typical_number(feature)
        spans = ((cell, *self.span(cell)) for cell in range(1, 2 * len(self.cuts) + 2))
        self.known = sum(1 << cell for cell, least, most in spans if least <= most)

    def cell(self, value: float) -> int:
        if math.isnan(value):
            return 0
        place = bisect_left(self.cuts, value)
        return 2 * place + 1 + (place < len(self.cuts) and self.cuts[place] == value)

    def span(self, cell: int) -> tuple[float, float]:
        """The least and the greatest float in a cell; out of order if it has none."""
        place, is_cut = divmod(cell - 1, 2)
        if is_cut:
            return self._allowed(self.cuts[place], self.cuts[place])
        least = math.nextafter(self.cuts[place - 1], math.inf) if place else -_LARGEST
        most = math.nextafter(self.cuts[place], -math.inf) if place < len(self.cuts) else _LARGEST
        return self._allowed(least, most)

    def _allowed(self, least: float, most: float) -> tuple[float, float]:
        (low, high), sentinels = self.feature.bounds, self.feature.sentinels.numbers
        least, most = max(least, low), min(most, high)
        while least in sentinels:
            least = math.nextafter(least, math.inf)
        while most in sentinels:
            most = math.nextafter(most, -math.inf)
        return least, most

    def rounded(self, least: float, most: float, decimals: int) -> tuple[float, float]:
        """As `rounded_inward`, but within the bounds, and with no sentinel at either end."""
        while (span := self._allowed(least, most))[0] <= span[1]:
            least, most = rounded_inward(*span, decimals)
            if (least, most) == self._allowed(least, most):
                return least, most
        return span

    @cached_property
    def decimals(self) -> int:
        """The column's precision in training, or else that with which the cuts were written."""
        if self.feature.profile:
            return self.feature.profile.decimals
        return max((next(d for d in count() if round(cut, d) == cut) for cut in self.cuts), default=0)

    def shortest_span(self, cell: int) -> tuple[float, float]:
        """A cell's span at the column's precision, with more decimals only where the cell needs them."""
        spans = (self.rounded(*self.span(cell), decimals) for decimals in count(self.decimals))
        return next((least, most) for least, most in spans if least <= most)

    def typical(self, cells: Cells) -> float:
        centre = self.typical_number
        spans = map(self.shortest_span, members(cells & self.known))
        nearest = (min(max(centre, least), most) for least, most in spans)
        return min(
            nearest,
            key=lambda value: (round(value, self.decimals) != value, abs(value - centre)),
            default=math.nan,
        )


def rounded_inward(least: float, most: float, decimals: int) -> tuple[float, float]:
    """The first and last numbers with so many decimals in a closed interval; out of order if it has none."""
    scale = 10**decimals
    return math.ceil(Fraction(repr(least)) * scale) / scale, math.floor(Fraction(repr(most)) * scale) / scale
