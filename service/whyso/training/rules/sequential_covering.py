"""Sequential covering: find a rule, remove the rows that it covers, and repeat on the rest."""

from collections.abc import Callable
from itertools import count
from typing import Annotated, TypeAlias

import msgspec
import numpy as np
from scipy.special import chdtri

from whyso.execution.progress import tracked
from whyso.schema import Floats, Mask
from whyso.training.rules.scan import likelihood_ratio
from whyso.training.rules.training_rows import CandidateRule, TrainingRows

# Given the rows that are left, proposes a rule.
FindRule: TypeAlias = Callable[[Mask], CandidateRule | None]
# Given a proposal and the rows that are left, says whether to end the list without it.
Stop: TypeAlias = Callable[[CandidateRule, Mask], bool]
Significance: TypeAlias = Annotated[float, msgspec.Meta(gt=0, le=1)]


def cover(
    train: TrainingRows, rows: Mask, search: FindRule, stop: Stop, *, keep_errors: bool = False
) -> list[CandidateRule]:
    """With `keep_errors`, rows that a rule gets wrong stay to count against later rules, as voting needs."""
    rules: list[CandidateRule] = []
    for _ in tracked(count(), "Finding rules"):
        rule = search(rows) if rows.any() else None
        if rule is None or not rule.body or stop(rule, rows):
            break
        covered = rows & train.covered(rule.body)
        if keep_errors:
            covered &= train.data.labels == rule.label
        if not covered.any():
            break
        rules.append(rule)
        rows = rows & ~covered
    return rules


def class_by_class(
    train: TrainingRows, rules_for: Callable[[int, Mask], list[CandidateRule]]
) -> list[CandidateRule]:
    """Each class's rules, from the rows that the rarer classes left. The majority class needs none."""
    rules: list[CandidateRule] = []
    rows = train.all_rows
    for label in tracked(labels := train.rarest_first()[:-1], "Covering classes", len(labels)):
        if train.counts(rows, label).all():
            rules += (found := rules_for(label, rows))
            rows = train.uncovered(found, rows)
    return rules


def critical_ratio(base: Floats, significance: float) -> float:
    """The likelihood ratio that chance exceeds only this often, among rows with the class counts `base`."""
    return float(chdtri(max(np.count_nonzero(base) - 1, 1), significance))


def insignificant(train: TrainingRows, significance: float, *, one_vs_rest: bool = True) -> Stop:
    """Stops at a rule that fails the likelihood-ratio test or, with `one_vs_rest`, is at most half right."""

    def stop(rule: CandidateRule, rows: Mask) -> bool:
        label = rule.label if one_vs_rest else None
        counts, base = train.counts(rows & train.covered(rule.body), label), train.counts(rows, label)
        if one_vs_rest and counts[0] <= counts[1]:
            return True
        return likelihood_ratio(counts, base) < critical_ratio(base, significance)

    return stop
