"""From specific to general: rules that start narrow and lose conditions."""

from collections.abc import Iterator

import numpy as np

from whyso.models.conditions import LOWER_BOUNDS, UPPER_BOUNDS
from whyso.schema import Floats, Mask
from whyso.training.rules.growing import Quality, laplace
from whyso.training.rules.scan import FOIL_GAIN, Criterion
from whyso.training.rules.training_rows import Body, CandidateRule, TrainingRows

# A row's weight is multiplied by this for each condition that it fails.
_NEAR_MISS = 0.25
# A rule with many conditions loses this share of them at a time.
_STRIDE = 0.1


class _Failures:
    """Which of some rows fail which of a rule's conditions."""

    def __init__(self, train: TrainingRows, rule: CandidateRule, rows: Mask) -> None:
        data, chosen = train.data, np.flatnonzero(rows)
        failing = [~condition.mask(data.rows).take(chosen) for condition in rule.body]
        self.body, self._failing = rule.body, np.array(failing).reshape(len(failing), len(chosen))
        self._failed = self._failing.sum(axis=0, dtype=np.int32)
        own = data.labels[chosen] == rule.label
        self._weights = np.array([own, ~own]) * data.weights[chosen]

    def counts(self) -> Floats:
        """The weights that the rule gets right and wrong."""
        counts: Floats = self._weights.take(np.flatnonzero(self._failed == 0), axis=1).sum(axis=1)
        return counts

    def counts_without_each(self) -> Floats:
        near = np.flatnonzero(self._failed == 1)
        gained = self._weights.take(near, axis=1) @ self._failing.take(near, axis=1).T
        counts: Floats = self.counts()[:, np.newaxis] + gained
        return counts

    def near_counts_without_each(self) -> Floats:
        """Counts near misses too: far from other rows, no single condition's removal covers a new one."""
        weights = self._weights * (_NEAR_MISS ** np.arange(len(self.body) + 1.0))[self._failed]
        counts: Floats = weights.sum(axis=1, keepdims=True) + weights @ self._failing.T * (1 / _NEAR_MISS - 1)
        return counts

    def drop(self, indices: list[int]) -> None:
        self._failed -= self._failing[indices].sum(axis=0, dtype=np.int32)
        self._failing = np.delete(self._failing, indices, axis=0)
        self.body = tuple(condition for i, condition in enumerate(self.body) if i not in indices)


def simplify(train: TrainingRows, rule: CandidateRule, rows: Mask, quality: Quality) -> CandidateRule:
    """Drops the least useful condition, for as long as the rule's quality on the rows does not fall."""
    failures = _Failures(train, rule, rows)
    while len(failures.body) > 1:
        scores = quality(*failures.counts_without_each())
        if scores.max() < quality(*failures.counts()) - 1e-12:
            break
        failures.drop([int(scores.argmax())])
    return CandidateRule(failures.body, rule.label)


def generalise(train: TrainingRows, example: int, rows: Mask, min_rows: float) -> CandidateRule:
    """The best of the rules on the way from one that describes the example to one with a single condition."""
    start = CandidateRule(train.conditions.most_specific_rule(example), int(train.data.labels[example]))
    _, body = max(reversed(list(_generalisations(_Failures(train, start, rows)))), key=lambda step: step[0])
    return _with_best_bounds(train, CandidateRule(body, start.label), rows, min_rows)


def _generalisations(failures: _Failures) -> Iterator[tuple[float, Body]]:
    yield float(laplace(*failures.counts())), failures.body
    while len(failures.body) > 1:
        least_useful = np.argsort(-laplace(*failures.near_counts_without_each()), kind="stable")
        failures.drop(least_useful[: max(int(_STRIDE * len(failures.body)), 1)].tolist())
        yield float(laplace(*failures.counts())), failures.body


def _with_best_bounds(train: TrainingRows, rule: CandidateRule, rows: Mask, min_rows: float) -> CandidateRule:
    """An example's own values are arbitrary as bounds, so each moves to where it gains most."""
    body, criterion = list(rule.body), Criterion(FOIL_GAIN, True, 2, min_rows, 0.0)
    for i, bound in enumerate(rule.body):
        if bound.op in LOWER_BOUNDS + UPPER_BOUNDS:
            others = rows & train.covered(body[:i] + body[i + 1 :])
            base, count = train.counts(others, rule.label), 4 * len(train.data.columns)
            found = (c for _, c in train.conditions.refinements(others, rule.label, base, criterion, count))
            body[i] = next((c for c in found if (c.feature, c.op) == (bound.feature, bound.op)), bound)
    return CandidateRule(tuple(body), rule.label)
