"""Restates a tree's thresholds on the raw columns, exactly, by bisection over the floats."""

from collections.abc import Callable

import numpy as np

from whyso.importers.original import Original
from whyso.schema import Floats, Ints, Mask

# Far beyond float32, yet far enough below the float64 maximum that no scaler overflows.
_SEARCH_BOUND = 1e100


def single_precision(inputs: Floats) -> Floats:
    """scikit-learn's trees and XGBoost round an input to float32 before they compare."""
    with np.errstate(over="ignore"):
        return inputs.astype(np.float32).astype(np.float64)


def unrounded(limits: Floats, rounded: Callable[[Floats], Floats]) -> Floats:
    """For each limit, the greatest number that is within it once it is rounded."""
    distinct, places = np.unique(limits, return_inverse=True)
    lowest = np.full(len(distinct), -_SEARCH_BOUND)
    return _greatest(lambda values: rounded(values) <= distinct, lowest)[places]


def raw_thresholds(original: Original, inputs: Ints, limits: Floats) -> Floats:
    """The greatest raw number at which each of the estimator's inputs is within its limit.

    Undoing the scalers by algebra would be off by their rounding, so this bisects through the real steps.
    """
    thresholds = limits.copy()
    scaled = np.array([not own.is_raw for own in original.columns])[inputs]
    if scaled.any():
        pairs, places = np.unique(np.column_stack([inputs, limits])[scaled], axis=0, return_inverse=True)
        inputs, limits = pairs[:, 0].astype(np.int64), pairs[:, 1]
        positions = original.sources[inputs]
        floors = np.array([feature.bounds[0] for feature in original.schema.features])[positions]
        thresholds[scaled] = _greatest(
            lambda values: original.inputs(positions, values, inputs[:, None])[:, 0] <= limits,
            np.nextafter(floors, np.inf).clip(-_SEARCH_BOUND),
        )[places.ravel()]
    return thresholds


def _greatest(holds: Callable[[Floats], Mask], lowest: Floats) -> Floats:
    """For tests that hold up to some number each: that number; infinite if one always holds, or never."""
    highest = np.full(len(lowest), _SEARCH_BOUND)
    low, high = (
        np.copysign(1, lowest).astype(np.int64) * np.abs(lowest).view(np.int64),
        highest.view(np.int64),
    )
    while (low + 1 < high).any():
        middle = (low >> 1) + (high >> 1) + (low & high & 1)
        within = holds(_float_at(middle))
        low, high = np.where(within, middle, low), np.where(within, high, middle)
    return np.select([holds(highest), holds(lowest)], [np.inf, _float_at(low)], -np.inf)


def _float_at(ranks: Ints) -> Floats:
    """Non-negative floats sort in the same order as their bit patterns."""
    return np.copysign(np.abs(ranks).view(np.float64), ranks)
