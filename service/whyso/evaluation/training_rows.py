"""The training table as scored rows, for the report that `train` writes."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from whyso.evaluation.cross_validation import FoldResult
from whyso.evaluation.holdout import ScoredTable
from whyso.evaluation.inputs import Inputs
from whyso.evaluation.scored_rows import ScoredRows
from whyso.models.base import Model
from whyso.schema import Coded, Column, Feature
from whyso.tables.datasets.dataset import Dataset


def score_training_rows(model: Model, data: Dataset, folds: Sequence[FoldResult]) -> ScoredTable:
    """With the folds' answers, or without folds the model's own. As on the card, every row counts once."""
    if not folds:
        answers = model.answer(data.rows)
        folds = [FoldResult(data.labels, answers.predictions, answers.probabilities, model.size, 0)]
    classes, shares = (
        data.schema.target.classes,
        [own.probabilities for own in folds if own.probabilities is not None],
    )
    rows = ScoredRows(
        classes,
        classes,
        truth=np.concatenate([own.truth for own in folds]),
        predictions=np.concatenate([own.predictions for own in folds]),
        probabilities=np.concatenate(shares) if shares else None,
    )
    inputs = Inputs(model)
    inputs.add(data.rows, partial(_column, data))
    return ScoredTable(rows, inputs)


def _column(data: Dataset, feature: Feature) -> Column:
    encoded = data.rows[:, data.schema.positions[feature.name]]
    return (
        Coded(np.nan_to_num(encoded, nan=-1).astype(np.int64), feature.values)
        if feature.categorical
        else encoded
    )
