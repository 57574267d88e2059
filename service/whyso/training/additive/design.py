"""The design matrix: a training table, scaled and one-hot encoded, for linear, kernel and network models."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np
from scipy import sparse

from whyso.models.additive.model import LARGEST_NUMBER
from whyso.models.additive.nonlinear import FARTHEST, Embedding
from whyso.models.additive.one_hot import OneHot
from whyso.models.linear.model import Linear
from whyso.models.neighbors.voting import DistinctExamples
from whyso.schema import Floats, Ints
from whyso.schema.numbers import short_threshold
from whyso.tables.datasets.dataset import Dataset
from whyso.training.additive.repeats import Evidence
from whyso.training.columns import mean_and_deviation, require_moderate_numbers, varies

Scale: TypeAlias = Literal["standard", "range", "none"]

# The score of a class that has no training row.
ABSENT = -1e3
_MAX_DRAWS_PER_ROW = 10


@dataclass(frozen=True, eq=False)
class DesignMatrix:
    """`data` has each distinct row once, weighted, and in a canonical order. So neither the order of the
    training rows nor the choice between repeats and weights changes a model. `rows` has their numbers,
    and `repeats` how many rows each stands for.
    """

    data: Dataset
    rows: Ints
    repeats: Floats
    features: tuple[int, ...]
    embedding: Embedding

    @classmethod
    def of(cls, table: Dataset, scale: Scale) -> "DesignMatrix":
        largest = FARTHEST if scale == "none" else LARGEST_NUMBER
        require_moderate_numbers(table, range(len(table.columns)), largest)
        examples = DistinctExamples(table.rows, table.labels, table.weights, table.class_count)
        data = table.subset(examples.first_rows).reweighted(examples.masses)
        features = tuple(position for position, column in enumerate(data.columns) if varies(column))
        repeats = examples.totals(Evidence.of(table.weights).rows)
        return cls(data, examples.first_rows, repeats, features, _embedding(data, features, scale))

    @property
    def uninformative(self) -> bool:
        return not self.features or len(np.unique(self.data.labels)) < 2

    def prior_model(self) -> Linear:
        """The model of an uninformative table: it predicts the priors."""
        priors = self.data.schema.target.priors
        bias = np.log(priors, out=np.full(len(priors), ABSENT), where=priors > 0)
        return Linear(self.data.schema, (), bias, np.empty(0), np.empty((0, len(priors))))

    @cached_property
    def values(self) -> Floats:
        return self.embedding.one_hot.values(self.data.rows)

    def sparse_points(self) -> Any:
        """[row, one-hot column]. Categories stay uncentred, to keep rows sparse; `linear` corrects that."""
        located, amounts = self.embedding.steps(self.values)
        starts = np.arange(0, located.size + 1, len(located))
        shape = len(self.data), self.embedding.one_hot.count
        return sparse.csr_matrix((amounts.T.ravel(), located.T.ravel(), starts), shape)

    def linear(
        self, weights: Floats, bias: Floats, temperature: float, margins: Floats | None = None
    ) -> Linear:
        """Converts weights over `sparse_points`, [column, class], to original units, centred on the mean."""
        embedding = self.embedding
        mean_terms = np.add.reduceat(embedding.usual[:, None] * weights, embedding.one_hot.starts)
        own_units = (weights - mean_terms[embedding.one_hot.owners]) * embedding.gains[:, None] + 0.0
        widths = () if margins is None else tuple(margins.tolist())
        base = bias + mean_terms.sum(axis=0)
        return Linear(self.data.schema, self.features, base, embedding.center, own_units, temperature, widths)


def _embedding(data: Dataset, features: tuple[int, ...], scale: Scale) -> Embedding:
    one_hot = OneHot(data.schema, features)
    center, gains, usual = np.zeros(len(one_hot.features)), np.zeros(one_hot.count), np.zeros(one_hot.count)
    for i, (feature, columns) in enumerate(one_hot.runs()):
        column = data.columns[one_hot.positions[i]]
        known = ~np.isnan(column)
        if feature.numeric:
            center[i], step = _center_and_step(column[known], data.weights[known], scale)
            gains[columns] = 1 / step if step else 0, not known.all()
        else:
            codes = np.where(known, column, feature.code_count).astype(np.int64)
            counts = np.bincount(codes, data.weights, feature.code_count + 1)
            gains[columns], usual[columns] = counts > 0, counts / counts.sum()
    return Embedding(one_hot, center, gains, usual)


def _center_and_step(numbers: Floats, weights: Floats, scale: Scale) -> tuple[float, float]:
    """The centre is a short decimal near the mean. The step is 0 for equal numbers."""
    mean, deviation = mean_and_deviation(numbers, weights)
    if not deviation:
        return mean, 0.0
    step = {"standard": deviation, "range": float(np.ptp(numbers)), "none": 1.0}[scale]
    center = short_threshold(mean - deviation / 2, mean + deviation / 2)
    return float(np.clip(center, numbers.min(), numbers.max())), max(step, 2 / LARGEST_NUMBER)


def sample_epoch(weights: Floats, rng: np.random.Generator) -> Ints:
    """One epoch in random order, with each row as often as its weight says, give or take one."""
    count = int(np.clip(round(weights.sum()), np.count_nonzero(weights), _MAX_DRAWS_PER_ROW * len(weights)))
    cumulative = weights.cumsum()
    marks = (np.arange(count) + 1 - rng.random()) / count * cumulative[-1]
    return rng.permutation(cumulative.searchsorted(marks))
