"""Grows a tree from the root down, until the settings stop it."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from whyso.schema.types import Floats
from whyso.training.compiled import borrowing, compiled
from whyso.training.trees.categories import search_subsets, search_values, tally
from whyso.training.trees.criteria import GAIN_RATIO, SQUARED_ERROR, TIE, score
from whyso.training.trees.search import ABSENT, Scratch, Settings, scratch_for
from whyso.training.trees.sketch import NODE, Sketch, divide
from whyso.training.trees.table import Codes, Table
from whyso.training.trees.thresholds import search_thresholds

_NONE = -1
_MOST_CELLS_AT_FIRST = 2**24
# C4.5's allowance, by which a gain may fall short of the average and still compete.
_NEARLY_AVERAGE = 1e-3


def grow(table: Table, settings: Settings, rows: Codes, weights: Floats) -> Sketch:
    scratch, width = scratch_for(table), table.slot_count + 1
    # Untouched memory costs nothing, so the first guess is roomy, and a second try is rare.
    node_room = min(4 * len(rows), _MOST_CELLS_AT_FIRST // width)
    route_room = min(len(rows) * len(scratch.present), _MOST_CELLS_AT_FIRST)
    while True:
        sketch = Sketch(
            np.zeros(node_room, NODE), np.zeros((node_room, width)), np.empty(route_room, np.int32)
        )
        sketch.totals[0, :-1] = np.bincount(table.slots[rows], weights * table.amounts[rows], width - 1)
        sketch.totals[0, -1] = weights.sum()
        if count := _grow_within(sketch, table, settings, scratch, rows, weights):
            return Sketch(sketch.nodes[:count], sketch.totals[:count], sketch.routes)
        node_room, route_room = 4 * node_room, 4 * route_room


@compiled
def _grow_within(
    sketch: Sketch, table: Table, settings: Settings, scratch: Scratch, rows: Codes, weights: Floats
) -> int:
    """Returns the number of nodes, or 0 if they did not fit in the sketch."""
    node_count, route_count = 1, 0
    totals = np.empty(table.slot_count + 1, np.float64)
    pending = [(0, 0, rows, weights)]
    while len(pending):
        node, depth, rows, weights = pending.pop()
        if depth >= settings.max_depth or not _gather(table, settings, scratch, rows, weights, totals):
            continue
        for feature in range(len(table.levels)):
            scratch.candidates[feature].branches = 0
            if table.numeric[feature]:
                search_thresholds(table, settings, scratch, feature, rows, weights, totals)
                continue
            present = tally(table, scratch, feature, rows, weights)
            if present > 1 and settings.by_subset:
                search_subsets(settings, scratch, feature, present, totals[-1])
            if present > 1 and settings.by_value:
                search_values(settings, scratch, feature, present, totals[-1])
        feature = _choose(settings, scratch.candidates)
        if feature == _NONE:
            continue
        categories = 0 if table.numeric[feature] else table.levels[feature]
        if node_count + max(categories, 2) > len(sketch.nodes) or route_count + categories > len(
            sketch.routes
        ):
            return 0
        split = sketch.nodes[node]
        split.feature, split.first_child, split.route_start = feature, node_count, route_count
        _write_test(split, sketch.routes, table, settings, scratch, rows, weights)
        node_count, route_count = node_count + split.child_count, route_count + categories
        rows, weights, bounds = divide(table, sketch, node, rows, weights)
        for branch in range(split.child_count):
            start, end = bounds[branch], bounds[branch + 1]
            if end - start > 1:
                pending.append((split.first_child + branch, depth + 1, rows[start:end], weights[start:end]))
    return node_count


@borrowing
def _gather(
    table: Table, settings: Settings, scratch: Scratch, rows: Codes, weights: Floats, totals: Floats
) -> bool:
    """Lays out and totals a node's targets for the splitters, and says whether it is worth splitting."""
    slots, amounts, last = scratch.slots, scratch.amounts, table.slot_count
    for slot in range(last + 1):
        totals[slot] = 0.0
    # Measured from one of themselves, equal targets have no spread at all, whatever the rounding.
    origin = table.amounts[rows[0]] if settings.criterion == SQUARED_ERROR else 0.0
    squares = 0.0
    for place in range(len(rows)):
        amount = table.amounts[rows[place]] - origin
        slots[place], amounts[place] = table.slots[rows[place]], amount * weights[place]
        totals[slots[place]] += amounts[place]
        totals[last] += weights[place]
        squares += amount * amounts[place]
    if totals[last] < 2 * settings.min_leaf * (1 - TIE):
        return False
    if settings.criterion != SQUARED_ERROR:
        majority = 0.0
        for slot in range(last):
            majority = max(majority, totals[slot])
        return bool(1 - majority / totals[last] > settings.error_tolerance + TIE)
    variance = (squares - totals[0] * totals[0] / totals[last]) / totals[last]
    if variance <= 0:
        return False
    # In units of the node's deviation, a gain is the share of its squared error that a split removes.
    deviation = math.sqrt(variance)
    totals[0] /= deviation
    for place in range(len(rows)):
        amounts[place] /= deviation
    return True


@borrowing
def _choose(settings: Settings, candidates: NDArray[Any]) -> int:
    """The best feature. Of those that tie, the one that parts the rows most widely, and then the first."""
    by_ratio, least_gain = settings.criterion == GAIN_RATIO, settings.min_gain - TIE
    if by_ratio:
        gains, count = 0.0, 0
        for feature in range(len(candidates)):
            if candidates[feature].branches and candidates[feature].gain > -TIE:
                gains += candidates[feature].gain
                count += 1
        least_gain = max(max(least_gain, TIE), gains / max(count, 1) - _NEARLY_AVERAGE)
    best, best_score = _NONE, -math.inf
    for feature in range(len(candidates)):
        found = candidates[feature]
        if found.branches and found.gain >= least_gain:
            merit = score(settings.criterion, found.gain, found.information)
            if merit > best_score + TIE or (merit > best_score - TIE and found.gap > candidates[best].gap):
                best, best_score = feature, merit
    return best


@borrowing
def _write_test(
    split: Any,
    routes: Codes,
    table: Table,
    settings: Settings,
    scratch: Scratch,
    rows: Codes,
    weights: Floats,
) -> None:
    feature = split.feature
    found = scratch.candidates[feature]
    split.child_count = found.branches
    if table.numeric[feature]:
        start = table.number_start[feature]
        split.below, split.above = table.numbers[start + found.below], table.numbers[start + found.above]
        middle = split.below / 2 + split.above / 2
        split.threshold = middle if split.below <= middle < split.above else split.below
        return
    # Categories with no rows here join the heavier subset, or else share a leaf that answers as its parent.
    for_absent = found.branches
    if settings.by_subset and found.branches == 2:
        lead = 0.0
        for place in range(len(rows)):
            code = table.codes[feature, rows[place]]
            if code >= 0:
                lead += weights[place] if scratch.routes[feature, code] else -weights[place]
        for_absent = 1 if lead > 0 else 0
    for code in range(table.levels[feature]):
        branch = for_absent if scratch.routes[feature, code] == ABSENT else scratch.routes[feature, code]
        routes[split.route_start + code] = branch
        split.child_count = max(split.child_count, branch + 1)
