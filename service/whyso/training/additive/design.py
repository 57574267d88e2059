"""A training table as the points that linear, kernel and network learners fit."""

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
from whyso.schema.numbers import short_threshold
from whyso.schema.types import Floats, Ints
from whyso.tables.datasets.dataset import Dataset
from whyso.training.additive.columns import mean_and_deviation, require_moderate_numbers
from whyso.training.neighbors import varies

Scale: TypeAlias = Literal["standard", "range", "none"]

# The score of a class that has no training row.
ABSENT = -1e3
_MAX_DRAWS_PER_ROW = 10


@dataclass(frozen=True, eq=False)
class Design:
    """`data` has each distinct row once, weighted, and in an order of its own. So neither the order of the
    training rows nor the choice between repeats and weights changes a model. `rows` has their numbers.
    """

    data: Dataset
    rows: Ints
    features: tuple[int, ...]
    embedding: Embedding

    @classmethod
    def of(cls, table: Dataset, scale: Scale) -> "Design":
        require_moderate_numbers(table, FARTHEST if scale == "none" else LARGEST_NUMBER)
        examples = DistinctExamples(table.rows, table.labels, table.weights, table.class_count)
        data = table.subset(examples.first_rows).reweighted(examples.masses)
        features = tuple(position for position, column in enumerate(data.columns) if varies(column))
        return cls(data, examples.first_rows, features, _space(data, OneHot(data.schema, features), scale))

    @property
    def teaches_nothing(self) -> bool:
        return not self.features or len(np.unique(self.data.labels)) < 2

    def by_priors(self) -> Linear:
        """The model of a table that teaches nothing."""
        priors = self.data.schema.target.priors
        bias = np.log(priors, out=np.full(len(priors), ABSENT), where=priors > 0)
        return Linear(self.data.schema, (), bias, np.empty(0), np.empty((0, len(priors))))

    @cached_property
    def values(self) -> Floats:
        return self.embedding.one_hot.values(self.data.rows)

    def sparse_points(self) -> Any:
        """[row, slot]. Categories stay uncentred, to keep the rows sparse; `linear` makes up for it."""
        located, amounts = self.embedding.steps(self.values)
        starts = np.arange(0, located.size + 1, len(located))
        shape = len(self.data), self.embedding.one_hot.count
        return sparse.csr_matrix((amounts.T.ravel(), located.T.ravel(), starts), shape)

    def linear(
        self, weights: Floats, bias: Floats, temperature: float, margins: Floats | None = None
    ) -> Linear:
        """Weights over `sparse_points`, as [slot, class], in the columns' own units and about the usual."""
        embedding = self.embedding
        usual_terms = np.add.reduceat(embedding.usual[:, None] * weights, embedding.one_hot.starts)
        own_units = (weights - usual_terms[embedding.one_hot.owners]) * embedding.gains[:, None] + 0.0
        widths = () if margins is None else tuple(margins.tolist())
        base = bias + usual_terms.sum(axis=0)
        return Linear(self.data.schema, self.features, base, embedding.center, own_units, temperature, widths)


def _space(data: Dataset, one_hot: OneHot, scale: Scale) -> Embedding:
    center, gains, usual = np.zeros(len(one_hot.features)), np.zeros(one_hot.count), np.zeros(one_hot.count)
    for place, (feature, run) in enumerate(one_hot.runs()):
        column = data.columns[one_hot.positions[place]]
        known = ~np.isnan(column)
        if feature.numeric:
            center[place], step = _center_and_step(column[known], data.weights[known], scale)
            gains[run] = 1 / step if step else 0, not known.all()
        else:
            codes = np.where(known, column, feature.code_count).astype(np.int64)
            masses = np.bincount(codes, data.weights, feature.code_count + 1)
            gains[run], usual[run] = masses > 0, masses / masses.sum()
    return Embedding(one_hot, center, gains, usual)


def _center_and_step(numbers: Floats, weights: Floats, scale: Scale) -> tuple[float, float]:
    """The centre is a short decimal near the mean. The step is 0 for equal numbers."""
    mean, deviation = mean_and_deviation(numbers, weights)
    if not deviation:
        return mean, 0.0
    step = {"standard": deviation, "range": float(np.ptp(numbers)), "none": 1.0}[scale]
    center = short_threshold(mean - deviation / 2, mean + deviation / 2)
    return float(np.clip(center, numbers.min(), numbers.max())), max(step, 2 / LARGEST_NUMBER)


def drawn_rows(weights: Floats, rng: np.random.Generator) -> Ints:
    """One epoch in random order, with each row as often as its weight says, give or take one."""
    count = int(np.clip(round(weights.sum()), np.count_nonzero(weights), _MAX_DRAWS_PER_ROW * len(weights)))
    reached = weights.cumsum()
    marks = (np.arange(count) + 1 - rng.random()) / count * reached[-1]
    return rng.permutation(reached.searchsorted(marks))
