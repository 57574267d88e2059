"""Restates a tree's thresholds on the raw columns, exactly, by bisection over the floats."""

from collections.abc import Callable

import numpy as np

from whyso.importers.original import Original
from whyso.schema import Floats, Ints, Mask

# Far beyond float32, yet far enough below the float64 maximum that no scaler overflows.
_SEARCH_BOUND = 1e100
_GUESS_ERROR = 4e-15


def single_precision(inputs: Floats) -> Floats:
    """scikit-learn's trees and XGBoost round an input to float32 before they compare."""
    with np.errstate(over="ignore"):
        return inputs.astype(np.float32).astype(np.float64)


def unrounded(limits: Floats, rounded: Callable[[Floats], Floats]) -> Floats:
    """For each limit, the greatest number that is within it once it is rounded."""
    distinct, places = np.unique(limits, return_inverse=True)
    ends = np.full(len(distinct), _SEARCH_BOUND)
    return _greatest(lambda values, own: rounded(values) <= distinct[own], -ends, ends)[places]


def raw_thresholds(original: Original, inputs: Ints, limits: Floats) -> Floats:
    """The greatest raw number at which each of the estimator's inputs is within its limit."""
    thresholds = limits.copy()
    scaled = np.array([not own.is_raw for own in original.columns])[inputs]
    if scaled.any():
        pairs, places = np.unique(np.column_stack([inputs, limits])[scaled], axis=0, return_inverse=True)
        thresholds[scaled] = _through_steps(original, pairs[:, 0].astype(np.int64), pairs[:, 1])[
            places.ravel()
        ]
    return thresholds


def _through_steps(original: Original, inputs: Ints, limits: Floats) -> Floats:
    """Algebra would be off by the scalers' rounding, so it only narrows a search through the real steps."""
    positions, everything = original.sources[inputs], np.arange(len(inputs))

    def seen(values: Floats, own: Ints) -> Floats:
        return original.inputs(positions[own], values, inputs[own, None])[:, 0]

    floors = np.array([feature.bounds[0] for feature in original.schema.features])[positions]
    lowest, highest = np.nextafter(floors, np.inf).clip(-_SEARCH_BOUND), np.full(len(inputs), _SEARCH_BOUND)
    at_one, far_out = seen(np.ones(len(inputs)), everything), seen(highest, everything)
    with np.errstate(all="ignore"):
        guess = np.nan_to_num(1 + (limits - at_one) * (highest / (far_out - at_one)))
        low, high = ((guess + side * _GUESS_ERROR * np.abs(guess)).clip(lowest, highest) for side in (-1, 1))
    near = (seen(low, everything) <= limits) & (seen(high, everything) > limits)
    ends = np.where(near, low, lowest), np.where(near, high, highest)
    return _greatest(lambda values, own: seen(values, own) <= limits[own], *ends)


def _greatest(holds: Callable[[Floats, Ints], Mask], lowest: Floats, highest: Floats) -> Floats:
    """The number up to which each test holds; infinite if it holds at both ends, or at neither.

    `holds` takes a number for each of some tests, and the places of those tests.
    """
    low, high, everything = _rank_of(lowest), _rank_of(highest), np.arange(len(lowest))
    while len(own := np.flatnonzero(low + 1 < high)):
        middle = (low[own] >> 1) + (high[own] >> 1) + (low[own] & high[own] & 1)
        within = holds(_float_at(middle), own)
        low[own[within]], high[own[~within]] = middle[within], middle[~within]
    at_ends = [holds(highest, everything), holds(lowest, everything)]
    return np.select(at_ends, [np.inf, _float_at(low)], -np.inf)


def _rank_of(numbers: Floats) -> Ints:
    """Non-negative floats sort in the same order as their bit patterns."""
    return np.where(numbers < 0, -1, 1) * np.abs(numbers).view(np.int64)


def _float_at(ranks: Ints) -> Floats:
    return np.copysign(np.abs(ranks).view(np.float64), ranks)
