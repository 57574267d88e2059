"""Splits on a nominal feature: a branch per value, or the best two subsets of the values."""

import math

from whyso.schema.types import Floats
from whyso.training.compiled import borrowing
from whyso.training.trees.criteria import (
    GAIN_RATIO,
    TIE,
    purity,
    score,
    two_way_gain,
    two_way_information,
    x_log_x,
)
from whyso.training.trees.search import ABSENT, Scratch, Settings
from whyso.training.trees.sorting import KEY_SHIFT, PLACE_MASK, sort_entries
from whyso.training.trees.table import Codes, Table

_MOST_FOR_ALL_SUBSETS = 10
_LARGEST_KEY = 2**30


@borrowing
def tally(table: Table, scratch: Scratch, feature: int, rows: Codes, weights: Floats) -> int:
    """Totals the rows by category, lists the categories that are present, and returns their number."""
    codes, slots, amounts = table.codes[feature], scratch.slots, scratch.amounts
    tallies, known, last = scratch.tallies, scratch.known, table.slot_count
    for code in range(table.levels[feature]):
        if tallies[code, last]:
            for slot in range(last + 1):
                tallies[code, slot] = 0.0
    for place in range(len(rows)):
        code = codes[rows[place]]
        if code >= 0:
            tallies[code, slots[place]] += amounts[place]
            tallies[code, last] += weights[place]
    for slot in range(last + 1):
        known[slot] = 0.0
    count = 0
    for code in range(table.levels[feature]):
        scratch.routes[feature, code] = ABSENT
        if tallies[code, last]:
            scratch.present[count] = code
            count += 1
            for slot in range(last + 1):
                known[slot] += tallies[code, slot]
    return count


@borrowing
def search_values(settings: Settings, scratch: Scratch, feature: int, count: int, whole: float) -> None:
    """A branch for each category, unless subsets did better. As in C4.5, two must reach `min_leaf`."""
    gain, sizes = -purity(settings.criterion, scratch.known), x_log_x(whole - scratch.known[-1])
    large = 0
    for branch in range(count):
        totals = scratch.tallies[scratch.present[branch]]
        gain += purity(settings.criterion, totals)
        sizes += x_log_x(totals[-1])
        large += totals[-1] >= settings.min_leaf * (1 - TIE)
    found, gain, information = scratch.candidates[feature], gain / whole, (x_log_x(whole) - sizes) / whole
    if large < 2 or (
        found.branches
        and score(settings.criterion, found.gain, found.information)
        > score(settings.criterion, gain, information) + TIE
    ):
        return
    found.branches, found.gain, found.information = count, gain, information
    for branch in range(count):
        scratch.routes[feature, scratch.present[branch]] = branch


@borrowing
def search_subsets(settings: Settings, scratch: Scratch, feature: int, count: int, whole: float) -> None:
    """With two classes or a numeric target, the best subset is a run of the categories in the order of their
    means (Breiman et al., 1984). With more classes all subsets are tried, or else each class's order."""
    known, last = scratch.known, len(scratch.known) - 1
    classes = 0
    for slot in range(last):
        classes += known[slot] > 0
    gain = -math.inf
    if classes > 2 and count <= _MOST_FOR_ALL_SUBSETS:
        gain = _try_all_subsets(settings, scratch, feature, count)
    else:
        for slot in range(last):
            if known[slot] or last == 1:
                gain = _try_runs(settings, scratch, feature, count, slot, gain)
                if classes <= 2:
                    break
    if gain == -math.inf:
        return
    if settings.criterion == GAIN_RATIO:
        # The bits that it takes to name the subset, as for a threshold.
        gain -= count - 1 + math.log2(1 - 0.5 ** (count - 1.0))
    routes, present = scratch.routes[feature], scratch.present
    first_side, second_weight = routes[present[0]], 0.0
    for place in range(count):
        routes[present[place]] ^= first_side
        second_weight += routes[present[place]] * scratch.tallies[present[place], last]
    found = scratch.candidates[feature]
    found.branches, found.gain = 2, gain / whole
    found.information = two_way_information(second_weight, known[last], whole)


@borrowing
def _try_all_subsets(settings: Settings, scratch: Scratch, feature: int, count: int) -> float:
    known, left, tallies, present = scratch.known, scratch.left, scratch.tallies, scratch.present
    least, before = settings.min_leaf * (1 - TIE), purity(settings.criterion, known)
    for slot in range(len(left)):
        left[slot] = 0.0
    best_gain, best_subset, subset = -math.inf, 0, 0
    # In Gray code, each subset differs from the one before by one category.
    for step in range(1, 1 << count - 1):
        moved = 0
        while not step >> moved & 1:
            moved += 1
        subset ^= 1 << moved
        sign = 1.0 if subset >> moved & 1 else -1.0
        for slot in range(len(left)):
            left[slot] += sign * tallies[present[moved], slot]
        if left[-1] >= least and known[-1] - left[-1] >= least:
            gain = two_way_gain(settings.criterion, left, known, before)
            if gain > best_gain + TIE * known[-1]:
                best_gain, best_subset = gain, subset
    for place in range(count):
        scratch.routes[feature, present[place]] = best_subset >> place & 1
    return best_gain


@borrowing
def _try_runs(
    settings: Settings, scratch: Scratch, feature: int, count: int, by_slot: int, best_gain: float
) -> float:
    """Cuts the categories, ordered by one slot's mean. The routes change only if `best_gain` is beaten."""
    known, left, tallies, present = scratch.known, scratch.left, scratch.tallies, scratch.present
    least, before = settings.min_leaf * (1 - TIE), purity(settings.criterion, known)
    entries, widest = scratch.entries, TIE
    for place in range(count):
        widest = max(widest, abs(tallies[present[place], by_slot] / tallies[present[place], -1]))
    for place in range(count):
        mean = tallies[present[place], by_slot] / tallies[present[place], -1]
        entries[place] = int((mean / widest + 1) * (_LARGEST_KEY // 2)) << KEY_SHIFT | present[place]
    sort_entries(entries, count, int(_LARGEST_KEY), scratch.spare, scratch.digit_starts)
    for slot in range(len(left)):
        left[slot] = 0.0
    best_end = -1
    for end in range(count - 1):
        for slot in range(len(left)):
            left[slot] += tallies[entries[end] & PLACE_MASK, slot]
        if left[-1] >= least and known[-1] - left[-1] >= least:
            gain = two_way_gain(settings.criterion, left, known, before)
            if gain > best_gain + TIE * known[-1]:
                best_gain, best_end = gain, end
    if best_end >= 0:
        for place in range(count):
            scratch.routes[feature, entries[place] & PLACE_MASK] = place > best_end
    return best_gain
