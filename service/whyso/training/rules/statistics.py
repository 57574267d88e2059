"""Builds a rule list with each rule's coverage, accuracy and probabilities on the training rows."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from whyso.models.conditions import Condition, all_hold, merged
from whyso.models.rules.model import RuleList
from whyso.models.rules.rule import DEFAULT_ID, Rule
from whyso.schema import Mask
from whyso.tables.datasets.dataset import Dataset


def measured(rules: Sequence[Rule], data: Dataset, *, voting: bool = False) -> RuleList:
    """The same rules, default last, with statistics from the data. Their labels and votes stay."""
    undecided = np.ones(len(data), dtype=bool)
    done = []
    for rule in rules:
        covered = all_hold(rule.conditions, data.rows)
        decided = covered if voting and rule.conditions else covered & undecided
        done.append(_with_statistics(rule, data, covered, decided))
        undecided = undecided & ~covered
    return RuleList(data.schema, tuple(done), voting)


def ordered_list(bodies: Iterable[Iterable[Condition]], data: Dataset) -> RuleList:
    """A learner's rules in order, without the default. Each is labelled from the rows that it decides.

    A rule that decides no row is left out.
    """
    undecided = np.ones(len(data), dtype=bool)
    rules: list[Rule] = []
    for body in bodies:
        conditions = merged(body, data.schema)
        if not conditions:
            break
        covered = all_hold(conditions, data.rows)
        if (decided := covered & undecided).any():
            rule = Rule(f"R{len(rules) + 1}", conditions, label_for(data, decided))
            rules.append(_with_statistics(rule, data, covered, decided))
            undecided &= ~covered
    default = Rule(DEFAULT_ID, (), label_for(data, undecided))
    rules.append(_with_statistics(default, data, np.ones(len(data), dtype=bool), undecided))
    return RuleList(data.schema, tuple(rules))


def label_for(data: Dataset, decided: Mask) -> int:
    target = data.schema.target
    labels, _ = target.choose(target.smooth(data.class_counts(decided))[np.newaxis])
    return int(labels[0])


def _with_statistics(rule: Rule, data: Dataset, covered: Mask, decided: Mask) -> Rule:
    return replace(
        rule,
        coverage=float(covered.mean()),
        accuracy=float((data.labels[covered] == rule.label).mean()) if covered.any() else None,
        decided=int(decided.sum()),
        probabilities=tuple(data.schema.target.smooth(data.class_counts(decided)).tolist()),
    )
