"""The two prunings that ask rows on which the tree was not grown: reduced-error and cost-complexity."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from whyso.evaluation.folds import held_out
from whyso.execution.progress import tracked
from whyso.schema.types import Floats, Mask
from whyso.tables.datasets.dataset import Dataset
from whyso.training.compiled import compiled
from whyso.training.trees.binned_data import Places, Table
from whyso.training.trees.criteria import TIE
from whyso.training.trees.growing import grow
from whyso.training.trees.losses import losses, node_values
from whyso.training.trees.options import TreeOptions
from whyso.training.trees.search import Settings
from whyso.training.trees.sketch import Sketch, totals_of

_REDUCED_ERROR_FOLDS = 3
_COST_COMPLEXITY_FOLDS = 10
# The prices of a leaf that are tried, as shares of the root's loss.
_COMPLEXITIES = np.geomspace(1, 1e-7, 160)
# A bell over neighbouring prices, whose deviation is three steps: about a third of the price.
_SMOOTHING = np.exp(-0.5 * (np.arange(-9, 10) / 3) ** 2)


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
