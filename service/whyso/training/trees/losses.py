"""What a node would lose as a leaf. Under a decision threshold, the two kinds of error cost differently."""

import numpy as np

from whyso.schema.target import Target
from whyso.schema.types import Floats
from whyso.training.trees.sketch import Sketch


def stakes_of(target: Target) -> Floats:
    """Per class, the cost of missing one of its rows: 1 on average, and such that the threshold is ideal."""
    if target.threshold is None:
        return np.ones(len(target.classes))
    stakes = np.where(np.array(target.classes) == target.positive, 1 - target.threshold, target.threshold)
    return stakes / float(stakes @ target.priors)


def node_values(target: Target, sketch: Sketch) -> Floats:
    """Per node, the class probabilities or the mean. A node without rows takes its parent's."""
    totals, nodes = sketch.totals.copy(), sketch.nodes
    splits = np.flatnonzero(nodes["child_count"])
    # Only the last branch of a split can be empty.
    last_children = nodes["first_child"][splits] + nodes["child_count"][splits] - 1
    empty = totals[last_children, -1] == 0
    totals[last_children[empty]] = totals[splits[empty]]
    return totals[:, :-1] / totals[:, -1:] if target.numeric else target.smooth(totals[:, :-1])


def losses(target: Target, values: Floats, totals: Floats) -> Floats:
    """Per node, the loss of answering with `values` for rows with these `totals`.

    Squared error leaves out the squares of the targets, which add up to the same in every tree.
    """
    if target.numeric:
        return values[:, 0] * (values[:, 0] * totals[:, 1] - 2 * totals[:, 0])
    at_stake = totals[:, :-1] * stakes_of(target)
    lost: Floats = at_stake.sum(axis=1) - at_stake[np.arange(len(totals)), target.choose(values)[0]]
    return lost
