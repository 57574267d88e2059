"""Candidate rules: the paths to the nodes of a forest whose rows differ most from the whole table's."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from whyso.schema import Ints
from whyso.training.rule_search import forest
from whyso.training.rule_search.bitsets import ALL_BINS, MISSING

_MAX_DEPTH = 7


class Candidates(NamedTuple):
    boxes: Ints
    focus: Ints  # the class in which each box is richest

    @classmethod
    def joined(cls, parts: Sequence["Candidates"]) -> "Candidates":
        rules = np.vstack([np.column_stack(part) for part in parts])
        distinct = rules[list({rule.tobytes(): i for i, rule in enumerate(rules)}.values())]
        return cls(distinct[:, :-1].copy(), distinct[:, -1].copy())


def best_paths(tree: forest.RandomTree, widths: Ints, count: int) -> Candidates:
    """Takes the nodes evenly from the classes."""
    depth = _MAX_DEPTH + int(np.log2(tree.counts.shape[1]))
    nodes = np.flatnonzero((tree.depth > 0) & (tree.depth <= depth))
    surplus, weights = tree.counts[nodes], tree.weight[nodes]
    surplus -= np.outer(weights.astype(np.float32), tree.counts[0] / tree.weight.item(0))
    focus, gains = surplus.argmax(axis=1), surplus.max(axis=1) ** 2 / weights
    ranked = np.lexsort((-gains, focus))
    rank_in_class = np.arange(len(ranked)) - np.searchsorted(focus[ranked], focus[ranked])
    chosen = ranked[np.lexsort((-gains[ranked], rank_in_class))[:count]]
    return Candidates(_expressible(forest.paths(tree, nodes[chosen], len(widths)), widths), focus[chosen])


def _expressible(boxes: Ints, widths: Ints) -> Ints:
    """A branch may take missing values along with others, but a rule's condition takes one kind only."""
    known = boxes & ~(-1 << widths)
    return np.where(boxes == ALL_BINS, ALL_BINS, np.where(known != 0, known, -1 << MISSING))
