"""A model's answers beside the true labels: all that scores and validation figures are computed from."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from whyso.evaluation.intervals import Estimate, mean_estimate
from whyso.evaluation.ranking import Ranking
from whyso.evaluation.scores import class_scores, log_losses, mean, mean_auc, number_scores, ratio
from whyso.schema import Floats, Ints, Mask
from whyso.store.card import Scores


class Grouping(NamedTuple):
    """`codes` has each row's place among the `values`, or -1 for null."""

    column: str
    values: Sequence[str]
    codes: Ints


@dataclass(frozen=True, eq=False)
class ScoredRows:
    """`truth` has places among the `classes`, and `predictions` among the `answers`; or both have numbers.

    The classes usually start with the answers, and go on with any labels that the model never saw.
    `probabilities` has a column for each class. A weight is positive.
    """

    classes: tuple[str, ...]
    answers: tuple[str, ...]
    truth: NDArray[Any]
    predictions: NDArray[Any]
    probabilities: Floats | None
    weights: Floats | None = None
    groups: tuple[Grouping, ...] = ()

    def __len__(self) -> int:
        return len(self.truth)

    @property
    def answers_are_labels(self) -> bool:
        """Not so for a policy, whose outcomes are neither right nor wrong."""
        return self.classes[: len(self.answers)] == self.answers

    def take(self, rows: Ints) -> "ScoredRows":
        return replace(
            self,
            truth=self.truth[rows],
            predictions=self.predictions[rows],
            probabilities=None if self.probabilities is None else self.probabilities[rows],
            weights=None if self.weights is None else self.weights[rows],
            groups=(),
        )

    def share(self, rows: Mask, among: Mask | None = None) -> float | None:
        """By weight. None among no rows."""
        among = np.ones(len(self), dtype=bool) if among is None else among
        if self.weights is None:
            return ratio(int((rows & among).sum()), int(among.sum()))
        return ratio(self.weights[rows & among].sum(), self.weights[among].sum())

    def flagged(self, positive: int, adverse: int | None) -> Mask | None:
        """The rows answered positive. For a policy, they are those with the adverse outcome."""
        answer = positive if self.answers_are_labels else adverse
        return None if answer is None else self.predictions == answer

    def ranking(self, positive: int) -> Ranking | None:
        if self.probabilities is None:
            return None
        return Ranking(self.probabilities[:, positive], self.truth == positive, self.weights)

    def mean_auc(self) -> float | None:
        return None if self.probabilities is None else mean_auc(self.truth, self.probabilities, self.weights)

    def scores(self) -> Scores:
        if not self.classes:
            return number_scores(self.truth, self.predictions, self.weights)
        if self.answers_are_labels:
            return class_scores(self.classes, self.truth, self.predictions, self.probabilities, self.weights)
        if self.probabilities is None:
            return Scores(len(self))
        log_loss = mean(log_losses(self.truth, self.probabilities), self.weights)
        return Scores(len(self), auc=self.mean_auc(), log_loss=log_loss)

    def estimates(self, ranking: Ranking | None = None) -> dict[str, Estimate]:
        """The scores that apply and have a variance, by name. A `ranking` at hand may save a sort."""
        if not self.classes:
            errors = self.truth - self.predictions
            squared = mean_estimate(errors**2, self.weights)
            root = math.sqrt(squared.value)
            rmse = Estimate(root, squared.influence / (2 * root or 1))
            return {"rmse": rmse, "mae": mean_estimate(np.abs(errors), self.weights)}
        found = {}
        if self.probabilities is not None:
            if auc := self._auc_estimate(ranking):
                found["auc"] = auc
            found["log_loss"] = mean_estimate(log_losses(self.truth, self.probabilities), self.weights)
        if self.answers_are_labels:
            found["accuracy"] = mean_estimate(1.0 * (self.truth == self.predictions), self.weights)
        return found

    def _auc_estimate(self, at_hand: Ranking | None) -> Estimate | None:
        """The mean over the classes present, each against the rest. Of two, either one's is the other's."""
        if len(present := np.flatnonzero(np.bincount(self.truth)).tolist()) < 2:
            return None
        if len(self.classes) == 2 and (ranking := at_hand or self.ranking(1)):
            return ranking.auc_estimate
        value, influence = 0.0, np.zeros(len(self))
        for own in filter(None, map(self.ranking, present)):
            value, influence = value + own.auc_estimate.value, influence + own.auc_estimate.influence
        return Estimate(value / len(present), influence / len(present))
