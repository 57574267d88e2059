"""95% intervals by formula, so that they need no resampling. Rows count as independent observations."""

import math
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.special import expit, kolmogi, logit, ndtri

from whyso.evaluation.scores import mean
from whyso.schema import Floats, Ints, Mask

Interval: TypeAlias = tuple[float, float]

_ALPHA = 0.05
_Z = float(ndtri(1 - _ALPHA / 2))


class Estimate(NamedTuple):
    """A figure, and each row's influence on it. The squares of these add up to the figure's variance."""

    value: float
    influence: Floats

    @property
    def error(self) -> float:
        return float(np.linalg.norm(self.influence))

    def minus(self, other: "Estimate") -> "Estimate":
        """Both are of the same rows, so what these do to both figures cancels out."""
        return Estimate(self.value - other.value, self.influence - other.influence)

    def interval(self, least: float = -math.inf) -> Interval:
        return max(self.value - _Z * self.error, least), self.value + _Z * self.error


def mean_estimate(values: Floats, weights: Floats | None) -> Estimate:
    count, average = len(values), mean(values, weights)
    shares = 1 / count if weights is None else weights / weights.sum()
    return Estimate(average, (values - average) * shares * math.sqrt(count / max(count - 1, 1)))


def auc_estimate(level: Ints, positive: Mask, weights: Floats | None) -> Estimate:
    """DeLong's: each class's mean share of the other that its rows are ranked correctly against.

    `level` has each row's place among the distinct risks, from the lowest up.
    """
    influence = np.empty(len(level))
    for own in ~positive, positive:
        others = np.bincount(level[~own], _among(weights, ~own), level.max() + 1)
        below = (others.cumsum() - others / 2) / others.sum()
        area, influence[own] = mean_estimate(
            (below if own is positive else 1 - below)[level[own]], _among(weights, own)
        )
    return Estimate(area, influence)


def auc_interval(auc: Estimate, fewest_rows: int) -> Interval:
    """On the logit scale, which keeps it between 0 and 1. `fewest_rows` are those of the rarest class."""
    if math.isclose(auc.value, round(auc.value), abs_tol=1e-12):
        # A perfect ranking shows no variance, and an AUC varies at most as a share of that many rows does.
        return _wilson(round(auc.value), fewest_rows)
    reach = _Z * auc.error / (auc.value * (1 - auc.value))
    return float(expit(logit(auc.value) - reach)), float(expit(logit(auc.value) + reach))


def share_interval(hits: Mask, weights: Floats | None) -> Interval:
    """Wilson's. Weighted rows count as the number of plain ones whose share would vary as much."""
    share = mean(hits.astype(np.float64), weights)
    if weights is None or hits.all() or not hits.any():
        return _wilson(share, _effective_rows(hits, weights))
    return _wilson(
        share, share * (1 - share) / float(np.sum(((hits - share) * weights / weights.sum()) ** 2))
    )


def ks_interval(ks: float, flagged: Mask, positive: Mask, weights: Floats | None) -> Interval:
    """Newcombe's, for the gap between the two classes' shares that are `flagged` at the best threshold.

    Picking the best threshold finds a gap even in noise, so it reaches 0 unless the KS test rejects that.
    """
    classes = [(flagged[own], _among(weights, own)) for own in (positive, ~positive)]
    (lower, (lower_from, lower_to)), (upper, (upper_from, upper_to)) = sorted(
        (mean(hits.astype(np.float64), own), share_interval(hits, own)) for hits, own in classes
    )
    by_chance = kolmogi(_ALPHA) * math.sqrt(sum(1 / _effective_rows(*own) for own in classes))
    low = ks - math.hypot(upper - upper_from, lower_to - lower) if ks > by_chance else 0.0
    return max(low, 0.0), min(ks + math.hypot(upper_to - upper, lower - lower_from), 1.0)


def _wilson(share: float, rows: float) -> Interval:
    pull = _Z**2 / rows
    middle, reach = share + pull / 2, math.sqrt(pull * max(share * (1 - share), 0) + pull**2 / 4)
    low, high = (middle - reach) / (1 + pull), (middle + reach) / (1 + pull)
    return (low if share > 0 else 0.0), (high if share < 1 else 1.0)


def _effective_rows(rows: Mask, weights: Floats | None) -> float:
    """Kish's count."""
    return len(rows) if weights is None else float(weights.sum() ** 2 / (weights @ weights))


def _among(weights: Floats | None, rows: Mask) -> Floats | None:
    return None if weights is None else weights[rows]
