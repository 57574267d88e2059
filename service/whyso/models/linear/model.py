"""One weight per number and one score per category, for each class."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from whyso.models.additive.model import LARGEST_NUMBER, ExactModel
from whyso.models.audit import require, require_field
from whyso.schema import Batch, Floats

_LARGEST_WEIGHT = 1e150


@dataclass(frozen=True, eq=False)
class Linear(ExactModel):
    """`weights` has adjacent rows for each of `features`, as `OneHot` lays them out.

    A numeric feature has two rows: its weight per unit above its `center`, then its score when null. A
    categorical one has a score per category (and one for unlisted ones, if it is open), then one for null.
    The probabilities are the softmax of the scores divided by `temperature`.
    """

    bias: Floats  # [class]
    center: Floats  # [feature]; 0 for a categorical one
    weights: Floats  # [one-hot column, class]
    temperature: float = 1.0
    margins: tuple[float, ...] = ()  # an SVM's 2/‖w‖ for each class; 0 where it found no direction

    name = "linear"
    exact = True

    def __post_init__(self) -> None:
        super().__post_init__()
        class_count = len(self.schema.target.classes)
        require_field(self, "bias", -_LARGEST_WEIGHT, _LARGEST_WEIGHT, class_count)
        require_field(self, "center", -LARGEST_NUMBER, LARGEST_NUMBER, len(self.features))
        require_field(self, "weights", -_LARGEST_WEIGHT, _LARGEST_WEIGHT, self.one_hot.count, class_count)
        require(len(self.margins) in (0, class_count), "it needs one margin per class")
        require(all(0 <= margin < np.inf for margin in self.margins), "a margin is out of range")

    @property
    def size(self) -> int:
        return int(np.count_nonzero(self.weights)) + len(self.bias)

    @property
    def base(self) -> Floats:
        return self.bias

    @cached_property
    def _by_class(self) -> Floats:
        return np.ascontiguousarray(self.weights.T)

    def terms(self, values: Floats) -> Floats:
        terms: Floats = self._by_class.take(self.one_hot.locate(values), axis=1)
        terms *= self.one_hot.amounts(values, self.center)
        return terms

    def work(self, batch: Batch) -> float:
        return len(batch) * (len(self.features) + 4) * (len(self.bias) + 3)
