"""The Brier score of soft labels, where each group of rows is predicted by its mean.

Scores leave out the labels' own squares, which no prediction changes, and are negated: higher is better.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from whyso.schema import Floats, Ints
from whyso.training.compiled import compiled
from whyso.training.rule_search.bitsets import lowest_bit

# Stands in for the weight of a group without rows.
EMPTY = 1e-9
_CLASSES_PER_ROW = 4
_CELLS_AT_ONCE = 10**6


class SoftLabels(NamedTuple):
    """Each row's weight, shared among its likeliest classes. Keeping only a few bounds the cost of a row."""

    classes: Ints  # [row, slot]
    amounts: Floats  # [row, slot]
    weights: Floats
    class_count: int

    @classmethod
    def of(cls, amounts: NDArray[np.float32]) -> "SoftLabels":
        """`amounts` is [row, class]."""
        slots, parts = min(_CLASSES_PER_ROW, amounts.shape[1]), 1 + amounts.size // _CELLS_AT_ONCE
        ranked = (np.argsort(-part, axis=1, kind="stable") for part in np.array_split(amounts, parts))
        classes = np.vstack([part[:, :slots].copy() for part in ranked])
        kept = np.take_along_axis(amounts, classes, axis=1).astype(np.float64)
        return cls(classes, kept, kept.sum(axis=1), amounts.shape[1])

    def reweighted(self, class_weights: Floats, total: float) -> "SoftLabels":
        amounts = self.amounts * class_weights[self.classes]
        amounts *= total / amounts.sum()
        return self._replace(amounts=amounts, weights=amounts.sum(axis=1))


def group_scores(totals: Floats) -> Floats:
    """The score of each group, from its totals per class."""
    scores: Floats = np.einsum("ij,ij->i", totals, totals) / np.maximum(totals.sum(axis=1), EMPTY)
    return scores


@compiled
def group_totals(labels: SoftLabels, groups: Ints, count: int) -> Floats:
    totals = np.zeros((count, labels.class_count))
    for row in range(len(groups)):
        for slot in range(labels.classes.shape[1]):
            totals[groups[row], labels.classes[row, slot]] += labels.amounts[row, slot]
    return totals


@compiled
def covered_totals(labels: SoftLabels, groups: Ints, count: int, covered: Ints) -> tuple[Ints, Floats]:
    """The groups that have rows in a bitset, in no order, and the totals of those rows."""
    places, met, found = np.full(count, -1), np.empty(count, np.int64), 0
    totals = np.empty((count, labels.class_count))
    for word in range(len(covered)):
        bits = covered[word]
        while bits:
            row = word * 64 + lowest_bit(bits)
            bits &= bits - 1
            if places[groups[row]] < 0:
                places[groups[row]], met[found] = found, groups[row]
                totals[found].fill(0.0)
                found += 1
            for slot in range(labels.classes.shape[1]):
                totals[places[groups[row]], labels.classes[row, slot]] += labels.amounts[row, slot]
    return met[:found], totals[:found]


@compiled
def row_scores(labels: SoftLabels, predictions: Floats, groups: Ints) -> Floats:
    """Each row's score under the prediction of its group."""
    squares, scores = np.full(len(predictions), -1.0), np.empty(len(groups))
    for row in range(len(groups)):
        group = groups[row]
        if squares[group] < 0:
            squares[group] = 0.0
            for label in range(labels.class_count):
                squares[group] += predictions[group, label] ** 2
        scores[row] = -labels.weights[row] * squares[group]
        for slot in range(labels.classes.shape[1]):
            scores[row] += 2 * labels.amounts[row, slot] * predictions[group, labels.classes[row, slot]]
    return scores


@compiled
def rough_gains(
    labels: SoftLabels, first_rule: Ints, totals: Floats, weights: Floats, covered: Ints, focus: Ints
) -> Floats:
    """What each box would gain as a new rule at its best place, counting only its `focus` class."""
    gains, taken = np.zeros(len(covered)), np.empty((len(totals), 2))
    for box in range(len(covered)):
        taken.fill(0.0)
        for word in range(covered.shape[1]):
            bits = covered[box, word]
            while bits:
                row = np.uint64(word * 64 + lowest_bit(bits))
                bits &= bits - 1
                rule, amount = np.uint64(first_rule[row]), 0.0
                for slot in range(labels.classes.shape[1]):
                    amount += labels.amounts[row, slot] * (labels.classes[row, slot] == focus[box])
                taken[rule, 0] += amount
                taken[rule, 1] += labels.weights[row]
        amount = weight = others = 0.0
        for donor in range(len(totals) - 1, -1, -1):
            if taken[donor, 1]:
                amount, weight = amount + taken[donor, 0], weight + taken[donor, 1]
                had = totals[donor, focus[box]]
                others += (had - taken[donor, 0]) ** 2 / max(weights[donor] - taken[donor, 1], EMPTY)
                others -= had**2 / weights[donor]
                gains[box] = max(gains[box], amount**2 / weight + others)
    return gains
