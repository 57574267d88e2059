"""Keeps a rule list monotone.

A rule whose bounds on monotone features all select for higher risk must be at least as risky as every later
rule, and likewise for lower risk. Then a riskier value can only move a record to a riskier rule: either it
enters an earlier rule of the first sort, or it leaves one of the second.
"""

from typing import NamedTuple

import numpy as np

from whyso.schema import Floats, Ints, Mask, Schema
from whyso.training.rule_search.bitsets import MISSING

_SIGNS = {"increasing": 1, "decreasing": -1, None: 0}


class Monotonicity(NamedTuple):
    signs: Ints  # per feature: 1 if risk rises with it, -1 if risk falls, and 0 if it is free
    positive: int

    @classmethod
    def of(cls, schema: Schema) -> "Monotonicity":
        signs = np.array([_SIGNS[feature.monotone] for feature in schema.features], dtype=np.int64)
        return cls(signs, schema.target.positive_index or 0)

    def selections(self, boxes: Ints, widths: Ints) -> tuple[Mask, Mask]:
        """Which boxes have a bound that selects for higher risk, and which for lower."""
        on_values = (boxes >> MISSING) & 1 == 0
        lower, upper = (on_values & ((boxes >> end) & 1 == 0) for end in (0, widths - 1))
        rising, falling = self.signs > 0, self.signs < 0
        return lower @ rising | upper @ falling, lower @ falling | upper @ rising

    def violations(self, boxes: Ints, widths: Ints, probabilities: Floats) -> Mask:
        higher, lower = self.selections(boxes, widths)
        last_first = probabilities[::-1, self.positive]
        too_low = last_first < np.maximum.accumulate(last_first)
        too_high = last_first > np.minimum.accumulate(last_first)
        return (higher & lower) | (higher & too_low[::-1]) | (lower & too_high[::-1])

    def enforced(self, boxes: Ints, widths: Ints, probabilities: Floats) -> Floats:
        """Gives each rule that is out of order the probabilities of the later rule that it must match."""
        higher, lower = self.selections(boxes, widths)
        ordered = probabilities.copy()
        for rule in np.flatnonzero(higher | lower)[::-1]:
            risks = ordered[rule:, self.positive]
            ordered[rule] = ordered[rule + (risks.argmax() if higher[rule] else risks.argmin())]
        return ordered
