"""A rule list during the search: boxes in order, each predicting the mean of the rows that it decides."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from whyso.schema import Floats, Ints, Mask
from whyso.training.rule_search.bitsets import ALL_BINS
from whyso.training.rule_search.boxes import covers, first_covering
from whyso.training.rule_search.brier import EMPTY, covered_totals, group_scores, group_totals, row_scores
from whyso.training.rule_search.problem import Problem


class Placement(NamedTuple):
    """A new rule's best position, its gain there, and the totals that it takes from the `donors`."""

    gain: float
    position: int
    donors: Ints
    taken: Floats


@dataclass(frozen=True, eq=False)
class BoxList:
    """The last box is the default's, and covers every row."""

    problem: Problem
    boxes: Ints
    covered: Ints

    @classmethod
    def empty(cls, problem: Problem) -> "BoxList":
        boxes = np.full((1, len(problem.rows.widths)), ALL_BINS, dtype=np.int64)
        return cls(problem, boxes, covers(problem.rows, boxes))

    def __len__(self) -> int:
        return len(self.boxes)

    @cached_property
    def first_rule(self) -> Ints:
        return first_covering(self.covered, len(self.problem.rows.by_row))

    @cached_property
    def totals(self) -> Floats:
        return group_totals(self.problem.labels, self.first_rule, len(self))

    @cached_property
    def weights(self) -> Floats:
        weights: Floats = np.maximum(self.totals.sum(axis=1), EMPTY)
        return weights

    @cached_property
    def means(self) -> Floats:
        return self.totals / self.weights[:, np.newaxis]

    @cached_property
    def scores(self) -> Floats:
        return group_scores(self.totals)

    @cached_property
    def row_scores(self) -> Floats:
        return row_scores(self.problem.labels, self.means, self.first_rule)

    def reaching(self, position: int) -> Ints:
        """The bitset of rows that no earlier rule decides."""
        rows: Ints = self.covered[-1] & ~np.bitwise_or.reduce(self.covered[:position], axis=0)
        return rows

    def place(self, box: Ints) -> Placement:
        covered = covers(self.problem.rows, box[np.newaxis])[0]
        donors, taken = covered_totals(self.problem.labels, self.first_rule, len(self), covered)
        if not len(donors):
            return Placement(0.0, 0, donors, taken)
        last_first = np.argsort(-donors)
        donors, taken = donors[last_first], taken[last_first]
        changes = group_scores(self.totals[donors] - taken) - self.scores[donors]
        gains = group_scores(taken.cumsum(axis=0)) + changes.cumsum()
        best = int(gains.argmax())
        return Placement(gains.item(best), donors.item(best), donors[: best + 1], taken[: best + 1])

    def insert(self, box: Ints, at: int) -> "BoxList":
        pairs = (self.boxes, box[np.newaxis]), (self.covered, covers(self.problem.rows, box[np.newaxis]))
        return BoxList(self.problem, *(np.concatenate([old[:at], new, old[at:]]) for old, new in pairs))

    def subset(self, kept: Mask) -> "BoxList":
        return BoxList(self.problem, self.boxes[kept], self.covered[kept])

    def without(self, position: int) -> "BoxList":
        return self.subset(np.arange(len(self)) != position)

    def repaired(self) -> "BoxList":
        """Drops rules that are thin or break monotonicity. A thin default absorbs the rule before it."""
        rules = self
        while len(rules) > 1 and (faults := rules._faults()).any():
            rules = rules.without(min(int(faults.argmax()), len(rules) - 2))
        return rules

    def _faults(self) -> Mask:
        truth, monotonicity = self.problem.true_labels, self.problem.monotonicity
        faults = self.problem.thin_rules(self.first_rule[: len(truth)], truth, self.totals)
        if monotonicity.signs.any():
            faults |= monotonicity.violations(self.boxes, self.problem.rows.widths, self.means)
        return faults
