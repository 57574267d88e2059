"""Held-out rows for the choices that a learner makes for itself.

Whole-number weights are counts, so the copies of one row can fall in different folds. Neither the order of
the rows nor the choice between repeats and such weights then changes the folds. A table with groups is
split by them.
"""

import math
from collections.abc import Iterator

import numpy as np
from pandas.util import hash_array

from whyso.evaluation.folds import held_out
from whyso.schema import Ints
from whyso.tables.datasets.dataset import Dataset
from whyso.training.columns import varies

# With fewer rows than this, holding any out says too little and weakens the model too much.
_MIN_ROWS = 40
_LARGEST_COUNT = 2**53


class Holdout:
    """The distinct rows of a table, each as a number of copies."""

    def __init__(self, data: Dataset, seed: int) -> None:
        self._data, self._rng = data, np.random.default_rng(seed)
        self._seed, whole = seed, (data.weights == data.weights.round()).all()
        if data.groups is None and whole and data.weights.sum() < _LARGEST_COUNT:
            _, self._rows, inverse = np.unique(_row_hashes(data), return_index=True, return_inverse=True)
            self._copies = np.bincount(inverse, data.weights).astype(np.int64)
            self._weight_of_copy = np.ones(len(self._rows))
        else:
            self._rows, self._copies = np.arange(len(data)), np.ones(len(data), dtype=np.int64)
            self._weight_of_copy = data.weights

    def __len__(self) -> int:
        return len(self._rows)

    @property
    def minority_rows(self) -> int:
        """How many rows are not of the commonest class."""
        counts = np.bincount(self._data.labels[self._rows], self._copies)
        return int(counts.sum() - counts.max())

    def folds(self, count: int, sampled: float = 1.0) -> Iterator[tuple[Dataset, Dataset]]:
        """Yields the share `sampled` of the rows to fit, and the rows held out. A tiny table has none."""
        if self._copies.sum() < _MIN_ROWS:
            return
        for held in self._held_copies(count):
            fitted = self._rng.binomial(self._copies - held, sampled)
            if fitted.any() and held.any():
                yield self._table(fitted), self._table(held)

    def _held_copies(self, count: int) -> Iterator[Ints]:
        if self._data.groups is not None:
            yield from (held.astype(np.int64) for held in held_out(self._data, count, self._seed))
            return
        waiting = self._copies
        for fold in range(count):
            held = self._rng.binomial(waiting, 1 / (count - fold))
            waiting = waiting - held
            yield held

    def folds_needed(self, count: int, rows: int) -> int:
        """How many of `count` folds it takes to hold out this many rows."""
        return min(math.ceil(count * rows / len(self)), count)

    def _table(self, copies: Ints) -> Dataset:
        chosen = np.flatnonzero(copies)
        return self._data.subset(self._rows[chosen]).reweighted((copies * self._weight_of_copy)[chosen])


def _row_hashes(data: Dataset) -> Ints:
    hashes = hash_array(data.labels)
    for column in data.columns:
        if varies(column):
            # NaN has many bit patterns, and zero has two.
            hashes = hash_array(hashes ^ np.where(np.isnan(column), np.inf, column + 0.0).view(np.uint64))
    return np.asarray(hashes).view(np.int64)
