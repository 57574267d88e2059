"""The training rows as rule learners work on them: a set of rows is a mask, and a rule is its conditions."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np

from whyso.models.conditions import Condition, all_hold
from whyso.schema import Floats, Mask
from whyso.tables.datasets.dataset import Dataset
from whyso.training.rules.condition_search import ConditionSearch
from whyso.training.rules.scan import class_totals

Body: TypeAlias = tuple[Condition, ...]


class CandidateRule(NamedTuple):
    """A rule that has no statistics yet."""

    body: Body
    label: int


def cost_weighted(data: Dataset) -> Dataset:
    """Reweights the classes so that the heavier one is the one that the target's threshold would predict."""
    target = data.schema.target
    if target.positive is None or target.threshold is None:
        return data
    positive = data.labels == target.classes.index(target.positive)
    weights = data.weights * np.where(positive, 1 - target.threshold, target.threshold)
    return data.reweighted(weights * (data.weights.sum() / weights.sum()))


class TrainingRows:
    """`data` is weighted by misclassification costs; `original` is not, and is what statistics count."""

    def __init__(self, original: Dataset, seed: int = 0) -> None:
        self.original, self.data = original, cost_weighted(original)
        self.all_rows = np.ones(len(original), dtype=bool)
        self.rng = np.random.default_rng(seed)

    def covered(self, body: Iterable[Condition]) -> Mask:
        return all_hold(body, self.data.rows)

    def uncovered(self, rules: Iterable[CandidateRule], rows: Mask) -> Mask:
        for rule in rules:
            rows = rows & ~self.covered(rule.body)
        return rows

    def counts(self, rows: Mask, label: int | None = None) -> Floats:
        """The weight of each class, or, given a label, of that class and of all the others."""
        counts = class_totals(rows, self.data.labels, self.data.weights, self.data.class_count)
        if label is None:
            return counts
        right, counts[label] = counts[label], 0
        return np.array([right, counts.sum()])

    def rarest_first(self) -> list[int]:
        counts = self.counts(self.all_rows)
        return [label for label in np.argsort(-counts, kind="stable")[::-1].tolist() if counts[label]]

    def split(self, rows: Mask, label: int, folds: int) -> tuple[Mask, Mask]:
        """Rows to grow a rule on, and one in `folds` held out, stratified by the class or in whole groups."""
        own = self.data.labels == label
        if (groups := self.data.groups) is not None:
            held = rows & (self.rng.permutation(groups.max() + 1) % folds == 0)[groups]
            if (rows & own & ~held).any():
                return rows & ~held, held
        held = np.zeros(len(rows), dtype=bool)
        for part in (np.flatnonzero(rows & own), np.flatnonzero(rows & ~own)):
            held[part[self.rng.choice(len(part), len(part) // folds, replace=False, shuffle=False)]] = True
        return rows & ~held, held

    @cached_property
    def conditions(self) -> ConditionSearch:
        return ConditionSearch(self.data, self.rng)
