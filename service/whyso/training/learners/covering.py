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
from whyso.schema.types import Mask
from whyso.tables.datasets.dataset import Dataset
from whyso.training import options as common
from whyso.training.rules.generalising import generalised, simplified
from whyso.training.rules.growing import grown, laplace
from whyso.training.rules.lists import Order, by_quality, decision_list
from whyso.training.rules.sequential_covering import Significance, class_by_class, cover, insignificant
from whyso.training.rules.training_rows import Draft, Table

_FOLDS = 3
# One example may be noise, so the rules of several compete.
_EXAMPLES = 5


class Options(common.Options, frozen=True, kw_only=True):
    grow: Literal["general", "specific"] = "general"
    order: Order = "class"
    prune: Literal["none", "reduced-error"] = "reduced-error"
    significance: Significance = 0.05
    min_rows: common.Positive = 2.0


def learn(data: Dataset, options: Options, seed: int) -> RuleList:
    table = Table(data, seed)
    stop = insignificant(table, options.significance)

    def rules_for(label: int, rows: Mask) -> list[Draft]:
        return cover(table, rows, partial(_one_rule, table, options, label), stop)

    drafts = class_by_class(table, rules_for)
    return decision_list(table, by_quality(table, drafts) if options.order == "quality" else drafts)


def _one_rule(table: Table, options: Options, label: int, rows: Mask) -> Draft | None:
    growing, held = (rows, ~table.everything) if options.prune == "none" else table.split(rows, label, _FOLDS)
    if options.grow == "general":
        drafts = [grown(table, Draft((), label), growing, options.min_rows)]
    else:
        examples = table.rng.permutation(np.flatnonzero(growing & (table.data.labels == label)))
        drafts = [generalised(table, example, growing, options.min_rows) for example in examples[:_EXAMPLES]]
    if table.counts(held, label)[0]:
        drafts = [simplified(table, draft, held, laplace) for draft in drafts]
    counts = {draft: table.counts(rows & table.covered(draft.body), label) for draft in drafts}
    wide_enough = (draft for draft in counts if counts[draft].sum() >= options.min_rows)
    return max(wide_enough, key=lambda draft: float(laplace(*counts[draft])), default=None)
