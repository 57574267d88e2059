"""Moves each threshold from the edge of a bin to a round number among the column's own values."""

from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from itertools import chain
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
    otherwise = row_scores(labels, found.means, np.full(len(data), len(bodies)))
    cuts = defaultdict[int, dict[float, float]](dict)
    for i, body in reversed(list(enumerate(bodies))):
        own = row_scores(labels, found.means, np.full(len(data), i))
        gains = (own - otherwise) * (first_rule >= i) / price
        for position, bound in enumerate(body):
            if bound.op in ("<=", ">"):
                others = all_hold(body[:position] + body[position + 1 :], data.rows)
                column, familiar = data.columns[bound.feature], cuts[bound.feature]
                cut, digits = _best_cut(bound, binning, column, gains * others, familiar)
                body[position] = Condition(bound.feature, bound.op, (cut,))
                familiar.setdefault(cut, digits - 1)
        otherwise = np.where(all_hold(body, data.rows), own, otherwise)
    return bodies


def _best_cut(
    bound: Condition, binning: Binning, column: Floats, gains: Floats, familiar: dict[float, float]
) -> tuple[float, float]:
    """A threshold and its digits. `gains` is what each row adds if the bound covers it.

    The `familiar` ones are those of other rules, which count a digit less.
    """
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

    choices = chain(_roundings(present, width), _roundings(best, width), familiar.items())
    return max((choice for choice in choices if low <= choice[0] < high), key=merit)


def _roundings(number: float, width: Decimal) -> Iterator[tuple[float, float]]:
    """The number rounded down and up to ever finer steps of 10 and 5, with the digits that each needs."""
    for digits in range(_MAX_DIGITS):
        for parts in (1, 2):
            step = Decimal(1).scaleb(width.adjusted() + 1 - digits) / parts
            below = floor(Decimal(number) / step)
            yield from ((float(count * step), digits + log10(parts)) for count in (below, below + 1))
    yield number, _MAX_DIGITS
