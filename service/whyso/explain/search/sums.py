"""Counterfactuals of a model whose scores are exact sums: so is the lead of one class over another."""

import math
from collections.abc import Collection, Sequence

import numpy as np

from whyso.explain.search.base import Goal
from whyso.explain.search.costs import Changes
from whyso.explain.search.knapsack import cheapest_choice
from whyso.explain.search.terms import Slope, Term
from whyso.models.additive.model import AdditiveModel
from whyso.rulelang.regions import Budget
from whyso.schema import Floats
from whyso.schema.target import TIE_TOLERANCE

# Beside a term of more log-odds than this, the others are lost in rounding.
_LARGEST_TERM = 1e6


class SumSearch:
    def __init__(self, model: AdditiveModel, terms: Sequence[Term]) -> None:
        self.terms = dict(zip(model.features, terms, strict=True))
        # A number on a slope can be changed only within a training range.
        self.measurable = all(term.feature.profile for term in terms if isinstance(term, Slope))
        self._base, self._temperature, self._target = model.base, model.temperature, model.schema.target

    def is_exact_for(self, values: Sequence[float]) -> bool:
        sizes = (np.abs(term.at(values[position])).max() for position, term in self.terms.items())
        return self.measurable and all(size < _LARGEST_TERM * self._temperature for size in sizes)

    def spare(self, values: Sequence[float], label: int) -> Floats:
        """By how much a class leads each class, beyond the lead at which `Target.choose` prefers it."""
        scores = self._base + sum(term.at(values[position]) for position, term in self.terms.items())
        target = self._target
        if target.threshold is None:
            ranks = np.argsort(np.argsort(-target.priors, kind="stable"))
            log_odds = 2 * TIE_TOLERANCE * np.sign(ranks[label] - ranks)
        else:
            least = max(target.threshold - TIE_TOLERANCE, 0)
            log_odds = math.log(least / (1 - least)) if least else -math.inf
            log_odds *= 1 if label == target.positive_index else -1
        spare: Floats = scores[label] - scores - self._temperature * log_odds
        return spare

    def cheapest(
        self, values: Sequence[float], fixed: Collection[int], goal: Goal, budget: Budget
    ) -> tuple[Changes | None, bool]:
        """The best changes found that put a wanted class ahead of the current one, and whether it is proved.

        With more than two classes, a third may then be ahead of both.
        """
        free = {position: term for position, term in self.terms.items() if position not in fixed}
        needs, choices, proved = self.spare(values, goal.current), [], True
        for wanted in sorted(goal.wanted):
            menus = {at: term.menu(values[at], wanted, goal.current) for at, term in free.items()}
            choice, optimal = cheapest_choice(menus, needs.item(wanted), budget)
            choices += [choice] if choice else []
            proved &= optimal
        if not choices:
            return None, True
        best = min(choices, key=lambda choice: (len(choice), sum(own.distance for own in choice.values())))
        return {position: option.value for position, option in best.items()}, proved
