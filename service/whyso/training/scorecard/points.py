"""From log-odds per fine bin to a card's bins and whole points. Here every training row counts."""

import math

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from whyso.models.scorecard.characteristic import Bin, Characteristic
from whyso.models.scorecard.scale import Scale
from whyso.schema import Floats, Ints, Mask
from whyso.tables.datasets.dataset import Dataset
from whyso.training.scorecard.prebinning import Prebins
from whyso.training.scorecard.steps import Effects


def characteristic(effects: Effects, scale: Scale, data: Dataset, bad: Mask) -> Characteristic:
    """The riskiest bin gets 0 points. Rounding keeps the order of the effects, and so their direction."""
    prebins, missing_is_bin = effects.prebins, effects.null is not None
    log_odds = np.append(effects.known, [] if effects.null is None else effects.null)
    whole = np.rint(scale.factor * (log_odds - log_odds.min())).astype(np.int64)
    cuts, groups, joined = _joined(prebins, whole[: prebins.count])
    points = whole[np.unique(joined, return_index=True)[1]].tolist()
    located = np.append(joined, len(points))[prebins.locate(data.columns[prebins.position])]
    rows, positives = (
        np.bincount(located, own, len(points) + 1) for own in (data.weights, data.weights * bad)
    )
    points.append(
        whole.item(-1) if missing_is_bin else math.floor(np.average(points, weights=rows[:-1]) + 1e-9)
    )
    *known, missing = map(Bin, points, rows.tolist(), positives.tolist())
    return Characteristic(cuts, groups, tuple(known), missing, missing_is_bin)


def _joined(prebins: Prebins, points: Ints) -> tuple[tuple[float, ...], tuple[tuple[int, ...], ...], Ints]:
    """The cuts or groups, and each fine bin's place among them. Equal points part only at a user's cuts."""
    if prebins.feature.numeric:
        kept = (np.diff(points) != 0) | bool(prebins.feature.bins)
        return tuple(prebins.cuts[kept].tolist()), (), np.append(0, kept.cumsum())
    levels, joined = np.unique(points, return_inverse=True)
    bins = joined[prebins.bin_of_code]
    return (), tuple(tuple(np.flatnonzero(bins == place).tolist()) for place in range(len(levels))), joined


def base_points(chosen: dict[int, Characteristic], scale: Scale, data: Dataset, bad: Mask) -> int:
    """Those with which the card expects as many positive rows as training had."""
    totals = np.zeros(len(data), dtype=np.int64)
    for position, own in chosen.items():
        totals += own.points[own.locate(data.columns[position])]
    scores, inverse = np.unique(totals, return_inverse=True)
    shares: Floats = np.bincount(inverse, data.weights) / data.weights.sum()
    # A fold may lack a class, and no number of points stands for certainty.
    rate = (
        np.average(bad, weights=data.weights) if bad.any() != bad.all() else (bad.sum() + 1) / (len(bad) + 2)
    )
    rate = np.clip(rate, 1e-12, 1 - 1e-12)
    log_odds = scores / scale.factor
    shift = brentq(lambda shift: shares @ expit(-shift - log_odds) - rate, -log_odds[-1] - 40, 40)
    return round(scale.offset + scale.factor * float(shift))
