"""Converts the pruned arrays to the `Tree` that is saved."""

import numpy as np

from whyso.models.tree.model import LEAF, Tree
from whyso.schema import Floats
from whyso.schema.numbers import short_threshold
from whyso.tables.datasets.dataset import Dataset
from whyso.training.trees.binned_data import BinnedData
from whyso.training.trees.nodes import NODE, TreeArrays, node_totals, node_values

# Further digits of a mean are only rounding error.
_MEAN_DIGITS = 14


def finish(data: Dataset, binned: BinnedData, tree: TreeArrays, fills: Floats | None) -> Tree:
    """With `fills`, a missing value follows the branch of the value that was imputed for it."""
    tree = _compact(binned, tree)
    nodes = tree.nodes
    splits = nodes["child_count"] > 0
    for node in np.flatnonzero(splits):
        if binned.numeric[nodes["feature"][node]]:
            nodes["threshold"][node] = short_threshold(nodes["below"][node], nodes["above"][node])
    if fills is not None:
        _follow_fills(binned, tree, fills)
    weights, values = _recount(data, binned, tree)
    return Tree(
        data.schema,
        feature=np.where(splits, nodes["feature"], LEAF),
        threshold=nodes["threshold"].copy(),
        first_child=nodes["first_child"].copy(),
        child_count=nodes["child_count"].copy(),
        routes=tree.routes.astype(np.int64),
        share=np.minimum(nodes["share"], 1),
        rows=weights,
        values=values,
    )


def _compact(binned: BinnedData, tree: TreeArrays) -> TreeArrays:
    """The reachable nodes, in breadth-first order."""
    firsts, counts = tree.nodes["first_child"], tree.nodes["child_count"]
    order = [0]
    for node in order:
        order.extend(range(firsts.item(node), firsts.item(node) + counts.item(node)))
    kept, nodes = tree.nodes[order], np.zeros(len(order), NODE)
    splits = kept["child_count"] > 0
    nodes[splits] = kept[splits]
    nodes["share"] = np.append(1.0, kept["share"][1:])
    nodes["first_child"] = splits * (1 + np.cumsum(nodes["child_count"]) - nodes["child_count"])
    widths = np.zeros(len(nodes), dtype=np.int64)
    widths[splits] = np.where(binned.numeric, 0, binned.levels)[nodes["feature"][splits]]
    starts = np.cumsum(widths) - widths
    routes = tree.routes[np.repeat(nodes["route_start"] - starts, widths) + np.arange(widths.sum())]
    nodes["route_start"] = starts
    return TreeArrays(nodes, tree.totals[order], routes)


def _follow_fills(binned: BinnedData, tree: TreeArrays, fills: Floats) -> None:
    shares = tree.nodes["share"]
    shares[1:] = 0
    for split in tree.nodes[tree.nodes["child_count"] > 0]:
        value = fills[split["feature"]]
        if binned.numeric[split["feature"]]:
            shares[split["first_child"] + (value > split["threshold"])] = 1
        else:
            shares[split["first_child"] + tree.routes[split["route_start"] + int(value)]] = 1


def _recount(data: Dataset, binned: BinnedData, tree: TreeArrays) -> tuple[Floats, Floats]:
    """Each node's weight and values, from all the rows and under the thresholds as they are printed."""
    target = data.schema.target
    if target.numeric:
        binned = binned._replace(targets=data.labels)
    totals = node_totals(binned, tree, np.arange(len(data), dtype=np.uint32), data.weights)
    values = node_values(target, tree._replace(totals=totals))
    if target.numeric:
        values = np.array([[float(f"{mean:.{_MEAN_DIGITS}g}")] for mean in values[:, 0]])
    return totals[:, -1].copy(), values
