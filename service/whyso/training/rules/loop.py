"""Sequential covering: find a rule, set aside the rows that it covers, and go on with the rest."""

from collections.abc import Callable
from itertools import count
from typing import TypeAlias

from whyso.execution.progress import tracked
from whyso.schema.types import Mask
from whyso.training.rules.training_rows import Draft, Table

# Given the rows that are left, proposes a rule.
Search: TypeAlias = Callable[[Mask], Draft | None]
# Given a proposal and the rows that are left, says whether to end the list without it.
Stop: TypeAlias = Callable[[Draft, Mask], bool]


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
