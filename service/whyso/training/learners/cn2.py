"""CN2: each rule is the best that a beam search finds, among those that are significant.

Clark and Niblett, "The CN2 Induction Algorithm", 1989; Clark and Boswell, "Rule Induction with CN2", 1991.

>>> import pandas as pd
>>> from whyso import Classifier
>>> table = pd.DataFrame({"sky": ["sun", "rain", "snow"] * 10})
>>> classifier = Classifier("cn2", {"ordered": False}).fit(table, ["walk", "read", "read"] * 10)
>>> classifier.explain(table[:1])[0]["reason"]
'R2: IF sky = sun THEN walk'
"""

from functools import partial
from typing import Annotated, Literal

import msgspec

from whyso.models.rules.model import RuleList
from whyso.schema import Mask
from whyso.tables.datasets.dataset import Dataset
from whyso.training import options as common
from whyso.training.rules.growing import Beam
from whyso.training.rules.lists import Order, decision_list, voting_list
from whyso.training.rules.probabilities import fit_and_shrink
from whyso.training.rules.scan import ENTROPY, LAPLACE
from whyso.training.rules.sequential_covering import Significance, class_by_class, cover, insignificant
from whyso.training.rules.training_rows import CandidateRule, TrainingRows
from whyso.training.shrinkage import ShrinkageOptions

_SCORES = {"laplace": LAPLACE, "entropy": ENTROPY}
# By default a rule covers two rows and this share of the table, which bounds the length of the list.
_MIN_SHARE = 0.002


class Options(ShrinkageOptions, frozen=True, kw_only=True):
    ordered: bool = True
    order: Order = "quality"
    score: Literal["laplace", "entropy"] = "laplace"
    significance: Significance = 0.05
    beam_width: Annotated[int, msgspec.Meta(ge=1, le=1000)] = 5
    max_conditions: Annotated[int, msgspec.Meta(ge=1, le=1000)] = 5
    min_rows: common.Positive | None = None


def learn(data: Dataset, options: Options, seed: int) -> RuleList:
    return fit_and_shrink(partial(_find_rules, options), data, options, seed)


def _find_rules(options: Options, data: Dataset) -> RuleList:
    train = TrainingRows(data)
    min_rows = float(options.min_rows or max(2, _MIN_SHARE * data.weights.sum()))
    score = _SCORES[options.score]
    beam = Beam(train, score, options.beam_width, options.max_conditions, min_rows, options.significance)

    def rules_for(label: int | None, rows: Mask) -> list[CandidateRule]:
        stop = insignificant(train, options.significance, one_vs_rest=label is not None)
        return cover(train, rows, partial(beam.search, label), stop, keep_errors=not options.ordered)

    if not options.ordered:
        rules = [rule for label in train.rarest_first() for rule in rules_for(label, train.all_rows)]
        return voting_list(train, rules, options.order)
    if options.order == "class":
        return decision_list(train, class_by_class(train, rules_for))
    return decision_list(train, rules_for(None, train.all_rows))
