"""Leaves out a column of very many categories unless it helps the learner on held-out rows.

With a few rows to each category, such a column fits the training labels far better than it predicts new
ones, and crowds out the other columns even when it is informative.
"""

import math
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import TypeAlias

import numpy as np

from whyso.errors import TooLarge
from whyso.execution.progress import tracked
from whyso.models.base import Model
from whyso.schema import Batch, Floats
from whyso.tables.datasets.dataset import Dataset
from whyso.training.columns import varies
from whyso.training.costs import class_costs
from whyso.training.holdout import Holdout

_MANY_CATEGORIES = 100
_FOLDS = 5
_ENOUGH_HELD_OUT = 4000
# In standard errors: the gain in squared error that earns a place, and a loss that is too much.
_CLEAR_GAIN, _LOSS = 2.0, -1.0

_Fit: TypeAlias = Callable[[Dataset], Model]


def screened(fit: _Fit, data: Dataset, seed: int) -> Dataset:
    """The table with those columns emptied. Each is tried in turn, beside those that were kept before it."""
    left_out = frozenset(
        position
        for position, (feature, column) in enumerate(zip(data.schema.features, data.columns, strict=True))
        if len(feature.values) > _MANY_CATEGORIES and len(np.unique(column)) > _MANY_CATEGORIES
    )
    if not left_out:
        return data
    trials = _Trials(fit, Holdout(data, seed))
    for position in tracked(sorted(left_out), "Trying columns of many categories", len(left_out)):
        # A column with which the learner would refuse the table does not help.
        with suppress(TooLarge):
            if trials.helps(position, left_out):
                left_out -= {position}
    # There is nothing to crowd out in a table that has no other column.
    others = (column for position, column in enumerate(data.columns) if position not in left_out)
    return _emptied(data, left_out) if any(map(varies, others)) else data


class _Trials:
    def __init__(self, fit: _Fit, holdout: Holdout) -> None:
        self._folds = list(islice(holdout.folds(_FOLDS), holdout.folds_needed(_FOLDS, _ENOUGH_HELD_OUT)))
        self._fit = fit
        self._losses: dict[tuple[int, frozenset[int]], Floats] = {}

    def helps(self, position: int, left_out: frozenset[int]) -> bool:
        gains, weights = np.empty((2, 0)), np.empty(0)
        for fold, (_, held) in enumerate(self._folds):
            gain = self._without(left_out, fold) - self._without(left_out - {position}, fold)
            gains, weights = np.hstack([gains, gain]), np.append(weights, held.weights)
            if _z_score(gains[0], weights) < _LOSS:
                return False
        return _z_score(gains[0], weights) > _CLEAR_GAIN and _z_score(gains[1], weights) > _LOSS

    def _without(self, positions: frozenset[int], fold: int) -> Floats:
        if (fold, positions) not in self._losses:
            fitted, held = self._folds[fold]
            self._losses[fold, positions] = _losses(self._fit(_emptied(fitted, positions)), held)
        return self._losses[fold, positions]


def _emptied(data: Dataset, positions: Collection[int]) -> Dataset:
    if not positions:
        return data
    rows = data.rows.copy(order="F")
    rows[:, list(positions)] = np.nan
    return replace(data, rows=rows)


def _losses(model: Model, held: Dataset) -> Floats:
    """Each row's squared error, which for classes is the Brier score, and the cost of its prediction."""
    answers = model.evaluate(Batch(held.schema, held.rows))
    if answers.probabilities is None:
        return np.tile((answers.predictions - held.labels) ** 2, (2, 1))
    own = answers.probabilities[np.arange(len(held)), held.labels]
    costs = class_costs(held.schema.target)[held.labels]
    brier = (answers.probabilities**2).sum(axis=1) - 2 * own + 1
    return np.array([brier, costs * (answers.predictions != held.labels)])


def _z_score(gains: Floats, weights: Floats) -> float:
    """The total gain in standard errors."""
    if not gains.any():
        return 0.0
    # Light weights are not counts, and must not make the rows seem fewer than they are.
    gains, weights = gains / np.abs(gains).max(), weights / min(weights.mean(), 1)
    return float((weights * gains).sum() / math.sqrt((weights * gains**2).sum()))
