"""The best threshold on a numeric feature."""

import math

from whyso.schema.types import Floats
from whyso.training.compiled import helper
from whyso.training.trees.criteria import GAIN_RATIO, TIE, purity, two_way_gain, x_log_x
from whyso.training.trees.search import Scratch, Settings
from whyso.training.trees.sorting import KEY_SHIFT, PLACE_MASK, sort_entries
from whyso.training.trees.table import Codes, Table

# Gain ratio favours slivers, so C4.5 asks each side for a share of an average class, up to a limit.
_SHARE_OF_A_CLASS = 0.1
_ALWAYS_ENOUGH = 25.0


@helper
def search_thresholds(
    table: Table,
    settings: Settings,
    scratch: Scratch,
    feature: int,
    rows: Codes,
    weights: Floats,
    totals: Floats,
) -> None:
    codes, slots, amounts, entries = table.codes[feature], scratch.slots, scratch.amounts, scratch.entries
    known, left, last, whole = scratch.known, scratch.left, table.slot_count, totals[-1]
    for slot in range(last + 1):
        known[slot], left[slot] = totals[slot], 0.0
    count = largest = 0
    for place in range(len(rows)):
        code = codes[rows[place]]
        if code >= 0:
            entries[count] = code << KEY_SHIFT | place
            largest = max(largest, code)
            count += 1
        else:
            known[slots[place]] -= amounts[place]
            known[last] -= weights[place]
    entries = sort_entries(entries, count, largest, scratch.spare, scratch.digit_starts)

    criterion, least = settings.criterion, settings.min_leaf
    if criterion == GAIN_RATIO:
        least = max(least, min(_SHARE_OF_A_CLASS * known[last] / table.slot_count, _ALWAYS_ENOUGH))
    least *= 1 - TIE
    before = purity(criterion, known)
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
    sizes = x_log_x(best_weight) + x_log_x(known[last] - best_weight) + x_log_x(whole - known[last])
    found.information = (x_log_x(whole) - sizes) / whole
    found.below, found.above = rows[entries[best_end] & PLACE_MASK], rows[entries[best_end + 1] & PLACE_MASK]
    found.gap = (codes[found.above] - codes[found.below]) / table.levels[feature]
