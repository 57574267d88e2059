"""The best threshold on a numeric feature."""

import math

from whyso.schema.types import Floats
from whyso.training.compiled import borrowing
from whyso.training.trees.criteria import GAIN_RATIO, TIE, purity, two_way_gain, two_way_information
from whyso.training.trees.search import MOST_CELLS, Scratch, Settings
from whyso.training.trees.sorting import KEY_SHIFT, PLACE_MASK, sort_entries
from whyso.training.trees.table import Codes, Table

# Gain ratio favours slivers, so C4.5 asks each side for a share of an average class, up to a limit.
_SHARE_OF_A_CLASS = 0.1
_ALWAYS_ENOUGH = 25.0
_CELLS_PER_ROW = 6


@borrowing
def search_thresholds(
    table: Table,
    settings: Settings,
    scratch: Scratch,
    feature: int,
    rows: Codes,
    weights: Floats,
    totals: Floats,
) -> None:
    codes, levels, known, last = table.codes[feature], table.levels[feature], scratch.known, table.slot_count
    for slot in range(last + 1):
        known[slot] = totals[slot]
    if levels * last <= min(_CELLS_PER_ROW * len(rows), MOST_CELLS):
        count = _line_up_cells(scratch, codes, levels, rows, weights)
        slots, amounts, weights = scratch.cell_slots, scratch.cell_amounts, scratch.cell_weights
    else:
        count = _line_up_rows(scratch, codes, levels, rows, weights)
        slots, amounts = scratch.slots, scratch.amounts

    criterion, least, entries, left = settings.criterion, settings.min_leaf, scratch.entries, scratch.left
    if criterion == GAIN_RATIO:
        least = max(least, min(_SHARE_OF_A_CLASS * known[last] / last, _ALWAYS_ENOUGH))
    least *= 1 - TIE
    for slot in range(last + 1):
        left[slot] = 0.0
    before, whole = purity(criterion, known), totals[last]
    best_gain, best_end, best_weight, tried = -math.inf, 0, 0.0, 0
    for end in range(count - 1):
        place = entries[end] & PLACE_MASK
        left[slots[place]] += amounts[place]
        left[last] += weights[place]
        distinct = entries[end] >> KEY_SHIFT != entries[end + 1] >> KEY_SHIFT
        if distinct and left[last] >= least and known[last] - left[last] >= least:
            tried += 1
            gain = two_way_gain(criterion, left, known, before)
            if gain > best_gain + TIE * whole:
                best_gain, best_end, best_weight = gain, end, left[last]
    if not tried:
        return
    if criterion == GAIN_RATIO:
        # The bits that it takes to name the threshold (Quinlan, 1996).
        best_gain -= math.log2(tried)
    found = scratch.candidates[feature]
    found.branches, found.gain = 2, best_gain / whole
    found.information = two_way_information(best_weight, known[last], whole)
    found.below, found.above = entries[best_end] >> KEY_SHIFT, entries[best_end + 1] >> KEY_SHIFT
    found.gap = (found.above - found.below) / levels


@borrowing
def _line_up_rows(scratch: Scratch, codes: Codes, levels: int, rows: Codes, weights: Floats) -> int:
    """Enters the rows that have a value, in its order, and takes the others off the known totals."""
    count = 0
    for place in range(len(rows)):
        code = codes[rows[place]]
        if code >= 0:
            scratch.entries[count] = code << KEY_SHIFT | place
            count += 1
        else:
            scratch.known[scratch.slots[place]] -= scratch.amounts[place]
            scratch.known[-1] -= weights[place]
    sort_entries(scratch.entries, count, levels - 1, scratch.spare, scratch.digit_starts)
    return count


@borrowing
def _line_up_cells(scratch: Scratch, codes: Codes, levels: int, rows: Codes, weights: Floats) -> int:
    """The same without sorting, for few values: rows that share a value and a slot are entered as one."""
    slot_count = len(scratch.known) - 1
    for cell in range(levels * slot_count):
        scratch.cell_amounts[cell] = scratch.cell_weights[cell] = 0.0
    for place in range(len(rows)):
        code = codes[rows[place]]
        if code >= 0:
            cell = code * slot_count + scratch.slots[place]
            scratch.cell_amounts[cell] += scratch.amounts[place]
            scratch.cell_weights[cell] += weights[place]
        else:
            scratch.known[scratch.slots[place]] -= scratch.amounts[place]
            scratch.known[-1] -= weights[place]
    count = 0
    for code in range(levels):
        for cell in range(code * slot_count, (code + 1) * slot_count):
            if scratch.cell_weights[cell]:
                scratch.entries[count] = code << KEY_SHIFT | cell
                count += 1
    return count
