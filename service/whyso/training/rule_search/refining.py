"""Improves one rule's box, a feature at a time, to maximise its gain minus its price.

Each row has three `moments`: what it gains from the rule's present prediction, its residual from that
prediction along one direction, and its weight. With their sums G, R and W, a box gains G + R² / W, the
second term being what refitting the prediction adds.
"""

import numpy as np

from whyso.schema import Floats, Ints
from whyso.training.compiled import compiled, helper
from whyso.training.rule_search.bitsets import ALL_BINS, BINS, MISSING, has, lowest_bit
from whyso.training.rule_search.boxes import BinnedRows, restrict
from whyso.training.rule_search.prices import Prices, condition_count, excess, length

_GAIN, _RESIDUAL, _WEIGHT = range(3)
# Added to a box's weight, so that refitting does not chase a few rows.
_DAMPING = 2.0
_MAX_STEPS = 20


@compiled
def refine_box(rows: BinnedRows, moments: Floats, reaching: Ints, box: Ints, prices: Prices) -> Ints:
    """The best box near this one, for a rule that only the rows in the bitset `reaching` come to."""
    box, sets = box.copy(), np.empty((3, len(reaching)), np.int64)
    sums, tested = np.empty((len(box), BINS, 3)), np.empty(len(box), np.int64)
    order, keys = np.empty(BINS, np.int64), np.empty(BINS)
    for _ in range(_MAX_STEPS):
        count = _inside_and_near(rows, reaching, box, sets, tested)
        _sum_by_bin(rows, moments, box, sets, tested[:count], sums)
        conditions = 0
        for feature in tested[:count]:
            conditions += condition_count(rows, feature, box[feature])
        best, best_feature, best_allowed = 1e-4 * prices.condition, -1, ALL_BINS
        for feature in range(len(box)):
            others = conditions - condition_count(rows, feature, box[feature])
            gain, allowed = _best_change(
                rows, prices, feature, others, box[feature], sums[feature], order, keys
            )
            if gain > best:
                best, best_feature, best_allowed = gain, feature, allowed
        if best_feature < 0:
            break
        box[best_feature] = best_allowed
    return box


@helper
def _inside_and_near(rows: BinnedRows, reaching: Ints, box: Ints, sets: Ints, tested: Ints) -> int:
    """Finds the rows that fail no condition and those that fail just one, and lists the tested features."""
    inside, near, passing, count = sets[0], sets[1], sets[2], 0
    for word in range(len(inside)):
        inside[word], near[word] = reaching[word], 0
    for feature in range(len(box)):
        if box[feature] != ALL_BINS:
            tested[count] = feature
            count += 1
            for word in range(len(inside)):
                passing[word] = -1
            restrict(rows.below[feature], box[feature], passing)
            for word in range(len(inside)):
                near[word] = (near[word] & passing[word]) | (inside[word] & ~passing[word])
                inside[word] &= passing[word]
    return count


@helper
def _sum_by_bin(rows: BinnedRows, moments: Floats, box: Ints, sets: Ints, tested: Ints, sums: Floats) -> None:
    """Per feature and bin, the moments of the rows that meet the conditions on the other features."""
    by_row = rows.by_row
    sums.fill(0.0)
    for word in range(sets.shape[1]):
        bits = sets[0, word] | sets[1, word]
        while bits:
            bit = lowest_bit(bits)
            bits &= bits - 1
            row, first, last = np.uint64(word * 64 + bit), 0, len(box)
            if not has(sets[0, word], bit):
                for feature in tested:
                    if not has(box[feature], by_row[row, feature]):
                        first, last = feature, feature + 1
            gain, residual, weight = moments[_GAIN, row], moments[_RESIDUAL, row], moments[_WEIGHT, row]
            for feature in range(np.uint64(first), np.uint64(last)):
                code = by_row[row, feature]
                sums[feature, code, _GAIN] += gain
                sums[feature, code, _RESIDUAL] += residual
                sums[feature, code, _WEIGHT] += weight


@helper
def _best_change(
    rows: BinnedRows,
    prices: Prices,
    feature: int,
    others: int,
    present: int,
    sums: Floats,
    order: Ints,
    keys: Floats,
) -> tuple[float, int]:
    """The best bins for one feature, beside `others` conditions, and their lead over the present ones."""
    width = rows.widths[feature]
    before = best = _value(sums, present) - _price(rows, prices, feature, others, present)
    best_allowed = present
    for allowed in (ALL_BINS, 1 << MISSING):
        value = _value(sums, allowed) - _price(rows, prices, feature, others, allowed)
        if value > best:
            best, best_allowed = value, allowed
    if present == ALL_BINS and others >= prices.max_conditions:
        return best - before, best_allowed
    for scan in range(4 if rows.numeric[feature] else 3):
        if rows.numeric[feature]:
            count = _interval_order(present, width, scan, order)
        else:
            count = _category_order(sums, width, scan, order, keys)
        allowed, gain, residual, weight = 0, 0.0, 0.0, _DAMPING
        for code in order[:count]:
            allowed |= 1 << code
            gain += sums[code, _GAIN]
            residual += sums[code, _RESIDUAL]
            weight += sums[code, _WEIGHT]
            value = gain + residual * residual / weight
            if value - prices.condition > best:
                value -= _price(rows, prices, feature, others, allowed)
                if value > best:
                    best, best_allowed = value, allowed
    return best - before, best_allowed


@helper
def _value(sums: Floats, allowed: int) -> float:
    gain, residual, weight = 0.0, 0.0, _DAMPING
    while allowed:
        code = lowest_bit(allowed)
        allowed &= allowed - 1
        gain += sums[code, _GAIN]
        residual += sums[code, _RESIDUAL]
        weight += sums[code, _WEIGHT]
    return gain + residual * residual / weight


@helper
def _price(rows: BinnedRows, prices: Prices, feature: int, others: int, allowed: int) -> float:
    over = excess(prices, others + condition_count(rows, feature, allowed))
    return prices.condition * (length(rows, prices, feature, allowed) + over)


@helper
def _interval_order(present: int, width: int, scan: int, order: Ints) -> int:
    """Bins up from the first, down from the last, or likewise from an end of the present interval."""
    start = 0 if scan == 0 else width - 1
    if scan >= 2:
        if has(present, MISSING):
            return 0
        low = lowest_bit(present)
        start = low if scan == 2 else low + lowest_bit(~(present >> low)) - 1
    count = start + 1 if scan % 2 else width - start
    for i in range(count):
        order[i] = start - i if scan % 2 else start + i
    return count


@helper
def _category_order(sums: Floats, width: int, scan: int, order: Ints, keys: Floats) -> int:
    """Categories by their gain, or by their mean residual, up or down."""
    for code in range(width):
        key = -sums[code, _GAIN]
        if scan:
            key = sums[code, _RESIDUAL] / (sums[code, _WEIGHT] + _DAMPING) * (3 - 2 * scan)
        i = code
        while i and keys[i - 1] > key:
            keys[i], order[i] = keys[i - 1], order[i - 1]
            i -= 1
        keys[i], order[i] = key, code
    return width
