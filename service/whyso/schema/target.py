"""What a model predicts, and how probabilities become a label."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from whyso.errors import InvalidInput, listed, shown
from whyso.schema.numbers import number_text
from whyso.schema.types import Floats, Ints, Mask
from whyso.schema.vocabulary import Vocabulary
from whyso.text import quoted

# Wide enough that the order of a sum cannot decide a label.
TIE_TOLERANCE = 1e-12


@dataclass(frozen=True)
class Target:
    """Sorted classes with their weighted training counts. A numeric target has neither.

    `positive` is the class whose risk is ranked. It is set only if it was given, or the model depends on it.
    """

    name: str | None
    classes: tuple[str, ...] = ()
    counts: tuple[float, ...] = ()
    positive: str | None = None
    threshold: float | None = None

    def __post_init__(self) -> None:
        if list(self.classes) != sorted(set(self.classes)):
            raise InvalidInput("The classes must be distinct and sorted.")
        if len(self.counts) != len(self.classes) or not all(0 <= count < 1e300 for count in self.counts):
            raise InvalidInput("Each class needs a finite count that is not negative.")
        if self.positive is not None and self.positive not in self.classes:
            among = "a class: the target is a number" if self.numeric else f"one of {listed(self.classes)}"
            raise InvalidInput(f"The positive class {shown(self.positive)} is not {among}.")
        if self.threshold is not None:
            self._check_threshold(self.threshold)

    def _check_threshold(self, threshold: float) -> None:
        if len(self.classes) != 2:
            raise InvalidInput(f"A threshold needs two classes, and the target has {len(self.classes)}.")
        if self.positive is None:
            cause = "neither is the rarer" if any(self.counts) else "the model has no class counts"
            raise InvalidInput(f"A threshold needs a positive class, and {cause}; {self.ask_for_positive}.")
        if not 0 < threshold < 1:
            raise InvalidInput(f"The threshold must lie between 0 and 1, not at {threshold}.")

    def with_positive(self, positive: str | None, threshold: float | None = None) -> "Target":
        """Finds the class however it is spelled. A threshold alone is for the rarer class."""
        place = None if positive is None else Vocabulary(self.classes).find_written(positive)
        if positive is None and threshold is not None:
            place = self.positive_index
        return replace(self, positive=positive if place is None else self.classes[place], threshold=threshold)

    @property
    def positive_index(self) -> int | None:
        """The position of the given positive class, or else of the rarer of two. None if they tie."""
        if self.positive is not None:
            return self.classes.index(self.positive)
        if len(self.classes) != 2 or math.isclose(*self.counts):
            return None
        return self.counts.index(min(self.counts))

    @property
    def ask_for_positive(self) -> str:
        return f"name one of {listed(self.classes)} with --positive (in Python, positive=)"

    @property
    def numeric(self) -> bool:
        return not self.classes

    @cached_property
    def priors(self) -> Floats:
        counts = np.array(self.counts) if any(self.counts) else np.ones(len(self.classes))
        return counts / float(counts.sum())

    @cached_property
    def _commonest_first(self) -> Ints:
        return np.argsort(-self.priors, kind="stable")

    @property
    def decision_rule(self) -> str:
        """What `choose` does, as a sentence."""
        if self.positive is None or self.threshold is None:
            return "The most probable class wins."
        return f"The answer is {quoted(self.positive)} from probability {number_text(self.threshold)} up."

    def smooth(self, counts: Floats) -> Floats:
        """Class counts (on the last axis) as probabilities, with one more row shared out by the priors."""
        probabilities: Floats = (counts + self.priors) / (counts.sum(axis=-1, keepdims=True) + 1)
        return probabilities

    def choose(self, probabilities: Floats) -> tuple[Ints, Mask]:
        """Each row's class, and whether it won only by being the commoner, or the first."""
        if self.positive is not None and self.threshold is not None:
            positive = self.classes.index(self.positive)
            reached = probabilities[:, positive] >= self.threshold - TIE_TOLERANCE
            return np.where(reached, positive, 1 - positive), np.zeros(len(reached), dtype=bool)
        ranked = probabilities[:, self._commonest_first]
        likeliest = ranked >= ranked.max(axis=1, keepdims=True) - TIE_TOLERANCE
        return self._commonest_first[likeliest.argmax(axis=1)], likeliest.sum(axis=1) > 1
