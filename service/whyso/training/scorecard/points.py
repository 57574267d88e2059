"""From log-odds per fine bin to a card's bins and whole points."""

import math

import numpy as np

from whyso.models.scorecard.characteristic import Bin, Characteristic
from whyso.schema import Floats, Mask
from whyso.training.scorecard.prebinning import Prebins


def characteristic(
    prebins: Prebins, points: Floats, missing_is_bin: bool, column: Floats, weights: Floats, positive: Mask
) -> Characteristic:
    """`points` has those of each fine bin, then of null. Fine bins with equal whole points become one."""
    whole = np.rint(points - points[: len(points) - (not missing_is_bin)].min()).astype(np.int64)
    cuts, groups = [], []
    if prebins.bin_of_code is None:
        changes = np.diff(whole[:-1]) != 0
        cuts, joined = prebins.cuts[changes].tolist(), np.append(0, changes.cumsum())
    else:
        levels, joined = np.unique(whole[:-1], return_inverse=True)
        bins = joined[prebins.bin_of_code]
        groups = [tuple(np.flatnonzero(bins == place).tolist()) for place in range(len(levels))]
    joined = np.append(joined, joined.max() + 1)
    located, count = joined[prebins.locate(column)], joined[-1] + 1
    rows, positives = np.bincount(located, weights, count), np.bincount(located, weights * positive, count)
    own = whole[np.unique(joined, return_index=True)[1]]
    if not missing_is_bin:
        own[-1] = math.floor(np.average(own[:-1], weights=rows[:-1]))
    *known, missing = map(Bin, own.tolist(), rows.tolist(), positives.tolist())
    return Characteristic(tuple(cuts), tuple(groups), tuple(known), missing, missing_is_bin)
