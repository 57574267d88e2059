"""Improves one rule of a list, a feature at a time, to maximise its gain minus a penalty on its length."""

import numpy as np

from whyso.schema import Floats, Ints
from whyso.training.compiled import compiled, helper
from whyso.training.rule_search.bitsets import ALL_BINS, BINS, MISSING, has, lowest_bit, span
from whyso.training.rule_search.boxes import Assignment, SoftData, restrict

# What each further member adds to the length of a set of categories; a condition has length 1.
_EXTRA_CATEGORY = 0.2


@compiled
def lengths(data: SoftData, boxes: Ints) -> Floats:
    totals = np.empty(len(boxes))
    for rule in range(len(boxes)):
        totals[rule] = 0.0
        for feature in range(boxes.shape[1]):
            totals[rule] += _length(boxes[rule, feature], data.widths[feature], data.numeric[feature])
    return totals


@compiled
def refine(
    data: SoftData, current: Assignment, box: Ints, label: int, position: int, penalty: float
) -> tuple[float, Ints]:
    """The best box near this one for a new rule at `position`, and its gain minus the penalty."""
    box, sets = box.copy(), np.empty((3, data.below.shape[2]), np.int64)
    gains, tested = np.empty((len(box), BINS)), np.empty(len(box), np.int64)
    while True:
        count = _inside_and_near(data, box, sets, tested)
        gain = _bin_gains(data, current, box, label, position, sets, tested[:count], gains)
        best, best_feature, best_allowed, total_cost = 1e-7, -1, ALL_BINS, 0.0
        for feature in range(len(box)):
            width, numeric = data.widths[feature], data.numeric[feature]
            value, allowed = _best_condition(gains[feature], width, numeric, penalty)
            cost = penalty * _length(box[feature], width, numeric)
            total_cost += cost
            if value - (gain - cost) > best and allowed != box[feature]:
                best, best_feature, best_allowed = value - (gain - cost), feature, allowed
        if best_feature < 0:
            return gain - total_cost, box
        box[best_feature] = best_allowed


@helper
def _inside_and_near(data: SoftData, box: Ints, sets: Ints, tested: Ints) -> int:
    """Finds the rows that fail no condition and those that fail just one, and lists the tested features."""
    inside, near, passing, count = sets[0], sets[1], sets[2], 0
    for word in range(len(inside)):
        inside[word], near[word] = data.below[0, BINS, word], 0
    for feature in range(len(box)):
        if box[feature] != ALL_BINS:
            tested[count] = feature
            count += 1
            for word in range(len(inside)):
                passing[word] = -1
            restrict(data.below[feature], box[feature], passing)
            for word in range(len(inside)):
                near[word] = (near[word] & passing[word]) | (inside[word] & ~passing[word])
                inside[word] &= passing[word]
    return count


@helper
def _bin_gains(
    data: SoftData,
    current: Assignment,
    box: Ints,
    label: int,
    position: int,
    sets: Ints,
    tested: Ints,
    gains: Floats,
) -> float:
    """The rule's gain; and in `gains`, what each bin would add to it if the other conditions stayed."""
    by_row, soft_labels, gain = data.by_row, data.soft_labels[label], 0.0
    gains.fill(0.0)
    for word in range(sets.shape[1]):
        bits = sets[0, word] | sets[1, word]
        while bits:
            bit = lowest_bit(bits)
            bits &= bits - 1
            row = np.uint64(word * 64 + bit)
            change = soft_labels[row] - current.correct[row]
            if change == 0 or current.first_rule[row] < position:
                continue
            if has(sets[0, word], bit):
                gain += change
                for feature in range(len(box)):
                    gains[feature, by_row[row, feature]] += change
                continue
            for feature in tested:
                if not has(box[feature], by_row[row, feature]):
                    gains[feature, by_row[row, feature]] += change
                    break
    return gain


@helper
def _best_condition(gains: Floats, width: int, numeric: bool, penalty: float) -> tuple[float, int]:
    value, allowed = _best_interval(gains, width, penalty) if numeric else _best_subset(gains, width, penalty)
    if gains[MISSING] - penalty > value:
        value, allowed = gains[MISSING] - penalty, 1 << MISSING
    unrestricted = gains[MISSING]
    for code in range(width):
        unrestricted += gains[code]
    return (unrestricted, ALL_BINS) if unrestricted >= value else (value, allowed)


@helper
def _best_interval(gains: Floats, width: int, penalty: float) -> tuple[float, int]:
    best, allowed = -np.inf, ALL_BINS
    total, lowest, start = 0.0, 0.0, 0
    for code in range(width):
        if code and total + penalty < lowest:
            lowest, start = total + penalty, code
        total += gains[code]
        value = total - lowest - (penalty if code < width - 1 or start == 0 else 0.0)
        if value > best:
            best, allowed = value, span(start, code + 1)
    return best, allowed


@helper
def _best_subset(gains: Floats, width: int, penalty: float) -> tuple[float, int]:
    best, allowed = -np.inf, ALL_BINS
    total, chosen = 0.0, 0
    for count in range(1, width + 1):
        top = -1
        for code in range(width):
            if not has(chosen, code) and (top < 0 or gains[code] > gains[top]):
                top = code
        chosen |= 1 << top
        total += gains[top]
        if total - penalty * _set_length(count, width) > best:
            best, allowed = total - penalty * _set_length(count, width), chosen
    return best, allowed


@helper
def _length(allowed: int, width: int, numeric: bool) -> float:
    if has(allowed, MISSING):
        return 0.0 if allowed == ALL_BINS else 1.0
    if numeric:
        return max(1.0, 2.0 - has(allowed, 0) - has(allowed, width - 1))
    chosen = 0
    for code in range(width):
        chosen += has(allowed, code)
    return _set_length(chosen, width)


@helper
def _set_length(chosen: int, width: int) -> float:
    """A set is printed by its members or by the others, whichever are fewer."""
    return 1.0 + _EXTRA_CATEGORY * max(min(chosen, width - chosen) - 1, 0)
