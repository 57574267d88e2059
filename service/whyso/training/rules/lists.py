"""From candidate rules to a finished rule list, whose statistics count the original training rows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, TypeAlias

import numpy as np

from whyso.models.conditions import merged
from whyso.models.rules.model import RuleList
from whyso.models.rules.rule import DEFAULT_ID, Rule
from whyso.schema import Mask
from whyso.training.rules.growing import laplace
from whyso.training.rules.statistics import label_for, measured, ordered_list
from whyso.training.rules.training_rows import Body, CandidateRule, TrainingRows

Order: TypeAlias = Literal["quality", "class"]

VOTE_DECIMALS = 3


def by_quality(train: TrainingRows, rules: Sequence[CandidateRule]) -> list[CandidateRule]:
    """Repeatedly takes the rule with the best Laplace accuracy on the rows that are still undecided."""
    masks = [train.covered(rule.body) for rule in rules]
    waiting, ranked, rows = list(range(len(rules))), [], train.all_rows
    while waiting:
        counts = np.array([train.counts(rows & masks[i], rules[i].label) for i in waiting])
        best = waiting.pop(int(laplace(*counts.T).argmax()))
        ranked.append(rules[best])
        rows = rows & ~masks[best]
    return ranked


def decision_list(train: TrainingRows, rules: Sequence[CandidateRule]) -> RuleList:
    """Drops rules whose rows favour another class, and final rules that have the default's class."""
    kept, rows = [], train.all_rows
    for rule in rules:
        decided = rows & train.covered(rule.body)
        if decided.any() and label_for(train.original, decided) == rule.label:
            kept.append(rule)
            rows = rows & ~decided
    default = label_for(train.original, rows) if rows.any() or not kept else kept[-1].label
    while kept and kept[-1].label == default:
        kept.pop()
    return ordered_list((rule.body for rule in kept), train.original)


def voting_list(train: TrainingRows, rules: Sequence[CandidateRule], order: Order) -> RuleList:
    """A rule votes with the classes of the rows that it covers, and the default with those of the rest."""
    bodies = dict.fromkeys(merged(rule.body, train.original.schema) for rule in rules)
    voters = [_voting_rule(train, body, train.covered(body)) for body in bodies]
    voters.sort(key=lambda rule: -laplace(*train.counts(train.covered(rule.conditions), rule.label)))
    if order == "class":
        voters.sort(key=lambda rule: (train.data.schema.target.counts[rule.label], rule.label))
    voters = [replace(rule, id=f"R{number}") for number, rule in enumerate(voters, start=1)]
    default = _voting_rule(train, (), train.uncovered(rules, train.all_rows))
    return measured([*voters, default], train.original, voting=True)


def _voting_rule(train: TrainingRows, body: Body, rows: Mask) -> Rule:
    target = train.original.schema.target
    # One more row, distributed by the priors, keeps a class from being ruled out.
    votes = np.round(train.original.class_counts(rows) + target.priors, VOTE_DECIMALS)
    labels, _ = target.choose(votes[np.newaxis] / votes.sum())
    return Rule(DEFAULT_ID, body, int(labels[0]), votes=tuple(votes.tolist()))
