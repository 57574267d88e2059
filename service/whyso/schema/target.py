"""What a model predicts, and how probabilities become a label."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from whyso.errors import InvalidInput, listed, shown
from whyso.schema.numbers import number_text
from whyso.schema.types import Floats, Ints, Mask
from whyso.text import quoted

# Wide enough that the order of a sum cannot decide a label.
TIE_TOLERANCE = 1e-12


@dataclass(frozen=True)
class Target:
    """Sorted classes with their weighted training counts. A numeric target has neither."""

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
        if self.positive is not None or self.threshold is not None:
            self._check_threshold()

    def _check_threshold(self) -> None:
        if self.positive is None or self.threshold is None:
            raise InvalidInput("A positive class and a threshold go together: give both.")
        if len(self.classes) != 2:
            raise InvalidInput(f"A threshold needs two classes, and the target has {len(self.classes)}.")
        if self.positive not in self.classes:
            raise InvalidInput(
                f"The positive class {shown(self.positive)} is not one of {listed(self.classes)}."
            )
        if not 0 < self.threshold < 1:
            raise InvalidInput(f"The threshold must lie between 0 and 1, not at {self.threshold}.")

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
