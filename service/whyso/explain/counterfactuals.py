"""Counterfactuals: the smallest change to a record that gets another answer."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cached_property

import numpy as np

from whyso.explain.search.base import STEPS, Goal
from whyso.explain.search.costs import ChangeCosts, Changes
from whyso.explain.search.exact import search_of, sum_search_of, usual_steps
from whyso.explain.search.probing import Prober, changed_rows, trial_budget
from whyso.models.base import PYTHON_STEP, Model
from whyso.models.rules.model import RuleList
from whyso.models.tree.model import Tree
from whyso.rulelang.regions import Budget, OutOfBudget, written
from whyso.schema import Batch, Json


def search_work(model: Model, batch: Batch) -> float:
    """The work units of one search for each record. An exact search is counted at its usual length."""
    if (sums := sum_search_of(model)) and sums.measurable:
        rivals = len(model.schema.target.classes) - 1
        steps = rivals * (2_000 + 5 * model.size + 20 * len(model.used) ** 2)
        return len(batch) * (3 * PYTHON_STEP * min(steps, STEPS) + (rivals > 1) * trial_budget(model)[1])
    if not isinstance(model, Tree | RuleList):
        return len(batch) * trial_budget(model)[1]
    blended = int(np.isnan(batch.rows).any(axis=1).sum()) if isinstance(model, Tree) else 0
    steps = usual_steps(model)
    return 3 * PYTHON_STEP * ((len(batch) - blended) * min(steps, STEPS) + blended * min(30 * steps, STEPS))


class CounterfactualFinder:
    """`to` is the wanted class, or None for any other. Features that the model marks as fixed stay so too."""

    def __init__(self, model: Model, to: int | None, fixed: Collection[int]) -> None:
        self._model = model
        self._to = to
        features = model.schema.features
        self._fixed = {*fixed, *(position for position in model.used_inputs if features[position].fixed)}

    def find(self, values: Sequence[float], label: int) -> Json:
        """For an encoded record and its answer."""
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
        search, goal = search_of(self._model), self._goal(label)
        sums = sum_search_of(self._model)
        if label == self._to:
            return {}, bool(search or sums)
        if sums and sums.is_exact_for(values):
            changes, optimal = sums.cheapest(values, self._fixed, goal, Budget(STEPS))
            if changes is None or self._model.predict(changed_rows(values, [changes])).item() in goal.wanted:
                return changes, optimal
        if search:
            costs = ChangeCosts(search.domains, values, self._fixed)
            with suppress(OutOfBudget):
                region = search.cheapest(costs, goal, Budget(STEPS))
                return None if region is None else costs.changes(region), True
        return self._prober.search(values, goal, self._fixed), False

    @cached_property
    def _prober(self) -> Prober:
        return Prober(self._model)
