"""Counterfactuals: the smallest change to a record that gets another answer."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import cached_property

import numpy as np

from whyso.explain.search.base import STEPS, Goal
from whyso.explain.search.costs import ChangeCosts, Changes
from whyso.explain.search.derived import InputProber, coupled_inputs
from whyso.explain.search.exact import search_of, sum_search_of, usual_steps, with_other_categories
from whyso.explain.search.policy import PolicyProber, least_change, with_categories_listed
from whyso.explain.search.probing import Prober, changed_rows, trial_budget
from whyso.models.base import PYTHON_STEP, Answers, Model
from whyso.models.policy.model import Policy, PolicyAnswers
from whyso.models.rules.model import RuleList
from whyso.models.tree.model import Tree
from whyso.rulelang.regions import Budget, OutOfBudget, written
from whyso.schema import Batch, Json


def search_work(model: Model, batch: Batch) -> float:
    """The work units of one search for each record. An exact search is counted at its usual length."""
    probing = len(batch) * trial_budget(model)[1] if coupled_inputs(model) else 0
    return probing + _own_search_work(model, batch)


def _own_search_work(model: Model, batch: Batch) -> float:
    if (sums := sum_search_of(model)) and sums.measurable:
        rivals = len(model.schema.target.classes) - 1
        steps = rivals * (2_000 + 5 * model.size + 20 * len(model.used) ** 2)
        return len(batch) * (3 * PYTHON_STEP * min(steps, STEPS) + (rivals > 1) * trial_budget(model)[1])
    if not isinstance(model, Tree | RuleList):
        return len(batch) * trial_budget(model)[1]
    blended = int(np.isnan(batch.rows).any(axis=1).sum()) if isinstance(model, Tree) else 0
    steps = usual_steps(model)
    return 3 * PYTHON_STEP * ((len(batch) - blended) * min(steps, STEPS) + blended * min(30 * steps, STEPS))


def counterfactuals(model: Model, answers: Answers, to: int | None, fixed: Collection[int]) -> Iterator[Json]:
    """One for each row."""
    finder = CounterfactualFinder(model, to, fixed)
    for row, label in enumerate(answers.predictions.tolist()):
        if isinstance(model, Policy):
            policy, values = with_categories_listed(model, answers.batch, row)
            yield _PolicyFinder(policy, to, fixed).find(values, label)
        else:
            yield finder.find(answers.batch.rows[row].tolist(), label)


class CounterfactualFinder:
    """`to` is the wanted class, or None for any other. Features that the model marks as fixed stay so too."""

    def __init__(self, model: Model, to: int | None, fixed: Collection[int]) -> None:
        self._model = model
        self._to = to
        features = model.schema.features
        self._fixed = {*fixed, *(position for position in model.used_inputs if features[position].fixed)}
        self._coupled = coupled_inputs(model)
        # An exact search takes features to be independent, so it may move only those that are.
        self._pinned = {*self._fixed, *self._coupled, *(own.feature for own in model.derivations)}

    def find(self, values: Sequence[float], label: int) -> Json:
        """For an encoded record, with its derived features, and its answer."""
        schema = self._model.schema
        changes, optimal = self._search(values, label)
        if changes is None:
            return {"changes": None, "prediction": None, "optimal": optimal}
        prediction = self._model.predict(changed_rows(values, [changes])).item()
        if label != self._to and prediction not in self._goal(label).wanted:
            # Only rounding can do this, where a changed record lies exactly on the boundary.
            return {"changes": None, "prediction": None, "optimal": False}
        features = ((schema.features[position], changes[position]) for position in sorted(changes))
        return {
            "changes": {feature.name: written(feature, value) for feature, value in features},
            "prediction": schema.target.classes[prediction],
            "optimal": optimal,
        }

    def _goal(self, label: int) -> Goal:
        if self._to is None:
            return Goal.any_other(label, len(self._model.schema.target.classes))
        return Goal(label, frozenset([self._to]))

    def _search(self, values: Sequence[float], label: int) -> tuple[Changes | None, bool]:
        """The best changes found, and whether it is proved that there are none better."""
        if label == self._to:
            return {}, bool(search_of(self._model) or sum_search_of(self._model))
        goal = self._goal(label)
        exact = self._exact(values, goal)
        if exact and self._coupled <= self._fixed:
            return exact
        if not self._model.derivations:
            return self._prober.search(values, goal, self._fixed), False
        known = [exact[0]] if exact and exact[0] else []
        return self._input_prober.search(values, goal, self._fixed, known), False

    def _exact(self, values: Sequence[float], goal: Goal) -> tuple[Changes | None, bool] | None:
        """None where there is no exact search, or it does not finish."""
        model, seen = with_other_categories(self._model, values)
        search, sums = search_of(model), sum_search_of(model)
        if sums and sums.is_exact_for(values):
            changes, optimal = sums.cheapest(values, self._pinned, goal, Budget(STEPS))
            if changes is None or self._model.predict(changed_rows(values, [changes])).item() in goal.wanted:
                return changes, optimal
        if search:
            costs = ChangeCosts(search.domains, seen, self._pinned)
            with suppress(OutOfBudget):
                region = search.cheapest(costs, goal, Budget(STEPS))
                return None if region is None else costs.changes(region), True
        return None

    @cached_property
    def _prober(self) -> Prober:
        return Prober(self._model)

    @cached_property
    def _input_prober(self) -> InputProber:
        return InputProber(self._model)


class _PolicyFinder(CounterfactualFinder):
    def _search(self, values: Sequence[float], label: int) -> tuple[Changes | None, bool]:
        if label == self._to:
            return {}, True
        own, goal = self._model.answer(np.array([values])), self._goal(label)
        assert isinstance(own, PolicyAnswers)
        prober = PolicyProber(own)
        with suppress(OutOfBudget):
            if (least := least_change(own, self._fixed, goal)) is None:
                return None, True
            answers, allowed = prober.answer(values, [least])
            if allowed.item() and answers.predictions.item() in goal.wanted:
                return least, True
        return prober.search(values, goal, self._fixed), False
