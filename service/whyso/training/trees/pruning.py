"""Pruning: pessimistic (C4.5), reduced-error and cost-complexity (CART)."""

import math
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from whyso.evaluation.folds import held_out
from whyso.execution.progress import tracked
from whyso.schema import Floats, Mask, Target
from whyso.tables.datasets.dataset import Dataset
from whyso.training.compiled import compiled, helper, inlined
from whyso.training.costs import class_costs
from whyso.training.trees.binned_data import BinnedData, Indices
from whyso.training.trees.criteria import TIE
from whyso.training.trees.growing import grow
from whyso.training.trees.histograms import Settings
from whyso.training.trees.nodes import TreeArrays, node_totals, node_values, partition, route_rows

_REDUCED_ERROR_FOLDS = 3
_COST_COMPLEXITY_FOLDS = 10
# The values of alpha, the penalty per leaf, that are tried, as shares of the root's loss.
_COMPLEXITIES = np.geomspace(1, 1e-7, 160)
# A Gaussian kernel over neighbouring alphas, whose deviation is three steps: about a third of alpha.
_SMOOTHING = np.exp(-0.5 * (np.arange(-9, 10) / 3) ** 2)
# In pessimistic pruning, the smaller tree wins even if it is this many errors worse.
_TOLERANCE = 0.1


def by_reduced_error(data: Dataset, binned: BinnedData, settings: Settings, seed: int) -> TreeArrays:
    """Grows on two thirds of the rows, and keeps the best subtree on the rest (Quinlan, 1987)."""
    held = next(held_out(data, _REDUCED_ERROR_FOLDS, seed)) & (len(data) > 1)
    tree, _, held_losses = _grow_and_test(data, binned, settings, held)
    _prune_at(tree, held_losses, TIE * _root_loss(data, binned))
    return tree


def by_cost_complexity(
    data: Dataset,
    binned: BinnedData,
    settings: Settings,
    complexity: float | None,
    std_errors: float,
    seed: int,
) -> tuple[TreeArrays, float | None]:
    """Keeps the subtree with the least loss plus a penalty for each leaf (Breiman et al., 1984).

    Also returns that penalty, as a share of the root's loss.
    """
    tree, train_losses, _ = _grow_and_test(data, binned, settings, np.zeros(len(data), dtype=bool))
    root_loss = _root_loss(data, binned)
    if complexity is not None:
        _prune_at(tree, train_losses, (complexity + TIE) * root_loss)
    elif len(tree.nodes) > 1:
        alphas = _COMPLEXITIES * root_loss
        sizes, _ = _best_subtrees(tree.nodes, train_losses, alphas, np.ones(len(train_losses)))
        by_fold = _fold_losses(data, binned, settings, alphas, seed)
        best = _best_alpha(alphas, sizes, by_fold, std_errors)
        _prune_at(tree, train_losses, alphas[best])
        complexity = float(_COMPLEXITIES[best])
    return tree, complexity


def _fold_losses(data: Dataset, binned: BinnedData, settings: Settings, alphas: Floats, seed: int) -> Floats:
    """The held-out loss per fold and alpha."""
    folds, by_fold = list(held_out(data, _COST_COMPLEXITY_FOLDS, seed)), []
    for held in tracked(folds, "Choosing the tree's size", len(folds)):
        tree, train_losses, held_losses = _grow_and_test(data, binned, settings, held)
        grown_share = tree.totals[0, -1] / data.weights.sum()
        loss, _ = _best_subtrees(tree.nodes, train_losses, alphas * grown_share, held_losses)
        squares = data.weights[held] @ binned.targets[held] ** 2 if data.schema.target.numeric else 0
        by_fold.append(loss + squares)
    return np.array(by_fold)


