"""Finds records that voting rules answer otherwise, by trying every set of features, the smaller first.

A set of rules is an int with one bit per rule. Changes that leave the same rules voting are tried as one.
"""

from collections.abc import Collection
from itertools import combinations
from typing import NamedTuple

import numpy as np

from whyso.explain.search.base import Goal, Search
from whyso.explain.search.costs import ChangeCosts
from whyso.models.rules.model import RuleList
from whyso.rulelang.axes import Cells, members
from whyso.rulelang.regions import Budget, Region, Space
from whyso.schema import Ints


class _Edit(NamedTuple):
    distance: float
    sides: tuple[tuple[int, Cells], ...]


class VoteSearch(Search):
    def __init__(self, model: RuleList) -> None:
        self.space = Space.of_rules(model)
        self._votes = model.votes
        self._all_rules = (1 << model.size - 1) - 1
        # Per feature and cell, the rules that the cell does not stop.
        self._allowed = {
            position: [self._all_rules] * (axis.known | 1).bit_length()
            for position, axis in self.space.axes.items()
        }
        for number, rule in enumerate(model.rules):
            for position, cells in self.space.box(rule.conditions).items():
                for cell in members((self.space.axes[position].known | 1) & ~cells):
                    self._allowed[position][cell] &= ~(1 << number)

    def cheapest(self, costs: ChangeCosts, goal: Goal, budget: Budget) -> Region | None:
        own = {p: self._allowed[p][cell.bit_length() - 1] for p, cell in costs.own.items()}
        moves = {position: found for position in own if (found := self._moves(position, costs))}
        for count in range(1, len(moves) + 1):
            edits: dict[int, _Edit] = {}
            for changed in combinations(moves, count):
                budget.spend(2 + len(own) // 8)
                holding = self._all_rules
                for position in own.keys() - changed:
                    holding &= own[position]
                reached = {holding: _Edit(0.0, ())}
                for position in changed[:-1]:
                    reached = _extended(reached, moves[position], {}, budget)
                _extended(reached, moves[changed[-1]], edits, budget)
            labelled = zip(edits.values(), self._labels(edits, budget).tolist(), strict=True)
            if winning := [edit for edit, label in labelled if label in goal.wanted]:
                return costs.own | dict(min(winning).sides)
        return None

    def _moves(self, position: int, costs: ChangeCosts) -> dict[int, _Edit]:
        """By the rules that it allows, the least change to one feature."""
        allowed, alike = self._allowed[position], dict[int, Cells]()
        for cell in members(costs.reach[position]):
            alike[allowed[cell]] = alike.get(allowed[cell], 0) | 1 << cell
        return {
            rules: _Edit(costs.move(position, cells).distance, ((position, cells),))
            for rules, cells in alike.items()
            if not cells & costs.own[position]
        }

    def _labels(self, voter_sets: Collection[int], budget: Budget) -> Ints:
        budget.spend(len(voter_sets) * (1 + self._votes.size // 128))
        count = len(self._votes)
        width = count // 8 + 1
        packed = b"".join((rules or 1 << count - 1).to_bytes(width, "little") for rules in voter_sets)
        bits = np.frombuffer(packed, dtype=np.uint8).reshape(len(voter_sets), -1)
        totals = np.unpackbits(bits, axis=1, count=count, bitorder="little") @ self._votes
        return self.space.schema.target.choose(totals / totals.sum(axis=1, keepdims=True))[0]


def _extended(
    edits: dict[int, _Edit], moves: dict[int, _Edit], best: dict[int, _Edit], budget: Budget
) -> dict[int, _Edit]:
    """Adds each move to each edit, and keeps in `best` the shortest for each set of rules."""
    budget.spend(1 + len(edits) * len(moves) // 4)
    for holding, edit in edits.items():
        for allowed, move in moves.items():
            rules, distance = holding & allowed, edit.distance + move.distance
            if rules not in best or distance < best[rules].distance:
                best[rules] = _Edit(distance, edit.sides + move.sides)
    return best
