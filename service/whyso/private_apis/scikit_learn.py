"""What scikit-learn shows in no public attribute: the trees of histogram gradient boosting, and the
coefficients of a calibration. An import is checked against its original, so a change here is caught."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def boosting_rounds(estimator: Any) -> list[list[tuple[NDArray[Any], NDArray[np.uint32]]]]:
    """For each round and class: a record array of nodes, and the bitsets of the categories that go left."""
    return [[(tree.nodes, tree.raw_left_cat_bitsets) for tree in trees] for trees in estimator._predictors]


def boosted_categories(estimator: Any) -> list[NDArray[Any]]:
    """By code, for each categorical input. The trees number these inputs first, and then the others."""
    if estimator.is_categorical_ is None:
        return []
    return list(estimator._preprocessor.named_transformers_["encoder"].categories_)


def sigmoid_of(calibrated: Any) -> tuple[float, float]:
    """The slope and intercept that turn the estimator's output into the second class's log-odds."""
    (sigmoid,) = calibrated.calibrators
    return -float(sigmoid.a_), -float(sigmoid.b_)
