"""Splitting rows for cross-validation and hold-out: at random, by group, or by time."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from whyso.errors import InvalidInput, shown
from whyso.schema import Ints, Mask
from whyso.tables.datasets.dataset import Dataset, FoldColumn


class Fold(NamedTuple):
    fitted: Mask
    held: Mask


def _assign_folds(data: Dataset, count: int, seed: int) -> Ints:
    """Returns each row's fold: stratified round-robin, which also works for a class with one row."""
    rng = np.random.default_rng(seed)
    if data.groups is not None:
        return _group_folds(data, data.groups, count, rng)
    shuffled = rng.permutation(len(data))
    by_class = shuffled[np.argsort(data.labels[shuffled], kind="stable")]
    folds = np.empty(len(data), dtype=np.int64)
    folds[by_class] = np.arange(len(data)) % count
    return folds


def _group_folds(data: Dataset, groups: Ints, count: int, rng: np.random.Generator) -> Ints:
    """Deals the groups out back and forth, by their rarest class and their size, so that folds are alike."""
    sizes = np.bincount(groups)
    rarest = np.full(len(sizes), len(data))
    if not data.schema.target.numeric:
        np.minimum.at(rarest, groups, np.bincount(data.labels)[data.labels])
    turns = np.lexsort((rng.permutation(len(sizes)), -sizes, rarest)).argsort() % (2 * count)
    folds: Ints = np.minimum(turns, 2 * count - 1 - turns)[groups]
    return folds


def held_out(data: Dataset, count: int, seed: int) -> Iterator[Mask]:
    """Yields the rows that each fold holds out. With fewer rows or groups than folds, there are fewer."""
    folds = _assign_folds(data, count, seed)
    for fold in range(folds.max(initial=-1) + 1):
        yield folds == fold


def validation_folds(data: Dataset, count: int, seed: int) -> list[Fold]:
    """The folds whose scores are reported. Unlike a learner's own, they follow the table's time."""
    if data.group and data.groups is None:
        raise InvalidInput(f"Folds by group need two groups, and {shown(data.group.name)} has one value.")
    if data.time:
        return _time_folds(data, data.time, count)
    return [Fold(~held, held) for held in held_out(data, count, seed)]


def _time_folds(data: Dataset, time: FoldColumn, count: int) -> list[Fold]:
    """Each period but the first is held out from a fit to the rows before it.

    A group belongs to the period in which it first appears.
    """
    entries = time.codes
    if data.groups is not None:
        firsts = np.full(data.groups.max() + 1, time.codes.max())
        np.minimum.at(firsts, data.groups, time.codes)
        entries = firsts[data.groups]
    starts = _period_starts(entries, count + 1)
    if not len(starts):
        cause = "has one value"
        if data.group and np.ptp(time.codes):
            cause = (
                f"starts at the same value for every {shown(data.group.name)}; leave out --group or --time"
            )
        raise InvalidInput(f"Folds by time need earlier and later rows, and {shown(time.name)} {cause}.")
    periods = np.searchsorted(starts, entries, side="right")
    return [Fold(time.codes < start, periods == period) for period, start in enumerate(starts, start=1)]


def _period_starts(times: Ints, count: int) -> Ints:
    """Where each later period starts. Periods have about as many rows each, and never part equal times."""
    values, rows = np.unique(times, return_counts=True)
    if len(values) <= count:
        return values[1:]
    before, wanted = rows.cumsum()[:-1], np.arange(1, count) * len(times) / count
    nearest = np.searchsorted((before[:-1] + before[1:]) / 2, wanted)
    return values[1:][np.unique(nearest)]