def _best_alpha(alphas: Floats, sizes: Floats, by_fold: Floats, std_errors: float) -> int:
    """Which alpha gives the smallest tree whose loss is within `std_errors` of the minimum.

    The loss is a noisy step function, so it is smoothed, and averaged over alphas that give the same tree.
    """
    padded = np.pad(by_fold.sum(axis=0), len(_SMOOTHING) // 2, mode="edge")
    smoothed = np.convolve(padded, _SMOOTHING / _SMOOTHING.sum(), mode="valid")
    _, firsts, trees = np.unique(sizes, return_index=True, return_inverse=True)
    means = np.bincount(trees, smoothed) / np.bincount(trees)
    standard_error = by_fold[:, smoothed.argmin()].std(ddof=1) * np.sqrt(len(by_fold))
    good_enough = means <= means.min() + std_errors * standard_error + TIE * alphas[0]
    return int(firsts[good_enough.argmax()])


def _grow_and_test(
    data: Dataset, binned: BinnedData, settings: Settings, held: Mask
) -> tuple[TreeArrays, Floats, Floats]:
    """A tree grown without the held-out rows, with each node's loss on its own rows and on those held out."""
    target = data.schema.target
    tree = grow(binned, settings, *_weighted_rows(data, ~held))
    values, held_totals = node_values(target, tree), node_totals(binned, tree, *_weighted_rows(data, held))
    return tree, _losses(target, values, tree.totals), _losses(target, values, held_totals)


def _weighted_rows(data: Dataset, chosen: Mask) -> tuple[Indices, Floats]:
    return np.flatnonzero(chosen).astype(np.uint32), data.weights[chosen]


def _root_loss(data: Dataset, binned: BinnedData) -> float:
    target = data.schema.target
    if target.numeric:
        mean = np.average(binned.targets, weights=data.weights)
        return float(data.weights @ (binned.targets - mean) ** 2)
    totals = np.array([[*target.counts, data.weights.sum()]])
    return float(_losses(target, target.priors[None], totals)[0])


def _prune_at(tree: TreeArrays, node_losses: Floats, alpha: float) -> None:
    _, kept = _best_subtrees(tree.nodes, node_losses, np.array([alpha]), node_losses)
    tree.nodes["child_count"][~kept] = 0


@compiled
def _best_subtrees(
    nodes: NDArray[Any], node_losses: Floats, alphas: Floats, measures: Floats
) -> tuple[Floats, Mask]:
    """Per alpha, the sum of `measures` over the optimal subtree's leaves. Also the last one's splits."""
    best, sums, kept = np.empty((len(nodes), 2)), np.empty(len(alphas)), np.empty(len(nodes), np.bool_)
    for trial in range(len(alphas)):
        for node in range(len(nodes) - 1, -1, -1):
            split, cost, measure = nodes[node], 0.0, 0.0
            for child in range(split.first_child, split.first_child + split.child_count):
                cost += best[child, 0]
                measure += best[child, 1]
            as_leaf = node_losses[node] + alphas[trial]
            kept[node] = split.child_count > 0 and cost < as_leaf
            best[node, 0], best[node, 1] = (cost, measure) if kept[node] else (as_leaf, measures[node])
        sums[trial] = best[0, 1]
    return sums, kept


def _losses(target: Target, values: Floats, totals: Floats) -> Floats:
    """Per node, the loss of predicting `values` for rows with these `totals`.

    Squared error leaves out the squares of the targets, which add up to the same in every tree.
    """
    if target.numeric:
        return values[:, 0] * (values[:, 0] * totals[:, 1] - 2 * totals[:, 0])
    weighted = totals[:, :-1] * class_costs(target)
    loss: Floats = weighted.sum(axis=1) - weighted[np.arange(len(totals)), target.choose(values)[0]]
    return loss


class _ErrorModel(NamedTuple):
    confidence: float
    z_score: float
    costs: Floats
    priors: Floats


def prune_pessimistically(
    binned: BinnedData, tree: TreeArrays, rows: Indices, weights: Floats, target: Target, confidence: float
) -> None:
    """Replaces a subtree by a leaf, or its largest branch, if the estimated error does not rise."""
    model = _ErrorModel(confidence, -NormalDist().inv_cdf(confidence), class_costs(target), target.priors)
    _prune(binned, tree, rows, weights, model, np.zeros_like(tree.totals))


@compiled
def _prune(
    binned: BinnedData, tree: TreeArrays, rows: Indices, weights: Floats, model: _ErrorModel, extra: Floats
) -> None:
    """Visits a split twice: to partition its rows, and to prune it once its children are pruned."""
    nodes, totals, errors = tree.nodes, tree.totals, np.empty(len(tree.nodes), np.float64)
    # The second visit has the rows as they were partitioned, and the bounds between the branches.
    no_bounds = np.empty(0, np.int64)
    pending = [(0, rows, weights, rows, weights, no_bounds)]
    while len(pending):
        node, rows, weights, sub_rows, sub_weights, bounds = pending.pop()
        split = nodes[node]
        first, count = split.first_child, split.child_count
        if count and not len(bounds):
            sub_rows, sub_weights, bounds = partition(binned, tree, node, rows, weights)
            pending.append((node, rows, weights, sub_rows, sub_weights, bounds))
            for branch in range(count):
                part = slice(bounds[branch], bounds[branch + 1])
                pending.append((first + branch, sub_rows[part], sub_weights[part], rows, weights, no_bounds))
            continue
        _recount(binned, tree, node, rows, weights)
        errors[node] = as_leaf = _estimate_errors(model, totals[node])
        if not count:
            continue
        as_tree, largest = 0.0, first
        for child in range(first, first + count):
            as_tree += errors[child]
            largest = child if totals[child, -1] > totals[largest, -1] * (1 + 1e-9) else largest
        as_raised = as_leaf
        if nodes[largest].child_count:
            start, stop = bounds[largest - first], bounds[largest - first + 1]
            for part in (slice(0, start), slice(stop, len(sub_rows))):
                route_rows(binned, tree, largest, sub_rows[part], sub_weights[part], extra)
            as_raised = _errors_with_extra_rows(model, tree, largest, extra)
        if as_leaf <= min(as_tree, as_raised) + _TOLERANCE:
            split.child_count = 0
        elif as_raised <= as_tree + _TOLERANCE:
            share, nodes[node] = split.share, nodes[largest]
            split.share = share
            pending.append((node, rows, weights, rows, weights, no_bounds))
        else:
            errors[node] = as_tree


@inlined
def _recount(binned: BinnedData, tree: TreeArrays, node: int, rows: Indices, weights: Floats) -> None:
    """Raising a branch brings it more rows, so totals are recomputed: a split's from its children."""
    split, totals = tree.nodes[node], tree.totals[node]
    for k in range(len(totals)):
        totals[k] = 0.0
        for child in range(split.first_child, split.first_child + split.child_count):
            totals[k] += tree.totals[child, k]
    if not split.child_count:
        for i in range(len(rows)):
            totals[binned.labels[rows[i]]] += weights[i]
            totals[-1] += weights[i]


@helper
def _errors_with_extra_rows(model: _ErrorModel, tree: TreeArrays, top: int, extra: Floats) -> float:
    """The estimated errors of a subtree with the `extra` rows added. Resets `extra` to zero."""
    errors, pending = 0.0, [top]
    while len(pending):
        node = pending.pop()
        split, totals = tree.nodes[node], extra[node]
        for child in range(split.first_child, split.first_child + split.child_count):
            pending.append(child)
        if not split.child_count:
            for k in range(len(totals)):
                totals[k] += tree.totals[node, k]
            errors += _estimate_errors(model, totals)
        for k in range(len(totals)):
            totals[k] = 0.0
    return errors


@inlined
def _estimate_errors(model: _ErrorModel, totals: Floats) -> float:
    """The upper confidence limit of a leaf's errors."""
    weight = right = best = 0.0
    for label in range(len(model.costs)):
        weighted = model.costs[label] * totals[label]
        weight += weighted
        score = weighted + model.costs[label] * model.priors[label]
        if score > best:
            best, right = score, weighted
    if weight <= 0:
        return 0.0
    wrong, z = weight - right, model.z_score
    # Wilson's limit, corrected for continuity. Below one error it is poor, and blends into the exact one.
    rate = (max(wrong, 1.0) + 0.5) / weight
    limit = weight
    if rate < 1:
        margin = z * math.sqrt(rate * (1 - rate) / weight + z * z / (4 * weight * weight))
        limit = weight * (rate + z * z / (2 * weight) + margin) / (1 + z * z / weight)
    if wrong >= 1:
        return limit
    if_pure = weight * (1 - math.exp(math.log(model.confidence) / weight))
    return if_pure + wrong * (limit - if_pure)
