"""The rows that a card is learned from: sampled, binned, and merged where equal."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import logit

from whyso.evaluation.folds import held_out
from whyso.models.neighbors.voting import DistinctExamples
from whyso.schema import Floats, Ints, Mask
from whyso.tables.datasets.dataset import Dataset
from whyso.training.additive.repeats import Evidence, fold_shares
from whyso.training.scorecard.prebinning import Prebins, class_shares, prebin

_FOLDS = 4
_MAX_ROWS_PER_CLASS = 30_000
# Time grows with the cube of the number of fine bins, so wide tables get fewer per column.
_FINE_BINS = 400
_FINE_BINS_PER_COLUMN = (12, 32)
_MAX_FINE_BINS = 1200
_MAX_FEATURES = 100
_MIN_SHARE = 0.015
_MIN_ROWS = 20


@dataclass(frozen=True, eq=False)
class Sample:
    """Each distinct row of fine bins once, in an order that does not depend on the table's.

    `rows` is how many rows each stands for. `weights` are scaled to be worth as much evidence as that.
    Arrays over fine bins are [feature, slot]: a feature's bins come first, and the last slot is for null.
    """

    prebins: list[Prebins]
    slots: Ints  # [feature, row]
    good: Mask
    rows: Floats
    weights: Floats
    held_shares: Floats  # [fold, row]

    @classmethod
    def of(cls, data: Dataset, positive: int, seed: int) -> "Sample":
        kept = _at_most_per_class(data.labels, seed)
        good, evidence = data.labels[kept] != positive, Evidence.of(data.weights[kept])
        prebins = _strongest_features(data, kept, good, evidence)
        slots = np.empty((len(prebins), len(kept)), dtype=np.int64)
        null_slot = max((own.count for own in prebins), default=0)
        for place, own in enumerate(prebins):
            bins = own.locate(data.columns[own.position][kept])
            slots[place] = np.where(bins == own.count, null_slot, bins)
        merged = DistinctExamples(slots.T.astype(float), good.astype(np.int64), evidence.weights, 2)
        first = merged.first_rows
        rows = merged.totals(evidence.rows)
        if data.groups is None:
            shares = fold_shares(good[first], rows, _FOLDS, seed)
        else:
            folds = (held[kept] for held in held_out(data, _FOLDS, seed))
            shares = np.array([merged.totals(evidence.rows * held) / rows for held in folds])
        return cls(prebins, slots.take(first, axis=1), good[first], rows, merged.masses, shares)

    @cached_property
    def aims(self) -> Floats:
        """The labels as probabilities of being good, smoothed as by Platt so that log-odds stay finite."""
        goods, bads = self.weights[self.good].sum(), self.weights[~self.good].sum()
        return np.asarray(np.where(self.good, (goods + 1) / (goods + 2), 1 / (bads + 2)))

    @cached_property
    def base_log_odds(self) -> float:
        return float(logit(np.average(self.aims, weights=self.weights)))

    @cached_property
    def width(self) -> int:
        return max(own.count for own in self.prebins) + 1

    def totals(self, values: Floats) -> Floats:
        """[feature, slot]: the sum of `values` over each fine bin's rows."""
        return np.array([np.bincount(slots, values, self.width) for slots in self.slots])

    @cached_property
    def sizes(self) -> Floats:
        """[measure, feature, slot]: each fine bin as a multiple of the smallest bin that a card may have.

        One measure is rows. The other is the mean share of the two classes, so that a small bin counts if it
        holds much of a rare class.
        """
        total = self.rows.sum()
        min_rows = max(min(_MIN_ROWS, total / 10), total**0.5 / 2)
        shares = class_shares(self.good, self.weights)
        return np.array([self.totals(self.rows) / min_rows, self.totals(shares) / _MIN_SHARE]).round(9)

    @cached_property
    def commonest(self) -> Ints:
        """Each feature's reference slot. It has no column in `design`, which keeps that sparse."""
        return np.asarray(self.sizes[0].argmax(axis=1))

    @cached_property
    def free(self) -> Mask:
        """[feature, slot]: the slots with a column in `design`."""
        free: Mask = self.sizes[0] > 0
        free[np.arange(len(free)), self.commonest] = False
        return free

    @cached_property
    def columns(self) -> Ints:
        """[feature, slot]: the column of each free slot."""
        return np.asarray(self.free.cumsum().reshape(self.free.shape) - 1)

    @cached_property
    def design(self) -> Any:
        """[row, column], one-hot."""
        cells = np.arange(len(self.prebins)), self.slots.T
        present = self.free[cells]
        indices, starts = self.columns[cells][present], np.append(0, present.sum(axis=1).cumsum())
        shape = len(self.good), int(self.free.sum())
        return sparse.csr_array((np.ones(len(indices)), indices, starts), shape)

    def by_slot(self, coefficients: Floats) -> Floats:
        """The coefficients of the design's columns, as [feature, slot]."""
        effects = np.zeros(self.free.shape)
        effects[self.free] = coefficients
        return effects


def _at_most_per_class(labels: Ints, seed: int) -> Ints:
    """Sampling each class apart keeps a rare one whole. It shifts only the intercept, which is refitted."""
    classes = (np.flatnonzero(labels == label) for label in (0, 1))
    kept = [np.random.default_rng(seed).permutation(own)[:_MAX_ROWS_PER_CLASS] for own in classes]
    return np.sort(np.concatenate(kept))


def _strongest_features(data: Dataset, kept: Ints, good: Mask, evidence: Evidence) -> list[Prebins]:
    """Those that vary, in the table's order. Where there is no room for all, the best on their own."""
    count, strengths = _bins_per_column(data, kept), {}
    for position, feature in enumerate(data.schema.features):
        column = data.columns[position][kept]
        prebins = prebin(position, feature, column, good, evidence, count)
        if np.ptp(bins := prebins.locate(column)):
            strengths[prebins] = _association(bins, good, evidence.weights)
    best = sorted(strengths, key=strengths.__getitem__, reverse=True)[:_MAX_FEATURES]
    room = int(np.cumsum([own.count for own in best]).searchsorted(_MAX_FINE_BINS)) + 1
    return sorted(best[:room], key=lambda own: own.position)


def _bins_per_column(data: Dataset, kept: Ints) -> int:
    """The most that the numeric columns can afford. One with few values leaves its share to the others."""
    numeric = (column for column, own in zip(data.columns, data.schema.features, strict=True) if own.numeric)
    distinct, (fewest, most) = [len(np.unique(column[kept])) for column in numeric], _FINE_BINS_PER_COLUMN
    affordable = (
        count for count in range(most, fewest, -1) if np.minimum(distinct, count).sum() <= _FINE_BINS
    )
    return next(affordable, fewest)


def _association(bins: Ints, good: Mask, weights: Floats) -> float:
    """By how many standard deviations the bins' chi-squared exceeds that of chance."""
    rate = np.average(good, weights=weights)
    totals, surplus = np.bincount(bins, weights), np.bincount(bins, weights * (good - rate))
    filled = totals > 0
    freedom = int(filled.sum()) - 1
    chi_squared = (surplus[filled] ** 2 / totals[filled]).sum() / (rate * (1 - rate))
    return float((chi_squared - freedom) / (2 * freedom) ** 0.5)
