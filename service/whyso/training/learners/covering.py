"""Plain sequential covering: grow a rule, prune it on held-out rows, and stop at one that is not significant.

Tan, Steinbach and Kumar, "Introduction to Data Mining", on rule-based classifiers.

>>> import pandas as pd
>>> from whyso import Classifier
>>> table = pd.DataFrame({"sky": ["sun", "rain", "snow"] * 10, "wind": ["weak", "strong"] * 15})
>>> classifier = Classifier("covering", {"grow": "specific"}).fit(table, ["walk", "read", "read"] * 10)
>>> classifier.explain(table[:1])[0]["reason"]
'R1: IF sky = sun THEN walk'
"""

from functools import partial
from typing import Literal

import numpy as np

from whyso.models.rules.model import RuleList
from whyso.schema import Mask
from whyso.tables.datasets.dataset import Dataset
from whyso.training import options as common
from whyso.training.rules.generalising import generalise, simplify
from whyso.training.rules.growing import grow_rule, laplace
from whyso.training.rules.lists import Order, by_quality, decision_list
from whyso.training.rules.probabilities import fit_and_shrink
from whyso.training.rules.sequential_covering import Significance, class_by_class, cover, insignificant
from whyso.training.rules.training_rows import CandidateRule, TrainingRows
from whyso.training.shrinkage import ShrinkageOptions

_FOLDS = 3
# One example may be noise, so the rules of several compete.
_EXAMPLES = 5


class Options(ShrinkageOptions, frozen=True, kw_only=True):
    grow: Literal["general", "specific"] = "general"
    order: Order = "class"
    prune: Literal["none", "reduced-error"] = "reduced-error"
    significance: Significance = 0.05
    min_rows: common.Positive = 2.0


def learn(data: Dataset, options: Options, seed: int) -> RuleList:
    return fit_and_shrink(partial(_find_rules, options, seed), data, options, seed)


def _find_rules(options: Options, seed: int, data: Dataset) -> RuleList:
    train = TrainingRows(data, seed)
    stop = insignificant(train, options.significance)

    def rules_for(label: int, rows: Mask) -> list[CandidateRule]:
        return cover(train, rows, partial(_one_rule, train, options, label), stop)

    rules = class_by_class(train, rules_for)
    return decision_list(train, by_quality(train, rules) if options.order == "quality" else rules)


def _one_rule(train: TrainingRows, options: Options, label: int, rows: Mask) -> CandidateRule | None:
    growing, held = (rows, ~train.all_rows) if options.prune == "none" else train.split(rows, label, _FOLDS)
    if options.grow == "general":
        rules = [grow_rule(train, CandidateRule((), label), growing, options.min_rows)]
    else:
        examples = train.rng.permutation(np.flatnonzero(growing & (train.data.labels == label)))
        rules = [generalise(train, example, growing, options.min_rows) for example in examples[:_EXAMPLES]]
    if train.counts(held, label)[0]:
        rules = [simplify(train, rule, held, laplace) for rule in rules]
    counts = {rule: train.counts(rows & train.covered(rule.body), label) for rule in rules}
    wide_enough = (rule for rule in counts if counts[rule].sum() >= options.min_rows)
    return max(wide_enough, key=lambda rule: float(laplace(*counts[rule])), default=None)
