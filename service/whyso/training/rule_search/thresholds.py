"""Moves each threshold from the edge of a bin to a round number among the column's own values."""

from collections.abc import Iterator
from decimal import Decimal
from math import floor, log10

import numpy as np

from whyso.models.conditions import Condition, all_hold
from whyso.schema import Floats
from whyso.schema.numbers import short_threshold
from whyso.tables.datasets.dataset import Dataset
from whyso.training.rule_search.binning import Binning
from whyso.training.rule_search.box_list import BoxList
from whyso.training.rule_search.brier import row_scores

# In conditions: what one digit less is worth, and what it costs to move across the whole nearby range.
_DIGIT = 0.6
_MOVE = 0.7
_MAX_DIGITS = 8


def rounded_bodies(found: BoxList, data: Dataset, binning: Binning, price: float) -> list[list[Condition]]:
    """The conditions of each rule but the default. `price` is a condition's."""
    bodies = [list(binning.conditions(box)) for box in found.boxes[:-1]]
    labels, first_rule = found.problem.labels, found.first_rule[: len(data)]
    otherwise = np.full(len(data), len(bodies))
    for i, body in reversed(list(enumerate(bodies))):
        own, other = (row_scores(labels, found.means, by) for by in (np.full(len(data), i), otherwise))
        gains = (own - other) * (first_rule >= i) / price
        for position, bound in enumerate(body):
            if bound.op in ("<=", ">"):
                others = all_hold(body[:position] + body[position + 1 :], data.rows)
                body[position] = _best_bound(bound, binning, data.columns[bound.feature], gains * others)
        otherwise[all_hold(body, data.rows)] = i
    return bodies


def _best_bound(bound: Condition, binning: Binning, column: Floats, gains: Floats) -> Condition:
    """`gains` is what each row adds if the bound covers it."""
    low, high = binning.nearby_range(bound)
    near = (column >= low) & (column <= high)
    values, inverse = np.unique(column[near], return_inverse=True)
    totals = np.cumsum(np.bincount(inverse, gains[near]))[:-1] * (1 if bound.op == "<=" else -1)
    present, best = bound.values[0], short_threshold(*values[totals.argmax() :][:2])
    width = Decimal(high) - Decimal(low)

    def merit(choice: tuple[float, float]) -> float:
        cut, digits = choice
        distance = float(abs(Decimal(cut) - Decimal(present)) / width)
        return (
            totals.item(np.searchsorted(values, cut, side="right") - 1) - _DIGIT * digits - _MOVE * distance
        )

    choices = (
        choice for cut in (present, best) for choice in _roundings(cut, width) if low <= choice[0] < high
    )
    return Condition(bound.feature, bound.op, (max(choices, key=merit)[0],))


def _roundings(number: float, width: Decimal) -> Iterator[tuple[float, float]]:
    """The number rounded down and up to ever finer steps of 10 and 5, with the digits that each needs."""
    for digits in range(_MAX_DIGITS):
        for parts in (1, 2):
            step = Decimal(1).scaleb(width.adjusted() + 1 - digits) / parts
            below = floor(Decimal(number) / step)
            yield from ((float(count * step), digits + log10(parts)) for count in (below, below + 1))
    yield number, _MAX_DIGITS
