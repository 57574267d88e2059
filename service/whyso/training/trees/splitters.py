"""The best split of one feature: a threshold, a branch per category, or two subsets of the categories."""

import math

from whyso.schema import Floats
from whyso.training.compiled import inlined
from whyso.training.trees.binned_data import NO_BINS, BinnedData, Codes, Indices
from whyso.training.trees.criteria import (
    GAIN,
    GAIN_RATIO,
    TIE,
    binary_gain,
    follows,
    impurity,
    may_gain,
    purity,
    score,
    split_information,
    x_log_x,
)
from whyso.training.trees.histograms import Cut, Scratch, Settings, best_cut, list_present
from whyso.training.trees.sorting import INDEX_MASK, KEY_SHIFT, sort_entries

# Gain ratio favours tiny branches, so in C4.5 each side needs a share of an average class, up to a limit.
_MIN_CLASS_SHARE = 0.1
_ENOUGH_ROWS = 25.0
_FEW_CATEGORIES = 10
_LARGEST_KEY = 2**30


@inlined
def search_thresholds(
    binned: BinnedData, settings: Settings, scratch: Scratch, feature: int, rows: Indices, weights: Floats
) -> None:
    first, levels, known = binned.first_bin[feature], binned.levels[feature], scratch.known
    histogram = scratch.histogram[first : first + levels]
    if first == NO_BINS:
        count = _sort_rows(scratch, binned.codes[feature], levels, rows, weights)
    else:
        count = list_present(scratch, histogram)
    criterion, min_leaf, node_weight = settings.criterion, settings.min_leaf, scratch.totals[-1]
    if criterion == GAIN_RATIO:
        min_side = min(_MIN_CLASS_SHARE * known[-1] / binned.class_count, _ENOUGH_ROWS)
        min_leaf = max(min_leaf, min_side * (1 - TIE))
    direction = binned.directions[feature]
    if first == NO_BINS:
        cut, shift = _best_cut_of_rows(criterion, min_leaf, direction, scratch, weights, count), KEY_SHIFT
    else:
        cut, shift = best_cut(criterion, min_leaf, direction, scratch, histogram, count), 0
    if cut.tried:
        # The MDL penalty: the bits needed to encode the threshold (Quinlan, 1996).
        cost = math.log2(cut.tried) if criterion == GAIN_RATIO else 0.0
        found = scratch.candidates[feature]
        found.branches, found.gain = 2, (cut.gain - cost) / node_weight
        found.information = split_information(cut.weight, known[-1], node_weight)
        found.below, found.above = scratch.entries[cut.end] >> shift, scratch.entries[cut.end + 1] >> shift
        found.gap = (found.above - found.below) / levels


@inlined
def _sort_rows(scratch: Scratch, codes: Codes, levels: int, rows: Indices, weights: Floats) -> int:
    """Sorts the rows that have a value into `entries`; sets the known totals; and returns their number."""
    known, count = scratch.known, 0
    for k in range(len(known)):
        known[k] = scratch.totals[k]
    for i in range(len(rows)):
        code = codes[rows[i]]
        if code >= 0:
            scratch.entries[count] = code << KEY_SHIFT | i
            count += 1
        else:
            known[scratch.labels[i]] -= scratch.targets[i]
            known[-1] -= weights[i]
    sort_entries(scratch.entries, count, levels - 1, scratch.spare, scratch.digit_starts)
    return count


@inlined
def _best_cut_of_rows(
    criterion: int, min_leaf: float, direction: int, scratch: Scratch, weights: Floats, count: int
) -> Cut:
    entries, known, left = scratch.entries, scratch.known, scratch.left
    for k in range(len(left)):
        left[k] = 0.0
    before = purity(criterion, known)
    best_gain, best_end, best_weight, tried = -math.inf, 0, 0.0, 0
    for end in range(count - 1):
        i = entries[end] & INDEX_MASK
        left[scratch.labels[i]] += scratch.targets[i]
        left[-1] += weights[i]
        distinct = entries[end] >> KEY_SHIFT != entries[end + 1] >> KEY_SHIFT
        large = left[-1] >= min_leaf and known[-1] - left[-1] >= min_leaf
        if distinct and large and follows(direction, left, known):
            tried += 1
            if not may_gain(criterion, left, known, best_gain):
                continue
            gain = binary_gain(criterion, left, known, before)
            if gain > best_gain + TIE * known[-1]:
                best_gain, best_end, best_weight = gain, end, left[-1]
    return Cut(best_gain, best_end, best_weight, tried)


