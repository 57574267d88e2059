"""A node's rows totalled by bin, and the best cut through bins that stand in some order."""

import math

from whyso.schema.types import Floats
from whyso.training.compiled import borrowing
from whyso.training.trees.binned_data import Places, Table
from whyso.training.trees.criteria import TIE, purity, two_way_gain
from whyso.training.trees.search import Cut, Scratch
from whyso.training.trees.sorting import PLACE_MASK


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
