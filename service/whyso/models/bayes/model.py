"""Naive Bayes: a class's score is the log of its prior times the likelihood of each value."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from whyso.models.additive.model import LARGEST_NUMBER, ExactModel, softmax
from whyso.models.audit import require, require_field, require_probabilities, require_within
from whyso.schema import Batch, Floats, Ints, Mask

MAX_EDGES = 63
MIN_DEVIATION = 1e-200
# Squared and summed over every feature, this many deviations still fit in a float.
_FARTHEST = 1e150


@dataclass(frozen=True, eq=False)
class Bayes(ExactModel):
    """`likelihoods` has adjacent rows for each of `features`: one per category, or one per bin.

    A feature's row of `edges` is padded with `LARGEST_NUMBER`; bin i is (edges[i - 1], edges[i]]. A
    numeric feature without edges has none, but a normal density: the next row of `means` and `deviations`.
    """

    priors: Floats  # [class]
    likelihoods: Floats  # [category or bin, class]
    edges: Floats  # [feature, edge]
    means: Floats  # [normal feature, class]
    deviations: Floats  # [normal feature, class]
    temperature: float = 1.0
    offsets: tuple[float, ...] = ()  # per class, what calibration adds to the log of its prior

    name = "bayes"
    exact = True

    def __post_init__(self) -> None:
        super().__post_init__()
        class_count = len(self.schema.target.classes)
        require_field(self, "priors", 0, 1, class_count)
        require_probabilities("priors", self.priors)
        require(len(self.offsets) in (0, class_count), "it needs one offset per class")
        require_within("offsets", np.array(self.offsets), -LARGEST_NUMBER, LARGEST_NUMBER)
        require_field(self, "edges", -LARGEST_NUMBER, LARGEST_NUMBER, len(self.features), None)
        require(self.edges.shape[1] <= MAX_EDGES, "a feature has too many bins")
        require((np.diff(self.edges) >= 0).all(), "its bins are out of order")
        require(self.one_hot.numeric[self._binned].all(), "a categorical feature has bins")
        require_field(self, "likelihoods", 0, 1, int(self.widths.sum()), class_count)
        shape = int(self.normal.sum()), class_count
        require_field(self, "means", -LARGEST_NUMBER, LARGEST_NUMBER, *shape)
        require_field(self, "deviations", MIN_DEVIATION, 10 * LARGEST_NUMBER, *shape)

    @property
    def size(self) -> int:
        return self.priors.size + self.likelihoods.size + self.means.size + self.deviations.size

    @cached_property
    def _binned(self) -> Mask:
        return np.asarray((self.edges < LARGEST_NUMBER).any(axis=1))

    @cached_property
    def normal(self) -> Mask:
        """Which features have a normal density."""
        return np.asarray(self.one_hot.numeric & ~self._binned)

    @cached_property
    def widths(self) -> Ints:
        """How many rows of `likelihoods` each feature has."""
        bins = (self.edges < LARGEST_NUMBER).sum(axis=1) + self._binned
        return np.where(self.one_hot.numeric, bins, self.one_hot.nulls - self.one_hot.starts)

    @cached_property
    def starts(self) -> Ints:
        return np.cumsum(self.widths) - self.widths

    @cached_property
    def base(self) -> Floats:
        base: Floats = _log(self.priors) + np.array(self.offsets or 0.0)
        return base

    @cached_property
    def _logs(self) -> Floats:
        """[class, category or bin], and last a column of zeros for the values that have no likelihood."""
        return np.ascontiguousarray(_log(np.vstack([self.likelihoods, np.ones(len(self.priors))])).T)

    @cached_property
    def _normals(self) -> tuple[Floats, Floats, Floats]:
        """Means, deviations and the log densities at the means, each as [class, feature, 1]."""
        means, deviations = self.means.T[:, :, None], self.deviations.T[:, :, None]
        return means, deviations, -np.log(deviations * math.sqrt(2 * math.pi))

    def terms(self, values: Floats) -> Floats:
        cells = values
        if self.edges.size:
            bins = (values > self.edges.T[:, :, None]).sum(axis=0, dtype=np.uint8)
            cells = np.where(self._binned[:, None], bins, values)
        unlisted = ~np.isfinite(values) | self.normal[:, None]
        cells = np.where(unlisted, len(self.likelihoods), cells + self.starts[:, None])
        terms = self._logs.take(cells.astype(np.intp), axis=1)
        if self.means.size:
            terms[:, self.normal] = self._log_densities(values[self.normal])
        return terms

    def _log_densities(self, numbers: Floats) -> Floats:
        means, deviations, peaks = self._normals
        distances = np.minimum(np.abs(numbers - means) / deviations, _FARTHEST)
        return np.where(np.isnan(numbers), 0.0, peaks - 0.5 * distances * distances)

    def probabilities(self, scores: Floats) -> Floats:
        return softmax(np.where(scores.max(axis=0) == -np.inf, self.base[:, None], scores), self.temperature)

    def work(self, batch: Batch) -> float:
        steps = len(self.features) * (len(self.priors) + 4) + self.edges.size / 4 + 3 * self.means.size
        return len(batch) * (steps + 20)


def _log(probabilities: Floats) -> Floats:
    with np.errstate(divide="ignore"):  # A zero count rules the class out.
        return np.log(probabilities)
