"""A model's answers beside the true labels: all that scores and validation figures are computed from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from numpy.typing import NDArray

from whyso.evaluation.scores import class_scores, number_scores
from whyso.schema import Floats, Ints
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
    `probabilities` has a column for each of the first classes. A weight is positive.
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

    def scores(self) -> Scores:
        if not self.classes:
            return number_scores(self.truth, self.predictions, self.weights)
        if not self.answers_are_labels:
            return Scores(len(self))
        return class_scores(self.classes, self.truth, self.predictions, self.probabilities, self.weights)
