"""Splitting rows for cross-validation and hold-out."""

from collections.abc import Iterator

import numpy as np

from whyso.schema import Ints, Mask
from whyso.tables.datasets.dataset import Dataset


def assign_folds(data: Dataset, count: int, seed: int) -> Ints:
    """Returns each row's fold: stratified round-robin, which also works for a class with one row."""
    shuffled = np.random.default_rng(seed).permutation(len(data))
    by_class = shuffled[np.argsort(data.labels[shuffled], kind="stable")]
    folds = np.empty(len(data), dtype=np.int64)
    folds[by_class] = np.arange(len(data)) % count
    return folds


def held_out(data: Dataset, count: int, seed: int) -> Iterator[Mask]:
    """Yields the rows that each fold holds out. A table with fewer rows than folds gets fewer folds."""
    folds = assign_folds(data, count, seed)
    for fold in range(min(count, len(data))):
        yield folds == fold
