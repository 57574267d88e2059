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
from whyso.schema.types import Floats
from whyso.tables.datasets.dataset import Dataset
from whyso.training import options as common
from whyso.training.learners import c45
from whyso.training.rules.description_length import Description, shortest_subset
from whyso.training.rules.generalising import simplified
from whyso.training.rules.lists import Order, by_quality, decision_list
from whyso.training.rules.training_rows import Draft, Table

# These rules have already survived the tree's pruning, so they are charged half of what RIPPER's are.
_RULE_SHARE = 0.25


class Options(common.Options, frozen=True, kw_only=True):
    order: Order = "quality"
    confidence: Annotated[float, msgspec.Meta(gt=0, le=0.5)] = 0.25
    min_leaf: common.Positive = 2.0


def learn(data: Dataset, options: Options, seed: int) -> RuleList:
    table = Table(data, seed)
    tree = c45.learn(data, c45.Options(confidence=options.confidence, min_leaf=options.min_leaf), seed)
    drafts = _simplified_paths(table, tree, options.confidence)
    by_class = [_subset_for(table, label, drafts) for label in table.rarest_first()]
    if options.order == "quality":
        return decision_list(table, by_quality(table, [draft for own in by_class for draft in own]))
    return decision_list(table, _fewest_false_alarms_first(table, [own for own in by_class if own]))


def pessimistic_accuracy(confidence: float, right: Floats, wrong: Floats) -> Floats:
    """The accuracy at which a sample this good, or better, would turn up only `confidence` of the time."""
    accuracy: Floats = betaincinv(np.maximum(right, 1e-9), wrong + 1, confidence)
    return accuracy


def _simplified_paths(table: Table, tree: Tree, confidence: float) -> list[Draft]:
    labels, _ = tree.schema.target.choose(tree.values)
    worth = partial(pessimistic_accuracy, confidence)
    nodes = [node for node in range(1, len(labels)) if tree.rows[node] > 0]
    drafts = (
        simplified(table, Draft(tree.conditions(node), labels.item(node)), table.everything, worth)
        for node in tracked(nodes, "Simplifying rules", len(nodes))
    )
    distinct = {(frozenset(draft.body), draft.label): draft for draft in drafts}
    return [Draft(merged(body, tree.schema), label) for body, label in distinct.values()]


def _subset_for(table: Table, label: int, drafts: list[Draft]) -> list[Draft]:
    description = Description(table, table.everything, label, _RULE_SHARE)
    return shortest_subset(description, [draft for draft in drafts if draft.label == label])


def _fewest_false_alarms_first(table: Table, by_class: list[list[Draft]]) -> list[Draft]:
    ordered: list[Draft] = []
    while by_class:
        rows = table.uncovered(ordered, table.everything)
        alarms = [table.counts(rows & ~table.uncovered(own, rows), own[0].label)[1] for own in by_class]
        ordered += by_class.pop(int(np.argmin(alarms)))
    return ordered
