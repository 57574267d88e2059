"""What happened in a batch, as counts for monitoring."""

from collections import Counter
from collections.abc import Callable
from typing import Literal, TypeAlias

import numpy as np

from whyso.inference import DecisionRequest, Decisions
from whyso.models.base import Answers
from whyso.schema import Batch

# The limits on a metric's labels.
MAX_LABEL_VALUES = 200
LONGEST_LABEL = 100
OTHER = "(other)"

# The last three are of a shadow: its predictions, those that equal the served ones, and the rest.
Counted: TypeAlias = Literal["class", "rule", "missing", "unseen", "shadow", "agreed", "dropped"]
Counts: TypeAlias = dict[tuple[Counted, str], int]


class Counting:
    """Reports a request's counts once it is sure to be answered."""

    __slots__ = ("_counts", "_report", "_stored")

    def __init__(self, report: Callable[[str, int | None, Counts], None], request: DecisionRequest) -> None:
        self._report, self._stored = report, request.stored
        self._counts: list[Counts] = []

    def observe(self, decisions: Decisions) -> None:
        self._counts.append(_count(decisions.inputs, decisions.answers))

    def commit(self) -> None:
        for counts in self._counts:
            self._report(self._stored.name, self._stored.version, counts)


def _count(batch: Batch, answers: Answers) -> Counts:
    """One record, the commonest request, is spared the fixed cost of counting."""
    classes = batch.schema.target.classes
    counts: Counts = {}
    if not classes:
        counts["class", ""] = len(batch)  # A numeric target has the one nameless class.
    elif len(batch) == 1:
        counts["class", classes[answers.predictions.item(0)]] = 1
    else:
        per_class = enumerate(np.bincount(answers.predictions).tolist())
        counts.update((("class", classes[place]), count) for place, count in per_class if count)
    deciders = answers.deciders() or []
    if len(deciders) == 1:
        counts["rule", deciders[0]] = 1
    else:
        counts.update((("rule", name), count) for name, count in Counter(deciders).items())
    if batch.unknown_count():
        _add_unknown(counts, batch, (~np.isfinite(batch.rows)).sum(axis=0).tolist())
    return counts


def _add_unknown(counts: Counts, batch: Batch, unknown: list[int]) -> None:
    unseen = batch.warning_counts("unseen_category")
    for feature, count in zip(batch.schema.features, unknown, strict=True):
        if unseen[feature.name]:
            counts["unseen", feature.name] = unseen[feature.name]
        if count > unseen[feature.name]:
            counts["missing", feature.name] = count - unseen[feature.name]
