"""Kernel SVMs and networks have no weights that a person can read, so they are shown by what they do."""

from collections.abc import Iterator

import numpy as np

from whyso.models.additive.model import LARGEST_NUMBER
from whyso.models.additive.nonlinear import NonlinearModel
from whyso.models.figures import FeatureFigures, Figures, category_labels
from whyso.schema import Feature, Floats, number_text

_MAX_COLUMNS = 200
_MAX_VALUES = 200
_NOTE = (
    "Below are the scores of a typical record, and what they gain when one value alone changes.\n"
    "Values act together, so these gains do not add up to another record's scores."
)


def _by_feature(model: NonlinearModel) -> Iterator[FeatureFigures]:
    """What each class's score gains when one column of the typical record takes each value in turn.

    Numbers are tried at the least, the median and the greatest of training.
    """
    for place, feature in enumerate(model.one_hot.features[:_MAX_COLUMNS]):
        labels, tried = _values_to_try(feature, float(model.center[place]))
        values = np.full((len(model.features), len(tried)), np.nan)
        values[place] = tried
        points = model.embedding.points(values) * (model.embedding.owners == place)[:, None]
        gains = model.at(points).scores.T - model.base
        omitted = max(feature.code_count - _MAX_VALUES, 0)
        kind = "numbers" if feature.numeric else "categories"
        yield FeatureFigures(feature.title, kind, labels, gains.tolist(), omitted)


def _values_to_try(feature: Feature, center: float) -> tuple[list[str], Floats]:
    if not feature.numeric:
        labels = category_labels(feature)[:_MAX_VALUES]
        return labels, np.arange(len(labels), dtype=np.float64)
    profile = feature.profile
    numbers = sorted({profile.low, profile.median, profile.high} if profile else {center})
    return list(map(number_text, numbers)), np.clip(numbers, -LARGEST_NUMBER, LARGEST_NUMBER)


def effects(model: NonlinearModel) -> Figures:
    features = sorted(_by_feature(model), key=FeatureFigures.reach, reverse=True)
    return Figures("Effects", _NOTE, "typical", model.base.tolist(), features)


def effects_text(model: NonlinearModel) -> str:
    text = effects(model).text(model.schema.target.classes, "+.3f")
    left_out = len(model.features) - _MAX_COLUMNS
    return f"{text}\nand {left_out:,} more columns" if left_out > 0 else text
