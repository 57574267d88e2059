"""What the splitters work on: a node's histogram, the buffers beside it, and the best cut through it."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from whyso.schema.types import Floats, Ints
from whyso.training.compiled import borrowing
from whyso.training.trees.binned_data import NO_BINS, Codes, Places, Table
from whyso.training.trees.criteria import TIE, purity, two_way_gain
from whyso.training.trees.sorting import DIGITS, PLACE_MASK

CANDIDATE = np.dtype(
    [
        ("branches", np.int64),  # 0 if the feature cannot be split
        ("gain", np.float64),  # per unit of the node's weight, so missing values dilute it
        ("information", np.float64),  # the entropy of the branches' sizes; missing values count as a branch
        ("below", np.int64),  # the codes on either side of a threshold
        ("above", np.int64),
        ("gap", np.float64),  # the share of the column's distinct values that a threshold passes over
    ]
)


class Settings(NamedTuple):
    criterion: int
    by_value: bool  # whether a nominal feature may have a branch for each value
    by_subset: bool  # whether it may be split in two
    min_leaf: float  # a hair under the option, so that the rounding of a sum cannot fall short of it
    max_depth: int
    min_gain: float
    error_tolerance: float


class Cut(NamedTuple):
    gain: float
    end: int  # the last entry on the left
    weight: float  # of the left
    tried: int


class Scratch(NamedTuple):
    slots: Places  # of the node's rows, side by side
    amounts: Floats  # the same, weighted
    totals: Floats  # of the node
    known: Floats  # the totals of those rows that have a value of the feature in hand
    left: Floats
    tallies: Floats  # totals per bin
    routes: Codes  # per bin of a category, its branch in the feature's candidate
    present: Ints  # the values that have rows
    entries: Ints
    spare: Ints
    digit_starts: Ints
    candidates: NDArray[Any]


def scratch_for(table: Table) -> Scratch:
    features, rows = table.codes.shape
    bins, width = (table.levels[table.first_bin != NO_BINS] + 1).sum(), table.slot_count + 1
    return Scratch(
        slots=np.empty(rows, dtype=np.uint32),
        amounts=np.empty(rows),
        totals=np.empty(width),
        known=np.empty(width),
        left=np.empty(width),
        tallies=np.zeros((bins, width)),
        routes=np.empty(bins, dtype=np.int32),
        present=np.empty(bins, dtype=np.int64),
        entries=np.empty(rows, dtype=np.int64),
        spare=np.empty(rows, dtype=np.int64),
        digit_starts=np.empty(DIGITS, dtype=np.int64),
        candidates=np.zeros(features, dtype=CANDIDATE),
    )


@borrowing
def fill_bins(table: Table, scratch: Scratch, rows: Places, weights: Floats) -> None:
    tallies, last = scratch.tallies, table.slot_count
    for filled in range(len(tallies)):
        if tallies[filled, last]:
            for slot in range(last + 1):
                tallies[filled, slot] = 0.0
    for place in range(len(rows)):
        bins, slot = table.bins[rows[place]], scratch.slots[place]
        amount, weight = scratch.amounts[place], weights[place]
        for position in range(len(bins)):
            totals = tallies[bins[position]]
            totals[slot] += amount
            totals[-1] += weight


@borrowing
def list_present(scratch: Scratch, tallies: Floats) -> int:
    """Lists the values that have rows, sums the known totals, and returns the number of those values."""
    known, count = scratch.known, 0
    for slot in range(len(known)):
        known[slot] = 0.0
    for code in range(len(tallies)):
        if tallies[code, -1]:
            scratch.entries[count] = scratch.present[count] = code
            count += 1
            for slot in range(len(known)):
                known[slot] += tallies[code, slot]
    return count


@borrowing
def best_cut(criterion: int, least: float, scratch: Scratch, tallies: Floats, count: int) -> Cut:
    """Tries each place between the first `count` entries that leaves the weight `least` on both sides."""
    known, left = scratch.known, scratch.left
    for slot in range(len(left)):
        left[slot] = 0.0
    before = purity(criterion, known)
    best_gain, best_end, best_weight, tried = -math.inf, 0, 0.0, 0
    for end in range(count - 1):
        for slot in range(len(left)):
            left[slot] += tallies[scratch.entries[end] & PLACE_MASK, slot]
        if left[-1] >= least and known[-1] - left[-1] >= least:
            tried += 1
            gain = two_way_gain(criterion, left, known, before)
            if gain > best_gain + TIE * known[-1]:
                best_gain, best_end, best_weight = gain, end, left[-1]
    return Cut(best_gain, best_end, best_weight, tried)
