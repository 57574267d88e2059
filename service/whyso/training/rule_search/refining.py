"""Improves one rule of a list, a feature at a time, for what it gains there less the price of its length."""

import numpy as np

from whyso.schema.types import Floats, Ints
from whyso.training.compiled import compiled, helper
from whyso.training.rule_search.bitsets import ANYTHING, BINS, MISSING, has, lowest_bit, span
from whyso.training.rule_search.boxes import Lesson, Standing, restrict

# What each further member adds to the length of a set of categories; a condition has length 1.
_EXTRA_CATEGORY = 0.2


def lengths(lesson: Lesson, boxes: Ints) -> Floats:
    totals = np.zeros(len(boxes))
    _add_lengths(lesson, boxes, totals)
    return totals


def refined(
    lesson: Lesson, now: Standing, box: Ints, label: int, place: int, price: float
) -> tuple[float, Ints]:
    """The best box near this one for a new rule at `place`, and its gain after paying for its conditions."""
    box, sets = box.copy(), np.empty((3, lesson.below.shape[2]), dtype=np.int64)
    benefit, tested = np.empty((len(box), BINS)), np.empty_like(box)
    return _refine(lesson, now, box, label, place, price, benefit, sets, tested), box


@compiled
def _add_lengths(lesson: Lesson, boxes: Ints, totals: Floats) -> None:
    for rule in range(len(boxes)):
        for feature in range(boxes.shape[1]):
            totals[rule] += _length(boxes[rule, feature], lesson.widths[feature], lesson.numeric[feature])


@compiled
def _refine(
    lesson: Lesson,
    now: Standing,
    box: Ints,
    label: int,
    place: int,
    price: float,
    benefit: Floats,
    sets: Ints,
    tested: Ints,
) -> float:
    while True:
        count = _inside_and_near(lesson, box, sets, tested)
        gain = _tally(lesson, now, box, label, place, sets, tested[:count], benefit)
        best, best_feature, best_allowed, paid = 1e-7, -1, ANYTHING, 0.0
        for feature in range(len(box)):
            width, numeric = lesson.widths[feature], lesson.numeric[feature]
            value, allowed = _best_condition(benefit[feature], width, numeric, price)
            cost = price * _length(box[feature], width, numeric)
            paid += cost
            if value - (gain - cost) > best and allowed != box[feature]:
                best, best_feature, best_allowed = value - (gain - cost), feature, allowed
        if best_feature < 0:
            return gain - paid
        box[best_feature] = best_allowed


@helper
def _inside_and_near(lesson: Lesson, box: Ints, sets: Ints, tested: Ints) -> int:
    """Finds the rows that fail no condition and those that fail just one, and lists the tested features."""
    inside, near, passing, count = sets[0], sets[1], sets[2], 0
    for word in range(len(inside)):
        inside[word], near[word] = lesson.below[0, BINS, word], 0
    for feature in range(len(box)):
        if box[feature] != ANYTHING:
            tested[count] = feature
            count += 1
            for word in range(len(inside)):
                passing[word] = -1
            restrict(lesson.below[feature], box[feature], passing)
            for word in range(len(inside)):
                near[word] = (near[word] & passing[word]) | (inside[word] & ~passing[word])
                inside[word] &= passing[word]
    return count


@helper
def _tally(
    lesson: Lesson,
    now: Standing,
    box: Ints,
    label: int,
    place: int,
    sets: Ints,
    tested: Ints,
    benefit: Floats,
) -> float:
    """The rule's gain; and in `benefit`, what each bin would add to it if the other conditions stayed."""
    by_row, payoff, gain = lesson.by_row, lesson.payoff[label], 0.0
    benefit.fill(0.0)
    for word in range(sets.shape[1]):
        bits = sets[0, word] | sets[1, word]
        while bits:
            bit = lowest_bit(bits)
            bits &= bits - 1
            row = np.uint64(word * 64 + bit)
            change = payoff[row] - now.earned[row]
            if change == 0 or now.decider[row] < place:
                continue
            if has(sets[0, word], bit):
                gain += change
                for feature in range(len(box)):
                    benefit[feature, by_row[row, feature]] += change
                continue
            for feature in tested:
                if not has(box[feature], by_row[row, feature]):
                    benefit[feature, by_row[row, feature]] += change
                    break
    return gain


@helper
def _best_condition(benefit: Floats, width: int, numeric: bool, price: float) -> tuple[float, int]:
    value, allowed = _best_interval(benefit, width, price) if numeric else _best_subset(benefit, width, price)
    if benefit[MISSING] - price > value:
        value, allowed = benefit[MISSING] - price, 1 << MISSING
    everything = benefit[MISSING]
    for code in range(width):
        everything += benefit[code]
    return (everything, ANYTHING) if everything >= value else (value, allowed)


@helper
def _best_interval(benefit: Floats, width: int, price: float) -> tuple[float, int]:
    best, allowed = -np.inf, ANYTHING
    total, lowest, start = 0.0, 0.0, 0
    for code in range(width):
        if code and total + price < lowest:
            lowest, start = total + price, code
        total += benefit[code]
        value = total - lowest - (price if code < width - 1 or start == 0 else 0.0)
        if value > best:
            best, allowed = value, span(start, code + 1)
    return best, allowed


@helper
def _best_subset(benefit: Floats, width: int, price: float) -> tuple[float, int]:
    best, allowed = -np.inf, ANYTHING
    total, chosen = 0.0, 0
    for count in range(1, width + 1):
        top = -1
        for code in range(width):
            if not has(chosen, code) and (top < 0 or benefit[code] > benefit[top]):
                top = code
        chosen |= 1 << top
        total += benefit[top]
        if total - price * _set_length(count, width) > best:
            best, allowed = total - price * _set_length(count, width), chosen
    return best, allowed


@helper
def _length(allowed: int, width: int, numeric: bool) -> float:
    if has(allowed, MISSING):
        return 0.0 if allowed == ANYTHING else 1.0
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
