"""Grows a tree from the root down, until the settings stop it."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from whyso.schema.types import Floats
from whyso.training.compiled import borrowing, compiled
from whyso.training.trees.binned_data import Codes, Places, Table
from whyso.training.trees.criteria import GAIN_RATIO, SQUARED_ERROR, TIE, score
from whyso.training.trees.histograms import Scratch, Settings, fill_bins, scratch_for
from whyso.training.trees.nodes import NODE, Sketch, divide
from whyso.training.trees.splitters import search_categories, search_thresholds

_NONE = -1
_MAX_CELLS_AT_FIRST = 2**24
# C4.5's allowance, by which a gain may fall short of the average and still compete.
_NEARLY_AVERAGE = 1e-3


def grow(table: Table, settings: Settings, rows: Places, weights: Floats) -> Sketch:
    scratch, width = scratch_for(table), table.slot_count + 1
    # Untouched memory costs nothing, so the first guess is roomy, and a second try is rare.
    node_room = min(4 * len(rows), _MAX_CELLS_AT_FIRST // width)
    route_room = min(len(rows) * table.levels[~table.numeric].max(initial=0), _MAX_CELLS_AT_FIRST)
    while True:
        sketch = Sketch(
            np.zeros(node_room, NODE), np.zeros((node_room, width)), np.empty(route_room, np.int32)
        )
        if count := _grow_within(sketch, table, settings, scratch, rows, weights):
            return Sketch(sketch.nodes[:count], sketch.totals[:count], sketch.routes)
        node_room, route_room = 4 * node_room, 4 * route_room


@compiled
def _grow_within(
    sketch: Sketch, table: Table, settings: Settings, scratch: Scratch, rows: Places, weights: Floats
) -> int:
    """Returns the number of nodes, or 0 if they did not fit in the sketch."""
    node_count, route_count = 1, 0
    pending = [(0, 0, rows, weights)]
    while len(pending):
        node, depth, rows, weights = pending.pop()
        _gather(table, scratch, rows, weights, sketch.totals[node])
        if depth >= settings.max_depth or scratch.totals[-1] < 2 * settings.min_leaf:
            continue
        if settings.criterion == SQUARED_ERROR:
            mixed = _standardise(table, scratch, rows, weights)
        else:
            mixed = _error_rate(scratch.totals) > settings.error_tolerance + TIE
        if not mixed:
            continue
        fill_bins(table, scratch, rows, weights)
        for feature in range(len(table.levels)):
            scratch.candidates[feature].branches = 0
            if table.numeric[feature]:
                search_thresholds(table, settings, scratch, feature, rows, weights)
            else:
                search_categories(table, settings, scratch, feature)
        feature = _choose(settings, scratch.candidates)
        if feature == _NONE:
            continue
        categories = 0 if table.numeric[feature] else table.levels[feature]
        if node_count + scratch.candidates[feature].branches > len(
            sketch.nodes
        ) or route_count + categories > len(sketch.routes):
            return 0
        split = sketch.nodes[node]
        split.feature, split.first_child, split.route_start = feature, node_count, route_count
        _write_test(split, sketch.routes, table, scratch)
        node_count, route_count = node_count + split.child_count, route_count + categories
        rows, weights, bounds = divide(table, sketch, node, rows, weights)
        for branch in range(split.child_count):
            part = slice(bounds[branch], bounds[branch + 1])
            pending.append((split.first_child + branch, depth + 1, rows[part], weights[part]))
    return node_count


@borrowing
def _gather(table: Table, scratch: Scratch, rows: Places, weights: Floats, totals: Floats) -> None:
    """Totals a node's rows, and lays out their targets for the splitters."""
    whole = 0.0
    for place in range(len(rows)):
        slot, amount = table.slots[rows[place]], table.amounts[rows[place]] * weights[place]
        scratch.slots[place], scratch.amounts[place] = slot, amount
        totals[slot] += amount
        whole += weights[place]
    totals[-1] = whole
    for slot in range(len(totals)):
        scratch.totals[slot] = totals[slot]


@borrowing
def _error_rate(totals: Floats) -> float:
    majority = 0.0
    for slot in range(len(totals) - 1):
        majority = max(majority, totals[slot])
    whole: float = totals[-1]
    return 1 - majority / whole


@borrowing
def _standardise(table: Table, scratch: Scratch, rows: Places, weights: Floats) -> bool:
    """Rescales a numeric target so that a gain is a share of the node's squared error, if it has any."""
    # Measured from one of themselves, equal targets have no spread at all, whatever the rounding.
    origin, whole, total, squares = table.amounts[rows[0]], scratch.totals[-1], 0.0, 0.0
    for place in range(len(rows)):
        amount = table.amounts[rows[place]] - origin
        total += weights[place] * amount
        squares += weights[place] * amount * amount
    variance = (squares - total * total / whole) / whole
    if variance <= 0:
        return False
    deviation = math.sqrt(variance)
    for place in range(len(rows)):
        scratch.amounts[place] = weights[place] * (table.amounts[rows[place]] - origin) / deviation
    scratch.totals[0] = total / deviation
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
def _write_test(split: Any, routes: Codes, table: Table, scratch: Scratch) -> None:
    found = scratch.candidates[split.feature]
    split.child_count = found.branches
    if table.numeric[split.feature]:
        numbers = table.numbers[table.first_number[split.feature] :]
        split.below, split.above = numbers[found.below], numbers[found.above]
        middle = split.below / 2 + split.above / 2
        split.threshold = middle if split.below <= middle < split.above else split.below
    else:
        for code in range(table.levels[split.feature]):
            routes[split.route_start + code] = scratch.routes[table.first_bin[split.feature] + code]
