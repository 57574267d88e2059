"""Minimum description length (MDL): the bits needed to encode a class's rules, and then their errors.

Quinlan, "MDL and Categorical Theories (Continued)", 1995.
"""

import math
from collections.abc import Sequence

import numpy as np

from whyso.schema import Floats, Mask
from whyso.training.rules.training_rows import Body, CandidateRule, TrainingRows

_MAX_STEPS_PER_RULE = 3


def subset_bits(size: float, chosen: float, expected: float) -> float:
    """The bits that pick `chosen` things out of `size`, for a receiver who expects `expected` of them."""
    if size <= 0:
        return 0.0
    share = min(max(expected / size, 1e-12), 1 - 1e-12)
    return -chosen * math.log2(share) - (size - chosen) * math.log2(1 - share)


def exception_bits(covered: float, uncovered: float, false_positives: float, false_negatives: float) -> float:
    """The larger side is coded as if it held half of all errors, which favours a balance of the two kinds."""
    half = (false_positives + false_negatives) / 2
    expected = (half, false_negatives) if covered > uncovered else (false_positives, half)
    return (
        math.log2(covered + uncovered + 1)
        + subset_bits(covered, false_positives, expected[0])
        + subset_bits(uncovered, false_negatives, expected[1])
    )


class DescriptionLength:
    """Measures rules for one class against the rows that they are to tell apart.

    Conditions overlap so much that one takes only `rule_share` of the bits that their count suggests.
    """

    def __init__(self, train: TrainingRows, rows: Mask, label: int, rule_share: float = 0.5) -> None:
        self.train, self.rows, self.label, self._rule_share = train, rows, label, rule_share
        self._own, self._others = train.counts(rows, label).tolist()

    def rule_bits(self, body: Body) -> float:
        length, choices = len(body), max(len(self.train.conditions), len(body) + 1)
        length_bits = math.log2(length) + 2 * math.log2(max(math.log2(length), 1))
        return self._rule_share * (length_bits + subset_bits(choices, length, length))

    def error_bits(self, covered: Mask) -> float:
        right, wrong = self.train.counts(covered & self.rows, self.label).tolist()
        uncovered = self._own + self._others - right - wrong
        return exception_bits(right + wrong, uncovered, wrong, self._own - right)

    def bits(self, rules: Sequence[CandidateRule]) -> float:
        covered = ~self.train.uncovered(rules, self.rows)
        return sum(self.rule_bits(rule.body) for rule in rules) + self.error_bits(covered)

    def drop_costly(self, rules: Sequence[CandidateRule]) -> list[CandidateRule]:
        """Drops the rules that cost more bits than they save, from the last to the first."""
        masks = [self.train.covered(rule.body) for rule in rules]
        coverage = sum(masks, start=self.rows * 0)
        kept = []
        for rule, mask in zip(reversed(rules), reversed(masks), strict=True):
            saved = self.error_bits(coverage > mask) - self.error_bits(coverage > 0)
            if saved > self.rule_bits(rule.body):
                kept.append(rule)
            else:
                coverage -= mask
        return kept[::-1]


def shortest_subset(mdl: DescriptionLength, rules: Sequence[CandidateRule]) -> list[CandidateRule]:
    """The subset with the fewest bits: hill-climbs from no rules and from all, one rule at a time."""
    if not rules:
        return []
    climber = _HillClimber(mdl, rules)
    optima = (climber.run(np.full(len(rules), start)) for start in (False, True))
    _, chosen = min(optima, key=lambda optimum: optimum[0])
    return [rule for rule, kept in zip(rules, chosen, strict=True) if kept]


class _HillClimber:
    def __init__(self, mdl: DescriptionLength, rules: Sequence[CandidateRule]) -> None:
        data, own = mdl.train.data, mdl.train.data.labels == mdl.label
        self._weights = np.column_stack([own, ~own]) * (data.weights * mdl.rows)[:, np.newaxis]
        self._totals = self._weights.sum(axis=0).tolist()
        self._covers = np.column_stack([mdl.train.covered(rule.body) for rule in rules])
        self._rule_bits = np.array([mdl.rule_bits(rule.body) for rule in rules])

    def run(self, chosen: Mask) -> tuple[float, Mask]:
        coverage = self._covers[:, chosen].sum(axis=1)
        # Per rule, the weights that adding it would cover, and those that removing it would uncover.
        gained, lost = self._covered_by_each(coverage == 0), self._covered_by_each(coverage == 1)
        covered = self._weights[coverage > 0].sum(axis=0)
        for _ in range(_MAX_STEPS_PER_RULE * len(chosen)):
            signs = np.where(chosen, -1, 1)
            after = covered + np.where(chosen[:, np.newaxis], -lost, gained)
            bits = signs * self._rule_bits + [self._error_bits(*counts) for counts in after.tolist()]
            if bits[best := bits.argmin()] >= self._error_bits(*covered) - 1e-9:
                break
            moved = coverage + signs[best] * self._covers[:, best]
            for count, change in enumerate((gained, lost)):
                was, now = coverage == count, moved == count
                change += self._covered_by_each(now & ~was) - self._covered_by_each(was & ~now)
            coverage, covered, chosen[best] = moved, after[best], not chosen[best]
        return self._rule_bits[chosen].sum() + self._error_bits(*covered), chosen

    def _covered_by_each(self, rows: Mask) -> Floats:
        """The weights of the class and of the others that each rule covers among these rows."""
        weights: Floats = np.einsum("ij,ik->kj", self._weights[rows], self._covers[rows])
        return weights

    def _error_bits(self, right: float, wrong: float) -> float:
        own, others = self._totals
        return exception_bits(right + wrong, own + others - right - wrong, wrong, own - right)
