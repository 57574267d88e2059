"""What a rule costs its reader, in the units of the score."""

from typing import NamedTuple

import numpy as np

from whyso.schema import Floats, Ints
from whyso.training.compiled import compiled, helper
from whyso.training.rule_search.bitsets import ALL_BINS, MISSING, POOLED, has
from whyso.training.rule_search.boxes import BinnedRows

# In conditions: each further member of a set of categories, and a condition that is not allowed.
_MEMBER = 0.4
FORBIDDEN = 1e5
_MANY_CATEGORIES = 25
_MAX_MEMBERS = 10


class Prices(NamedTuple):
    condition: float
    max_conditions: int
    # Per feature: 1 if it may only be bounded from below, -1 if only from above, and 0 if it is free.
    sides: Ints


@compiled
def box_lengths(rows: BinnedRows, boxes: Ints, prices: Prices) -> Floats:
    """In conditions, with the excess of each box and its forbidden bounds."""
    totals = np.zeros(len(boxes))
    for rule in range(len(boxes)):
        count = 0
        for feature in range(boxes.shape[1]):
            count += condition_count(rows, feature, boxes[rule, feature])
            totals[rule] += length(rows, prices, feature, boxes[rule, feature])
        totals[rule] += excess(prices, count)
    return totals


@helper
def excess(prices: Prices, count: int) -> float:
    return FORBIDDEN * max(count - prices.max_conditions, 0)


@helper
def condition_count(rows: BinnedRows, feature: int, allowed: int) -> int:
    """An interval is two conditions."""
    if allowed == ALL_BINS:
        return 0
    closed = not (has(allowed, 0) or has(allowed, rows.widths[feature] - 1) or has(allowed, MISSING))
    return 2 if rows.numeric[feature] and closed else 1


@helper
def length(rows: BinnedRows, prices: Prices, feature: int, allowed: int) -> float:
    if has(allowed, MISSING):
        return 0.0 if allowed == ALL_BINS else 1.0
    width = rows.widths[feature]
    if rows.numeric[feature]:
        lower, upper, side = 1 - has(allowed, 0), 1 - has(allowed, width - 1), prices.sides[feature]
        return float(max(1.0, lower + upper) + FORBIDDEN * (lower * (side < 0) + upper * (side > 0)))
    chosen = 0
    for code in range(width):
        chosen += has(allowed, code)
    # A set is printed by its members or by the others, whichever are fewer. Pooled ones are never listed.
    listed = min(chosen, width - chosen)
    if width > POOLED:
        listed = width - chosen if has(allowed, POOLED) else chosen
    # A member chosen from among many is harder to remember, and likelier to be there by chance.
    member = max(_MEMBER, min(width / _MANY_CATEGORIES, 1.0))
    return 1.0 + member * max(listed - 1, 0) + FORBIDDEN * max(listed - _MAX_MEMBERS, 0)
