"""Sequential covering: find a rule, set aside the rows that it covers, and go on with the rest."""

from collections.abc import Callable
from itertools import count
from typing import Annotated, TypeAlias

import msgspec
import numpy as np
from scipy.special import chdtri

from whyso.execution.progress import tracked
from whyso.schema.types import Floats, Mask
from whyso.training.rules.scan import likelihood_ratio
from whyso.training.rules.training_rows import Draft, Table

# Given the rows that are left, proposes a rule.
Search: TypeAlias = Callable[[Mask], Draft | None]
# Given a proposal and the rows that are left, says whether to end the list without it.
Stop: TypeAlias = Callable[[Draft, Mask], bool]
Significance: TypeAlias = Annotated[float, msgspec.Meta(gt=0, le=1)]


def cover(table: Table, rows: Mask, search: Search, stop: Stop, *, keep_errors: bool = False) -> list[Draft]:
    """With `keep_errors`, rows that a rule gets wrong stay to count against later rules, as voting needs."""
    drafts: list[Draft] = []
    for _ in tracked(count(), "Finding rules"):
        draft = search(rows) if rows.any() else None
        if draft is None or not draft.body or stop(draft, rows):
            break
        taken = rows & table.covered(draft.body)
        if keep_errors:
            taken &= table.data.labels == draft.label
        if not taken.any():
            break
        drafts.append(draft)
        rows = rows & ~taken
    return drafts


def class_by_class(table: Table, rules_for: Callable[[int, Mask], list[Draft]]) -> list[Draft]:
    """Each class's rules, from the rows that the rarer classes left. The commonest class needs none."""
    drafts: list[Draft] = []
    rows = table.everything
    for label in tracked(labels := table.rarest_first()[:-1], "Covering classes", len(labels)):
        if table.counts(rows, label).all():
            drafts += (found := rules_for(label, rows))
            rows = table.uncovered(found, rows)
    return drafts


def critical_ratio(base: Floats, significance: float) -> float:
    """The ratio that chance exceeds only this often, among rows with the class counts `base`."""
    return float(chdtri(max(np.count_nonzero(base) - 1, 1), significance))


def insignificant(table: Table, significance: float, *, focused: bool = True) -> Stop:
    """Stops at a rule that chance could explain. A focused rule must also be right more often than wrong."""

    def stop(draft: Draft, rows: Mask) -> bool:
        label = draft.label if focused else None
        counts, base = table.counts(rows & table.covered(draft.body), label), table.counts(rows, label)
        if focused and counts[0] <= counts[1]:
            return True
        return likelihood_ratio(counts, base) < critical_ratio(base, significance)

    return stop
