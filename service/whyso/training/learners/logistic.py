"""Logistic regression with a ridge penalty, multinomial for more than two classes.

>>> from whyso import Classifier
>>> hours, passed = [[hour] for hour in range(12)], [0, 0, 0, 0, 1, 0, 1, 0, 1, 1, 1, 1]
>>> Classifier("logistic", {"C": 1}).fit(hours, passed).predict_proba([[2], [9]])[:, 1].round(2).tolist()
[0.22, 0.78]
"""

from dataclasses import replace
from typing import Annotated

import msgspec
import numpy as np

from whyso.evaluation.folds import held_out
from whyso.execution.progress import tracked
from whyso.models.linear.model import Linear
from whyso.schema import Floats, Ints
from whyso.tables.datasets.dataset import Dataset
from whyso.training import options as common
from whyso.training.additive.design import ABSENT, DesignMatrix, Scale
from whyso.training.additive.logistic_solver import LogisticSolver
from whyso.training.additive.one_thread import on_one_thread
from whyso.training.additive.repeats import Evidence, fold_shares

_CHOICES_OF_C = (10 ** np.arange(-3, 3.1, 0.5)).tolist()
_FOLDS = 5
_ENOUGH_HELD_OUT = 10_000
# A weaker penalty must lower the held-out loss by this much, in nats summed over the rows.
_MIN_GAIN = 0.05
_TRIAL_TOLERANCE, _TOLERANCE = 1e-4, 1e-7


class Options(common.Options, frozen=True, kw_only=True):
    """`C` is the inverse of the penalty, as in scikit-learn. Unless given, it is cross-validated."""

    C: Annotated[float, msgspec.Meta(ge=1e-9, le=1e12)] | None = None
    scale: Scale = "standard"


@on_one_thread
def learn(data: Dataset, options: Options, seed: int) -> Linear:
    design = DesignMatrix.of(data, options.scale)
    if design.uninformative:
        return design.prior_model()
    present, positive = np.unique(design.data.labels), data.schema.target.positive_index
    if len(present) == 2 and present[0] == positive:
        present = present[::-1]
    labels = (design.data.labels[:, None] == present).argmax(axis=1)
    solver = LogisticSolver(design.sparse_points(), labels, len(present), _signs(design))
    if options.C:
        coefficients = solver.solve(design.data.weights, options.C, None, _TOLERANCE)
    else:
        weights = design.data.weights * (Evidence.of(data.weights).weights.sum() / data.weights.sum())
        shares = _held_shares(design, labels, seed)
        C, start = _best_penalty(solver, weights, shares[: _FOLDS * _ENOUGH_HELD_OUT // len(labels) + 1])
        coefficients = solver.solve(weights, C, start, _TOLERANCE)
    by_class = np.zeros((len(coefficients), data.class_count))
    by_class[-1] = np.where(np.isin(np.arange(data.class_count), present), 0, ABSENT)
    by_class[:, present[-coefficients.shape[1] :]] = coefficients
    return _rounded(design.linear(by_class[:-1], by_class[-1], 1.0))


def _held_shares(design: DesignMatrix, labels: Ints, seed: int) -> Floats:
    if design.data.groups is None:
        return fold_shares(labels, design.repeats, _FOLDS, seed)
    return np.array(list(held_out(design.data, _FOLDS, seed)), dtype=np.float64)


def _signs(design: DesignMatrix) -> Floats:
    one_hot = design.embedding.one_hot
    signs = np.zeros(one_hot.count)
    signs[one_hot.starts] = [
        {"increasing": 1, "decreasing": -1, None: 0}[f.monotone] for f in one_hot.features
    ]
    return signs


def _best_penalty(solver: LogisticSolver, weights: Floats, shares: Floats) -> tuple[float, Floats | None]:
    """Weakens the penalty until the held-out loss has twice failed to fall. Also returns the best fit."""
    folds = [(weights * (1 - held), weights * held) for held in shares if 0 < held.sum() < len(held)]
    fits: list[Floats | None] = [None] * len(folds)
    lowest, best, start = np.inf, 0, None
    for place, C in enumerate(tracked(_CHOICES_OF_C, "Trying penalties", len(_CHOICES_OF_C))):
        loss = 0.0
        for fold, (fitted, held) in enumerate(folds):
            fits[fold] = fit = solver.solve(fitted, C, fits[fold], _TRIAL_TOLERANCE)
            loss += solver.loss(fit, held)
        if loss < lowest - _MIN_GAIN:
            lowest, best, start = loss, place, fits[0]
        # Under the strongest penalties a small table's loss hardly moves, so those are never the end.
        if place >= best + 2 and (C >= 1 or loss > lowest + 1):
            break
    return _CHOICES_OF_C[best], start


def _rounded(model: Linear) -> Linear:
    """To the four digits that its description prints. No sign changes."""
    significant = np.vectorize(lambda weight: float(f"{weight:.4g}") + 0.0)
    weights, slopes = model.weights.round(4), model.one_hot.starts[model.one_hot.numeric]
    weights[slopes] = model.weights[slopes]
    return replace(model, bias=significant(model.bias.round(4)), weights=significant(weights))
