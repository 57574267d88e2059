"""Temperature scaling turns scores into probabilities without changing their order (Guo et al., 2017)."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from whyso.evaluation.folds import assign_folds
from whyso.schema import Floats, Ints
from whyso.tables.datasets.dataset import Dataset

_FOLDS = 5
# With fewer distinct rows than this, holding any out would weaken the model too much.
_MIN_TO_HOLD_OUT = 40
_ENOUGH_HELD_OUT = 1_000
_LOG_TEMPERATURES = (-7.0, 7.0)


class Split(NamedTuple):
    fitted: Ints
    held: Ints

    def sample(self, max_rows: int, seed: int) -> "Split":
        rng = np.random.default_rng(seed)
        return Split(*(np.sort(rng.permutation(rows)[:max_rows]) for rows in self))


class Calibration(NamedTuple):
    """The best temperature on held-out rows, and the log loss at it."""

    loss: float
    temperature: float


def splits_of(data: Dataset, seed: int) -> list[Split]:
    """As many of the folds as hold out enough rows. A tiny table is tested on its training rows."""
    if len(data) < _MIN_TO_HOLD_OUT:
        return [Split(np.arange(len(data)), np.arange(len(data)))]
    folds = assign_folds(data, _FOLDS, seed)
    count = min(_FOLDS, _FOLDS * _ENOUGH_HELD_OUT // len(data) + 1)
    return [Split(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in range(count)]


def calibrate(score: Callable[[Split], Floats], data: Dataset, splits: Sequence[Split]) -> Calibration:
    """`score` fits a split and returns the scores of its held-out rows, as [row, class]."""
    scores = np.concatenate([score(split) for split in splits])
    held = np.concatenate([split.held for split in splits])
    labels, weights = data.labels[held], data.weights[held]
    # A class that a split could not learn says nothing about the temperature.
    learnt = np.concatenate([np.isin(data.labels[own], data.labels[fitted]) for fitted, own in splits])
    if not learnt.any():
        return Calibration(np.inf, 1.0)
    return _minimise_loss(scores[learnt], labels[learnt], weights[learnt])


def _minimise_loss(scores: Floats, labels: Ints, weights: Floats) -> Calibration:
    rows = np.arange(len(labels))
    best_wrong = np.where(np.arange(scores.shape[1]) == labels[:, None], -np.inf, scores).argmax(axis=1)
    # As in Platt's method, a little label smoothing keeps perfect scores from becoming certainty.
    smoothing = 1 / (weights.sum() + 2)

    def loss(log_temperature: float) -> float:
        logs = log_softmax(scores / np.exp(log_temperature), axis=1)
        smoothed = (1 - smoothing) * logs[rows, labels] + smoothing * logs[rows, best_wrong]
        return -float(np.average(smoothed, weights=weights))

    best = minimize_scalar(loss, bounds=_LOG_TEMPERATURES, method="bounded", options={"xatol": 0.005})
    return Calibration(float(best.fun), float(f"{np.exp(best.x):.3g}"))
