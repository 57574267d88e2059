"""A learner sees derived features as plain columns, and nothing of what only expressions read."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from whyso.models.base import Model
from whyso.schema import Feature
from whyso.tables.datasets.dataset import Dataset


def fit_on_features(fit: Callable[[Dataset], Model], data: Dataset) -> Model:
    features = data.schema.features
    if all(feature.learnable and not feature.derived for feature in features):
        return fit(data)
    rows = data.rows.copy(order="F")
    rows[:, [not feature.learnable for feature in features]] = np.nan
    model = fit(replace(data, schema=replace(data.schema, features=tuple(map(_plain, features))), rows=rows))
    return replace(model, schema=replace(model.schema, features=features))  # type: ignore[type-var]


def _plain(feature: Feature) -> Feature:
    if feature.learnable:
        return replace(feature, derived=False, expression=None)
    return Feature(feature.name, "numeric", label=feature.label, ignored=True)
