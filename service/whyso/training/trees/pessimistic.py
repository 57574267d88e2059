"""C4.5's pruning: a subtree gives way to a leaf or a branch of its own that is likely to err no more."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from whyso.schema.target import Target
from whyso.schema.types import Floats
from whyso.training.compiled import borrowing, compiled, helper
from whyso.training.trees.binned_data import Places, Table
from whyso.training.trees.losses import stakes_of
from whyso.training.trees.sketch import Sketch, divide, pour

# The smaller tree wins even if it is this many errors worse.
_ALLOWANCE = 0.1


class _Outlook(NamedTuple):
    confidence: float
    deviations: float
    stakes: Floats
    priors: Floats


def prune_pessimistically(
    table: Table, sketch: Sketch, rows: Places, weights: Floats, target: Target, confidence: float
) -> None:
    outlook = _Outlook(confidence, -NormalDist().inv_cdf(confidence), stakes_of(target), target.priors)
    _prune(table, sketch, rows, weights, outlook, np.zeros(len(sketch.nodes)), np.zeros_like(sketch.totals))


@compiled
def _prune(
    table: Table,
    sketch: Sketch,
    rows: Places,
    weights: Floats,
    outlook: _Outlook,
    errors: Floats,
    extra: Floats,
) -> None:
    """Visits a split twice: to share out its rows, and to judge it once its children have been judged."""
    nodes, totals = sketch.nodes, sketch.totals
    # The second visit has the rows as they were shared out, and the bounds between the branches.
    no_bounds = np.empty(0, np.int64)
    pending = [(0, rows, weights, rows, weights, no_bounds)]
    while len(pending):
        node, rows, weights, shared, shared_weights, bounds = pending.pop()
        split = nodes[node]
        first, count = split.first_child, split.child_count
        if count and not len(bounds):
            shared, shared_weights, bounds = divide(table, sketch, node, rows, weights)
            pending.append((node, rows, weights, shared, shared_weights, bounds))
            for branch in range(count):
                part = slice(bounds[branch], bounds[branch + 1])
                pending.append((first + branch, shared[part], shared_weights[part], rows, weights, no_bounds))
            continue
        _add_up(table, sketch, node, rows, weights)
        errors[node] = as_leaf = _likely_errors(outlook, totals[node])
        if not count:
            continue
        as_tree, largest = 0.0, first
        for child in range(first, first + count):
            as_tree += errors[child]
            largest = child if totals[child, -1] > totals[largest, -1] * (1 + 1e-9) else largest
        as_raised = as_leaf
        if nodes[largest].child_count:
            for part in (slice(0, bounds[largest - first]), slice(bounds[largest - first + 1], len(shared))):
                pour(table, sketch, largest, shared[part], shared_weights[part], extra)
            as_raised = _errors_with_extra_rows(outlook, sketch, largest, extra)
        if as_leaf <= min(as_tree, as_raised) + _ALLOWANCE:
            split.child_count = 0
        elif as_raised <= as_tree + _ALLOWANCE:
            share, nodes[node] = split.share, nodes[largest]
            split.share = share
            pending.append((node, rows, weights, rows, weights, no_bounds))
        else:
            errors[node] = as_tree


@borrowing
def _add_up(table: Table, sketch: Sketch, node: int, rows: Places, weights: Floats) -> None:
    """Raising a branch brings it more rows, so totals are taken anew: a split's from its children."""
    split, totals = sketch.nodes[node], sketch.totals[node]
    for slot in range(len(totals)):
        totals[slot] = 0.0
        for child in range(split.first_child, split.first_child + split.child_count):
            totals[slot] += sketch.totals[child, slot]
    if not split.child_count:
        for place in range(len(rows)):
            totals[table.slots[rows[place]]] += weights[place]
            totals[-1] += weights[place]


@helper
def _errors_with_extra_rows(outlook: _Outlook, sketch: Sketch, top: int, extra: Floats) -> float:
    """The likely errors of a subtree that has had more rows poured in. Leaves `extra` empty again."""
    errors, pending = 0.0, [top]
    while len(pending):
        node = pending.pop()
        split, totals = sketch.nodes[node], extra[node]
        for child in range(split.first_child, split.first_child + split.child_count):
            pending.append(child)
        if not split.child_count:
            for slot in range(len(totals)):
                totals[slot] += sketch.totals[node, slot]
            errors += _likely_errors(outlook, totals)
        for slot in range(len(totals)):
            totals[slot] = 0.0
    return errors


@borrowing
def _likely_errors(outlook: _Outlook, totals: Floats) -> float:
    """The upper confidence limit of a leaf's errors."""
    weight = right = strongest = 0.0
    for label in range(len(outlook.stakes)):
        at_stake = outlook.stakes[label] * totals[label]
        weight += at_stake
        strength = at_stake + outlook.stakes[label] * outlook.priors[label]
        if strength > strongest:
            strongest, right = strength, at_stake
    if weight <= 0:
        return 0.0
    wrong, z = weight - right, outlook.deviations
    # Wilson's limit, corrected for continuity. Below one error it is poor, and blends into the exact one.
    rate = (max(wrong, 1.0) + 0.5) / weight
    limit = weight
    if rate < 1:
        margin = z * math.sqrt(rate * (1 - rate) / weight + z * z / (4 * weight * weight))
        limit = weight * (rate + z * z / (2 * weight) + margin) / (1 + z * z / weight)
    if wrong >= 1:
        return limit
    if_pure = weight * (1 - math.exp(math.log(outlook.confidence) / weight))
    return if_pure + wrong * (limit - if_pure)
