"""From drafts to a finished rule list, whose statistics count the training rows as they were given."""

from collections.abc import Sequence
from typing import Literal, TypeAlias

import numpy as np

from whyso.families.rules import RuleList
from whyso.schema.types import Mask
from whyso.training.rule_statistics import ordered_list
from whyso.training.rules.growing import laplace
from whyso.training.rules.table import Draft, Table

Order: TypeAlias = Literal["quality", "class"]


def by_quality(table: Table, drafts: Sequence[Draft]) -> list[Draft]:
    """Each place goes to the rule with the best Laplace accuracy on the rows that are still undecided."""
    masks = [table.covered(draft.body) for draft in drafts]
    waiting, ranked, rows = list(range(len(drafts))), [], table.everything
    while waiting:
        counts = np.array([table.counts(rows & masks[rule], drafts[rule].label) for rule in waiting])
        best = waiting.pop(int(laplace(*counts.T).argmax()))
        ranked.append(drafts[best])
        rows = rows & ~masks[best]
    return ranked


def decision_list(table: Table, drafts: Sequence[Draft]) -> RuleList:
    """Leaves out rules that lose their own rows to another class, and last rules that the default repeats."""
    kept, rows = [], table.everything
    for draft in drafts:
        decided = rows & table.covered(draft.body)
        if decided.any() and _answer(table, decided) == draft.label:
            kept.append(draft)
            rows = rows & ~decided
    default = _answer(table, rows) if rows.any() or not kept else kept[-1].label
    while kept and kept[-1].label == default:
        kept.pop()
    return ordered_list((draft.body for draft in kept), table.given)


def _answer(table: Table, rows: Mask) -> int:
    target = table.given.schema.target
    labels, _ = target.choose(target.smooth(table.given.class_counts(rows))[np.newaxis])
    return int(labels[0])
