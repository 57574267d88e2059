"""The training rows as rule learners work on them: a set of rows is a mask, and a rule is its conditions."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from whyso.models.conditions import Condition, all_hold
from whyso.schema import Floats, Ints, Mask
from whyso.schema.numbers import short_threshold
from whyso.tables.datasets.dataset import Dataset
from whyso.training.rules.scan import ABOVE, AT_MOST, EQUAL, MISSING, UNEQUAL, Criterion, class_totals, sweep

Body: TypeAlias = tuple[Condition, ...]


class CandidateRule(NamedTuple):
    """A rule that has no statistics yet."""

    body: Body
    label: int


class _Ranks(NamedTuple):
    codes: NDArray[Any]  # [feature, row]: MISSING, or one more than the value's index in `values`
    values: list[Floats]
    sizes: Ints
    numeric: Mask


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
        """Rows to grow a rule on, and one in `folds` held out, stratified by the class."""
        held = np.zeros(len(rows), dtype=bool)
        own = self.data.labels == label
        for part in (np.flatnonzero(rows & own), np.flatnonzero(rows & ~own)):
            held[part[self.rng.choice(len(part), len(part) // folds, replace=False, shuffle=False)]] = True
        return rows & ~held, held

    def refinements(
        self, rows: Mask, label: int | None, base: Floats, criterion: Criterion, count: int = 1
    ) -> list[tuple[float, Condition]]:
        """The best conditions that narrow the rows, with their scores: one per feature and operator."""
        codes, _, sizes, numeric = self._ranks
        chosen = np.flatnonzero(rows)
        labels, weights = self.data.labels.take(chosen), self.data.weights.take(chosen)
        labels = (labels if label is None else labels != label).astype(np.uint16)
        scores, tests = np.full((len(sizes), 4), -np.inf), np.zeros((len(sizes), 4, 2), dtype=np.int64)
        sweep(codes, sizes, numeric, chosen.view(np.uint64), labels, weights, base, criterion, scores, tests)
        best = (divmod(i, 4) for i in np.argsort(-scores.ravel(), kind="stable")[:count].tolist())
        return [(scores.item(at), self._condition(*at, *tests[at])) for at in best if scores[at] > -np.inf]

    def most_specific_rule(self, row: int) -> Body:
        """The most specific rule that covers a row."""
        codes, _, sizes, numeric = self._ranks
        body = []
        for feature, code in enumerate(codes[:, row].tolist()):
            if code == MISSING or not numeric[feature]:
                body.append(self._condition(feature, EQUAL, code, code))
                continue
            if code > 1:
                body.append(self._condition(feature, ABOVE, code - 1, code))
            if code + 1 < sizes[feature]:
                body.append(self._condition(feature, AT_MOST, code, code + 1))
        return tuple(body)

    @cached_property
    def condition_count(self) -> int:
        """How many conditions a rule could choose from."""
        _, _, sizes, numeric = self._ranks
        return int(((sizes - 1) * np.where(numeric, 2, 1)).sum())

    @cached_property
    def _ranks(self) -> _Ranks:
        features = self.data.schema.features
        codes, values = np.zeros(self.data.columns.shape, dtype=np.uint32), []
        for feature, column, coded in zip(features, self.data.columns, codes, strict=True):
            known = ~np.isnan(column)
            if feature.numeric:
                distinct, ranks = np.unique(column[known], return_inverse=True)
            else:
                distinct, ranks = np.arange(float(len(feature.values))), column[known]
            coded[known] = ranks + 1
            values.append(distinct)
        sizes = np.array([len(distinct) + 1 for distinct in values], dtype=np.int64)
        return _Ranks(codes, values, sizes, np.array([feature.numeric for feature in features], dtype=bool))

    def _condition(self, feature: int, operator: int, code: int, following: int) -> Condition:
        values = self._ranks.values[feature]
        if code == MISSING:
            return Condition(feature, "is missing" if operator == EQUAL else "is not missing")
        if operator in (EQUAL, UNEQUAL):
            return Condition(feature, "=" if operator == EQUAL else "!=", (values[code - 1],))
        threshold = short_threshold(values[code - 1], values[following - 1])
        return Condition(feature, "<=" if operator == AT_MOST else ">", (threshold,))
