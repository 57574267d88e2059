"""A rule's conditions as a box (per feature, the bins that it lets through), and the rows that boxes take."""

from typing import NamedTuple

import numpy as np

from whyso.schema.types import Floats, Ints, Mask
from whyso.training.compiled import compiled, helper
from whyso.training.rule_search.bitsets import ANYTHING, BINS, Codes, lowest_bit


class Lesson(NamedTuple):
    """The rows that a list is fitted to, and what each answer to each row earns."""

    by_row: Codes  # [row, feature]
    below: Ints  # [feature, bin, word]: the set of rows whose code is under the bin
    widths: Ints
    numeric: Mask
    payoff: Floats  # [class, row]


class Standing(NamedTuple):
    """For each row, the place of the rule that decides it, and what that rule's answer earns."""

    decider: Ints
    earned: Floats


def lesson_of(codes: Codes, widths: Ints, numeric: Mask, payoff: Floats) -> Lesson:
    below = np.zeros((len(codes), BINS + 1, -(-codes.shape[1] // 64)), dtype=np.int64)
    _mark(codes, below)
    np.bitwise_or.accumulate(below, axis=1, out=below)
    return Lesson(np.ascontiguousarray(codes.T), below, widths, numeric, np.ascontiguousarray(payoff.T))


def covers(lesson: Lesson, boxes: Ints) -> Ints:
    """The set of rows inside each box."""
    covered = np.tile(lesson.below[0, BINS], (len(boxes), 1))
    _restrict_all(lesson.below, boxes, covered)
    return covered


def standing(lesson: Lesson, covered: Ints, labels: Ints) -> Standing:
    now = Standing(np.empty(len(lesson.by_row), dtype=np.int64), np.empty(len(lesson.by_row)))
    _decide(lesson.payoff, covered, labels, *now)
    return now


def best_places(lesson: Lesson, now: Standing, size: int, covered: Ints, labels: Ints) -> tuple[Floats, Ints]:
    """For each rule, the most that it would gain in a list of `size` rules, and the place where it would."""
    gains, places = np.full(len(covered), -np.inf), np.zeros(len(covered), dtype=np.int64)
    _try_places(lesson.payoff, *now, covered, labels, np.zeros(size), gains, places)
    return gains, places


@helper
def restrict(below: Ints, allowed: int, rows: Ints) -> None:
    """Takes from `rows` those outside one feature's allowed bins, a run of bins at a time."""
    barred = ~allowed
    while barred:
        low = lowest_bit(barred)
        high = min(low + lowest_bit(~(barred >> low)), BINS)
        for word in range(len(rows)):
            rows[word] &= below[low, word] | ~below[high, word]
        barred = 0 if high == BINS else barred & (-1 << high)


@compiled
def _mark(codes: Codes, below: Ints) -> None:
    for feature in range(len(codes)):
        for row in range(codes.shape[1]):
            below[feature, codes[feature, row] + 1, row >> 6] |= 1 << (row & 63)


@compiled
def _restrict_all(below: Ints, boxes: Ints, covered: Ints) -> None:
    for rule in range(len(boxes)):
        for feature in range(boxes.shape[1]):
            if boxes[rule, feature] != ANYTHING:
                restrict(below[feature], boxes[rule, feature], covered[rule])


@compiled
def _decide(payoff: Floats, covered: Ints, labels: Ints, decider: Ints, earned: Floats) -> None:
    for word in range(covered.shape[1]):
        taken = 0
        for rule in range(len(covered)):
            bits = covered[rule, word] & ~taken
            taken |= bits
            while bits:
                row = word * 64 + lowest_bit(bits)
                bits &= bits - 1
                decider[row], earned[row] = rule, payoff[labels[rule], row]


@compiled
def _try_places(
    payoff: Floats,
    decider: Ints,
    earned: Floats,
    covered: Ints,
    labels: Ints,
    taken_from: Floats,
    gains: Floats,
    places: Ints,
) -> None:
    for rule in range(len(covered)):
        own = payoff[labels[rule]]
        for word in range(covered.shape[1]):
            bits = covered[rule, word]
            while bits:
                row = np.uint64(word * 64 + lowest_bit(bits))
                bits &= bits - 1
                taken_from[np.uint64(decider[row])] += own[row] - earned[row]
        gain = 0.0
        for place in range(len(taken_from) - 1, -1, -1):
            gain += taken_from[place]
            taken_from[place] = 0.0
            if gain > gains[rule] + 1e-9:
                gains[rule], places[rule] = gain, place
