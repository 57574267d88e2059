"""A tree under construction, and the two ways to send rows down it."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from whyso.schema.target import Target
from whyso.schema.types import Floats, Ints
from whyso.training.compiled import compiled, helper
from whyso.training.trees.binned_data import Codes, Places, Table

NODE = np.dtype(
    [
        ("child_count", np.int64),  # 0 in a leaf, whose other fields but `share` mean nothing
        ("first_child", np.int64),
        ("feature", np.int64),
        ("route_start", np.int64),
        ("threshold", np.float64),
        ("below", np.float64),  # the ends of the gap in which the threshold lies
        ("above", np.float64),
        ("share", np.float64),
    ]
)


class Sketch(NamedTuple):
    """Laid out like a `Tree`, but pruning leaves behind nodes that nothing leads to."""

    nodes: NDArray[Any]
    totals: Floats
    routes: Codes


@helper
def divide(
    table: Table, sketch: Sketch, node: int, rows: Places, weights: Floats
) -> tuple[Places, Floats, Ints]:
    """Shares a node's rows among its children, and sets their shares.

    Returns the rows and their weights child by child, and the bounds between the children.
    """
    split, nodes, routes = sketch.nodes[node], sketch.nodes, sketch.routes
    column, numeric = table.columns[split.feature], table.numeric[split.feature]
    first, count = split.first_child, split.child_count
    branches, bounds = np.empty(len(rows), np.int32), np.empty(count + 1, np.int64)
    for branch in range(count):
        bounds[branch + 1], nodes[first + branch].share = 0, 0.0
    unknown_rows, known_weight = 0, 0.0
    for place in range(len(rows)):
        value = column[rows[place]]
        if math.isnan(value):
            branches[place] = -1
            unknown_rows += 1
        else:
            branch = value > split.threshold if numeric else routes[split.route_start + int(value)]
            branches[place] = branch
            bounds[branch + 1] += 1
            nodes[first + branch].share += weights[place]
            known_weight += weights[place]

    # Until its rows are in, the end of a branch stands at its start.
    bounds[0] = size = 0
    for branch in range(count):
        nodes[first + branch].share /= known_weight
        known_rows, bounds[branch + 1] = bounds[branch + 1], size
        size += known_rows + unknown_rows if known_rows else 0
    divided_rows, divided_weights = np.empty(size, np.uint32), np.empty(size, np.float64)
    for place in range(len(rows)):
        branch = branches[place]
        if branch >= 0:
            end = bounds[branch + 1]
            divided_rows[end], divided_weights[end], bounds[branch + 1] = rows[place], weights[place], end + 1
            continue
        for branch in range(count):
            share, end = nodes[first + branch].share, bounds[branch + 1]
            if share:
                divided_rows[end], divided_weights[end] = rows[place], weights[place] * share
                bounds[branch + 1] = end + 1
    return divided_rows, divided_weights, bounds


@compiled
def pour(table: Table, sketch: Sketch, top: int, rows: Places, weights: Floats, arrived: Floats) -> None:
    """Sends rows down from a node as a prediction would, adding them to `arrived` at each node they pass."""
    nodes, routes, columns, numeric = sketch.nodes, sketch.routes, table.columns, table.numeric
    pending = [(top, 0.0)]
    pending.pop()
    for place in range(len(rows)):
        row, node, weight = rows[place], top, weights[place]
        slot, amount = table.slots[row], table.amounts[row]
        while True:
            arrived[node, slot] += weight * amount
            arrived[node, -1] += weight
            split = nodes[node]
            value = columns[split.feature, row] if split.child_count else math.nan
            if not math.isnan(value):
                if numeric[split.feature]:
                    node = split.first_child + (value > split.threshold)
                else:
                    node = split.first_child + routes[split.route_start + int(value)]
                continue
            for child in range(split.first_child, split.first_child + split.child_count):
                if nodes[child].share:
                    pending.append((child, weight * nodes[child].share))
            if not len(pending):
                break
            node, weight = pending.pop()


def totals_of(table: Table, sketch: Sketch, rows: Places, weights: Floats) -> Floats:
    """Per node, the totals of those of the rows that reach it."""
    arrived = np.zeros_like(sketch.totals)
    pour(table, sketch, 0, rows, weights, arrived)
    return arrived


def node_values(target: Target, sketch: Sketch) -> Floats:
    """Per node, the class probabilities or the mean. A node without rows takes its parent's."""
    totals, nodes = sketch.totals.copy(), sketch.nodes
    splits = np.flatnonzero(nodes["child_count"])
    # Only the last branch of a split can be empty.
    last_children = nodes["first_child"][splits] + nodes["child_count"][splits] - 1
    empty = totals[last_children, -1] == 0
    totals[last_children[empty]] = totals[splits[empty]]
    return totals[:, :-1] / totals[:, -1:] if target.numeric else target.smooth(totals[:, :-1])
