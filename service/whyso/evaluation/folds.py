"""Splitting rows for cross-validation and hold-out."""

from collections.abc import Iterator

import numpy as np

from whyso.schema.types import Ints, Mask
from whyso.tables.datasets.dataset import Dataset


def assign_folds(data: Dataset, count: int, seed: int) -> Ints:
    """Each row's fold. Rows are dealt out class by class, so even a class with one row is no obstacle."""
    shuffled = np.random.default_rng(seed).permutation(len(data))
    dealt = shuffled[np.argsort(data.labels[shuffled], kind="stable")]
    folds = np.empty(len(data), dtype=np.int64)
    folds[dealt] = np.arange(len(data)) % count
    return folds


def held_out(data: Dataset, count: int, seed: int) -> Iterator[Mask]:
    """The rows that each fold holds out. A table with fewer rows than folds gets fewer folds."""
    folds = assign_folds(data, count, seed)
    for fold in range(min(count, len(data))):
        yield folds == fold
