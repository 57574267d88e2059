"""Choosing among many rules for one class: the subset that describes the class in the fewest bits."""

from collections.abc import Sequence

import numpy as np

from whyso.schema.types import Floats, Mask
from whyso.training.rules.description_length import Description, exception_bits
from whyso.training.rules.training_rows import Draft

_MAX_STEPS_PER_RULE = 3


def shortest_subset(description: Description, drafts: Sequence[Draft]) -> list[Draft]:
    """Climbs from no rules and from all of them, one rule in or out at a time, and keeps the better end."""
    if not drafts:
        return []
    climb = _Climb(description, drafts)
    _, chosen = min(
        (climb.run(np.full(len(drafts), start)) for start in (False, True)), key=lambda end: end[0]
    )
    return [draft for draft, kept in zip(drafts, chosen, strict=True) if kept]


class _Climb:
    def __init__(self, description: Description, drafts: Sequence[Draft]) -> None:
        data, own = description.table.data, description.table.data.labels == description.label
        self._weights = np.column_stack([own, ~own]) * (data.weights * description.rows)[:, np.newaxis]
        self._totals = self._weights.sum(axis=0).tolist()
        self._covers = np.column_stack([description.table.covered(draft.body) for draft in drafts])
        self._rule_bits = np.array([description.rule_bits(draft.body) for draft in drafts])

    def run(self, chosen: Mask) -> tuple[float, Mask]:
        holding = self._covers[:, chosen].sum(axis=1)
        # Per rule, the weights that would come under cover with it, and those that would lose it without it.
        gained, lost = self._within_each(holding == 0), self._within_each(holding == 1)
        covered = self._weights[holding > 0].sum(axis=0)
        for _ in range(_MAX_STEPS_PER_RULE * len(chosen)):
            signs = np.where(chosen, -1, 1)
            after = covered + np.where(chosen[:, np.newaxis], -lost, gained)
            bits = signs * self._rule_bits + [self._error_bits(*counts) for counts in after.tolist()]
            if bits[rule := bits.argmin()] >= self._error_bits(*covered) - 1e-9:
                break
            moved = holding + signs[rule] * self._covers[:, rule]
            for count, tally in enumerate((gained, lost)):
                was, now = holding == count, moved == count
                tally += self._within_each(now & ~was) - self._within_each(was & ~now)
            holding, covered, chosen[rule] = moved, after[rule], not chosen[rule]
        return self._rule_bits[chosen].sum() + self._error_bits(*covered), chosen

    def _within_each(self, rows: Mask) -> Floats:
        """The weights of the class and of the others that each rule covers among these rows."""
        weights: Floats = np.einsum("ij,ik->kj", self._weights[rows], self._covers[rows])
        return weights

    def _error_bits(self, right: float, wrong: float) -> float:
        own, others = self._totals
        return exception_bits(right + wrong, own + others - right - wrong, wrong, own - right)
