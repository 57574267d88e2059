"""What happened in a batch, as counts for monitoring."""

from collections import Counter
from typing import Literal, TypeAlias

import numpy as np

from whyso.models.base import Answers
from whyso.schema.batch import Batch

Counted: TypeAlias = Literal["class", "rule", "missing", "unseen"]
Key: TypeAlias = tuple[Counted, str]
Counts: TypeAlias = dict[Key, int]


def count_answers(answers: Answers) -> Counts:
    """One record, the commonest request, is spared the fixed cost of counting."""
    batch, classes = answers.batch, answers.batch.schema.target.classes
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
    if np.count_nonzero(unknown := np.isnan(batch.rows)):
        _add_unknown(counts, batch, unknown.sum(axis=0).tolist())
    return counts


def _add_unknown(counts: Counts, batch: Batch, unknown: list[int]) -> None:
    warnings = (warning for row in batch.warnings.values() for warning in row)
    unseen = Counter(warning["feature"] for warning in warnings if warning["code"] == "unseen_category")
    for feature, count in zip(batch.schema.features, unknown, strict=True):
        if unseen[feature.name]:
            counts["unseen", feature.name] = unseen[feature.name]
        if count > unseen[feature.name]:
            counts["missing", feature.name] = count - unseen[feature.name]
