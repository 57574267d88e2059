"""A points scorecard: a few features, a few bins each, and whole points.

>>> from whyso import Classifier
>>> incomes, labels = [[income] for income in range(100)], ["bad"] * 20 + ["good"] * 80
>>> Classifier("scorecard").fit(incomes, labels).predict([[5], [70]]).tolist()
['bad', 'good']
"""

from typing import Annotated

import msgspec
import numpy as np
from scipy.optimize import brentq
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import OneHotEncoder

from whyso.errors import InvalidInput
from whyso.models.scorecard.model import Scorecard
from whyso.models.scorecard.scale import Scale
from whyso.schema import Floats
from whyso.tables.datasets.dataset import Dataset
from whyso.training import options as common
from whyso.training.scorecard.points import characteristic
from whyso.training.scorecard.prebinning import prebin

_BINS = 5
_MIN_NULLS = 20


class Options(common.Options, frozen=True, kw_only=True):
    """`points` stand for `odds` to 1 against the positive class, and each `pdo` more doubles the odds."""

    max_size: Annotated[int, msgspec.Meta(ge=2, le=500)] = 40
    points: Annotated[float, msgspec.Meta(ge=-1e6, le=1e6)] = 600.0
    odds: Annotated[float, msgspec.Meta(ge=1e-6, le=1e6)] = 50.0
    pdo: Annotated[float, msgspec.Meta(ge=1, le=1e4)] = 20.0


def learn(data: Dataset, options: Options, seed: int) -> Scorecard:
    if data.class_count != 2:
        count = f"{data.class_count} class{'es' * (data.class_count > 1)}"
        raise InvalidInput(f"Only binary classification is supported by scorecard; the target has {count}.")
    target, scale = data.schema.target, Scale(options.points, options.odds, options.pdo)
    positive = target.positive_index
    assert positive is not None
    bad, weights = data.labels == positive, data.weights
    prebins = [
        prebin(position, feature, column, weights, _BINS)
        for position, (feature, column) in enumerate(zip(data.schema.features, data.columns, strict=True))
        if not np.isnan(column).all() and all(target.counts)
    ]
    found = []
    if prebins:
        codes = np.column_stack([own.locate(data.columns[own.position]) for own in prebins])
        design = OneHotEncoder(categories=[list(range(own.count + 1)) for own in prebins]).fit_transform(
            codes
        )
        fitted = LogisticRegression(tol=1e-8, max_iter=1000).fit(design, ~bad, weights).coef_[0]
        ends = np.cumsum([own.count + 1 for own in prebins])
        for own, effects in zip(prebins, np.split(fitted, ends[:-1]), strict=True):
            column = data.columns[own.position]
            enough = bool(weights[np.isnan(column)].sum() >= _MIN_NULLS)
            binned = characteristic(own, scale.factor * effects, enough, column, weights, bad)
            found.append((own.position, binned))
    chosen, room = {}, options.max_size
    for position, binned in sorted(found, key=lambda pair: -np.ptp(pair[1].points)):
        if 1 < binned.size <= room:
            chosen[position], room = binned, room - binned.size
    features = tuple(sorted(chosen))
    totals: Floats = np.zeros(len(data))
    for position, binned in chosen.items():
        totals += binned.points[binned.locate(data.columns[position])]
    expected = (weights @ bad + 0.5) / (weights.sum() + 1) * weights.sum()
    shift = brentq(lambda shift: weights @ expit(-shift - totals / scale.factor) - expected, -1e4, 1e4)
    base_points = round(scale.offset + scale.factor * shift)
    return Scorecard(
        data.schema, features, tuple(map(chosen.__getitem__, features)), base_points, positive, scale
    )
