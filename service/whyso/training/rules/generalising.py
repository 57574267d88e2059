"""From specific to general: rules that start narrow and lose conditions."""

from collections.abc import Iterator

import numpy as np

from whyso.models.conditions import LOWER_BOUNDS, UPPER_BOUNDS
from whyso.schema.types import Floats, Mask
from whyso.training.rules.growing import Worth, laplace
from whyso.training.rules.scan import FOIL_GAIN, Goal
from whyso.training.rules.training_rows import Body, Draft, Table

# What a row still counts for, for each condition that it fails.
_NEAR_MISS = 0.25
# A rule with many conditions loses this share of them at a time.
_STRIDE = 0.1


class _Failures:
    """Which of some rows fail which of a rule's conditions."""

    def __init__(self, table: Table, draft: Draft, rows: Mask) -> None:
        data, chosen = table.data, np.flatnonzero(rows)
        failing = [~condition.mask(data.rows).take(chosen) for condition in draft.body]
        self.body, self._failing = draft.body, np.array(failing).reshape(len(failing), len(chosen))
        self._failed = self._failing.sum(axis=0, dtype=np.int32)
        own = data.labels[chosen] == draft.label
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

    def drop(self, places: list[int]) -> None:
        self._failed -= self._failing[places].sum(axis=0, dtype=np.int32)
        self._failing = np.delete(self._failing, places, axis=0)
        self.body = tuple(condition for place, condition in enumerate(self.body) if place not in places)


def simplified(table: Table, draft: Draft, rows: Mask, worth: Worth) -> Draft:
    """Drops the condition that is missed least, for as long as the rule's worth on the rows does not fall."""
    failures = _Failures(table, draft, rows)
    while len(failures.body) > 1:
        worths = worth(*failures.counts_without_each())
        if worths.max() < worth(*failures.counts()) - 1e-12:
            break
        failures.drop([int(worths.argmax())])
    return Draft(failures.body, draft.label)


def generalised(table: Table, example: int, rows: Mask, min_rows: float) -> Draft:
    """The best of the rules on the way from one that describes the example to one with a single condition."""
    start = Draft(table.description_of(example), int(table.data.labels[example]))
    _, body = max(reversed(list(_ever_wider(_Failures(table, start, rows)))), key=lambda step: step[0])
    return _with_best_bounds(table, Draft(body, start.label), rows, min_rows)


def _ever_wider(failures: _Failures) -> Iterator[tuple[float, Body]]:
    yield float(laplace(*failures.counts())), failures.body
    while len(failures.body) > 1:
        least_missed = np.argsort(-laplace(*failures.near_counts_without_each()), kind="stable")
        failures.drop(least_missed[: max(int(_STRIDE * len(failures.body)), 1)].tolist())
        yield float(laplace(*failures.counts())), failures.body


def _with_best_bounds(table: Table, draft: Draft, rows: Mask, min_rows: float) -> Draft:
    """An example's own values are arbitrary as bounds, so each moves to where it gains most."""
    body, goal = list(draft.body), Goal(FOIL_GAIN, True, 2, min_rows, 0.0)
    for place, bound in enumerate(draft.body):
        if bound.op in LOWER_BOUNDS + UPPER_BOUNDS:
            others = rows & table.covered(body[:place] + body[place + 1 :])
            base, every = table.counts(others, draft.label), 4 * len(table.data.columns)
            rivals = (rival for _, rival in table.refinements(others, draft.label, base, goal, every))
            body[place] = next((c for c in rivals if (c.feature, c.op) == (bound.feature, bound.op)), bound)
    return Draft(tuple(body), draft.label)
