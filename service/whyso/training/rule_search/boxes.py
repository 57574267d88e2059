"""A rule's conditions as a box (per feature, a bitset of the allowed bins), and the rows that boxes cover."""

from typing import NamedTuple

import numpy as np

from whyso.schema import Ints, Mask
from whyso.training.compiled import compiled, helper
from whyso.training.rule_search.bitsets import ALL_BINS, BINS, Codes, lowest_bit


class BinnedRows(NamedTuple):
    by_row: Codes  # [row, feature]
    below: Ints  # [feature, bin, word]: the bitset of rows whose code is under the bin
    widths: Ints
    numeric: Mask

    @classmethod
    def of(cls, codes: Codes, widths: Ints, numeric: Mask) -> "BinnedRows":
        below = np.zeros((len(codes), BINS + 1, -(-codes.shape[1] // 64)), dtype=np.int64)
        _mark(codes, below)
        np.bitwise_or.accumulate(below, axis=1, out=below)
        return cls(np.ascontiguousarray(codes.T), below, widths, numeric)


@compiled
def covers(rows: BinnedRows, boxes: Ints) -> Ints:
    """The bitset of rows inside each box."""
    covered = np.empty((len(boxes), rows.below.shape[2]), np.int64)
    for rule in range(len(boxes)):
        for word in range(covered.shape[1]):
            covered[rule, word] = rows.below[0, BINS, word]
        for feature in range(boxes.shape[1]):
            if boxes[rule, feature] != ALL_BINS:
                restrict(rows.below[feature], boxes[rule, feature], covered[rule])
    return covered


@compiled
def first_covering(covered: Ints, row_count: int) -> Ints:
    """For each row, the first box that covers it. The last box covers them all."""
    first = np.empty(row_count, np.int64)
    for word in range(covered.shape[1]):
        taken = 0
        for rule in range(len(covered)):
            bits = covered[rule, word] & ~taken
            taken |= bits
            while bits:
                first[word * 64 + lowest_bit(bits)] = rule
                bits &= bits - 1
    return first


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
