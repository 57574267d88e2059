"""What a two-class model catches, and what it flags in vain, at each threshold."""

from dataclasses import dataclass
from decimal import ROUND_FLOOR, Context

import numpy as np

from whyso.errors import InvalidInput
from whyso.schema import Floats, Mask
from whyso.schema.target import TIE_TOLERANCE
from whyso.text import share_text

# The neighbours of a threshold flag about these multiples of its odds of being flagged.
_ODDS_MULTIPLES = np.array([1 / 4, 1 / 2, 3 / 4, 4 / 3, 2, 4])
_MAX_DIGITS = 12


@dataclass(frozen=True)
class Confusion:
    """The rows, or their weight, when those from `threshold` up are answered positive: flagged."""

    threshold: float
    true_positives: float
    false_positives: float
    false_negatives: float
    true_negatives: float

    @property
    def flagged(self) -> float:
        return self.true_positives + self.false_positives

    @property
    def passed(self) -> float:
        return self.false_negatives + self.true_negatives

    @property
    def positive_rate(self) -> float:
        return self.flagged / (self.flagged + self.passed)

    @property
    def precision(self) -> float | None:
        return _share(self.true_positives, self.false_positives)

    @property
    def recall(self) -> float | None:
        return _share(self.true_positives, self.false_negatives)

    @property
    def false_positive_rate(self) -> float | None:
        return _share(self.false_positives, self.true_negatives)

    @property
    def false_omission_rate(self) -> float | None:
        """The positive class's share of the rows that pass: the bad rate of those approved."""
        return _share(self.false_negatives, self.true_negatives)

    def cost(self, cost_fn: float, cost_fp: float) -> float:
        """Per row."""
        return (cost_fn * self.false_negatives + cost_fp * self.false_positives) / (
            self.flagged + self.passed
        )


class TradeOff:
    """`risks` are the positive class's probabilities, and `positive` says which rows truly are of it."""

    def __init__(self, risks: Floats, positive: Mask, weights: Floats | None = None) -> None:
        self._risks, level = np.unique(risks, return_inverse=True)
        totals = np.bincount(2 * level + positive, weights, minlength=2 * len(self._risks)).reshape(-1, 2)
        # Entry i has the negative and the positive rows below the i-th distinct risk.
        self._below = np.vstack([[0, 0], totals.cumsum(axis=0)])
        passed = self._below.sum(axis=1)
        self._rates = (passed[-1] - passed) / passed[-1]

    def at(self, threshold: float) -> Confusion:
        true_negatives, false_negatives = self._below[self._level(threshold)].tolist()
        negatives, positives = self._below[-1].tolist()
        flagged = positives - false_negatives, negatives - true_negatives
        return Confusion(threshold, *flagged, false_negatives, true_negatives)

    def around(self, threshold: float) -> list[Confusion]:
        """The threshold and a few round ones that answer otherwise, from the highest down."""
        rate = self.at(threshold).positive_rate
        if not 0 < rate < 1:  # It has no odds, so the mean risk stands in.
            rate = float(self._risks @ -np.diff(self._rates))
        rates = _ODDS_MULTIPLES * rate / (1 - rate + _ODDS_MULTIPLES * rate)
        nearest = np.abs(self._rates[:-1] - rates[:, np.newaxis]).argmin(axis=1)
        cuts = [*(_rounded_down(risk, 2) for risk in self._risks[nearest]), threshold]
        by_level = {self._level(cut): cut for cut in cuts if cut > 0}
        return [self.at(cut) for cut in sorted(by_level.values(), reverse=True)]

    def lowest_within(self, max_rate: float) -> float:
        """A round threshold that flags as many rows as it can, and at most this share of them."""
        level = int(np.argmax(self._rates <= max_rate + TIE_TOLERANCE))
        if level == len(self._risks):
            raise InvalidInput(
                f"No threshold flags any row and at most {share_text(max_rate)} of them: the riskiest "
                f"{share_text(self._rates[-2])} all have the same probability."
            )
        cuts = (_rounded_down(self._risks[level], digits) for digits in range(1, _MAX_DIGITS + 1))
        return next((cut for cut in cuts if self._level(cut) == level), self._risks.item(level))

    def _level(self, threshold: float) -> int:
        return int(np.searchsorted(self._risks, threshold - TIE_TOLERANCE))


def _rounded_down(risk: float, digits: int) -> float:
    """Always below 1, as a threshold must be."""
    nudged = min(risk + TIE_TOLERANCE / 2, 1 - TIE_TOLERANCE / 2)
    return float(Context(digits, ROUND_FLOOR).create_decimal(nudged)) if risk > TIE_TOLERANCE else 0.0


def _share(part: float, rest: float) -> float | None:
    return part / (part + rest) if part + rest else None
