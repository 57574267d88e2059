"""From drafts to a finished rule list, whose statistics count the training rows as they were given."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, TypeAlias

import numpy as np

from whyso.models.conditions import merged
from whyso.models.rules.model import RuleList
from whyso.models.rules.rule import DEFAULT_ID, Rule
from whyso.schema.types import Mask
from whyso.training.rules.growing import laplace
from whyso.training.rules.statistics import measured, ordered_list
from whyso.training.rules.training_rows import Body, Draft, Table

Order: TypeAlias = Literal["quality", "class"]

_VOTE_DECIMALS = 3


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


def voting_list(table: Table, drafts: Sequence[Draft], order: Order) -> RuleList:
    """A rule votes with the classes of the rows that it covers, and the default with those of the rest."""
    bodies = dict.fromkeys(merged(draft.body, table.given.schema) for draft in drafts)
    rules = [_voter(table, body, table.covered(body)) for body in bodies]
    rules.sort(key=lambda rule: -laplace(*table.counts(table.covered(rule.conditions), rule.label)))
    if order == "class":
        rules.sort(key=lambda rule: (table.data.schema.target.counts[rule.label], rule.label))
    rules = [replace(rule, id=f"R{number}") for number, rule in enumerate(rules, start=1)]
    default = _voter(table, (), table.uncovered(drafts, table.everything))
    return measured([*rules, default], table.given, voting=True)


def _voter(table: Table, body: Body, rows: Mask) -> Rule:
    target = table.given.schema.target
    # One more row, shared out by the priors, keeps a class from being ruled out.
    votes = np.round(table.given.class_counts(rows) + target.priors, _VOTE_DECIMALS)
    labels, _ = target.choose(votes[np.newaxis] / votes.sum())
    return Rule(DEFAULT_ID, body, int(labels[0]), votes=tuple(votes.tolist()))


def _answer(table: Table, rows: Mask) -> int:
    target = table.given.schema.target
    labels, _ = target.choose(target.smooth(table.given.class_counts(rows))[np.newaxis])
    return int(labels[0])
