"""A rule's conditions as a box (per feature, a bitset of the allowed bins), and the rows that boxes cover."""

from typing import NamedTuple

import numpy as np

from whyso.schema import Floats, Ints, Mask
from whyso.training.compiled import compiled, helper
from whyso.training.rule_search.bitsets import ALL_BINS, BINS, Codes, lowest_bit


class SoftData(NamedTuple):
    """The binned rows that a list is fitted to, with their weighted soft labels."""

    by_row: Codes  # [row, feature]
    below: Ints  # [feature, bin, word]: the bitset of rows whose code is under the bin
    widths: Ints
    numeric: Mask
    soft_labels: Floats  # [class, row]


class Assignment(NamedTuple):
    """For each row, the first rule that covers it, and the row's soft label for that rule's class."""

    first_rule: Ints
    correct: Floats


def soft_data_of(codes: Codes, widths: Ints, numeric: Mask, soft: Floats) -> SoftData:
    below = np.zeros((len(codes), BINS + 1, -(-codes.shape[1] // 64)), dtype=np.int64)
    _mark(codes, below)
    np.bitwise_or.accumulate(below, axis=1, out=below)
    return SoftData(np.ascontiguousarray(codes.T), below, widths, numeric, np.ascontiguousarray(soft.T))


@compiled
def covers(data: SoftData, boxes: Ints) -> Ints:
    """The bitset of rows inside each box."""
    covered = np.empty((len(boxes), data.below.shape[2]), np.int64)
    for rule in range(len(boxes)):
        for word in range(covered.shape[1]):
            covered[rule, word] = data.below[0, BINS, word]
        for feature in range(boxes.shape[1]):
            if boxes[rule, feature] != ALL_BINS:
                restrict(data.below[feature], boxes[rule, feature], covered[rule])
    return covered


@compiled
def assign(data: SoftData, covered: Ints, labels: Ints) -> Assignment:
    first_rule, correct = np.empty(len(data.by_row), np.int64), np.empty(len(data.by_row))
    for word in range(covered.shape[1]):
        taken = 0
        for rule in range(len(covered)):
            bits = covered[rule, word] & ~taken
            taken |= bits
            while bits:
                row = word * 64 + lowest_bit(bits)
                bits &= bits - 1
                first_rule[row], correct[row] = rule, data.soft_labels[labels[rule], row]
    return Assignment(first_rule, correct)


@compiled
def best_positions(
    data: SoftData, current: Assignment, size: int, covered: Ints, labels: Ints
) -> tuple[Floats, Ints]:
    """For each rule, its largest gain in a list of `size` rules, and the position that has that gain."""
    first_rule, correct = current
    gains, positions, gain_at = np.empty(len(covered)), np.empty(len(covered), np.int64), np.empty(size)
    for rule in range(len(covered)):
        own = data.soft_labels[labels[rule]]
        gain_at.fill(0.0)
        for word in range(covered.shape[1]):
            bits = covered[rule, word]
            while bits:
                row = np.uint64(word * 64 + lowest_bit(bits))
                bits &= bits - 1
                gain_at[np.uint64(first_rule[row])] += own[row] - correct[row]
        gain, gains[rule], positions[rule] = 0.0, -np.inf, 0
        for position in range(size - 1, -1, -1):
            gain += gain_at[position]
            if gain > gains[rule] + 1e-9:
                gains[rule], positions[rule] = gain, position
    return gains, positions


@helper
def restrict(below: Ints, allowed: int, rows: Ints) -> None:
    """Removes from `rows` those outside one feature's allowed bins, a range of bins at a time."""
    excluded = ~allowed
    while excluded:
        low = lowest_bit(excluded)
        high = min(low + lowest_bit(~(excluded >> low)), BINS)
        for word in range(len(rows)):
            rows[word] &= below[low, word] | ~below[high, word]
        excluded = 0 if high == BINS else excluded & (-1 << high)


@compiled
def _mark(codes: Codes, below: Ints) -> None:
    for feature in range(len(codes)):
        for row in range(codes.shape[1]):
            below[feature, codes[feature, row] + 1, row >> 6] |= 1 << (row & 63)
