"""An exactly additive model as one function per feature, which is all that its searches need of it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from whyso.explain.search.costs import Domain, NumericDomain
from whyso.explain.search.menus import Menu, Option, Ramp, Shortlist
from whyso.models.base import Model
from whyso.models.bayes.model import Bayes
from whyso.models.linear.model import Linear
from whyso.models.scorecard.model import Scorecard
from whyso.rulelang.axes import CategoricalAxis, Cells, NumericAxis
from whyso.schema import OTHER, Feature, Floats


class Term(ABC):
    """What one feature adds to each class's score."""

    feature: Feature
    if_null: Floats

    @abstractmethod
    def at(self, value: float) -> Floats: ...

    @abstractmethod
    def menu(self, value: float, wanted: int, current: int) -> Menu:
        """The allowed changes of a value that gain most for the wanted class at each distance."""


class Steps(Term):
    """Constant within each bin. `scores` is [bin, class], and has one more row, for null.

    A number's bins end at its `cuts`, and a category's are its `groups` of codes.
    """

    def __init__(
        self,
        feature: Feature,
        scores: Floats,
        cuts: Sequence[float] = (),
        groups: Sequence[Sequence[int]] = (),
        if_other: Floats | None = None,
    ) -> None:
        self._if_other = if_other
        self.feature, self.scores, self.if_null, self.cuts = feature, scores[:-1], scores[-1], tuple(cuts)
        self.groups = groups or [(code,) for code in range(feature.code_count)]
        self._bin_of_code = {code: place for place, group in enumerate(self.groups) for code in group}

    def bin_of(self, value: float) -> int:
        """For a known value."""
        return (
            int(np.searchsorted(self.cuts, value)) if self.feature.numeric else self._bin_of_code[int(value)]
        )

    def at(self, value: float) -> Floats:
        if value == OTHER:
            assert self._if_other is not None
            return self._if_other
        scores: Floats = self.if_null if math.isnan(value) else self.scores[self.bin_of(value)]
        return scores

    @cached_property
    def _domain(self) -> Domain:
        if self.feature.numeric:
            return NumericDomain(NumericAxis(self.feature, self.cuts))
        return Domain(CategoricalAxis(self.feature))

    @cached_property
    def _cells(self) -> list[Cells]:
        if self.feature.numeric:
            return [0b110 << 2 * place for place in range(len(self.scores))]
        return [sum(2 << code for code in group) for group in self.groups]

    @cached_property
    def possible(self) -> list[int]:
        """The bins that hold a value which a record can have."""
        return [place for place, cells in enumerate(self._cells) if cells & self._domain.axis.known]

    def menu(self, value: float, wanted: int, current: int) -> Menu:
        gained, allowed = self.scores - self.at(value), self._domain.cells_from(value)
        gains = (gained[:, wanted] - gained[:, current]).tolist()
        return Shortlist(
            Option(*self._domain.nearest(value, cells & allowed), gain)
            for cells, gain in zip(self._cells, gains, strict=True)
            if gain > 0 and cells & allowed
        )


class Slope(Term):
    """A weight for each unit above the centre."""

    def __init__(self, feature: Feature, center: float, weights: Floats, if_null: Floats) -> None:
        self.feature, self.if_null, self._center, self._weights = feature, if_null, center, weights

    def at(self, value: float) -> Floats:
        return self.if_null if math.isnan(value) else self._weights * (value - self._center)

    @cached_property
    def _domain(self) -> NumericDomain:
        return NumericDomain(NumericAxis(self.feature, ()))

    def menu(self, value: float, wanted: int, current: int) -> Menu:
        slope = float(self._weights[wanted] - self._weights[current])
        allowed = (None,) if math.isnan(value) else (None, "up" if slope > 0 else "down")
        if self.feature.change not in allowed:
            return Shortlist(())
        gained = self.at(self._center) - self.at(value)
        return Ramp(self._domain, value, self._center, slope, float(gained[wanted] - gained[current]))


def terms_of(model: Model) -> list[Term] | None:
    """One for each feature that the model uses, or None if it is no sum of such terms."""
    if isinstance(model, Scorecard):
        return list(_card_terms(model))
    if isinstance(model, Linear):
        return list(_linear_terms(model))
    # A normal density is neither constant nor straight, and a zero count makes a score infinite.
    if isinstance(model, Bayes) and not model.normal.any() and model.likelihoods.all() and model.priors.all():
        return list(_bayes_terms(model))
    return None


def _card_terms(card: Scorecard) -> Iterator[Term]:
    for feature, own in zip(card.one_hot.features, card.characteristics, strict=True):
        scores = np.zeros((len(own.points) + 1, 2))
        scores[:, 1 - card.positive] = *own.points, own.other_points
        yield Steps(feature, scores[:-1], own.cuts, own.groups, scores[-1])


def _linear_terms(model: Linear) -> Iterator[Term]:
    for place, (feature, columns) in enumerate(model.one_hot.runs()):
        weights = model.weights[columns]
        if feature.numeric:
            yield Slope(feature, model.center.item(place), *weights)
        else:
            yield Steps(feature, weights, if_other=model.average_terms[:, place])


def _bayes_terms(model: Bayes) -> Iterator[Term]:
    layout = zip(model.one_hot.features, model.starts, model.widths, model.edges, strict=True)
    for place, (feature, start, width, edges) in enumerate(layout):
        scores = np.log(np.vstack([model.likelihoods[start : start + width], np.ones(len(model.priors))]))
        if feature.numeric:
            yield Steps(feature, scores, edges[: width - 1].tolist())
        else:
            yield Steps(feature, scores, if_other=model.average_terms[:, place])
