"""Sufficient reasons of a model whose scores are exact sums.

Without its conditions a feature may take its worst value, which costs part of the answer's lead over each
other class. Conditions are dropped, the cheapest first, for as long as the leads can pay.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from whyso.explain.search.sums import SumSearch
from whyso.explain.search.terms import Steps, Term
from whyso.models.additive.model import LARGEST_NUMBER
from whyso.models.conditions import Condition, among, listing
from whyso.schema import OTHER, Floats

# Of a lead, this share is held back: a huge number would otherwise seem to pay for its own loss.
_ROUNDING = 1e-14


class _Kept(NamedTuple):
    """A condition that costs nothing. `loss` is the most that a known value which fails it would cost."""

    condition: Condition
    loss: Floats


def sum_reason(search: SumSearch, values: Sequence[float], label: int) -> list[Condition]:
    """For an encoded record and its answer."""
    spare = np.maximum(search.spare(values, label), 0) * (1 - _ROUNDING)
    spare[label] = math.inf
    features = [_Feature(position, term, values[position], label) for position, term in search.terms.items()]
    features.sort(key=lambda own: float((own.loss / (spare + 1e-9)).max()))
    needed = []
    for own in features:
        if (own.loss <= spare).all():
            spare = spare - own.loss
        else:
            needed.append(own)
    reason: list[Condition] = []
    for own in needed:
        # One of two bounds may be needless too. The other still rules out a null.
        cheap = [kept for kept in own.kept if len(own.kept) > 1 and (kept.loss <= spare).all()][:1]
        spare = spare - sum(kept.loss for kept in cheap)
        reason += [kept.condition for kept in own.kept if not any(kept is other for other in cheap)]
    return sorted(reason, key=lambda condition: condition.feature)


class _Feature:
    """`kept` admits the record's value, and those around it that are as good. Dropping it costs `loss`."""

    def __init__(self, position: int, term: Term, value: float, label: int) -> None:
        self._position, self._own, self._label = position, term.at(value), label
        if math.isnan(value):
            known = term.scores[term.possible] if isinstance(term, Steps) else self._ends(term)
            self.kept = [_Kept(Condition(position, "is missing"), self._loss(known))]
        elif not isinstance(term, Steps):
            self.kept = self._of_slope(term, value)
        elif value == OTHER:
            self.kept = self._of_other(term)
        else:
            self.kept = self._of_bins(term, value) if term.feature.numeric else self._of_categories(term)
        if_null = self._loss(np.array([self._own if term.feature.required else term.if_null]))
        self.loss: Floats = np.max([if_null, *(kept.loss for kept in self.kept)], axis=0)
        self.kept = self.kept or [_Kept(Condition(position, "is not missing"), if_null)]

    def _losses(self, scores: Floats) -> Floats:
        """[value, class]: how much each of these scores would take from the lead."""
        gained = scores - self._own
        losses: Floats = gained - gained[:, [self._label]]
        return losses

    def _loss(self, scores: Floats) -> Floats:
        loss: Floats = self._losses(scores).max(axis=0, initial=0)
        return loss

    def _ends(self, term: Term) -> Floats:
        ends = np.clip(term.feature.bounds, -LARGEST_NUMBER, LARGEST_NUMBER).tolist()
        return np.array([term.at(end) for end in ends])

    def _of_slope(self, term: Term, value: float) -> list[_Kept]:
        ends = self._ends(term)
        sides = [
            _Kept(Condition(self._position, ">=", (value,)), self._loss(ends[:1])),
            _Kept(Condition(self._position, "<=", (value,)), self._loss(ends[1:])),
        ]
        return [side for side in sides if side.loss.any()]

    def _worse(self, term: Steps) -> list[int]:
        losses = self._losses(term.scores).max(axis=1).tolist()
        return [place for place in term.possible if losses[place] > 0]

    def _of_bins(self, term: Steps, value: float) -> list[_Kept]:
        own, worse, sides = term.bin_of(value), self._worse(term), []
        if below := [place for place in worse if place < own]:
            sides.append((Condition(self._position, ">", (term.cuts[below[-1]],)), below))
        if above := [place for place in worse if place > own]:
            sides.append((Condition(self._position, "<=", (term.cuts[above[0] - 1],)), above))
        return [_Kept(condition, self._loss(term.scores[bins])) for condition, bins in sides]

    def _of_other(self, term: Steps) -> list[_Kept]:
        if not (worse := self._worse(term)):
            return []
        codes = sorted(code for place in worse for code in term.groups[place])
        return [_Kept(listing(self._position, codes, excluded=True), self._loss(term.scores[worse]))]

    def _of_categories(self, term: Steps) -> list[_Kept]:
        if not (worse := self._worse(term)):
            return []
        codes = set(range(term.feature.code_count)).difference(*(term.groups[place] for place in worse))
        return [_Kept(among(self._position, term.feature, codes), self._loss(term.scores[worse]))]
