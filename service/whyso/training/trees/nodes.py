"""A tree under construction, and the two ways to send rows down it."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from whyso.schema import Floats, Ints, Target
from whyso.tables.datasets.dataset import Dataset
from whyso.training.compiled import compiled, helper
from whyso.training.shrinkage import NO_PARENT
from whyso.training.trees.binned_data import BinnedData, Codes, Indices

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


class TreeArrays(NamedTuple):
    """Laid out like a `Tree`, but pruning leaves unreachable nodes behind."""

    nodes: NDArray[Any]
    totals: Floats
    routes: Codes


@helper
def partition(
    binned: BinnedData, tree: TreeArrays, node: int, rows: Indices, weights: Floats
) -> tuple[Indices, Floats, Ints]:
    """Partitions a node's rows among its children, and sets their shares.

    Returns the rows and their weights child by child, and the bounds between the children.
    """
    split, nodes, routes = tree.nodes[node], tree.nodes, tree.routes
    column, numeric = binned.columns[split.feature], binned.numeric[split.feature]
    first, count = split.first_child, split.child_count
    branches, bounds = np.empty(len(rows), np.int32), np.empty(count + 1, np.int64)
    for branch in range(count):
        bounds[branch + 1], nodes[first + branch].share = 0, 0.0
    unknown_rows, known_weight = 0, 0.0
    for i in range(len(rows)):
        value = column[rows[i]]
        if math.isnan(value):
            branches[i] = -1
            unknown_rows += 1
        else:
            branch = value > split.threshold if numeric else routes[split.route_start + int(value)]
            branches[i] = branch
            bounds[branch + 1] += 1
            nodes[first + branch].share += weights[i]
            known_weight += weights[i]

    # Until its rows are in, the end of a branch is at its start.
    bounds[0] = size = 0
    for branch in range(count):
        nodes[first + branch].share /= known_weight
        known_rows, bounds[branch + 1] = bounds[branch + 1], size
        size += known_rows + unknown_rows if known_rows else 0
    child_rows, child_weights = np.empty(size, np.uint32), np.empty(size, np.float64)
    for i in range(len(rows)):
        branch = branches[i]
        if branch >= 0:
            end = bounds[branch + 1]
            child_rows[end], child_weights[end], bounds[branch + 1] = rows[i], weights[i], end + 1
            continue
        for branch in range(count):
            share, end = nodes[first + branch].share, bounds[branch + 1]
            if share:
                child_rows[end], child_weights[end] = rows[i], weights[i] * share
                bounds[branch + 1] = end + 1
    return child_rows, child_weights, bounds


@compiled
def route_rows(
    binned: BinnedData, tree: TreeArrays, top: int, rows: Indices, weights: Floats, totals: Floats
) -> None:
    """Sends rows down from a node as a prediction would, adding them to `totals` at each node they pass."""
    nodes, routes, columns, numeric = tree.nodes, tree.routes, binned.columns, binned.numeric
    pending = [(top, 0.0)]
    pending.pop()
    for i in range(len(rows)):
        row, node, weight = rows[i], top, weights[i]
        k, target = binned.labels[row], binned.targets[row]
        while True:
            totals[node, k] += weight * target
            totals[node, -1] += weight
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


def node_totals(binned: BinnedData, tree: TreeArrays, rows: Indices, weights: Floats) -> Floats:
    """Per node, the totals of those of the rows that reach it."""
    totals = np.zeros_like(tree.totals)
    route_rows(binned, tree, 0, rows, weights, totals)
    return totals


def all_totals(data: Dataset, binned: BinnedData, tree: TreeArrays) -> Floats:
    """Per node, the totals of a whole table, which need not be the one that was binned."""
    if data.schema.target.numeric:
        labels, targets = np.zeros(len(data), dtype=np.uint32), data.labels
    else:
        labels, targets = data.labels.astype(np.uint32), np.ones(len(data))
    binned = binned._replace(columns=data.columns, labels=labels, targets=targets)
    return node_totals(binned, tree, np.arange(len(data), dtype=np.uint32), data.weights)


def parents_of(tree: TreeArrays) -> Ints:
    """For a tree in breadth-first order."""
    return np.append(NO_PARENT, np.repeat(np.arange(len(tree.nodes)), tree.nodes["child_count"]))


def node_values(target: Target, tree: TreeArrays) -> Floats:
    """Per node, the class probabilities or the mean. A node without rows takes its parent's."""
    totals, nodes = tree.totals.copy(), tree.nodes
    splits = np.flatnonzero(nodes["child_count"])
    # Only the last branch of a split can be empty.
    last_children = nodes["first_child"][splits] + nodes["child_count"][splits] - 1
    empty = totals[last_children, -1] == 0
    totals[last_children[empty]] = totals[splits[empty]]
    return totals[:, :-1] / totals[:, -1:] if target.numeric else target.smooth(totals[:, :-1])
