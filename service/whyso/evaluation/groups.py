"""How a model treats each group of a column."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from whyso.evaluation.scored_rows import Grouping, ScoredRows
from whyso.evaluation.scores import mean
from whyso.schema import Ints

MIN_GROUP_ROWS = 30


@dataclass(frozen=True)
class Group:
    """A figure is None where it does not apply. `value` is None for the rows in which the column is null.

    `observed` is the positive class's true share, and `positive_rate` the share answered positive.
    `impact_ratio` is the share not given the adverse answer, over that of the group named `reference`.
    """

    column: str
    value: str | None
    rows: int
    too_small: bool
    observed: float | None = None
    positive_rate: float | None = None
    adverse_rate: float | None = None
    impact_ratio: float | None = None
    reference: str | None = None
    accuracy: float | None = None
    auc: float | None = None
    false_positive_rate: float | None = None
    false_negative_rate: float | None = None
    mae: float | None = None


def groups_of(rows: ScoredRows, grouping: Grouping, positive: int | None, adverse: int | None) -> list[Group]:
    """`positive` is a place among the classes, and `adverse` among the answers."""
    groups = [
        _measured(
            Group(grouping.column, value, len(members), len(members) < MIN_GROUP_ROWS),
            rows.take(members),
            positive,
            adverse,
        )
        for value, members in _members(grouping)
    ]
    spared = {group: 1 - group.adverse_rate for group in groups if group.adverse_rate is not None}
    best = max((group for group in spared if not group.too_small), key=spared.__getitem__, default=None)
    if best is None or not spared[best]:
        return groups
    return [replace(own, impact_ratio=spared[own] / spared[best], reference=best.value) for own in groups]


def _members(grouping: Grouping) -> Iterator[tuple[str | None, Ints]]:
    """Numbers by size, then words, then null."""
    counts = np.bincount(grouping.codes + 1, minlength=len(grouping.values) + 1)
    nulls, *members = np.split(grouping.codes.argsort(kind="stable"), counts.cumsum()[:-1])
    yield from sorted(zip(grouping.values, members, strict=True), key=lambda own: (_size(own[0]), own[0]))
    if len(nulls):
        yield None, nulls


def _size(value: str) -> float:
    try:
        return min(math.inf, float(value))
    except ValueError:
        return math.inf


def _measured(group: Group, rows: ScoredRows, positive: int | None, adverse: int | None) -> Group:
    if not rows.classes:
        return replace(group, mae=mean(np.abs(rows.truth - rows.predictions), rows.weights))
    if rows.answers_are_labels:
        group = replace(group, accuracy=rows.share(rows.truth == rows.predictions))
    if adverse is not None:
        group = replace(group, adverse_rate=rows.share(rows.predictions == adverse))
    if positive is None:
        return replace(group, auc=rows.mean_auc())
    truly, ranking = rows.truth == positive, rows.ranking(positive)
    group = replace(
        group, observed=rows.share(truly), auc=ranking.auc if ranking and ranking.has_both else None
    )
    if (flagged := rows.flagged(positive, adverse)) is None:
        return group
    return replace(
        group,
        positive_rate=rows.share(flagged),
        false_positive_rate=rows.share(flagged, among=~truly),
        false_negative_rate=rows.share(~flagged, among=truly),
    )
