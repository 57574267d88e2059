"""How well the risks of the positive class rank its rows, and how true they are."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn import metrics

from whyso.evaluation.intervals import Estimate, Interval, auc_estimate, auc_interval, ks_interval
from whyso.evaluation.scores import mean, ratio
from whyso.schema import Floats, Ints, Mask

_BANDS = 10


@dataclass(frozen=True)
class Decile:
    """`predicted` is the mean risk, and `captured` the share of all positives down to this decile."""

    rows: int
    predicted: float
    observed: float
    lift: float | None
    captured: float | None


class Roc(NamedTuple):
    """The shares of the negatives and of the positives that each threshold flags, from the highest down."""

    false_positive_rates: Floats
    recalls: Floats
    thresholds: Floats


@dataclass(frozen=True, eq=False)
class Ranking:
    """`positive` says which rows truly are of the class. All but `deciles` need rows of both sorts."""

    risks: Floats
    positive: Mask
    weights: Floats | None = None

    @property
    def has_both(self) -> bool:
        return bool(self.positive.any() and not self.positive.all())

    @cached_property
    def base_rate(self) -> float:
        return mean(self.positive.astype(np.float64), self.weights)

    @cached_property
    def _levels(self) -> tuple[Floats, Ints]:
        """The distinct risks from the lowest up, and each row's place among them: the one costly sort."""
        return np.unique(self.risks, return_inverse=True)

    @cached_property
    def _merged(self) -> dict[str, NDArray[Any]]:
        """For scikit-learn: the rows in order, with those of equal risk and class merged into one."""
        risks, level = self._levels
        weights = np.bincount(2 * level + self.positive, self.weights)
        cells = weights.nonzero()[0]
        return {"y_true": cells % 2 == 1, "y_score": risks[cells // 2], "sample_weight": weights[cells]}

    @cached_property
    def roc(self) -> Roc:
        return Roc(*metrics.roc_curve(**self._merged))

    @cached_property
    def auc(self) -> float:
        return float(metrics.auc(self.roc.false_positive_rates, self.roc.recalls))

    @property
    def ks(self) -> float:
        return float(self._gaps.max())

    @cached_property
    def _gaps(self) -> Floats:
        gaps: Floats = np.abs(self.roc.recalls - self.roc.false_positive_rates)
        return gaps

    def average_precision(self) -> float:
        return float(metrics.average_precision_score(**self._merged))

    @cached_property
    def auc_estimate(self) -> Estimate:
        return auc_estimate(self._levels[1], self.positive, self.weights)

    def auc_interval(self) -> Interval:
        fewest = int(min(self.positive.sum(), (~self.positive).sum()))
        return auc_interval(self.auc_estimate, fewest)

    def ks_interval(self) -> Interval:
        flagged = self.risks >= self.roc.thresholds[self._gaps.argmax()]
        return ks_interval(self.ks, flagged, self.positive, self.weights)

    def deciles(self) -> list[Decile]:
        """From the riskiest down. Rows of equal risk all go where their middle falls, so ties make fewer."""
        level = len(self._levels[0]) - 1 - self._levels[1]
        sizes = np.bincount(level, self.weights)
        tenths = np.minimum(_BANDS * (sizes.cumsum() - sizes / 2) // sizes.sum(), _BANDS - 1)
        band = np.unique(tenths, return_inverse=True)[1][level]
        weights = np.ones(len(band)) if self.weights is None else self.weights
        totals, risks, positives = (
            np.bincount(band, weights * own) for own in (1, self.risks, self.positive)
        )
        lines = zip(np.bincount(band), risks / totals, positives / totals, positives.cumsum(), strict=True)
        return [
            Decile(
                int(rows),
                float(risk),
                float(rate),
                ratio(rate, self.base_rate),
                ratio(found, positives.sum()),
            )
            for rows, risk, rate, found in lines
        ]
