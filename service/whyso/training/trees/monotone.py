"""Makes a tree's probabilities monotone in the features that ask for it.

At each split on such a feature, no leaf on one side may pass any leaf on the other. That is enough for any
record: the other splits choose a branch or blend them in fixed shares, and a blend of monotone functions is
monotone. Comparing only leaves that differ in that feature alone would not survive the blending.
"""

import numpy as np

from whyso.schema import Floats, Ints
from whyso.training.trees.nodes import TreeArrays


def make_monotone(tree: TreeArrays, directions: Ints, values: Floats) -> None:
    """Levels the leaves that are out of order, from the bottom up, and prunes the splits that this empties.

    Levelling keeps the order of the leaves on each side, and so the work that was done below.
    """
    shares, weights = values[:, 0], tree.totals[:, -1] + 1
    leaves: dict[int, Ints] = {}
    for node in reversed(range(len(tree.nodes))):
        split = tree.nodes[node]
        sides = [leaves.pop(split["first_child"] + branch) for branch in range(split["child_count"])]
        leaves[node] = np.concatenate(sides) if sides else np.array([node])
        if sides and (direction := directions[split["feature"]]):
            low, high = sides[::direction]
            _level(shares, weights, low, high)
    _prune_level_splits(tree, shares)
    values[:, 1] = 1 - shares


def _level(shares: Floats, weights: Floats, low: Ints, high: Ints) -> None:
    """Clips both sides at the share that moves them least, which also keeps their weighted mean."""
    from scipy.optimize import brentq  # Slow to import, and few trees are monotone.

    def imbalance(bound: float) -> float:
        raised, lowered = np.maximum(bound - shares[high], 0), np.maximum(shares[low] - bound, 0)
        return float((weights[high] * raised).sum() - (weights[low] * lowered).sum())

    if shares[low].max() > shares[high].min():
        bound = brentq(imbalance, shares[high].min(), shares[low].max())
        shares[low], shares[high] = np.minimum(shares[low], bound), np.maximum(shares[high], bound)


def _prune_level_splits(tree: TreeArrays, shares: Floats) -> None:
    firsts, counts = tree.nodes["first_child"], tree.nodes["child_count"]
    for node in np.flatnonzero(counts)[::-1]:
        children = slice(firsts[node], firsts[node] + counts[node])
        if not counts[children].any() and not np.ptp(shares[children]):
            counts[node], shares[node] = 0, shares[firsts[node]]
