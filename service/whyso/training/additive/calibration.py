"""Turns scores into probabilities: by a temperature, which keeps their order (Guo et al., 2017), or by a
temperature and an offset per class (Platt, 1999).
"""

from collections.abc import Callable, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import log_softmax, softmax

from whyso.evaluation.folds import held_out
from whyso.schema import Floats, Ints
from whyso.tables.datasets.dataset import Dataset

_FOLDS = 5
# With fewer distinct rows than this, holding any out would weaken the model too much.
_MIN_TO_HOLD_OUT = 40
_ENOUGH_HELD_OUT = 1_000
_LOG_TEMPERATURES = (-7.0, 7.0)
# Evidence this far behind the best is as good as ruled out, at any temperature.
_HOPELESS = -1e6
# A row's loss is capped at this probability, so that one outlier cannot set the temperature.
_LEAST_PROBABILITY = 1e-6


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
    folds = islice(held_out(data, _FOLDS, seed), _FOLDS * _ENOUGH_HELD_OUT // len(data) + 1)
    return [Split(np.flatnonzero(~held), np.flatnonzero(held)) for held in folds]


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


def calibrate_evidence(
    evidence: Floats, priors: Floats, labels: Ints, weights: Floats
) -> tuple[float, tuple[float, ...]]:
    """The temperature, and the offsets to the log priors, for held-out log likelihoods as [row, class].

    The fit tempers the evidence alone, so weak evidence ends at the priors, and a class with few rows
    stays near its own.
    """
    present = priors > 0
    log_priors, evidence = np.log(priors[present]), np.maximum(evidence[:, present], -np.finfo(float).max)
    evidence = np.maximum(evidence - evidence.max(axis=1, keepdims=True), _HOPELESS)
    own = np.arange(len(labels)), np.cumsum(present)[labels] - 1

    def loss(parameters: Floats) -> tuple[float, Floats]:
        """With a standard normal prior on the log temperature and each shift. Also returns the gradient."""
        tempered = evidence / np.exp(parameters[0])
        errors = softmax(tempered + log_priors + parameters[1:], axis=1)
        capped = errors[own] + _LEAST_PROBABILITY
        pulls = weights * errors[own] / capped
        errors[own] -= 1
        errors *= pulls[:, np.newaxis]
        gradient = np.append(-(errors * tempered).sum(), errors.sum(axis=0)) + parameters
        total = (parameters**2).sum() / 2 - (weights * np.log(capped)).sum()
        return total / weights.sum(), gradient / weights.sum()

    # Starts warm, where no row's loss is capped.
    start = np.append(2.0, np.zeros(len(log_priors)))
    bounds = [_LOG_TEMPERATURES, *[(None, None)] * len(log_priors)]
    best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"gtol": 1e-7}).x
    temperature, offsets = float(f"{np.exp(best[0]):.3g}"), np.zeros(len(priors))
    offsets[present] = temperature * (log_priors + best[1:]) - log_priors
    return temperature, tuple((np.round(offsets - offsets[priors.argmax()], 3) + 0.0).tolist())
