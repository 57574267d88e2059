"""A points scorecard: a few features, a few bins each, and whole points.

A smooth additive model is fitted to fine bins. The card is then built from the steps that bring it nearest
to that teacher, and cross-validation says how many lines it may have.

>>> from whyso import Classifier
>>> incomes, labels = [[income] for income in range(1, 1001)], ["bad"] * 200 + ["good"] * 800
>>> card = Classifier("scorecard").fit(incomes, labels)
>>> (result,) = card.explain([[150]])
>>> result["prediction"], result["explanation"]["terms"][0]["bin"]
('bad', 'up to 200')
"""

from typing import Annotated

import msgspec
import numpy as np
from scipy.special import expit

from whyso.errors import InvalidInput, listed, shown
from whyso.models.scorecard.model import Scorecard
from whyso.models.scorecard.scale import Scale
from whyso.tables.datasets.dataset import Dataset
from whyso.training import options as common
from whyso.training.additive.one_thread import on_one_thread
from whyso.training.scorecard.heights import final_heights
from whyso.training.scorecard.points import base_points, characteristic
from whyso.training.scorecard.quadratic import Quadratic
from whyso.training.scorecard.sample import Sample
from whyso.training.scorecard.selection import Selector
from whyso.training.scorecard.sizing import best_size
from whyso.training.scorecard.steps import Effects, Steps
from whyso.training.scorecard.teacher import Smoother, fit_teacher


class Options(common.Options, frozen=True, kw_only=True):
    """`max_size` is in lines. `points` stand for `odds` to 1 against the positive class, and each `pdo` more
    doubles the odds."""

    max_size: Annotated[int, msgspec.Meta(ge=2, le=200)] = 40
    points: Annotated[float, msgspec.Meta(ge=-1e6, le=1e6)] = 600.0
    odds: Annotated[float, msgspec.Meta(ge=1e-6, le=1e6)] = 50.0
    pdo: Annotated[float, msgspec.Meta(ge=1, le=1e4)] = 20.0


@on_one_thread
def learn(data: Dataset, options: Options, seed: int) -> Scorecard:
    _check(data, options)
    positive, scale = data.schema.target.positive_index, Scale(options.points, options.odds, options.pdo)
    assert positive is not None
    bad, chosen = data.labels == positive, {}
    for effects in _search(data, positive, options.max_size, seed):
        binned = characteristic(effects, scale, data, bad)
        if np.ptp(binned.points):
            chosen[effects.prebins.position] = binned
    base = base_points(chosen, scale, data, bad)
    return Scorecard(data.schema, tuple(chosen), tuple(chosen.values()), base, positive, scale)


def _search(data: Dataset, positive: int, max_size: int, seed: int) -> list[Effects]:
    if not all(data.schema.target.counts) or not (sample := Sample.of(data, positive, seed)).prebins:
        return []
    smoother = Smoother(sample)
    teacher = fit_teacher(sample, smoother)
    near, held = teacher.tempered(sample), sample.held_shares * sample.weights
    folds = [(own, Quadratic.around(near, sample.design, sample.aims, own)) for own in held]
    size, loss = best_size(sample, smoother, folds, max_size), Quadratic.total(own for _, own in folds)
    coefficients, _ = smoother.fit(loss.centered(), teacher.variances, updates=1)
    steps = Steps.of(sample, coefficients, loss, sample.weights)
    choice = Selector(steps, coefficients, loss.centered()).best(size)
    return steps.by_feature(*final_heights(steps, choice, expit(teacher.log_odds)))


def _check(data: Dataset, options: Options) -> None:
    classes = data.schema.target.classes
    if len(classes) != 2:
        # scikit-learn's checks look for the first sentence.
        has = "1 class" if len(classes) == 1 else f"{len(classes)} classes"
        raise InvalidInput(
            f"Only binary classification is supported. A scorecard needs two classes, and the target has "
            f"{has}: {listed(classes)}. The logistic learner takes any number."
        )
    for feature in data.schema.features:
        if len(feature.bins) >= options.max_size:
            raise InvalidInput(
                f"The spec gives {shown(feature.name)} {len(feature.bins) + 1} bins, and max_size allows "
                f"{options.max_size} lines; raise max_size, or give fewer cuts."
            )
