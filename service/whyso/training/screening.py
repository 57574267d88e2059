"""Leaves out a column of very many categories unless it helps the learner on held-out rows.

With a few rows to each category, such a column fits the training labels far better than it predicts new
ones, and crowds out the other columns even when it is informative.
"""

import math
from collections.abc import Callable, Collection
from dataclasses import replace
from itertools import islice

import numpy as np

from whyso.execution.progress import tracked
from whyso.models.base import Model
from whyso.schema import Batch, Floats
from whyso.tables.datasets.dataset import Dataset
from whyso.training.columns import varies
from whyso.training.holdout import Holdout

_MANY_CATEGORIES = 100
_FOLDS = 5
_ENOUGH_HELD_OUT = 4000
# In standard errors: the least gain in squared error, and the most that the predictions' cost may rise.
_CLEAR_GAIN, _SLIGHT_LOSS = 2.0, 1.0


def screened(fit: Callable[[Dataset], Model], data: Dataset, seed: int) -> Dataset:
    """The table with those columns emptied. Each is tried in turn, beside those that were kept before it."""
    left_out = {
        position
        for position, (feature, column) in enumerate(zip(data.schema.features, data.columns, strict=True))
        if len(feature.values) > _MANY_CATEGORIES and len(np.unique(column)) > _MANY_CATEGORIES
    }
    if not left_out:
        return data
    holdout = Holdout(data, seed)
    folds = list(islice(holdout.folds(_FOLDS), holdout.folds_needed(_FOLDS, _ENOUGH_HELD_OUT)))
    weights = np.concatenate([held.weights for _, held in folds])
    # Light weights are not counts, and must not make the rows seem fewer than they are.
    weights /= min(weights.mean(), 1)

    def losses_without(positions: Collection[int]) -> Floats:
        steps = tracked(folds, "Trying a column of many categories", len(folds))
        return np.hstack([_losses(fit(_emptied(fitted, positions)), held) for fitted, held in steps])

    losses = losses_without(left_out)
    for position in sorted(left_out):
        trial = losses_without(left_out - {position})
        squared, errors = (_z_score(gains, weights) for gains in losses - trial)
        if squared > _CLEAR_GAIN and errors > -_SLIGHT_LOSS:
            left_out, losses = left_out - {position}, trial
    # There is nothing to crowd out in a table that has no other column.
    others = (column for position, column in enumerate(data.columns) if position not in left_out)
    return _emptied(data, left_out) if any(map(varies, others)) else data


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
    target, costs = held.schema.target, np.ones(len(held))
    if target.threshold is not None:
        costs = np.where(held.labels == target.positive_index, 1 - target.threshold, target.threshold)
    brier = (answers.probabilities**2).sum(axis=1) - 2 * own + 1
    return np.array([brier, costs * (answers.predictions != held.labels)])


def _z_score(gains: Floats, weights: Floats) -> float:
    """The total gain in standard errors."""
    if not gains.any():
        return 0.0
    gains = gains / np.abs(gains).max()
    return float((weights * gains).sum() / math.sqrt((weights * gains**2).sum()))
