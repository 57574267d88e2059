"""One feature on a card: its bins, and their points."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise
from typing import Any

import numpy as np

from whyso.models.audit import require
from whyso.models.scorecard.scale import MAX_POINTS
from whyso.schema import Feature, Floats, Ints, number_text
from whyso.text import quoted

# The largest group of categories is called "any other" once it has more than this many.
_MAX_LISTED = 8


@dataclass(frozen=True)
class Bin:
    """`rows` is the training weight that fell here, and `positives` the part of it in the positive class."""

    points: int
    rows: float
    positives: float

    @property
    def bad_rate(self) -> float | None:
        return self.positives / self.rows if self.rows else None


@dataclass(frozen=True)
class Characteristic:
    """A number falls in bin i if cuts[i - 1] < number <= cuts[i], and a category if groups[i] has its code.

    A null scores `missing`. Where training had too few nulls for a bin of their own, `missing_is_bin` is
    false, and its points are no more than the average.
    """

    cuts: tuple[float, ...]
    groups: tuple[tuple[int, ...], ...]
    bins: tuple[Bin, ...]
    missing: Bin
    missing_is_bin: bool

    def audit(self, feature: Feature) -> None:
        if feature.numeric:
            require(not self.groups and len(self.bins) == len(self.cuts) + 1, "its cuts and bins differ")
            ends = (-math.inf, *self.cuts, math.inf)
            require(all(low < high for low, high in pairwise(ends)), "its cuts are out of order")
        else:
            require(not self.cuts and len(self.bins) == len(self.groups), "its groups and bins differ")
            once_each = sorted(chain(*self.groups)) == list(range(feature.code_count))
            require(once_each and all(self.groups), "its groups do not hold each category once")
        for own in self.outcomes:
            require(abs(own.points) <= MAX_POINTS, "a bin's points are out of range")
            require(0 <= own.positives <= own.rows < 1e200, "a bin has an impossible count")
        require(any(own.rows for own in self.outcomes), "a feature has no training rows")
        modest = self.missing.points <= self.average + 1e-6
        require(self.missing_is_bin or modest, "a null without a bin scores more than the average")

    @property
    def outcomes(self) -> tuple[Bin, ...]:
        """The bins and then `missing`, as `locate` numbers them."""
        return (*self.bins, self.missing)

    @property
    def size(self) -> int:
        return len(self.bins) + self.missing_is_bin

    @cached_property
    def average(self) -> float:
        """The mean points of the training rows."""
        total = sum(own.rows for own in self.outcomes)
        return sum(own.points * own.rows for own in self.outcomes) / total

    @cached_property
    def points(self) -> Ints:
        """Of each of `outcomes`."""
        return np.array([own.points for own in self.outcomes], dtype=np.int64)

    @property
    def other_points(self) -> int:
        """For a category that is none of the known ones."""
        return round(self.average)

    @cached_property
    def _cuts(self) -> Floats:
        """Only NaN sorts after the last."""
        return np.array([*self.cuts, math.inf])

    @cached_property
    def _bin_of_code(self) -> Ints:
        """With one more entry, for null."""
        bins = np.full(sum(map(len, self.groups)) + 1, len(self.bins))
        for place, group in enumerate(self.groups):
            bins[list(group)] = place
        return bins

    def locate(self, values: Floats | float) -> Any:
        """Each encoded value's place in `outcomes`. `OTHER` has that of `missing`."""
        if not self.groups:
            return self._cuts.searchsorted(values)
        return self._bin_of_code[np.fmin(values, len(self._bin_of_code) - 1).astype(np.intp)]

    def texts(self, feature: Feature) -> list[str]:
        """Each of `outcomes` in words."""
        return [*(_interval_texts(self.cuts) if feature.numeric else self._group_texts(feature)), "missing"]

    def _group_texts(self, feature: Feature) -> list[str]:
        names = [*map(_category_text, feature.values), "(unlisted)"]
        largest = max(self.groups, key=len, default=())
        return [
            "any other"
            if group is largest and len(group) > _MAX_LISTED
            else ", ".join(names[code] for code in group)
            for group in self.groups
        ]


def _category_text(value: str) -> str:
    """In quotes only where it could be misread."""
    plain = value.isprintable() and value == value.strip() and not {",", '"'} & set(value)
    if plain and value not in ("", "missing", "any other"):
        return value
    return quoted(value)


def _interval_texts(cuts: tuple[float, ...]) -> list[str]:
    if not cuts:
        return ["any number"]
    texts = list(map(number_text, cuts))
    between = (f"over {low}, up to {high}" for low, high in pairwise(texts))
    return [f"up to {texts[0]}", *between, f"over {texts[-1]}"]
