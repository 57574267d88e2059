"""Cuts each column into fine bins, which the card then joins into a few."""

import math
from dataclasses import dataclass

import numpy as np

from whyso.schema import Feature, Floats, Ints


@dataclass(frozen=True, eq=False)
class Prebins:
    """A numeric column's `cuts`, or a categorical one's bin for each code. Null is bin `count`."""

    position: int
    cuts: Floats
    bin_of_code: Ints | None

    @property
    def count(self) -> int:
        return len(self.cuts) + 1 if self.bin_of_code is None else int(self.bin_of_code.max()) + 1

    def locate(self, column: Floats) -> Ints:
        if self.bin_of_code is None:
            return np.append(self.cuts, np.inf).searchsorted(column)
        codes = np.fmin(column, len(self.bin_of_code)).astype(np.intp)
        return np.append(self.bin_of_code, self.count)[codes]


def prebin(position: int, feature: Feature, column: Floats, shares: Floats, count: int) -> Prebins:
    known = ~np.isnan(column)
    if feature.numeric:
        values, inverse = np.unique(column[known], return_inverse=True)
        below = np.bincount(inverse, shares[known]).cumsum()[:-1] / shares[known].sum()
        gaps = np.unique(below.searchsorted(np.arange(1, count) / count).clip(max=len(below) - 1))
        cuts = [roundest(values.item(gap), values.item(gap + 1)) for gap in gaps if gap >= 0]
        return Prebins(position, np.array(cuts), None)
    totals = np.bincount(column[known].astype(np.intp), shares[known], feature.code_count)
    ranks = np.argsort(np.argsort(-totals, kind="stable"))
    return Prebins(position, np.empty(0), np.minimum(ranks, count - 1))


def roundest(low: float, high: float) -> float:
    """The roundest number from `low` up to, but short of, `high`.

    >>> roundest(18_200, 23_900), roundest(0.31, 0.38), roundest(-3, 0.5), roundest(7, 8)
    (20000.0, 0.35, 0.0, 7.0)
    """
    if low <= 0 < high:
        return 0.0
    middle, top = low / 2 + high / 2, math.floor(math.log10(max(abs(low), abs(high))))
    for exponent in range(top, max(top - 16, -300), -1):
        for unit in (10, 5):
            nearest = round(middle / 10.0 ** (exponent - 1) / unit)
            for multiple in (nearest, nearest - 1):
                if low <= (number := float(f"{multiple * unit}e{exponent - 1}")) < high:
                    return number
    return float(low)
