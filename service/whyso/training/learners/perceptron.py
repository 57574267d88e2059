"""The perceptron (Rosenblatt, 1958), with Freund and Schapire's averaged weights.

>>> from whyso import Classifier
>>> corners = [[0, 0], [0, 1], [1, 0], [1, 1]]
>>> Classifier("perceptron").fit(corners, [0, 0, 0, 1]).predict(corners).tolist()
[0, 0, 0, 1]
"""

from typing import Annotated

import msgspec
import numpy as np

from whyso.models.linear.model import Linear
from whyso.schema import Floats, Ints
from whyso.tables.datasets.dataset import Dataset
from whyso.training import options as common
from whyso.training.additive.calibration import Split, calibrate, splits_of
from whyso.training.additive.design import ABSENT, DesignMatrix, Scale, sample_epoch
from whyso.training.compiled import compiled

_DEFAULT_EPOCHS = 20
_MIN_STEPS = 10_000


class Options(common.Options, frozen=True, kw_only=True):
    """Unless `epochs` is given there are 20, or more on a small table."""

    averaged: bool = True
    epochs: Annotated[int, msgspec.Meta(ge=1, le=100_000)] | None = None
    scale: Scale = "standard"


def learn(data: Dataset, options: Options, seed: int) -> Linear:
    design = DesignMatrix.of(data, options.scale)
    if design.uninformative:
        return design.prior_model()
    points, examples = design.sparse_points(), design.data
    shape = len(examples), len(design.features)
    one_hot, values = points.indices.astype(np.int64).reshape(shape), points.data.reshape(shape)

    def train(rows: Ints) -> tuple[Floats, Floats]:
        rng, present = np.random.default_rng(seed), examples.class_counts(rows) > 0
        # The last row of each array is the bias.
        weights, lags = np.zeros((2, points.shape[1] + 1, data.class_count))
        weights[-1, ~present] = -np.inf
        steps = 0
        for _ in range(options.epochs or max(_DEFAULT_EPOCHS, _MIN_STEPS // len(rows))):
            order = rows[sample_epoch(examples.weights[rows], rng)]
            errors = _epoch(one_hot, values, examples.labels, order, weights, lags, steps)
            steps += len(order)
            if not errors and (steps >= _MIN_STEPS or not options.averaged):
                break
        if options.averaged:
            weights -= lags / steps
        # Errors add up to large weights; their scale means nothing, so it is normalised.
        weights /= np.abs(points[rows] @ weights[:-1]).mean() or 1.0
        return weights[:-1], np.where(present, weights[-1], ABSENT)

    def held_scores(split: Split) -> Floats:
        weights, bias = train(split.fitted)
        return np.asarray(points[split.held] @ weights + bias)

    temperature = calibrate(held_scores, examples, splits_of(examples, seed)).temperature
    return design.linear(*train(np.arange(len(examples))), temperature)


@compiled
def _epoch(
    one_hot: Ints, values: Floats, labels: Ints, order: Ints, weights: Floats, lags: Floats, steps: int
) -> int:
    """One epoch. An error moves weight from the strongest wrong class to the right one. `lags` sums each
    change times the steps that went before it, from which the mean weights follow. Returns the errors."""
    errors, scores = 0, np.empty(weights.shape[1])
    for step, row in enumerate(order):
        for label in range(len(scores)):
            scores[label] = weights[-1, label]
            for i in range(one_hot.shape[1]):
                scores[label] += weights[one_hot[row, i], label] * values[row, i]
        right = labels[row]
        own, scores[right] = scores[right], -np.inf
        wrong = int(scores.argmax())
        if own > scores[wrong]:
            continue
        errors += 1
        for label, sign in ((right, 1.0), (wrong, -1.0)):
            for i in range(one_hot.shape[1] + 1):
                column, value = (one_hot[row, i], values[row, i]) if i < one_hot.shape[1] else (-1, 1.0)
                weights[column, label] += sign * value
                lags[column, label] += sign * value * (steps + step)
    return errors
