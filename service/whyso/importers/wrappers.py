"""Takes a scikit-learn model apart, and gives a converted one the wrappers' calibration and threshold."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    RandomizedSearchCV,
    TunedThresholdClassifierCV,
)

from whyso.errors import InvalidInput
from whyso.importers.lineage import steps_of, unsupported
from whyso.models.base import Model
from whyso.models.ensemble.model import Ensemble
from whyso.models.linear.model import Linear
from whyso.models.threshold import with_threshold
from whyso.private_apis.scikit_learn import sigmoid_of
from whyso.schema import Ints


@dataclass
class Parts:
    """The `whole` is the `estimator` after its `steps`, then any `sigmoid`, then any `cut`."""

    whole: Any
    estimator: Any
    steps: list[Any] = field(default_factory=list)
    sigmoid: tuple[float, float] | None = None
    cut: Any = None


def taken_apart(model: Any) -> Parts:
    parts = Parts(model, model)
    while hasattr(parts.estimator, "fit"):
        *steps, last = list(steps_of(parts.estimator)) or [None]
        parts.steps += steps
        parts.estimator = _inside(last, parts)
        if parts.estimator is last:
            break
    return parts


def _inside(wrapper: Any, parts: Parts) -> Any:
    """What a wrapper holds; anything else is returned as it is."""
    kind = type(wrapper)
    if kind is FrozenEstimator:
        return wrapper.estimator
    if kind in (GridSearchCV, RandomizedSearchCV):
        return _fitted(wrapper, "best_estimator_")
    if kind in (FixedThresholdClassifier, TunedThresholdClassifierCV):
        if parts.sigmoid or parts.cut:
            raise unsupported(f"a {kind.__name__} inside a calibration or another threshold")
        parts.cut = wrapper
        # Around a fitted model, a fixed threshold works without a fit of its own.
        unfitted = kind is FixedThresholdClassifier and not hasattr(wrapper, "estimator_")
        return wrapper.estimator if unfitted else _fitted(wrapper, "estimator_")
    if kind is CalibratedClassifierCV:
        only = _only_calibration(wrapper, parts)
        parts.sigmoid = sigmoid_of(only)
        return only.estimator
    return wrapper


def _fitted(wrapper: Any, attribute: str) -> Any:
    if not hasattr(wrapper, attribute):
        raise InvalidInput(f"This {type(wrapper).__name__} has not been fitted.")
    return getattr(wrapper, attribute)


def _only_calibration(wrapper: Any, parts: Parts) -> Any:
    calibrations = _fitted(wrapper, "calibrated_classifiers_")
    remedy = "contributions stay exact only under one sigmoid, for two classes"
    if wrapper.method != "sigmoid":
        raise unsupported(f"a CalibratedClassifierCV with method={wrapper.method!r}", remedy)
    if len(calibrations) > 1:
        averaged = f"a CalibratedClassifierCV that averages {len(calibrations)} folds"
        raise unsupported(averaged, f"{remedy}, so fit it with ensemble=False")
    if len(wrapper.classes_) > 2 or parts.sigmoid:
        raise unsupported("a CalibratedClassifierCV with several sigmoids", remedy)
    return calibrations[0]


def calibrated(model: Model, parts: Parts, order: Ints) -> Model:
    """The sigmoid becomes the temperature and a part of the bias, so the contributions stay as they were."""
    if parts.sigmoid is None:
        return model
    (slope, intercept), second = parts.sigmoid, int(order.argmax())
    subject = f"a CalibratedClassifierCV around a {type(parts.estimator).__name__}"
    if isinstance(model, Ensemble) and model.link == "identity":
        values, classes = model.values[:, [second]] / model.divisor, np.full(model.divisor, second)
        model = replace(model, link="softmax", values=values, tree_classes=classes)
    elif not hasattr(parts.estimator, "decision_function"):
        raise unsupported(subject, "it calibrates a probability and not a margin, so no sum would be exact")
    if slope <= 0:
        raise unsupported(subject, "its sigmoid reverses the model's ranking")
    assert isinstance(model, Linear | Ensemble)
    return replace(model, temperature=1 / slope, bias=model.bias + np.eye(2)[second] * intercept / slope)


def thresholded(model: Model, parts: Parts, order: Ints) -> list[Model]:
    """The models that the whole may equal. A tuned threshold does not tell its class, so both are tried."""
    if (wrapper := parts.cut) is None:
        return [model]
    fixed, positives = type(wrapper) is FixedThresholdClassifier, [1, 0]
    given = wrapper.threshold if fixed else wrapper.best_threshold_
    if fixed and wrapper.pos_label is not None:
        positives = [list(parts.estimator.classes_).index(wrapper.pos_label)]
    if wrapper.response_method == "decision_function" or not hasattr(wrapper, "predict_proba"):
        assert isinstance(model, Linear | Ensemble)
        threshold = float(expit((0 if given == "auto" else given) / model.temperature))
    else:
        threshold = 0.5 if given == "auto" else float(given)
    names = dict(zip(order.tolist(), model.schema.target.classes, strict=True))
    return [with_threshold(model, names[positive], threshold) for positive in positives]