@inlined
def search_categories(binned: BinnedData, settings: Settings, scratch: Scratch, feature: int) -> None:
    """Categories with no rows here join the heavier subset, or share a branch that predicts as its parent."""
    bins = slice(binned.first_bin[feature], binned.first_bin[feature] + binned.levels[feature])
    histogram, routes, found = scratch.histogram[bins], scratch.routes[bins], scratch.candidates[feature]
    count, known, node_weight = list_present(scratch, histogram), scratch.known[-1], scratch.totals[-1]
    if count < 2:
        return
    # Each category gains about one row's impurity by chance, which would let a column of IDs win.
    excess = max(1 - _FEW_CATEGORIES / len(routes), 0.0)
    by_chance = excess * count * impurity(settings.criterion, scratch.known)
    gain = _best_subset(settings, scratch, histogram, routes, count) if settings.by_subset else -math.inf
    if gain > -math.inf:
        if settings.criterion == GAIN_RATIO:
            # The bits needed to encode the subsets, as for a threshold.
            gain -= count - 1 + math.log2(1 - 0.5 ** (count - 1.0))
        elif settings.criterion != GAIN:
            gain -= by_chance
        found.branches, found.gain = 2, gain / node_weight
        found.information = split_information(_assign_sides(scratch, histogram, routes), known, node_weight)
    if not settings.by_value or (found.branches and count == 2):
        return
    gain, information = _by_value(settings, scratch, histogram, count)
    if settings.criterion == GAIN_RATIO:
        gain -= by_chance / node_weight
    subset_score = score(settings.criterion, found.gain, found.information) if found.branches else -math.inf
    if score(settings.criterion, gain, information) > subset_score - TIE:
        found.branches, found.gain, found.information = min(count + 1, len(routes)), gain, information
        for code in range(len(routes)):
            routes[code] = count
        for branch in range(count):
            routes[scratch.present[branch]] = branch


@inlined
def _by_value(settings: Settings, scratch: Scratch, histogram: Floats, count: int) -> tuple[float, float]:
    """The gain and split information of a branch per value. As in C4.5, only two need reach `min_leaf`."""
    node_weight, known = scratch.totals[-1], scratch.known
    gain, sizes, large = -purity(settings.criterion, known), x_log_x(node_weight - known[-1]), 0
    for branch in range(count):
        totals = histogram[scratch.present[branch]]
        gain += purity(settings.criterion, totals)
        sizes += x_log_x(totals[-1])
        large += totals[-1] >= settings.min_leaf
    return gain / node_weight if large >= 2 else -math.inf, (x_log_x(node_weight) - sizes) / node_weight


@inlined
def _best_subset(settings: Settings, scratch: Scratch, histogram: Floats, routes: Codes, count: int) -> float:
    """With two classes or a numeric target, the best subset is a prefix of the categories sorted by their
    means (Breiman et al., 1984). With more classes, all subsets are tried, or else each class's order."""
    known, classes = scratch.known, 0
    for k in range(len(known) - 1):
        classes += known[k] > 0
    if count == 2 or (classes > 2 and count <= _FEW_CATEGORIES):
        return _best_of_all_subsets(settings, scratch, histogram, routes, count)
    best_gain = -math.inf
    for k in range(len(known) - 1):
        if classes > 1 and not known[k]:
            continue
        _sort_by_mean(scratch, histogram, count, k)
        cut = best_cut(settings.criterion, settings.min_leaf, 0, scratch, histogram, count)
        if cut.gain > best_gain + TIE * known[-1]:
            best_gain = cut.gain
            for i in range(count):
                routes[scratch.entries[i] & INDEX_MASK] = i > cut.end
        if classes <= 2:
            break
    return best_gain


@inlined
def _best_of_all_subsets(
    settings: Settings, scratch: Scratch, histogram: Floats, routes: Codes, count: int
) -> float:
    known, left, present = scratch.known, scratch.left, scratch.present
    for k in range(len(left)):
        left[k] = 0.0
    before = purity(settings.criterion, known)
    best_gain, best_subset, subset = -math.inf, 0, 0
    # In Gray code, each subset differs from the one before by one category.
    for step in range(1, 1 << (count - 1)):
        moved = 0
        while not step >> moved & 1:
            moved += 1
        subset ^= 1 << moved
        sign = 1.0 if subset >> moved & 1 else -1.0
        for k in range(len(left)):
            left[k] += sign * histogram[present[moved], k]
        if left[-1] >= settings.min_leaf and known[-1] - left[-1] >= settings.min_leaf:
            gain = binary_gain(settings.criterion, left, known, before)
            if gain > best_gain + TIE * known[-1]:
                best_gain, best_subset = gain, subset
    for i in range(count):
        routes[present[i]] = best_subset >> i & 1
    return best_gain


@inlined
def _sort_by_mean(scratch: Scratch, histogram: Floats, count: int, k: int) -> None:
    present, widest = scratch.present, TIE
    for i in range(count):
        widest = max(widest, abs(histogram[present[i], k] / histogram[present[i], -1]))
    for i in range(count):
        mean = histogram[present[i], k] / histogram[present[i], -1]
        scratch.entries[i] = int((mean / widest + 1) / 2 * _LARGEST_KEY) << KEY_SHIFT | present[i]
    sort_entries(scratch.entries, count, _LARGEST_KEY, scratch.spare, scratch.digit_starts)


@inlined
def _assign_sides(scratch: Scratch, histogram: Floats, routes: Codes) -> float:
    """Puts the first category first and the absent ones on the heavier side. Returns the second's weight."""
    first_side, second_weight = routes[scratch.present[0]], 0.0
    for code in range(len(routes)):
        if histogram[code, -1]:
            routes[code] ^= first_side
            second_weight += routes[code] * histogram[code, -1]
    for code in range(len(routes)):
        if not histogram[code, -1]:
            routes[code] = 2 * second_weight > scratch.known[-1] * (1 + TIE)
    return second_weight
