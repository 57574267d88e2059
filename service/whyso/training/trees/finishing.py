"""Converts the pruned arrays to the `Tree` that is saved."""

import numpy as np

from whyso.models.tree.model import LEAF, Tree
from whyso.schema import Floats, Schema, Target
from whyso.schema.numbers import short_threshold
from whyso.tables.datasets.dataset import Dataset
from whyso.training.shrinkage import Shrinkage
from whyso.training.trees.binned_data import BinnedData
from whyso.training.trees.monotone import make_monotone
from whyso.training.trees.nodes import NODE, TreeArrays, all_totals, node_values, parents_of

# Further digits of a mean are only rounding error.
_MEAN_DIGITS = 14


def finish(
    data: Dataset, binned: BinnedData, tree: TreeArrays, fills: Floats | None, shrinkage: Shrinkage
) -> Tree:
    """With `fills`, a missing value follows the branch of the value that was imputed for it."""
    tree = compact(binned, tree)
    nodes = tree.nodes
    splits = nodes["child_count"] > 0
    for node in np.flatnonzero(splits):
        if binned.numeric[nodes["feature"][node]]:
            nodes["threshold"][node] = short_threshold(nodes["below"][node], nodes["above"][node])
    if fills is not None:
        _follow_fills(binned, tree, fills)
    # Counted again, from all the rows and under the thresholds as they are printed.
    tree = tree._replace(totals=all_totals(data, binned, tree))
    values = _values(data.schema.target, tree, shrinkage)
    if binned.directions.any():
        make_monotone(tree, binned.directions, values)
        tree, values = compact(binned, tree), values[_breadth_first(tree)]
    return _as_model(data.schema, tree, values)


def _as_model(schema: Schema, tree: TreeArrays, values: Floats) -> Tree:
    nodes = tree.nodes
    return Tree(
        schema,
        feature=np.where(nodes["child_count"] > 0, nodes["feature"], LEAF),
        threshold=nodes["threshold"].copy(),
        first_child=nodes["first_child"].copy(),
        child_count=nodes["child_count"].copy(),
        routes=tree.routes.astype(np.int64),
        share=np.minimum(nodes["share"], 1),
        rows=tree.totals[:, -1].copy(),
        values=values,
    )


def compact(binned: BinnedData, tree: TreeArrays) -> TreeArrays:
    """The reachable nodes, in breadth-first order."""
    order = _breadth_first(tree)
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


def _breadth_first(tree: TreeArrays) -> list[int]:
    firsts, counts = tree.nodes["first_child"], tree.nodes["child_count"]
    order = [0]
    for node in order:
        order.extend(range(firsts.item(node), firsts.item(node) + counts.item(node)))
    return order


def _follow_fills(binned: BinnedData, tree: TreeArrays, fills: Floats) -> None:
    shares = tree.nodes["share"]
    shares[1:] = 0
    for split in tree.nodes[tree.nodes["child_count"] > 0]:
        value = fills[split["feature"]]
        if binned.numeric[split["feature"]]:
            shares[split["first_child"] + (value > split["threshold"])] = 1
        else:
            shares[split["first_child"] + tree.routes[split["route_start"] + int(value)]] = 1


def _values(target: Target, tree: TreeArrays, shrinkage: Shrinkage) -> Floats:
    if target.numeric:
        return np.array([[float(f"{mean:.{_MEAN_DIGITS}g}")] for mean in node_values(target, tree)[:, 0]])
    return shrinkage.probabilities(target, parents_of(tree), tree.totals[:, :-1])
