"""Description length: the bits that it takes to send a class's rules, and then the rows that they get wrong.

Quinlan, "MDL and Categorical Theories (Continued)", 1995.
"""

import math
from collections.abc import Sequence

import numpy as np

from whyso.schema.types import Floats, Mask
from whyso.training.rules.training_rows import Body, Draft, Table

_MAX_STEPS_PER_RULE = 3


def subset_bits(size: float, chosen: float, expected: float) -> float:
    """The bits that pick `chosen` things out of `size`, for a receiver who expects `expected` of them."""
    if size <= 0:
        return 0.0
    share = min(max(expected / size, 1e-12), 1 - 1e-12)
    return -chosen * math.log2(share) - (size - chosen) * math.log2(1 - share)


def exception_bits(covered: float, uncovered: float, false_alarms: float, misses: float) -> float:
    """The larger side is coded as if it held half of all errors, which favours a balance of the two kinds."""
    half = (false_alarms + misses) / 2
    expected = (half, misses) if covered > uncovered else (false_alarms, half)
    return (
        math.log2(covered + uncovered + 1)
        + subset_bits(covered, false_alarms, expected[0])
        + subset_bits(uncovered, misses, expected[1])
    )


class Description:
    """Measures rules for one class against the rows that they are to tell apart.

    Conditions overlap so much that naming one takes only `rule_share` of the bits that their count suggests.
    """

    def __init__(self, table: Table, rows: Mask, label: int, rule_share: float = 0.5) -> None:
        self.table, self.rows, self.label, self._rule_share = table, rows, label, rule_share
        self._own, self._others = table.counts(rows, label).tolist()

    def rule_bits(self, body: Body) -> float:
        length, choices = len(body), max(self.table.condition_count, len(body) + 1)
        length_bits = math.log2(length) + 2 * math.log2(max(math.log2(length), 1))
        return self._rule_share * (length_bits + subset_bits(choices, length, length))

    def error_bits(self, covered: Mask) -> float:
        right, wrong = self.table.counts(covered & self.rows, self.label).tolist()
        uncovered = self._own + self._others - right - wrong
        return exception_bits(right + wrong, uncovered, wrong, self._own - right)

    def bits(self, drafts: Sequence[Draft]) -> float:
        covered = ~self.table.uncovered(drafts, self.rows)
        return sum(self.rule_bits(draft.body) for draft in drafts) + self.error_bits(covered)

    def reduced(self, drafts: Sequence[Draft]) -> list[Draft]:
        """Without the rules that cost more bits than they save, judged from the last to the first."""
        masks = [self.table.covered(draft.body) for draft in drafts]
        holding = sum(masks, start=self.rows * 0)
        kept = []
        for draft, mask in zip(reversed(drafts), reversed(masks), strict=True):
            saved = self.error_bits(holding > mask) - self.error_bits(holding > 0)
            if saved > self.rule_bits(draft.body):
                kept.append(draft)
            else:
                holding -= mask
        return kept[::-1]


def shortest_subset(description: Description, drafts: Sequence[Draft]) -> list[Draft]:
    """Climbs from no rules and from all of them, one rule in or out at a time, and keeps the better end."""
    if not drafts:
        return []
    climb = _Climb(description, drafts)
    _, chosen = min(
        (climb.run(np.full(len(drafts), start)) for start in (False, True)), key=lambda end: end[0]
    )
    return [draft for draft, kept in zip(drafts, chosen, strict=True) if kept]


class _Climb:
    def __init__(self, description: Description, drafts: Sequence[Draft]) -> None:
        data, own = description.table.data, description.table.data.labels == description.label
        self._weights = np.column_stack([own, ~own]) * (data.weights * description.rows)[:, np.newaxis]
        self._totals = self._weights.sum(axis=0).tolist()
        self._covers = np.column_stack([description.table.covered(draft.body) for draft in drafts])
        self._rule_bits = np.array([description.rule_bits(draft.body) for draft in drafts])

    def run(self, chosen: Mask) -> tuple[float, Mask]:
        holding = self._covers[:, chosen].sum(axis=1)
        # Per rule, the weights that would come under cover with it, and those that would lose it without it.
        gained, lost = self._within_each(holding == 0), self._within_each(holding == 1)
        covered = self._weights[holding > 0].sum(axis=0)
        for _ in range(_MAX_STEPS_PER_RULE * len(chosen)):
            signs = np.where(chosen, -1, 1)
            after = covered + np.where(chosen[:, np.newaxis], -lost, gained)
            bits = signs * self._rule_bits + [self._error_bits(*counts) for counts in after.tolist()]
            if bits[rule := bits.argmin()] >= self._error_bits(*covered) - 1e-9:
                break
            moved = holding + signs[rule] * self._covers[:, rule]
            for count, tally in enumerate((gained, lost)):
                was, now = holding == count, moved == count
                tally += self._within_each(now & ~was) - self._within_each(was & ~now)
            holding, covered, chosen[rule] = moved, after[rule], not chosen[rule]
        return self._rule_bits[chosen].sum() + self._error_bits(*covered), chosen

    def _within_each(self, rows: Mask) -> Floats:
        """The weights of the class and of the others that each rule covers among these rows."""
        weights: Floats = np.einsum("ij,ik->kj", self._weights[rows], self._covers[rows])
        return weights

    def _error_bits(self, right: float, wrong: float) -> float:
        own, others = self._totals
        return exception_bits(right + wrong, own + others - right - wrong, wrong, own - right)
