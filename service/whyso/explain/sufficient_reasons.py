"""Sufficient reasons: conditions that force a record's answer, none of which can be dropped.

The search starts from every test that the model made on the record, and drops those that prove needless.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from whyso.explain.search.base import STEPS, Goal, Prover
from whyso.explain.search.exact import search_of, sum_search_of, with_other_categories
from whyso.explain.sum_reasons import sum_reason
from whyso.models.base import Answers, Model
from whyso.models.conditions import NULL_OPERATORS, Condition, Operator, among, merged, none_of
from whyso.models.policy.model import PolicyAnswers
from whyso.models.policy.rule import Comparison
from whyso.models.rules.model import RuleList
from whyso.models.tree.model import LEAF, Tree
from whyso.rulelang.axes import MISSING, members
from whyso.rulelang.regions import Budget, Region, Space
from whyso.schema import OTHER, Schema

_PAIRS: list[tuple[Operator, Operator]] = [
    ("=", "!="),
    ("<", ">="),
    (">", "<="),
    ("in", "not in"),
    ("is missing", "is not missing"),
]
_OPPOSITES = dict(_PAIRS) | {second: first for first, second in _PAIRS}


def reason_for(model: Model, answers: Answers, row: int) -> Sequence[Condition | Comparison]:
    """A policy's is in the terms of its rules: a model's answer is one value, and a comparison one test."""
    if not isinstance(answers, PolicyAnswers):
        return sufficient_reason(model, answers.batch.rows[row].tolist(), answers.predictions.item(row))
    reason: list[Condition | Comparison] = []
    for condition in reason_for(answers.plain.model, answers.plain, row):
        assert isinstance(condition, Condition)
        if (comparison := answers.model.comparisons.get(condition.feature)) is None:
            reason.append(condition)
        elif condition.op == "is missing":
            reason += (Condition(own, "is missing") for own in answers.nulls_behind(row, condition.feature))
        else:
            reason.append(replace(comparison, op=condition.op))
    return list(dict.fromkeys(reason))


def sufficient_reason(model: Model, values: Sequence[float], label: int) -> list[Condition]:
    """For an encoded record and its answer. May raise OutOfBudget."""
    if sums := sum_search_of(model):
        return sum_reason(sums, values, label)
    assert isinstance(model, Tree | RuleList)
    searched, seen = with_other_categories(model, values)
    return _true_of(values, _minimal(searched, seen, label), model.schema)


def _true_of(values: Sequence[float], conditions: Iterable[Condition], schema: Schema) -> list[Condition]:
    """A tree blends an `other` category as it does a null, but the value is not missing."""
    return [
        none_of(c.feature, schema.features[c.feature])
        if c.op == "is missing" and values[c.feature] == OTHER
        else c
        for c in conditions
    ]


def _minimal(model: Tree | RuleList, values: Sequence[float], label: int) -> list[Condition]:
    search, budget = search_of(model), Budget(STEPS)
    assert isinstance(search, Prover)
    goal = Goal.any_other(label, len(model.schema.target.classes))
    tests = Counter(tests_made(model, values, label))
    everything = _everything(model, search.space, values)
    kept = {c: search.space.axes[c.feature].holding(c) for c in tests}

    def drop(conditions: Sequence[Condition]) -> None:
        region = dict(everything)
        rest = {condition: cells for condition, cells in kept.items() if condition not in conditions}
        for condition, cells in rest.items():
            region[condition.feature] &= cells
        budget.spend(len(kept))
        if not search.reaches(region, goal, budget):
            for condition in conditions:
                del kept[condition]

    # Whole features go first, from the least used; then the narrowest conditions, so that wide ones stay.
    groups = _by_feature(list(tests))
    groups.sort(key=lambda group: sum(tests[condition] for condition in group))
    for group in groups:
        drop(group)
    for group in groups:
        if len(group) > 1 and group[0] in kept:
            for condition in sorted(group, key=lambda condition: kept[condition].bit_count()):
                if sum(other in kept for other in group) > 1:
                    drop([condition])
    return [condition for group in _by_feature(list(kept)) for condition in _simplest(group, search.space)]


def tests_made(model: Tree | RuleList, values: Sequence[float], label: int) -> Iterator[Condition]:
    """Together with the record's nulls, these fix its sufficient reason."""
    return _tree_tests(model, values) if isinstance(model, Tree) else _rule_tests(model, values, label)


def _everything(model: Tree | RuleList, space: Space, values: Sequence[float]) -> Region:
    """A feature may take any value. It may be null too if it is so now, if a rule asks whether it is, or if
    the way that it is derived may make it so."""
    rules = model.rules if isinstance(model, RuleList) else ()
    asked = {c.feature for rule in rules for c in rule.conditions if c.op in NULL_OPERATORS}
    asked.update(at for at, own in enumerate(model.schema.features) if own.derived and not own.expression)
    for position, formula in model.schema.formulas.items():
        if formula.partial or not asked.isdisjoint(formula.sources):
            asked.add(position)
    region = space.everything(nulls=False)
    for position, axis in space.axes.items():
        if math.isnan(values[position]) or (position in asked and not axis.feature.required):
            region[position] |= MISSING
    return region


def _tree_tests(tree: Tree, values: Sequence[float]) -> Iterator[Condition]:
    pending = [0]
    while pending:
        node = pending.pop()
        if (position := tree.feature.item(node)) == LEAF:
            continue
        value, children = values[position], tree.children(node)
        if not math.isfinite(value):
            pending += children
            yield Condition(position, "is missing")
        else:
            numeric = tree.schema.features[position].numeric
            place = value > tree.threshold.item(node) if numeric else tree.routes_of(node).item(int(value))
            pending.append(children[place])
            yield tree.branch(children[place])


def _rule_tests(model: RuleList, values: Sequence[float], label: int) -> Iterator[Condition]:
    """Why each earlier rule for another class failed, and then the conditions of the rule that fired."""
    for rule in model.rules:
        if rule.holds(values):
            yield from rule.conditions
            return
        for condition in rule.conditions if rule.label != label else ():
            if not condition.holds(value := values[condition.feature]):
                opposite = Condition(condition.feature, _OPPOSITES[condition.op], condition.values)
                yield Condition(condition.feature, "is missing") if math.isnan(value) else opposite


def _by_feature(conditions: Sequence[Condition]) -> list[list[Condition]]:
    groups: dict[int, list[Condition]] = {}
    for condition in conditions:
        groups.setdefault(condition.feature, []).append(condition)
    return list(groups.values())


def _simplest(group: list[Condition], space: Space) -> Sequence[Condition]:
    """One feature's conditions: bounds in order, or the shortest test of categories (`= no` for `!= yes`)."""
    position = group[0].feature
    feature = space.schema.features[position]
    if feature.numeric or group[0].op in NULL_OPERATORS:
        return merged(group, space.schema)
    return [among(position, feature, [cell - 1 for cell in members(space.box(group)[position])])]
