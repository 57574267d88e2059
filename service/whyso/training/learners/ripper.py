"""RIPPER: rules for each class from the rarest up, grown, pruned, and then optimised as a set.

Cohen, "Fast Effective Rule Induction", 1995.

>>> import pandas as pd
>>> from whyso import Classifier
>>> table = pd.DataFrame({"age": range(10, 70)})
>>> classifier = Classifier("ripper").fit(table, table.age.between(20, 39).map({True: "yes", False: "no"}))
>>> classifier.predict(pd.DataFrame({"age": [12, 30, 60]})).tolist(), classifier.model_.size
(['no', 'yes', 'no'], 2)
"""

from functools import partial
from typing import Annotated

import msgspec
import numpy as np

from whyso.execution.progress import tracked
from whyso.models.rules.model import RuleList
from whyso.schema import Mask
from whyso.tables.datasets.dataset import Dataset
from whyso.training import options as common
from whyso.training.rules.description_length import DescriptionLength
from whyso.training.rules.growing import grow_rule, laplace, margin, prune_rule
from whyso.training.rules.lists import Order, by_quality, decision_list
from whyso.training.rules.probabilities import fit_and_shrink
from whyso.training.rules.sequential_covering import class_by_class, cover
from whyso.training.rules.training_rows import CandidateRule, TrainingRows
from whyso.training.shrinkage import ShrinkageOptions

_FOLDS = 3
# How far past its shortest description a rule set may grow, in case a better rule follows.
_SURPLUS_BITS = 64
# More rows would pay for ever narrower rules, and each takes a pass over them all. So a rule must cover this
# share of the class's uncovered rows beyond so many. A clean class runs out of them, and gets small rules.
_MIN_SHARE, _MANY_ROWS = 0.01, 5000


class Options(ShrinkageOptions, frozen=True, kw_only=True):
    order: Order = "class"
    passes: Annotated[int, msgspec.Meta(ge=0, le=100)] = 2
    min_rows: common.Positive = 2.0


def learn(data: Dataset, options: Options, seed: int) -> RuleList:
    return fit_and_shrink(partial(_find_rules, options, seed), data, options, seed)


def _find_rules(options: Options, seed: int, data: Dataset) -> RuleList:
    train = TrainingRows(data, seed)
    rules = class_by_class(train, partial(_rules_for, train, options))
    return decision_list(train, by_quality(train, rules) if options.order == "quality" else rules)


def _rules_for(train: TrainingRows, options: Options, label: int, rows: Mask) -> list[CandidateRule]:
    mdl = DescriptionLength(train, rows, label)
    rules = _add_rules(mdl, [], options)
    for _ in tracked(range(options.passes), "Optimisation passes", options.passes):
        rules = _optimise(mdl, rules, options)
        rules = mdl.drop_costly(_add_rules(mdl, rules, options))
    return rules if options.passes else mdl.drop_costly(rules)


def _add_rules(mdl: DescriptionLength, rules: list[CandidateRule], options: Options) -> list[CandidateRule]:
    """Adds rules for the rows that are not yet covered."""
    train, label = mdl.train, mdl.label
    rule_bits = sum(mdl.rule_bits(rule.body) for rule in rules)
    shortest = mdl.bits(rules)

    def search(rows: Mask) -> CandidateRule:
        growing, held = train.split(rows, label, _FOLDS)
        rule = grow_rule(train, CandidateRule((), label), growing, _min_rows(train, rows, label, options))
        return prune_rule(train, rule, held, laplace)

    def stop(rule: CandidateRule, rows: Mask) -> bool:
        nonlocal rule_bits, shortest
        covered = train.covered(rule.body)
        rule_bits += mdl.rule_bits(rule.body)
        bits = rule_bits + mdl.error_bits(covered | ~rows)
        shortest = min(shortest, bits)
        right, wrong = train.counts(rows & covered, label)
        return bool(bits > shortest + _SURPLUS_BITS or wrong >= right)

    return rules + cover(train, train.uncovered(rules, mdl.rows), search, stop)


def _optimise(mdl: DescriptionLength, rules: list[CandidateRule], options: Options) -> list[CandidateRule]:
    """Swaps each rule in turn for its replacement or its revision, if that shortens the description."""
    train, label = mdl.train, mdl.label
    rules, rows = list(rules), mdl.rows
    # Per row, the last rule that covers it.
    last = np.full(len(rows), -1)
    for i, rule in enumerate(rules):
        last[train.covered(rule.body)] = i
    for i, rule in tracked(enumerate(rules), "Optimising rules", len(rules)):
        uncovered = rows & (last <= i)
        growing, held = train.split(rows, label, _FOLDS)
        min_rows = _min_rows(train, uncovered, label, options)
        variants = [
            prune_rule(train, grow_rule(train, start, growing, min_rows), held & uncovered, margin)
            for start in (rule, CandidateRule((), label))
        ]
        rules[i] = min(
            (variant for variant in (rule, *variants) if variant.body),
            key=lambda variant: (
                mdl.rule_bits(variant.body) + mdl.error_bits(~uncovered | train.covered(variant.body))
            ),
        )
        rows = rows & ~train.covered(rules[i].body)
    return rules


def _min_rows(train: TrainingRows, uncovered: Mask, label: int, options: Options) -> float:
    return max(options.min_rows, _MIN_SHARE * float(train.counts(uncovered, label).min() - _MANY_ROWS))
