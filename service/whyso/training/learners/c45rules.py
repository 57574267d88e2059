"""C4.5rules: each path of a C4.5 tree becomes a rule and is simplified; each class then keeps a subset.

Quinlan, "C4.5: Programs for Machine Learning", 1993, chapter 5.

>>> import pandas as pd
>>> from whyso import Classifier
>>> table = pd.DataFrame({"age": range(10, 70)})
>>> classifier = Classifier("c45rules").fit(table, ["minor"] * 8 + ["adult"] * 52)
>>> classifier.explain(table[-1:])[0]["reason"]
'R1: IF age > 17.5 THEN adult'
"""

from functools import partial
from typing import Annotated

import msgspec
import numpy as np
from scipy.special import betaincinv

from whyso.execution.progress import tracked
from whyso.models.conditions import merged
from whyso.models.rules.model import RuleList
from whyso.models.tree.model import Tree
from whyso.schema import Floats
from whyso.tables.datasets.dataset import Dataset
from whyso.training import options as common
from whyso.training.learners import c45
from whyso.training.rules.description_length import DescriptionLength, shortest_subset
from whyso.training.rules.generalising import simplify
from whyso.training.rules.lists import Order, by_quality, decision_list
from whyso.training.rules.probabilities import fit_and_shrink
from whyso.training.rules.training_rows import CandidateRule, TrainingRows
from whyso.training.shrinkage import ShrinkageOptions

# These rules have already survived the tree's pruning, so their penalty is half of RIPPER's.
_RULE_SHARE = 0.25


class Options(ShrinkageOptions, frozen=True, kw_only=True):
    order: Order = "quality"
    confidence: Annotated[float, msgspec.Meta(gt=0, le=0.5)] = 0.25
    min_leaf: common.Positive = 2.0


def learn(data: Dataset, options: Options, seed: int) -> RuleList:
    return fit_and_shrink(partial(_find_rules, options, seed), data, options, seed)


def _find_rules(options: Options, seed: int, data: Dataset) -> RuleList:
    train = TrainingRows(data, seed)
    tree_options = c45.Options(confidence=options.confidence, min_leaf=options.min_leaf, shrink=False)
    tree = c45.learn(data, tree_options, seed)
    rules = _simplified_paths(train, tree, options.confidence)
    by_class = [_subset_for(train, label, rules) for label in train.rarest_first()]
    if options.order == "quality":
        return decision_list(train, by_quality(train, [rule for own in by_class for rule in own]))
    return decision_list(train, _by_false_positives(train, [own for own in by_class if own]))


def pessimistic_accuracy(confidence: float, right: Floats, wrong: Floats) -> Floats:
    """The accuracy at which a sample this good, or better, would occur only `confidence` of the time."""
    accuracy: Floats = betaincinv(np.maximum(right, 1e-9), wrong + 1, confidence)
    return accuracy


def _simplified_paths(train: TrainingRows, tree: Tree, confidence: float) -> list[CandidateRule]:
    labels, _ = tree.schema.target.choose(tree.values)
    quality = partial(pessimistic_accuracy, confidence)
    nodes = [node for node in range(1, len(labels)) if tree.rows[node] > 0]
    rules = (
        simplify(train, CandidateRule(tree.conditions(node), labels.item(node)), train.all_rows, quality)
        for node in tracked(nodes, "Simplifying rules", len(nodes))
    )
    distinct = {(frozenset(rule.body), rule.label): rule for rule in rules}
    return [CandidateRule(merged(body, tree.schema), label) for body, label in distinct.values()]


def _subset_for(train: TrainingRows, label: int, rules: list[CandidateRule]) -> list[CandidateRule]:
    mdl = DescriptionLength(train, train.all_rows, label, _RULE_SHARE)
    return shortest_subset(mdl, [rule for rule in rules if rule.label == label])


def _by_false_positives(train: TrainingRows, by_class: list[list[CandidateRule]]) -> list[CandidateRule]:
    ordered: list[CandidateRule] = []
    while by_class:
        rows = train.uncovered(ordered, train.all_rows)
        errors = [train.counts(rows & ~train.uncovered(own, rows), own[0].label)[1] for own in by_class]
        ordered += by_class.pop(int(np.argmin(errors)))
    return ordered
