"""Pruning: pessimistic (C4.5), reduced-error and cost-complexity (CART)."""

import math
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from whyso.evaluation.folds import held_out
from whyso.execution.progress import tracked
from whyso.schema.target import Target
from whyso.schema.types import Floats, Mask
from whyso.tables.datasets.dataset import Dataset
from whyso.training.compiled import borrowing, compiled, helper
from whyso.training.trees.binned_data import Places, Table
from whyso.training.trees.criteria import TIE
from whyso.training.trees.growing import grow
from whyso.training.trees.histograms import Settings
from whyso.training.trees.nodes import Sketch, divide, node_values, pour, totals_of
from whyso.training.trees.options import TreeOptions

_REDUCED_ERROR_FOLDS = 3
_COST_COMPLEXITY_FOLDS = 10
# The prices of a leaf that are tried, as shares of the root's loss.
_COMPLEXITIES = np.geomspace(1, 1e-7, 160)
# A bell over neighbouring prices, whose deviation is three steps: about a third of the price.
_SMOOTHING = np.exp(-0.5 * (np.arange(-9, 10) / 3) ** 2)
# The smaller tree wins even if it is this many errors worse.
_ALLOWANCE = 0.1


def by_reduced_error(data: Dataset, table: Table, settings: Settings, seed: int) -> Sketch:
    """Grows on two thirds of the rows, and keeps the subtree that errs least on the rest (Quinlan, 1987)."""
    held = next(held_out(data, _REDUCED_ERROR_FOLDS, seed)) & (len(data) > 1)
    sketch, _, held_losses = _trial(data, table, settings, held)
    _cut_back(sketch, held_losses, TIE * _root_loss(data, table))
    return sketch


def by_cost_complexity(
    data: Dataset, table: Table, settings: Settings, options: TreeOptions, seed: int
) -> Sketch:
    """Keeps the subtree with the least loss plus a price for each leaf (Breiman et al., 1984)."""
    sketch, own_losses, _ = _trial(data, table, settings, np.zeros(len(data), dtype=bool))
    root_loss = _root_loss(data, table)
    if options.complexity is not None:
        _cut_back(sketch, own_losses, (options.complexity + TIE) * root_loss)
    elif len(sketch.nodes) > 1:
        prices = _COMPLEXITIES * root_loss
        sizes, _ = _cheapest(sketch.nodes, own_losses, prices, np.ones(len(own_losses)))
        by_fold = _cross_validated(data, table, settings, prices, seed)
        _cut_back(sketch, own_losses, _best_price(prices, sizes, by_fold, options.standard_errors))
    return sketch


def _cross_validated(data: Dataset, table: Table, settings: Settings, prices: Floats, seed: int) -> Floats:
    """The held-out loss per fold and price."""
    folds, by_fold = list(held_out(data, _COST_COMPLEXITY_FOLDS, seed)), []
    for held in tracked(folds, "Choosing the tree's size", len(folds)):
        sketch, own_losses, held_losses = _trial(data, table, settings, held)
        grown_share = sketch.totals[0, -1] / data.weights.sum()
        lost, _ = _cheapest(sketch.nodes, own_losses, prices * grown_share, held_losses)
        squares = data.weights[held] @ table.amounts[held] ** 2 if data.schema.target.numeric else 0
        by_fold.append(lost + squares)
    return np.array(by_fold)


def _best_price(prices: Floats, sizes: Floats, by_fold: Floats, standard_errors: float) -> float:
    """The price of the smallest tree whose loss is within so many standard errors of the least.

    The loss is a noisy staircase, so it is smoothed, and averaged over the prices that give the same tree.
    """
    padded = np.pad(by_fold.sum(axis=0), len(_SMOOTHING) // 2, mode="edge")
    smoothed = np.convolve(padded, _SMOOTHING / _SMOOTHING.sum(), mode="valid")
    _, firsts, trees = np.unique(sizes, return_index=True, return_inverse=True)
    means = np.bincount(trees, smoothed) / np.bincount(trees)
    standard_error = by_fold[:, smoothed.argmin()].std(ddof=1) * np.sqrt(len(by_fold))
    good_enough = means <= means.min() + standard_errors * standard_error + TIE * prices[0]
    return float(prices[firsts[good_enough.argmax()]])


def _trial(data: Dataset, table: Table, settings: Settings, held: Mask) -> tuple[Sketch, Floats, Floats]:
    """A tree grown without the held rows, with each node's loss on its own rows and on the held ones."""
    target = data.schema.target
    sketch = grow(table, settings, *_weighted_rows(data, ~held))
    values, arrived = node_values(target, sketch), totals_of(table, sketch, *_weighted_rows(data, held))
    return sketch, losses(target, values, sketch.totals), losses(target, values, arrived)


def _weighted_rows(data: Dataset, chosen: Mask) -> tuple[Places, Floats]:
    return np.flatnonzero(chosen).astype(np.uint32), data.weights[chosen]


def _root_loss(data: Dataset, table: Table) -> float:
    target = data.schema.target
    if target.numeric:
        mean = np.average(table.amounts, weights=data.weights)
        return float(data.weights @ (table.amounts - mean) ** 2)
    totals = np.array([[*target.counts, data.weights.sum()]])
    return float(losses(target, target.priors[None], totals)[0])


def _cut_back(sketch: Sketch, node_losses: Floats, price: float) -> None:
    _, kept = _cheapest(sketch.nodes, node_losses, np.array([price]), node_losses)
    sketch.nodes["child_count"][~kept] = 0


def _cheapest(
    nodes: NDArray[Any], node_losses: Floats, prices: Floats, measures: Floats
) -> tuple[Floats, Mask]:
    """Per price, the sum of `measures` over the cheapest subtree's leaves. Also the last one's splits."""
    sums, kept = np.empty(len(prices)), np.empty(len(nodes), dtype=bool)
    _find_cheapest(nodes, node_losses, prices, measures, np.empty((len(nodes), 2)), sums, kept)
    return sums, kept


@compiled
def _find_cheapest(
    nodes: NDArray[Any],
    node_losses: Floats,
    prices: Floats,
    measures: Floats,
    best: Floats,
    sums: Floats,
    kept: Mask,
) -> None:
    for trial in range(len(prices)):
        for node in range(len(nodes) - 1, -1, -1):
            split, cost, measure = nodes[node], 0.0, 0.0
            for child in range(split.first_child, split.first_child + split.child_count):
                cost += best[child, 0]
                measure += best[child, 1]
            as_leaf = node_losses[node] + prices[trial]
            kept[node] = split.child_count > 0 and cost < as_leaf
            best[node, 0], best[node, 1] = (cost, measure) if kept[node] else (as_leaf, measures[node])
        sums[trial] = best[0, 1]


def stakes_of(target: Target) -> Floats:
    """Per class, the cost of missing one of its rows: 1 on average, and such that the threshold is ideal."""
    if target.threshold is None:
        return np.ones(len(target.classes))
    stakes = np.where(np.array(target.classes) == target.positive, 1 - target.threshold, target.threshold)
    return stakes / float(stakes @ target.priors)


def losses(target: Target, values: Floats, totals: Floats) -> Floats:
    """Per node, the loss of answering with `values` for rows with these `totals`.

    Squared error leaves out the squares of the targets, which add up to the same in every tree.
    """
    if target.numeric:
        return values[:, 0] * (values[:, 0] * totals[:, 1] - 2 * totals[:, 0])
    at_stake = totals[:, :-1] * stakes_of(target)
    lost: Floats = at_stake.sum(axis=1) - at_stake[np.arange(len(totals)), target.choose(values)[0]]
    return lost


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
