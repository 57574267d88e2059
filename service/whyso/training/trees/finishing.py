"""From a pruned sketch to the `Tree` that is saved."""

import numpy as np

from whyso.models.tree.model import LEAF, Tree
from whyso.schema.numbers import short_threshold
from whyso.schema.types import Floats
from whyso.tables.datasets.dataset import Dataset
from whyso.training.trees.binned_data import Table
from whyso.training.trees.nodes import NODE, Sketch, node_values, totals_of

# The digits of a mean past these are only the rounding of its sum.
_MEAN_DIGITS = 14


def finished(data: Dataset, table: Table, sketch: Sketch, typical: Floats | None) -> Tree:
    """If there are `typical` values, a missing value goes where its feature's typical value does."""
    sketch = _compacted(table, sketch)
    nodes = sketch.nodes
    splits = nodes["child_count"] > 0
    for node in np.flatnonzero(splits):
        if table.numeric[nodes["feature"][node]]:
            nodes["threshold"][node] = short_threshold(nodes["below"][node], nodes["above"][node])
    if typical is not None:
        _follow_typical_values(table, sketch, typical)
    weights, values = _recounted(data, table, sketch)
    return Tree(
        data.schema,
        feature=np.where(splits, nodes["feature"], LEAF),
        threshold=nodes["threshold"].copy(),
        first_child=nodes["first_child"].copy(),
        child_count=nodes["child_count"].copy(),
        routes=sketch.routes.astype(np.int64),
        share=np.minimum(nodes["share"], 1),
        rows=weights,
        values=values,
    )


def _compacted(table: Table, sketch: Sketch) -> Sketch:
    """The nodes that the root leads to, level by level."""
    firsts, counts = sketch.nodes["first_child"], sketch.nodes["child_count"]
    order = [0]
    for node in order:
        order.extend(range(firsts.item(node), firsts.item(node) + counts.item(node)))
    kept, nodes = sketch.nodes[order], np.zeros(len(order), NODE)
    splits = kept["child_count"] > 0
    nodes[splits] = kept[splits]
    nodes["share"] = np.append(1.0, kept["share"][1:])
    nodes["first_child"] = splits * (1 + np.cumsum(nodes["child_count"]) - nodes["child_count"])
    widths = np.zeros(len(nodes), dtype=np.int64)
    widths[splits] = np.where(table.numeric, 0, table.levels)[nodes["feature"][splits]]
    starts = np.cumsum(widths) - widths
    routes = sketch.routes[np.repeat(nodes["route_start"] - starts, widths) + np.arange(widths.sum())]
    nodes["route_start"] = starts
    return Sketch(nodes, sketch.totals[order], routes)


def _follow_typical_values(table: Table, sketch: Sketch, typical: Floats) -> None:
    shares = sketch.nodes["share"]
    shares[1:] = 0
    for split in sketch.nodes[sketch.nodes["child_count"] > 0]:
        value = typical[split["feature"]]
        if table.numeric[split["feature"]]:
            shares[split["first_child"] + (value > split["threshold"])] = 1
        else:
            shares[split["first_child"] + sketch.routes[split["route_start"] + int(value)]] = 1


def _recounted(data: Dataset, table: Table, sketch: Sketch) -> tuple[Floats, Floats]:
    """Each node's weight and values, from all the rows and under the thresholds as they are printed."""
    target = data.schema.target
    if target.numeric:
        table = table._replace(amounts=data.labels)
    totals = totals_of(table, sketch, np.arange(len(data), dtype=np.uint32), data.weights)
    values = node_values(target, sketch._replace(totals=totals))
    if target.numeric:
        values = np.array([[float(f"{mean:.{_MEAN_DIGITS}g}")] for mean in values[:, 0]])
    return totals[:, -1].copy(), values
