"""The splits of a scikit-learn tree, restated on the raw columns."""

from dataclasses import dataclass

import numpy as np

from whyso.importers.original import Original
from whyso.schema.types import Floats, Ints, Mask

# Far past float32, and far enough from the end of float64 that no scaler overflows.
_FARTHEST = 1e100


@dataclass(frozen=True, eq=False)
class Split:
    """A numeric split sends values up to `threshold` left; a nominal one, the categories in `left`."""

    feature: int
    threshold: float
    left: Mask | None
    null_left: bool | None  # None where the original refuses a null

    @property
    def known_side(self) -> int | None:
        """0 or 1, if all known values go left or right, so that the split only asks what is missing."""
        if self.left is None:
            return None if np.isfinite(self.threshold) else int(self.threshold < 0)
        return 0 if self.left.all() else None if self.left.any() else 1


def splits_of(original: Original) -> dict[int, Split]:
    """By scikit-learn's number for the node."""
    tree = original.estimator.tree_
    nodes = np.flatnonzero(tree.children_left >= 0)
    inputs, limits = tree.feature[nodes], tree.threshold[nodes]
    positions = original.sources[inputs]
    numeric = np.array([feature.numeric for feature in original.schema.features])[positions]
    thresholds = np.zeros(len(nodes))
    thresholds[numeric] = _raw_thresholds(original, inputs[numeric], limits[numeric])
    splits = {}
    for position in np.unique(positions).tolist():
        feature, own = original.schema.features[position], np.flatnonzero(positions == position)
        probes = np.array([*range(len(feature.values)), *([] if feature.required else [np.nan])])
        seen = original.inputs_of(position, probes, inputs[own])
        lefts = np.where(np.isnan(seen), tree.missing_go_to_left[nodes[own]] > 0, _left(seen, limits[own]))
        for place, left in zip(own.tolist(), lefts.T, strict=True):
            categories = None if feature.numeric else left[: len(feature.values)]
            null_left = None if feature.required else bool(left[-1])
            splits[nodes.item(place)] = Split(position, thresholds.item(place), categories, null_left)
    return splits


def _left(inputs: Floats, limits: Floats) -> Mask:
    """scikit-learn rounds an input to float32 before it compares."""
    with np.errstate(over="ignore"):
        return inputs.astype(np.float32) <= limits


def _raw_thresholds(original: Original, inputs: Ints, limits: Floats) -> Floats:
    """The greatest raw float64 that goes left at each split; infinite if all go one way.

    Undoing the scalers by algebra would be off by their rounding, so this bisects through the real steps.
    """
    positions = original.sources[inputs]

    def go_left(values: Floats) -> Mask:
        return _left(original.inputs(positions, values, inputs[:, None])[:, 0], limits)

    ends = np.full(len(inputs), _FARTHEST)
    low, high = -ends.view(np.int64), ends.view(np.int64)
    while (low + 1 < high).any():
        middle = (low >> 1) + (high >> 1) + (low & high & 1)
        left = go_left(_float_at(middle))
        low, high = np.where(left, middle, low), np.where(left, high, middle)
    return np.select([go_left(ends), go_left(-ends)], [np.inf, _float_at(low)], -np.inf)


def _float_at(ranks: Ints) -> Floats:
    """Floats that are not negative are in the same order as their bits."""
    return np.copysign(np.abs(ranks).view(np.float64), ranks)
