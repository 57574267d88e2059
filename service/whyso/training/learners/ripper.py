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

from whyso.models.rules.model import RuleList
from whyso.schema.types import Mask
from whyso.tables.datasets.dataset import Dataset
from whyso.training import options as common
from whyso.training.rules.description_length import Description
from whyso.training.rules.growing import grown, laplace, margin, pruned
from whyso.training.rules.lists import Order, by_quality, decision_list
from whyso.training.rules.sequential_covering import class_by_class, cover
from whyso.training.rules.training_rows import Draft, Table

_FOLDS = 3
# How far past its shortest description a rule set may grow, in the hope of a better rule to come.
_SURPLUS_BITS = 64


class Options(common.Options, frozen=True, kw_only=True):
    order: Order = "class"
    passes: Annotated[int, msgspec.Meta(ge=0, le=100)] = 2
    min_rows: common.Positive = 2.0


def learn(data: Dataset, options: Options, seed: int) -> RuleList:
    table = Table(data, seed)
    drafts = class_by_class(table, partial(_rules_for, table, options))
    return decision_list(table, by_quality(table, drafts) if options.order == "quality" else drafts)


def _rules_for(table: Table, options: Options, label: int, rows: Mask) -> list[Draft]:
    description = Description(table, rows, label)
    drafts = _completed(description, [], options)
    for _ in range(options.passes):
        drafts = _optimised(description, drafts, options)
        drafts = description.reduced(_completed(description, drafts, options))
    return drafts if options.passes else description.reduced(drafts)


def _completed(description: Description, drafts: list[Draft], options: Options) -> list[Draft]:
    """Adds rules for the rows that are not yet covered."""
    table, label = description.table, description.label
    rule_bits = sum(description.rule_bits(draft.body) for draft in drafts)
    shortest = description.bits(drafts)

    def search(rows: Mask) -> Draft:
        growing, held = table.split(rows, label, _FOLDS)
        return pruned(table, grown(table, Draft((), label), growing, options.min_rows), held, laplace)

    def stop(draft: Draft, rows: Mask) -> bool:
        nonlocal rule_bits, shortest
        covered = table.covered(draft.body)
        rule_bits += description.rule_bits(draft.body)
        bits = rule_bits + description.error_bits(covered | ~rows)
        shortest = min(shortest, bits)
        right, wrong = table.counts(rows & covered, label)
        return bool(bits > shortest + _SURPLUS_BITS or wrong >= right)

    return drafts + cover(table, table.uncovered(drafts, description.rows), search, stop)


def _optimised(description: Description, drafts: list[Draft], options: Options) -> list[Draft]:
    """Each rule in turn gives way to a replacement or a revision, if that shortens the description."""
    table, label = description.table, description.label
    drafts, rows = list(drafts), description.rows
    for place, draft in enumerate(drafts):
        others_miss = table.uncovered(drafts[place + 1 :], rows)
        growing, held = table.split(rows, label, _FOLDS)
        rivals = [
            pruned(table, grown(table, start, growing, options.min_rows), held & others_miss, margin)
            for start in (draft, Draft((), label))
        ]
        drafts[place] = min(
            (rival for rival in (draft, *rivals) if rival.body),
            key=lambda rival: (
                description.rule_bits(rival.body)
                + description.error_bits(~others_miss | table.covered(rival.body))
            ),
        )
        rows = rows & ~table.covered(drafts[place].body)
    return drafts
