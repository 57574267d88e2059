"""Grows a tree from the root down, until the settings stop it."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from whyso.schema import Floats
from whyso.training.compiled import compiled, inlined
from whyso.training.trees.binned_data import BinnedData, Codes, Indices
from whyso.training.trees.criteria import GAIN_RATIO, SQUARED_ERROR, TIE, score
from whyso.training.trees.histograms import Scratch, Settings, fill_histogram, scratch_for
from whyso.training.trees.nodes import NODE, TreeArrays, partition
from whyso.training.trees.splitters import search_categories, search_thresholds

_NONE = -1
_MAX_CELLS_AT_FIRST = 2**24
# As in C4.5, a gain may be this far below the average and still compete.
_AVERAGE_TOLERANCE = 1e-3


def grow(binned: BinnedData, settings: Settings, rows: Indices, weights: Floats) -> TreeArrays:
    scratch, width = scratch_for(binned), binned.class_count + 1
    # Untouched memory costs nothing, so the first capacity is generous, and a retry is rare.
    max_nodes = min(4 * len(rows), _MAX_CELLS_AT_FIRST // width)
    max_routes = min(len(rows) * binned.levels[~binned.numeric].max(initial=0), _MAX_CELLS_AT_FIRST)
    while True:
        nodes, totals = np.zeros(max_nodes, NODE), np.zeros((max_nodes, width))
        tree = TreeArrays(nodes, totals, np.empty(max_routes, np.int32))
        if count := _grow_within(tree, binned, settings, scratch, rows, weights):
            return TreeArrays(nodes[:count], totals[:count], tree.routes)
        max_nodes, max_routes = 4 * max_nodes, 4 * max_routes


@compiled
def _grow_within(
    tree: TreeArrays, binned: BinnedData, settings: Settings, scratch: Scratch, rows: Indices, weights: Floats
) -> int:
    """Returns the number of nodes, or 0 if they did not fit in the arrays."""
    node_count, route_count = 1, 0
    pending = [(0, 0, rows, weights)]
    while len(pending):
        node, depth, rows, weights = pending.pop()
        _gather(binned, scratch, rows, weights, tree.totals[node])
        if depth >= settings.max_depth or scratch.totals[-1] < 2 * settings.min_leaf:
            continue
        if settings.criterion == SQUARED_ERROR:
            impure = _standardise(binned, scratch, rows, weights)
        else:
            impure = _error_rate(scratch.totals) > settings.error_tolerance + TIE
        if not impure:
            continue
        fill_histogram(binned, scratch, rows, weights)
        for feature in range(len(binned.levels)):
            scratch.candidates[feature].branches = 0
            if binned.numeric[feature]:
                search_thresholds(binned, settings, scratch, feature, rows, weights)
            else:
                search_categories(binned, settings, scratch, feature)
        feature = _choose(settings, scratch.candidates)
        if feature == _NONE:
            continue
        categories = 0 if binned.numeric[feature] else binned.levels[feature]
        branches = scratch.candidates[feature].branches
        if node_count + branches > len(tree.nodes) or route_count + categories > len(tree.routes):
            return 0
        split = tree.nodes[node]
        split.feature, split.first_child, split.route_start = feature, node_count, route_count
        _write_test(split, tree.routes, binned, scratch)
        node_count, route_count = node_count + split.child_count, route_count + categories
        rows, weights, bounds = partition(binned, tree, node, rows, weights)
        for branch in range(split.child_count):
            part = slice(bounds[branch], bounds[branch + 1])
            pending.append((split.first_child + branch, depth + 1, rows[part], weights[part]))
    return node_count


@inlined
def _gather(binned: BinnedData, scratch: Scratch, rows: Indices, weights: Floats, totals: Floats) -> None:
    """Totals a node's rows, and lays out their targets for the splitters."""
    node_weight = 0.0
    for i in range(len(rows)):
        k, target = binned.labels[rows[i]], binned.targets[rows[i]] * weights[i]
        scratch.labels[i], scratch.targets[i] = k, target
        totals[k] += target
        node_weight += weights[i]
    totals[-1] = node_weight
    for k in range(len(totals)):
        scratch.totals[k] = totals[k]


@inlined
def _error_rate(totals: Floats) -> float:
    majority = 0.0
    for k in range(len(totals) - 1):
        majority = max(majority, totals[k])
    node_weight: float = totals[-1]
    return 1 - majority / node_weight


@inlined
def _standardise(binned: BinnedData, scratch: Scratch, rows: Indices, weights: Floats) -> bool:
    """Rescales a numeric target so that a gain is a share of the node's squared error, if it has any."""
    # Shifted by one of them, equal targets have exactly zero variance despite rounding.
    origin, node_weight, total, squares = binned.targets[rows[0]], scratch.totals[-1], 0.0, 0.0
    for i in range(len(rows)):
        target = binned.targets[rows[i]] - origin
        total += weights[i] * target
        squares += weights[i] * target * target
    variance = (squares - total * total / node_weight) / node_weight
    if variance <= 0:
        return False
    deviation = math.sqrt(variance)
    for i in range(len(rows)):
        scratch.targets[i] = weights[i] * (binned.targets[rows[i]] - origin) / deviation
    scratch.totals[0] = total / deviation
    return True


@inlined
def _choose(settings: Settings, candidates: NDArray[Any]) -> int:
    """The best feature. Ties go to the widest gap around the threshold, and then to the first."""
    by_ratio, min_gain = settings.criterion == GAIN_RATIO, settings.min_gain - TIE
    if by_ratio:
        gains, count = 0.0, 0
        for feature in range(len(candidates)):
            if candidates[feature].branches and candidates[feature].gain > -TIE:
                gains += candidates[feature].gain
                count += 1
        min_gain = max(max(min_gain, TIE), gains / max(count, 1) - _AVERAGE_TOLERANCE)
    best, best_score = _NONE, -math.inf
    for feature in range(len(candidates)):
        found = candidates[feature]
        if found.branches and found.gain >= min_gain:
            value = score(settings.criterion, found.gain, found.information)
            if value > best_score + TIE or (value > best_score - TIE and found.gap > candidates[best].gap):
                best, best_score = feature, value
    return best


@inlined
def _write_test(split: Any, routes: Codes, binned: BinnedData, scratch: Scratch) -> None:
    found = scratch.candidates[split.feature]
    split.child_count = found.branches
    if binned.numeric[split.feature]:
        numbers = binned.numbers[binned.first_number[split.feature] :]
        split.below, split.above = numbers[found.below], numbers[found.above]
        middle = split.below / 2 + split.above / 2
        split.threshold = middle if split.below <= middle < split.above else split.below
    else:
        for code in range(binned.levels[split.feature]):
            routes[split.route_start + code] = scratch.routes[binned.first_bin[split.feature] + code]
