"""Records as points, for the kinds whose scores are not sums: kernel SVMs and networks.

The origin is the typical record. Its scores are the base, and integrated gradients (Sundararajan, Taly and
Yan, 2017) split the change from there to the record into a contribution per feature.
"""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from whyso.models.additive.model import LARGEST_NUMBER, AdditiveModel, Contributions
from whyso.models.additive.one_hot import OneHot
from whyso.models.audit import require, require_field
from whyso.schema import OTHER, Floats, Ints

# No coordinate goes further, so that no kernel or layer overflows.
FARTHEST = 1e9


class Embedding:
    """Each one-hot column with a gain is an axis. A value lies its amount times the gain along its axis, less
    `usual`, the category's share of the training rows. A value whose column has no gain stays at the origin,
    and so does `OTHER`.
    """

    def __init__(self, one_hot: OneHot, center: Floats, gains: Floats, usual: Floats) -> None:
        self.one_hot, self.center, self.gains, self.usual = one_hot, center, gains, usual
        self.axes = np.flatnonzero(gains)
        self.owners = one_hot.owners[self.axes]
        self._firsts = self.owners.searchsorted(np.arange(len(center)))

    def steps(self, values: Floats) -> tuple[Ints, Floats]:
        """Each value's one-hot column and its scaled amount, both as [feature, row]."""
        located = self.one_hot.locate(values)
        amounts = self.one_hot.amounts(values, self.center)
        amounts *= self.gains.take(located)
        return located, amounts

    def points(self, values: Floats) -> Floats:
        """[axis, row]"""
        located, amounts = self.steps(values)
        points: Floats = amounts.clip(-FARTHEST, FARTHEST).take(self.owners, axis=0)
        points *= (located.take(self.owners, axis=0) == self.axes[:, None]) - self.usual[self.axes, None]
        if (other := values == OTHER).any():
            points[other.take(self.owners, axis=0)] = 0
        return points

    def by_feature(self, by_axis: Floats) -> Floats:
        return np.add.reduceat(by_axis, self._firsts, axis=0)


@dataclass(frozen=True, eq=False)
class NonlinearModel(AdditiveModel):
    """The fields are those of `Embedding`."""

    center: Floats  # [feature]
    gains: Floats  # [one-hot column]
    usual: Floats  # [one-hot column]

    exact = False

    def __post_init__(self) -> None:
        super().__post_init__()
        require_field(self, "center", -LARGEST_NUMBER, LARGEST_NUMBER, len(self.features))
        require_field(self, "gains", 0, LARGEST_NUMBER, self.one_hot.count)
        require_field(self, "usual", 0, 1, self.one_hot.count)
        require(0 < len(set(self.embedding.owners.tolist())) == len(self.features), "a feature has no axis")

    @cached_property
    def embedding(self) -> Embedding:
        return Embedding(self.one_hot, self.center, self.gains, self.usual)

    @abstractmethod
    def at(self, points: Floats) -> "IntegratedGradients":
        """Scores one block, given as [axis, row]."""

    def contributions(self, values: Floats) -> "IntegratedGradients":
        return self.at(self.embedding.points(values))


class IntegratedGradients(Contributions):
    def __init__(self, embedding: Embedding, points: Floats) -> None:
        self._embedding, self._points = embedding, points

    @abstractmethod
    def mean_gradient(self, class_weights: Floats) -> Floats:
        """[axis, sum]: the mean gradient, along the path, of a weighted sum of the scores.

        `class_weights` is [class, sum], with one sum per row, or any number for a block of one row.
        """

    def _shares(self, class_weights: Floats) -> Floats:
        return self._embedding.by_feature(self._points * self.mean_gradient(class_weights))

    def margins(self, winners: Ints, runners_up: Ints) -> Floats:
        classes = np.arange(len(self.scores))[:, None]
        return self._shares((classes == winners).astype(np.float64) - (classes == runners_up))

    def terms(self) -> Floats:
        return self._shares(np.eye(len(self.scores))).T
