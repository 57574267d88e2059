"""Scores become probabilities by one temperature, which cannot change their order (Guo et al., 2017)."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from whyso.evaluation.folds import assign_folds
from whyso.schema.types import Floats, Ints
from whyso.tables.datasets.dataset import Dataset

_FOLDS = 5
# With fewer distinct rows than this, any that are held out are too much missed to judge a model by.
_MIN_TO_HOLD_OUT = 40
_ENOUGH_HELD_OUT = 1_000
_LOG_TEMPERATURES = (-7.0, 7.0)


class Split(NamedTuple):
    fitted: Ints
    held: Ints

    def sampled(self, most: int, seed: int) -> "Split":
        rng = np.random.default_rng(seed)
        return Split(*(np.sort(rng.permutation(rows)[:most]) for rows in self))


class Trial(NamedTuple):
    """How a way of scoring did on held-out rows. `loss` is the log loss at the best temperature."""

    loss: float
    temperature: float


def splits_of(data: Dataset, seed: int) -> list[Split]:
    """As many of the folds as hold out enough rows. A tiny table is judged on the rows that it fits."""
    if len(data) < _MIN_TO_HOLD_OUT:
        return [Split(np.arange(len(data)), np.arange(len(data)))]
    folds = assign_folds(data, _FOLDS, seed)
    count = min(_FOLDS, _FOLDS * _ENOUGH_HELD_OUT // len(data) + 1)
    return [Split(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in range(count)]


def tried(score: Callable[[Split], Floats], data: Dataset, splits: Sequence[Split]) -> Trial:
    """`score` fits a split and gives the scores of its held rows, as [row, class]."""
    scores = np.concatenate([score(split) for split in splits])
    held = np.concatenate([split.held for split in splits])
    labels, weights = data.labels[held], data.weights[held]
    # A class that a split could not learn says nothing about the temperature.
    learnt = np.concatenate(
        [data.class_counts(split.fitted)[data.labels[split.held]] > 0 for split in splits]
    )
    if not learnt.any():
        return Trial(np.inf, 1.0)
    return Trial(*_least_loss(scores[learnt], labels[learnt], weights[learnt]))


def _least_loss(scores: Floats, labels: Ints, weights: Floats) -> tuple[float, float]:
    rows = np.arange(len(labels))
    rivals = np.where(np.arange(scores.shape[1]) == labels[:, None], -np.inf, scores).argmax(axis=1)
    # As in Platt's method, a little doubt keeps flawless scores from becoming certainty.
    doubt = 1 / (weights.sum() + 2)

    def loss(log_temperature: float) -> float:
        logs = log_softmax(scores / np.exp(log_temperature), axis=1)
        return -float(
            np.average((1 - doubt) * logs[rows, labels] + doubt * logs[rows, rivals], weights=weights)
        )

    best = minimize_scalar(loss, bounds=_LOG_TEMPERATURES, method="bounded", options={"xatol": 0.005})
    return float(best.fun), float(f"{np.exp(best.x):.3g}")
