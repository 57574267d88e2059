"""Searches a policy: exactly as far as its rules test inputs, and by probing through its LETs and models."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from whyso.explain.search.base import STEPS, Goal
from whyso.explain.search.costs import ChangeCosts, Changes
from whyso.explain.search.derived import InputProber, cuts_of, may_become
from whyso.explain.search.exact import search_of
from whyso.models.base import Answers, Model
from whyso.models.conditions import LOWER_BOUNDS, UPPER_BOUNDS, Condition
from whyso.models.policy.model import Policy, PolicyAnswers
from whyso.rulelang.axes import MISSING
from whyso.rulelang.inheritance import with_values
from whyso.rulelang.regions import Budget, written
from whyso.schema import Batch, Floats, Mask


def with_categories_listed(policy: Policy, batch: Batch, row: int) -> tuple[Policy, list[float]]:
    """A policy and a record with the same answer, in which every category has a code.

    Trials are rows of codes, and comparisons go by text. A column that takes any category may also take that
    of the column with which it is compared.
    """
    features, values = list(policy.schema.features), batch.rows[row].tolist()
    for position in policy.used_inputs:
        feature = features[position]
        if feature.open or (row, position) in batch.unlisted:
            sources = [position, *(policy.partners.get(position, ()) if feature.open else ())]
            texts = [batch.observed(row, source) for source in sources]
            if feature.open:
                texts.append(written(feature, len(feature.values)))
            new = [str(own) for own in texts if own is not None and feature.vocabulary.find(own) is None]
            listable = [text for text in new if text not in feature.sentinels]
            features[position] = feature = replace(with_values(feature, listable), open=False)
            if (row, position) in batch.unlisted:
                values[position] = feature.vocabulary.exact[batch.unlisted[row, position]]
    if features == list(policy.schema.features):
        return policy, values
    return replace(policy, schema=replace(policy.schema, features=tuple(features))), values


def least_change(answers: PolicyAnswers, fixed: Collection[int], goal: Goal) -> Changes | None:
    """For one record: the cheapest change that the rules ask for, if what is computed could move freely.

    No smaller change meets the goal, and this one may not. May raise OutOfBudget.
    """
    policy, search = answers.model, search_of(answers.plain.model)
    assert search
    inputs = len(policy.schema.inputs)
    movable = set(range(inputs)).difference(fixed)
    computed = [(own.feature, own.sources) for own in policy.derivations]
    for position, sources in [
        *computed,
        *((at, (c.feature, c.other)) for at, c in policy.comparisons.items()),
    ]:
        if not movable.isdisjoint(sources):
            movable.add(position)
    costs = ChangeCosts(search.domains, answers.plain.batch.rows[0].tolist(), search.domains.keys() - movable)
    for position in movable.intersection(search.domains):
        if position >= inputs or policy.schema.features[position].is_date:
            costs.own[position] = costs.reach[position] = search.space.axes[position].known | MISSING
    region = search.cheapest(costs, goal, Budget(STEPS))
    return None if region is None else costs.changes(region)


class PolicyProber(InputProber):
    """For the one record that `own` answers."""

    def __init__(self, own: PolicyAnswers) -> None:
        super().__init__(own.model)
        self._own, self._policy = own, own.model

    def answer(self, values: Sequence[float], trials: Sequence[Changes]) -> tuple[Answers, Mask]:
        with np.errstate(all="ignore"):  # A model may overflow on a trial that is then not allowed.
            answers, allowed = super().answer(values, trials)
        for before, after, model in _held(self._own, answers):
            for position in model.encoder.computed:
                feature, column = model.schema.features[position], after.rows[:, position]
                value = before.rows.item(0, position)
                allowed &= may_become(feature, value, column, in_use=position in model.used)
                allowed &= ~(np.abs(column) > model.largest_number)
        return answers, allowed

    @cached_property
    def cuts(self) -> dict[int, list[float]]:
        """Those of its rules and its models, and the values with which columns are compared."""
        schema, values = self._policy.schema, self._own.batch.rows[0]
        cuts = cuts_of(self._policy.rule_list)
        for held in self._policy.models:
            for position, own in cuts_of(held.model).items():
                if position < len(held.model.schema.inputs):
                    source = schema.positions[held.model.schema.features[position].name]
                    cuts[source] = [*cuts.get(source, ()), *own]
        for position, partners in self._policy.partners.items():
            if schema.features[position].numeric:
                compared = values[partners]
                cuts[position] = [*cuts.get(position, ()), *compared[~np.isnan(compared)].tolist()]
        return cuts

    def margins(self, answers: Answers, wanted: Mask) -> Floats:
        """By the tests that stand between a trial and the nearest wanted rule, and how near each is."""
        assert isinstance(answers, PolicyAnswers)
        rows, start = answers.plain.batch.rows, self._own.plain.batch.rows[0]
        blocked, nearest = np.zeros(len(rows)), np.full(len(rows), np.inf)
        for rule in answers.plain.model.rules:
            holding = np.array([own.mask(rows) for own in rule.conditions], dtype=bool).reshape(-1, len(rows))
            efforts = np.array([_effort(own, rows, start) for own in rule.conditions]).reshape(-1, len(rows))
            if wanted[rule.label]:
                nearest = np.minimum(nearest, blocked + (efforts * ~holding).sum(axis=0))
            elif rule.conditions:
                blocked += efforts.min(axis=0) * holding.all(axis=0)
        return -nearest


def _effort(condition: Condition, rows: Floats, start: Floats) -> Floats:
    """From 1 to 2: what it takes to turn a test, by the distance to its bound beside the record's own."""
    if condition.op not in LOWER_BOUNDS + UPPER_BOUNDS:
        return np.full(len(rows), 2.0)
    bound = condition.values[0] / 2  # Halves, since the difference of two finite numbers can overflow.
    distances, own = np.abs(rows[:, condition.feature] / 2 - bound), abs(start[condition.feature] / 2 - bound)
    efforts: Floats = 1 + np.arctan2(distances, own if own > 0 else 1) / (np.pi / 2)
    return np.nan_to_num(efforts, nan=2.0)


def _held(before: Answers, after: Answers) -> Iterator[tuple[Batch, Batch, Model]]:
    """Each model in a policy, at any depth, with the two batches that it was given."""
    if isinstance(before, PolicyAnswers) and isinstance(after, PolicyAnswers):
        for first, second, held in zip(before.held, after.held, before.model.models, strict=True):
            yield first.batch, second.batch, held.model
            yield from _held(first, second)
