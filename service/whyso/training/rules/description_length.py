"""Description length: the bits that it takes to send a class's rules, and then the rows that they get wrong.

Quinlan, "MDL and Categorical Theories (Continued)", 1995.
"""

import math
from collections.abc import Sequence

from whyso.schema.types import Mask
from whyso.training.rules.training_rows import Body, Draft, Table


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
