"""Finds records that a tree answers otherwise, by branch and bound over the ways down it.

A complete record has one way per leaf. A null sends a record down all of a node's branches at once, and then
the ways multiply, so only that part of the search draws on the budget.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from whyso.explain.search.base import Goal, Prover, Queue
from whyso.explain.search.costs import ChangeCosts, Cost
from whyso.models.conditions import Condition
from whyso.models.tree.model import LEAF, Paths, Tree
from whyso.rulelang.axes import MISSING, Cells
from whyso.rulelang.regions import Budget, Region, Space
from whyso.schema import Floats, Target

# Wider than the tolerance within which classes tie, so that the bound never rules out a win.
_SLACK = 1e-9


class _SearchState(NamedTuple):
    """Every record of the region gets to these weighted nodes: splits that divide the region, and leaves."""

    region: Region
    forks: Paths
    leaves: Paths


class _Branch(NamedTuple):
    node: int
    cells: Cells
    share: float


class TreeSearch(Prover):
    def __init__(self, tree: Tree) -> None:
        splits = np.flatnonzero(tree.feature != LEAF).tolist()
        self.space = Space(tree.schema, (_first_test(tree, node) for node in splits))
        self._features: list[int] = tree.feature.tolist()
        self._branches = {node: _branches(tree, node, self.space) for node in splits}
        self._values = tree.values
        self._labels: list[int] = tree.outcomes[0].tolist()
        margins = partial(_best_margins, tree.schema.target, tree.values, self._branches)
        self._best_margins = lru_cache(maxsize=32)(margins)

    def reaches(self, region: Region, goal: Goal, budget: Budget) -> bool:
        return self._first(region, lambda _: (0, 0.0), goal, budget) is not None

    def cheapest(self, costs: ChangeCosts, goal: Goal, budget: Budget) -> Region | None:
        return self._first(costs.reach, costs.cost, goal, budget)

    def _first(
        self, start: Region, cost: Callable[[Region], Cost], goal: Goal, budget: Budget
    ) -> Region | None:
        margins = self._best_margins(goal)
        queue: Queue[_SearchState] = Queue()
        queue.push(cost(start), _SearchState(start, [(0, 1.0)], []))
        while queue:
            region, forks, leaves = self._advanced(queue.pop(), budget)
            if sum(weight * margins[node] for node, weight in forks + leaves) < -_SLACK:
                continue
            if not forks and self._label(leaves) in goal.wanted:
                return region
            for part in self._parts(region, forks):
                queue.push(cost(part), _SearchState(part, forks, leaves))
        return None

    def _advanced(self, state: _SearchState, budget: Budget) -> _SearchState:
        """Follows every split on which the whole region goes the same way."""
        region, pending, forks, leaves = state.region, list(state.forks), [], list(state.leaves)
        steps = 0
        while pending:
            node, weight = pending.pop()
            steps += 1
            if self._features[node] == LEAF:
                leaves.append((node, weight))
            elif (cells := region[self._features[node]]) == MISSING:
                pending += [(child, weight * share) for child, _, share in self._branches[node] if share]
            elif taken := [(child, weight) for child, own, _ in self._branches[node] if cells & own == cells]:
                pending += taken
            else:
                forks.append((node, weight))
        if len(forks) + len(leaves) > 1:
            budget.spend(8 + steps + len(region) // 4)
        return _SearchState(region, forks, leaves)

    def _parts(self, region: Region, forks: Paths) -> Iterator[Region]:
        """The region, divided at the fork that weighs most."""
        if forks:
            node, _ = max(forks, key=lambda fork: fork[1])
            position = self._features[node]
            for cells in (MISSING, *(branch.cells for branch in reversed(self._branches[node]))):
                if shared := region[position] & cells:
                    yield region | {position: shared}

    def _label(self, leaves: Paths) -> int:
        if len(leaves) == 1:
            return self._labels[leaves[0][0]]
        nodes, weights = zip(*leaves, strict=True)
        blend = np.dot(weights, self._values.take(nodes, axis=0))
        return int(self.space.schema.target.choose(blend[np.newaxis])[0][0])


def _first_test(tree: Tree, node: int) -> Condition:
    position = tree.feature.item(node)
    if tree.schema.features[position].numeric:
        return Condition(position, "<=", (tree.threshold.item(node),))
    return Condition(position, "is not missing")


def _branches(tree: Tree, node: int, space: Space) -> list[_Branch]:
    axis, children = space.axes[tree.feature.item(node)], tree.children(node)
    if axis.feature.numeric:
        below = axis.holding(_first_test(tree, node))
        cells = [below, axis.known & ~below]
    else:
        cells = [0] * len(children)
        for code, place in enumerate(tree.routes_of(node).tolist()):
            cells[place] |= 1 << axis.cell(code)
    return [_Branch(child, own, tree.share.item(child)) for child, own in zip(children, cells, strict=True)]


def _best_margins(
    target: Target, values: Floats, branches: dict[int, list[_Branch]], goal: Goal
) -> list[float]:
    """Per node, the most by which a leaf under it puts a wanted class ahead of the current one."""
    if target.positive is not None and target.threshold is not None:
        positive = target.classes.index(target.positive)
        ahead = (values[:, positive] - target.threshold) * (-1 if goal.current == positive else 1)
    else:
        ahead = values[:, sorted(goal.wanted)].max(axis=1, initial=-1) - values[:, goal.current]
    margins: list[float] = ahead.tolist()
    for node in sorted(branches, reverse=True):
        margins[node] = max(margins[branch.node] for branch in branches[node])
    return margins
