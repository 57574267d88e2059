"""The best split of one feature: a threshold, a branch per category, or two subsets of the categories."""

import math

from whyso.schema.types import Floats
from whyso.training.compiled import borrowing
from whyso.training.trees.binned_data import NO_BINS, Codes, Places, Table
from whyso.training.trees.criteria import (
    GAIN,
    GAIN_RATIO,
    TIE,
    impurity,
    purity,
    score,
    two_way_gain,
    two_way_information,
    x_log_x,
)
from whyso.training.trees.histograms import Cut, Scratch, Settings, best_cut, list_present
from whyso.training.trees.sorting import KEY_SHIFT, PLACE_MASK, sort_entries

# Gain ratio favours slivers, so C4.5 asks each side for a share of an average class, up to a limit.
_SHARE_OF_A_CLASS = 0.1
_ALWAYS_ENOUGH = 25.0
_FEW_CATEGORIES = 10
_LARGEST_KEY = 2**30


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


@borrowing
def search_categories(table: Table, settings: Settings, scratch: Scratch, feature: int) -> None:
    """Categories with no rows here join the heavier subset, or share a branch that answers as its parent."""
    own_bins = slice(table.first_bin[feature], table.first_bin[feature] + table.levels[feature])
    tallies, routes, found = scratch.tallies[own_bins], scratch.routes[own_bins], scratch.candidates[feature]
    count, known, whole = list_present(scratch, tallies), scratch.known[-1], scratch.totals[-1]
    if count < 2:
        return
    # Each category gains about one row's impurity by chance, which would let a column of names win.
    past_few = max(1 - _FEW_CATEGORIES / len(routes), 0.0)
    by_chance = past_few * count * impurity(settings.criterion, scratch.known)
    gain = _best_subsets(settings, scratch, tallies, routes, count) if settings.by_subset else -math.inf
    if gain > -math.inf:
        if settings.criterion == GAIN_RATIO:
            # The bits that it takes to name the subsets, as for a threshold.
            gain -= count - 1 + math.log2(1 - 0.5 ** (count - 1.0))
        elif settings.criterion != GAIN:
            gain -= by_chance
        found.branches, found.gain = 2, gain / whole
        found.information = two_way_information(_settle_sides(scratch, tallies, routes), known, whole)
    if not settings.by_value or (found.branches and count == 2):
        return
    gain, information = _by_value(settings, scratch, tallies, count)
    if settings.criterion == GAIN_RATIO:
        gain -= by_chance / whole
    rival = score(settings.criterion, found.gain, found.information) if found.branches else -math.inf
    if score(settings.criterion, gain, information) > rival - TIE:
        found.branches, found.gain, found.information = min(count + 1, len(routes)), gain, information
        for code in range(len(routes)):
            routes[code] = count
        for branch in range(count):
            routes[scratch.present[branch]] = branch


@borrowing
def _by_value(settings: Settings, scratch: Scratch, tallies: Floats, count: int) -> tuple[float, float]:
    """The gain and information of a branch per value. As in C4.5, only two need reach `min_leaf`."""
    whole = scratch.totals[-1]
    gain, sizes, large = -purity(settings.criterion, scratch.known), x_log_x(whole - scratch.known[-1]), 0
    for branch in range(count):
        totals = tallies[scratch.present[branch]]
        gain += purity(settings.criterion, totals)
        sizes += x_log_x(totals[-1])
        large += totals[-1] >= settings.min_leaf
    return gain / whole if large >= 2 else -math.inf, (x_log_x(whole) - sizes) / whole


@borrowing
def _best_subsets(settings: Settings, scratch: Scratch, tallies: Floats, routes: Codes, count: int) -> float:
    """With two classes or a numeric target, the best subset is a run of the categories in the order of their
    means (Breiman et al., 1984). With more classes, all subsets are tried, or else each class's order."""
    known, classes = scratch.known, 0
    for slot in range(len(known) - 1):
        classes += known[slot] > 0
    if count == 2 or (classes > 2 and count <= _FEW_CATEGORIES):
        return _best_of_all_subsets(settings, scratch, tallies, routes, count)
    best_gain = -math.inf
    for slot in range(len(known) - 1):
        if classes > 1 and not known[slot]:
            continue
        _sort_by_mean(scratch, tallies, count, slot)
        cut = best_cut(settings.criterion, settings.min_leaf, scratch, tallies, count)
        if cut.gain > best_gain + TIE * known[-1]:
            best_gain = cut.gain
            for place in range(count):
                routes[scratch.entries[place] & PLACE_MASK] = place > cut.end
        if classes <= 2:
            break
    return best_gain


@borrowing
def _best_of_all_subsets(
    settings: Settings, scratch: Scratch, tallies: Floats, routes: Codes, count: int
) -> float:
    known, left, present = scratch.known, scratch.left, scratch.present
    for slot in range(len(left)):
        left[slot] = 0.0
    before = purity(settings.criterion, known)
    best_gain, best_subset, subset = -math.inf, 0, 0
    # In Gray code, each subset differs from the one before by one category.
    for step in range(1, 1 << (count - 1)):
        moved = 0
        while not step >> moved & 1:
            moved += 1
        subset ^= 1 << moved
        sign = 1.0 if subset >> moved & 1 else -1.0
        for slot in range(len(left)):
            left[slot] += sign * tallies[present[moved], slot]
        if left[-1] >= settings.min_leaf and known[-1] - left[-1] >= settings.min_leaf:
            gain = two_way_gain(settings.criterion, left, known, before)
            if gain > best_gain + TIE * known[-1]:
                best_gain, best_subset = gain, subset
    for place in range(count):
        routes[present[place]] = best_subset >> place & 1
    return best_gain


@borrowing
def _sort_by_mean(scratch: Scratch, tallies: Floats, count: int, slot: int) -> None:
    present, widest = scratch.present, TIE
    for place in range(count):
        widest = max(widest, abs(tallies[present[place], slot] / tallies[present[place], -1]))
    for place in range(count):
        mean = tallies[present[place], slot] / tallies[present[place], -1]
        scratch.entries[place] = int((mean / widest + 1) / 2 * _LARGEST_KEY) << KEY_SHIFT | present[place]
    sort_entries(scratch.entries, count, _LARGEST_KEY, scratch.spare, scratch.digit_starts)


@borrowing
def _settle_sides(scratch: Scratch, tallies: Floats, routes: Codes) -> float:
    """Puts the first category first and the absent ones on the heavier side. Returns the second's weight."""
    first_side, second_weight = routes[scratch.present[0]], 0.0
    for code in range(len(routes)):
        if tallies[code, -1]:
            routes[code] ^= first_side
            second_weight += routes[code] * tallies[code, -1]
    for code in range(len(routes)):
        if not tallies[code, -1]:
            routes[code] = 2 * second_weight > scratch.known[-1] * (1 + TIE)
    return second_weight
