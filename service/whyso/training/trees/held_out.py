"""The two prunings that ask rows on which the tree was not grown: reduced-error and cost-complexity."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from whyso.schema.types import Floats, Ints, Mask
from whyso.training.compiled import compiled
from whyso.training.dataset import Dataset
from whyso.training.folds import held_out
from whyso.training.progress import tracked
from whyso.training.trees.criteria import TIE
from whyso.training.trees.growing import grow
from whyso.training.trees.losses import losses, node_values
from whyso.training.trees.search import Settings
from whyso.training.trees.sketch import Sketch, totals_of
from whyso.training.trees.table import Codes, Table

_REDUCED_ERROR_FOLDS = 3
_COST_COMPLEXITY_FOLDS = 10
# The prices of a leaf that are tried, as shares of the root's loss.
_COMPLEXITIES = np.geomspace(1, 1e-7, 160)


def by_reduced_error(data: Dataset, table: Table, settings: Settings, seed: int) -> Sketch:
    """Grows on two thirds of the rows, and keeps the subtree that errs least on the rest (Quinlan, 1987)."""
    held = next(held_out(data, _REDUCED_ERROR_FOLDS, seed)) & (len(data) > 1)
    sketch, _, held_losses = _trial(data, table, settings, held)
    _cut_back(sketch, held_losses, TIE * _root_loss(data, table))
    return sketch


def by_cost_complexity(
    data: Dataset, table: Table, settings: Settings, complexity: float | None, seed: int
) -> Sketch:
    """Keeps the subtree with the least loss plus a price for each leaf (Breiman et al., 1984)."""
    sketch, own_losses, _ = _trial(data, table, settings, np.zeros(len(data), dtype=bool))
    root_loss = _root_loss(data, table)
    if complexity is not None:
        _cut_back(sketch, own_losses, (complexity + TIE) * root_loss)
    elif len(sketch.nodes) > 1:
        prices = _COMPLEXITIES * root_loss
        sizes = _cheapest(sketch.nodes, own_losses, prices, np.ones(len(own_losses)))[0].astype(np.int64)
        _cut_back(
            sketch, own_losses, _best_price(prices, sizes, _validated(data, table, settings, prices, seed))
        )
    return sketch


def _validated(data: Dataset, table: Table, settings: Settings, prices: Floats, seed: int) -> Floats:
    """The cross-validated loss at each price."""
    total = np.zeros(len(prices))
    folds = list(held_out(data, _COST_COMPLEXITY_FOLDS, seed))
    for held in tracked(folds, "Choosing the tree's size", len(folds)):
        sketch, own_losses, held_losses = _trial(data, table, settings, held)
        grown_share = sketch.totals[0, -1] / data.weights.sum()
        total += _cheapest(sketch.nodes, own_losses, prices * grown_share, held_losses)[0]
    return total


def _best_price(prices: Floats, sizes: Ints, validated: Floats) -> float:
    """Prices that give the same tree are judged together. Of trees that tie, the smallest wins."""
    _, firsts, trees = np.unique(sizes, return_index=True, return_inverse=True)
    means = np.bincount(trees, validated) / np.bincount(trees)
    return float(prices[firsts[np.argmax(means <= means.min() + TIE * prices[0])]])


def _trial(data: Dataset, table: Table, settings: Settings, held: Mask) -> tuple[Sketch, Floats, Floats]:
    """A tree grown without the held rows, with each node's loss on its own rows and on the held ones."""
    target = data.schema.target
    sketch = grow(table, settings, *_weighted_rows(data, ~held))
    values, arrived = node_values(target, sketch), totals_of(table, sketch, *_weighted_rows(data, held))
    return sketch, losses(target, values, sketch.totals), losses(target, values, arrived)


def _weighted_rows(data: Dataset, chosen: Mask) -> tuple[Codes, Floats]:
    return np.flatnonzero(chosen).astype(np.int32), data.weights[chosen]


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
