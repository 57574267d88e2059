"""The best threshold on a numeric feature."""

import math

from whyso.schema.types import Floats
from whyso.training.compiled import borrowing
from whyso.training.trees.binned_data import NO_BINS, Codes, Places, Table
from whyso.training.trees.bins import best_cut, list_present
from whyso.training.trees.criteria import GAIN_RATIO, TIE, purity, two_way_gain, two_way_information
from whyso.training.trees.search import Cut, Scratch, Settings
from whyso.training.trees.sorting import KEY_SHIFT, PLACE_MASK, sort_entries

# Gain ratio favours slivers, so C4.5 asks each side for a share of an average class, up to a limit.
_SHARE_OF_A_CLASS = 0.1
_ALWAYS_ENOUGH = 25.0


@borrowing
def search_thresholds(
    table: Table, settings: Settings, scratch: Scratch, feature: int, rows: Places, weights: Floats
) -> None:
    first, levels, known = table.first_bin[feature], table.levels[feature], scratch.known
    tallies = scratch.tallies[first : first + levels]
    if first == NO_BINS:
        count = _sort_rows(scratch, table.codes[feature], levels, rows, weights)
    else:
        count = list_present(scratch, tallies)
    criterion, least, whole = settings.criterion, settings.min_leaf, scratch.totals[-1]
    if criterion == GAIN_RATIO:
        least = max(least, min(_SHARE_OF_A_CLASS * known[-1] / table.slot_count, _ALWAYS_ENOUGH) * (1 - TIE))
    if first == NO_BINS:
        cut, shift = _best_cut_of_rows(criterion, least, scratch, weights, count), KEY_SHIFT
    else:
        cut, shift = best_cut(criterion, least, scratch, tallies, count), 0
    if cut.tried:
        # Gain ratio pays the bits that it takes to name the threshold (Quinlan, 1996).
        cost = math.log2(cut.tried) if criterion == GAIN_RATIO else 0.0
        found = scratch.candidates[feature]
        found.branches, found.gain = 2, (cut.gain - cost) / whole
        found.information = two_way_information(cut.weight, known[-1], whole)
        found.below, found.above = scratch.entries[cut.end] >> shift, scratch.entries[cut.end + 1] >> shift
        found.gap = (found.above - found.below) / levels


@borrowing
def _sort_rows(scratch: Scratch, codes: Codes, levels: int, rows: Places, weights: Floats) -> int:
    """Enters the rows that have a value, in its order; sets the known totals; and returns their number."""
    known, count = scratch.known, 0
    for slot in range(len(known)):
        known[slot] = scratch.totals[slot]
    for place in range(len(rows)):
        code = codes[rows[place]]
        if code >= 0:
            scratch.entries[count] = code << KEY_SHIFT | place
            count += 1
        else:
            known[scratch.slots[place]] -= scratch.amounts[place]
            known[-1] -= weights[place]
    sort_entries(scratch.entries, count, levels - 1, scratch.spare, scratch.digit_starts)
    return count


@borrowing
def _best_cut_of_rows(criterion: int, least: float, scratch: Scratch, weights: Floats, count: int) -> Cut:
    entries, known, left = scratch.entries, scratch.known, scratch.left
    for slot in range(len(left)):
        left[slot] = 0.0
    before = purity(criterion, known)
    best_gain, best_end, best_weight, tried = -math.inf, 0, 0.0, 0
    for end in range(count - 1):
        place = entries[end] & PLACE_MASK
        left[scratch.slots[place]] += scratch.amounts[place]
        left[-1] += weights[place]
        distinct = entries[end] >> KEY_SHIFT != entries[end + 1] >> KEY_SHIFT
        if distinct and left[-1] >= least and known[-1] - left[-1] >= least:
            tried += 1
            gain = two_way_gain(criterion, left, known, before)
            if gain > best_gain + TIE * known[-1]:
                best_gain, best_end, best_weight = gain, end, left[-1]
    return Cut(best_gain, best_end, best_weight, tried)
