"""Cuts a column into fine bins, which the card then joins into a few."""

import math
from dataclasses import dataclass

import numpy as np

from whyso.schema import Feature, Floats, Ints, Mask
from whyso.training.additive.repeats import Evidence

# Rarer categories share one bin: nobody would read a longer list, and their rates are mostly noise.
_MAX_CATEGORIES = 24
_MIN_CATEGORY_ROWS = 10
# How far a cut may lie from its quantile to be rounder, in fine bins.
_LEEWAY = 0.8
# A value that fills so many fine bins gets a cut on each side.
_COMMON = 3.0
# By how much a less round cut must split better: as a chi-squared, and as a share of its own.
_CLEAR_EDGE, _CLEAR_EDGE_SHARE = 15.0, 0.03


@dataclass(frozen=True, eq=False)
class Prebins:
    """A numeric column's `cuts`, or a categorical one's bin for each code. Null is bin `count`."""

    position: int
    feature: Feature
    cuts: Floats
    bin_of_code: Ints

    @property
    def count(self) -> int:
        return len(self.cuts) + 1 if self.feature.numeric else int(self.bin_of_code.max(initial=0)) + 1

    def locate(self, column: Floats) -> Ints:
        if self.feature.numeric:
            return np.append(self.cuts, np.inf).searchsorted(column)
        codes = np.fmin(column, len(self.bin_of_code)).astype(np.intp)
        return np.append(self.bin_of_code, self.count)[codes]


def class_shares(good: Mask, weights: Floats) -> Floats:
    """Each row's share of the table, were the classes equally common."""
    return np.asarray(weights / np.where(good, weights[good].sum(), weights[~good].sum()) / 2)


def prebin(
    position: int, feature: Feature, column: Floats, good: Mask, evidence: Evidence, count: int
) -> Prebins:
    """Numbers get about `count` bins, unless the spec gives their cuts."""
    known, (rows, weights) = ~np.isnan(column), evidence
    if feature.numeric:
        values, inverse = np.unique(column[known], return_inverse=True)
        cuts = np.array(feature.bins, dtype=float)
        if len(values) > 1 and not feature.bins:
            shares, totals, goods = (
                np.bincount(inverse, own[known]).cumsum()
                for own in (class_shares(good, weights), weights, weights * good)
            )
            cuts = _with_edge(_round_cuts(values, shares / shares[-1], count), values, totals, goods)
        return Prebins(position, feature, cuts, np.empty(0, dtype=np.int64))
    totals = np.bincount(column[known].astype(np.intp), rows[known], feature.code_count)
    ranks = np.argsort(np.argsort(-totals, kind="stable"))
    common = int((totals >= min(_MIN_CATEGORY_ROWS, rows.sum() / 10)).sum())
    return Prebins(position, feature, np.empty(0), np.minimum(ranks, min(common, _MAX_CATEGORIES)))


def _round_cuts(values: Floats, reached: Floats, count: int) -> Floats:
    """The roundest number near each of `count` quantiles, and on both sides of a common value such as 0.

    A column with no more than `count` values, such as a grade, can be cut anywhere.
    """
    own, below = np.diff(reached, prepend=0), reached[:-1].round(9)
    # The arcsine puts more cuts in the tails, where risk changes fastest.
    gaps = count * (below + np.arcsin(below**0.5) * 2 / np.pi) / 2
    levels = np.arange(count) + 0.5
    alone = np.flatnonzero(
        (np.maximum(own[:-1], own[1:]).round(9) > _COMMON / count) | (len(values) <= count)
    )
    firsts = np.append(alone, gaps.searchsorted(levels - _LEEWAY))
    lasts = np.append(alone + 1, gaps.searchsorted(levels + _LEEWAY))
    ranges = zip(values[firsts].tolist(), values[lasts].tolist(), strict=True)
    cuts = np.array([roundest(low, high) for low, high in dict.fromkeys(ranges) if low < high])
    one_per_gap = np.unique(values.searchsorted(cuts, "right"), return_index=True)[1]
    return cuts[one_per_gap]


def _with_edge(cuts: Floats, values: Floats, totals: Floats, goods: Floats) -> Floats:
    """Adds a cut where risk jumps between the round ones, as at a policy's limit. Sums are cumulative."""
    rate, below = goods[-1] / totals[-1], totals[:-1]
    variances = rate * (1 - rate) * below * (1 - below / totals[-1])
    chi_squared = (goods[:-1] - rate * below) ** 2 / (variances + 1)
    best = int(chi_squared.argmax())
    lead = chi_squared[best] - chi_squared[values.searchsorted(cuts, "right") - 1].max()
    if lead < max(_CLEAR_EDGE, _CLEAR_EDGE_SHARE * chi_squared[best]):
        return cuts
    worse = np.flatnonzero(chi_squared < chi_squared[best] - lead / 4)
    first, last = worse[worse < best].max(initial=-1) + 1, worse[worse > best].min(initial=len(below))
    return np.union1d(cuts, [roundest(values.item(first), values.item(last))])


def roundest(low: float, high: float) -> float:
    """The roundest number from `low` up to, but short of, `high`.

    >>> roundest(18_200, 23_900), roundest(0.31, 0.38), roundest(-3, 0.5), roundest(7, 8)
    (20000.0, 0.35, 0.0, 7.0)
    """
    if low <= 0 < high:
        return 0.0
    middle, top = low / 2 + high / 2, math.floor(math.log10(max(abs(low), abs(high))))
    for exponent in range(top - 1, max(top - 17, -300), -1):
        for unit in (10, 5):
            nearest = round(middle / 10.0**exponent / unit)
            for multiple in (nearest, nearest - 1):
                if low <= (number := float(f"{multiple * unit}e{exponent}")) < high:
                    return number
    return low
