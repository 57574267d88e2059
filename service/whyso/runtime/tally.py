"""What happened in a batch, as counts for monitoring."""

from collections import Counter
from typing import Literal, TypeAlias

import numpy as np

from whyso.families.base import Answers
from whyso.schema.batch import Batch

Kind: TypeAlias = Literal["class", "rule", "missing", "unseen"]
Key: TypeAlias = tuple[Kind, str]
Tally: TypeAlias = dict[Key, int]


def tally(answers: Answers) -> Tally:
    batch, classes = answers.batch, answers.batch.schema.target.classes
    counts: Tally = {}
    # A numeric target has the one nameless class.
    _add(counts, "class", answers.labels() if classes else [""] * len(batch))
    _add(counts, "rule", answers.deciders() or [])
    if np.count_nonzero(unknown := np.isnan(batch.rows)):
        _add_unknown(counts, batch, unknown.sum(axis=0).tolist())
    return counts


def _add(counts: Tally, kind: Kind, names: list[str]) -> None:
    if len(names) == 1:
        counts[kind, names[0]] = 1  # Spares the commonest request the cost of a Counter.
    else:
        counts.update(((kind, name), count) for name, count in Counter(names).items())


def _add_unknown(counts: Tally, batch: Batch, unknown: list[int]) -> None:
    warnings = (warning for row in batch.warnings.values() for warning in row)
    unseen = Counter(warning["feature"] for warning in warnings if warning["code"] == "unseen_category")
    for feature, count in zip(batch.schema.features, unknown, strict=True):
        if unseen[feature.name]:
            counts["unseen", feature.name] = unseen[feature.name]
        if count > unseen[feature.name]:
            counts["missing", feature.name] = count - unseen[feature.name]
