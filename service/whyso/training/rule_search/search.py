"""Local search for the rule list with the best soft accuracy, minus a penalty for each rule and condition."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from whyso.schema import Ints
from whyso.training.rule_search.bitsets import ALL_BINS
from whyso.training.rule_search.boxes import Assignment, SoftData, assign, best_positions, covers
from whyso.training.rule_search.refining import lengths, refine
from whyso.training.rule_search.teacher import CandidateBoxes

_SHORTLIST = 10
_ROUNDS = 4
_MIN_GAIN = 1e-6


class _Move(NamedTuple):
    gain: float
    box: Ints
    label: int
    position: int


@dataclass(frozen=True, eq=False)
class BoxList:
    """The last box is the default's, and covers every row."""

    data: SoftData
    boxes: Ints
    labels: Ints
    covered: Ints

    @classmethod
    def empty(cls, data: SoftData) -> "BoxList":
        boxes = np.full((1, len(data.widths)), ALL_BINS, dtype=np.int64)
        return cls(data, boxes, data.soft_labels.sum(axis=1).argmax(keepdims=True), covers(data, boxes))

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def current(self) -> Assignment:
        return assign(self.data, self.covered, self.labels)

    def objective(self, penalty: float) -> float:
        length = len(self) + lengths(self.data, self.boxes).sum()
        return float(self.current.correct.sum() - penalty * length)

    def subset(self, positions: Ints) -> "BoxList":
        return BoxList(self.data, self.boxes[positions], self.labels[positions], self.covered[positions])

    def without(self, position: int) -> "BoxList":
        return self.subset(np.flatnonzero(np.arange(len(self)) != position))

    def insert(self, move: _Move) -> "BoxList":
        box, at = move.box[np.newaxis], move.position
        pairs = (self.boxes, box), (self.labels, [move.label]), (self.covered, covers(self.data, box))
        return BoxList(self.data, *(np.concatenate([old[:at], new, old[at:]]) for old, new in pairs))

    def relabelled(self) -> "BoxList":
        totals = [np.bincount(self.current.first_rule, soft, len(self)) for soft in self.data.soft_labels]
        return BoxList(self.data, self.boxes, np.argmax(totals, axis=0), self.covered)


class LocalSearch:
    def __init__(
        self, data: SoftData, candidates: CandidateBoxes, max_size: int, rng: np.random.Generator
    ) -> None:
        self._data, self._candidates, self._max_size, self._rng = data, candidates, max_size, rng
        self._covered, self._lengths = covers(data, candidates.boxes), lengths(data, candidates.boxes)

    def improve(self, rules: BoxList, penalty: float) -> BoxList:
        """Iterated local search: climbs to a local optimum, then drops random rules and climbs again."""
        best = self._climb(rules, penalty)
        if len(best) == 1:
            return best
        kept = self._rng.random(len(best)) > 0.3
        kept[-1] = True
        other = self._climb(best.subset(np.flatnonzero(kept)).relabelled(), penalty)
        return max(best, other, key=lambda rules: rules.objective(penalty))

    def _climb(self, rules: BoxList, penalty: float) -> BoxList:
        for _ in range(_ROUNDS):
            before = rules.objective(penalty)
            rules = self._reinsert_rules(self._add_rules(rules, penalty), penalty)
            if rules.objective(penalty) < before + _MIN_GAIN:
                break
        return rules

    def _add_rules(self, rules: BoxList, penalty: float) -> BoxList:
        boxes, labels = self._candidates
        while len(rules) < self._max_size and len(labels):
            gains, positions = best_positions(self._data, rules.current, len(rules), self._covered, labels)
            shortlist = np.argsort(penalty * self._lengths - gains, kind="stable")[:_SHORTLIST]
            moves = (self._move(rules, boxes[at], labels[at], positions[at], penalty) for at in shortlist)
            best = max(moves, key=lambda move: move.gain)
            if best.gain < _MIN_GAIN:
                break
            rules = _trim(rules.insert(best))
        return rules

    def _reinsert_rules(self, rules: BoxList, penalty: float) -> BoxList:
        """Removes each rule in turn, and reinserts it, refined and at its best position, if that gains."""
        for i in reversed(range(len(rules) - 1)):
            if i < len(rules) - 1:
                own, others = slice(i, i + 1), rules.without(i)
                covered, label = rules.covered[own], rules.labels[own]
                _, positions = best_positions(self._data, others.current, len(others), covered, label)
                move = self._move(others, rules.boxes[i], rules.labels[i], positions[0], penalty)
                rules = _trim(others.insert(move)) if move.gain > _MIN_GAIN else others
        return rules.relabelled()

    def _move(self, rules: BoxList, box: Ints, label: int, position: int, penalty: float) -> _Move:
        gain, box = refine(self._data, rules.current, box, label, position, penalty)
        return _Move(gain - penalty, box, label, position)


def _trim(rules: BoxList) -> BoxList:
    """A rule that has lost all its conditions is the new default."""
    last = int((rules.boxes == ALL_BINS).all(axis=1).argmax())
    return rules if last == len(rules) - 1 else rules.subset(np.arange(last + 1))
