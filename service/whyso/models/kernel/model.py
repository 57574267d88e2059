"""A kernel SVM: a class's score is a weighted sum of the record's similarities to some training rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from whyso.models.additive.model import CACHED_CELLS, LARGEST_NUMBER
from whyso.models.additive.nonlinear import IntegratedGradients, NonlinearModel
from whyso.models.audit import require, require_field, require_stored_rows
from whyso.models.base import MULTIPLY_ADD
from whyso.schema import Batch, Floats, Ints, Json, Mask

Shape: TypeAlias = Literal["rbf", "poly"]

MAX_COORDINATES = 50_000_000
MAX_DEGREE = 8
MAX_GAMMA = 1e6
_LARGEST_COEFFICIENT = 1e30
_NAMED_VECTORS = 5
_MIN_INCREMENT = 1e-8


class Similarity(NamedTuple):
    """exp(-gamma |x - v|²) or (gamma x·v + 1)^degree: a curve over an argument that sums over the axes.

    Vectors are [vector, axis], points [axis, row], and results are [vector, row].
    """

    shape: Shape
    gamma: float
    degree: int

    @property
    def product_factor(self) -> float:
        """The argument's factor of x·v."""
        return 2 * self.gamma if self.shape == "rbf" else self.gamma

    @property
    def norm_factor(self) -> float:
        """The argument's factor of -|x|²."""
        return self.gamma if self.shape == "rbf" else 0.0

    def offsets(self, vectors: Floats) -> Floats:
        """The arguments at the origin."""
        offsets: Floats = (self.shape == "poly") - self.norm_factor * (vectors * vectors).sum(
            axis=1, keepdims=True
        )
        return offsets

    def increments(self, vectors: Floats, points: Floats) -> Floats:
        """What the arguments gain from the origin to the points."""
        increments = vectors @ (self.product_factor * points)
        increments -= self.norm_factor * np.einsum("ij,ij->j", points, points)
        return increments

    def curve(self, arguments: Floats) -> Floats:
        """May overwrite the arguments."""
        if self.shape == "rbf":
            # Rounding can pass 0, and results near underflow are slow to compute with.
            return np.exp(arguments.clip(-200, 0, out=arguments), out=arguments)
        powers = arguments.copy()
        for _ in range(self.degree - 1):
            powers *= arguments
        return powers

    def between(self, vectors: Floats, points: Floats) -> Floats:
        arguments = self.increments(vectors, points)
        arguments += self.offsets(vectors)
        return self.curve(arguments)


@dataclass(frozen=True, eq=False)
class Kernel(NonlinearModel):
    """`values` and `missing` hold the support vectors as the training rows they were, numbered by `rows`."""

    values: Floats  # [vector, feature]
    missing: Mask  # [vector, feature]
    rows: Ints  # [vector]
    labels: Ints  # [vector]
    coefficients: Floats  # [class, vector]
    bias: Floats  # [class]
    shape: Shape
    gamma: float
    degree: int
    temperature: float = 1.0
    reveal_examples: bool = False

    name = "kernel"

    def __post_init__(self) -> None:
        super().__post_init__()
        class_count = len(self.schema.target.classes)
        require_stored_rows(self.one_hot.features, self.values, self.missing, LARGEST_NUMBER)
        require(self.size * len(self.embedding.axes) <= MAX_COORDINATES, "its support vectors are too many")
        require_field(self, "rows", 0, 2**53, self.size, dtype=np.int64)
        require_field(self, "labels", 0, class_count - 1, self.size, dtype=np.int64)
        largest = _LARGEST_COEFFICIENT
        require_field(self, "coefficients", -largest, largest, class_count, self.size)
        require_field(self, "bias", -LARGEST_NUMBER, LARGEST_NUMBER, class_count)
        require(0 < self.gamma <= MAX_GAMMA, "gamma is out of range")
        require(1 <= self.degree <= MAX_DEGREE, "the degree is out of range")

    @property
    def size(self) -> int:
        return len(self.values)

    @cached_property
    def similarity(self) -> Similarity:
        return Similarity(self.shape, self.gamma, self.degree)

    @cached_property
    def stored(self) -> Floats:
        """The support vectors' values, with NaN for null."""
        return np.where(self.missing, np.nan, self.values)

    @cached_property
    def vectors(self) -> Floats:
        return self.embedding.points(self.stored.T).T

    @cached_property
    def offsets(self) -> Floats:
        return self.similarity.offsets(self.vectors)

    @cached_property
    def at_origin(self) -> Floats:
        return self.similarity.curve(self.offsets.copy())

    @cached_property
    def base(self) -> Floats:
        return self.bias + self.coefficients @ self.at_origin[:, 0]

    @cached_property
    def block_rows(self) -> int:
        return 8 + CACHED_CELLS // (self.size + len(self.embedding.axes) + len(self.bias))

    def at(self, points: Floats) -> "_Comparison":
        return _Comparison(self, points)

    def work(self, batch: Batch) -> float:
        axes = len(self.embedding.axes)
        return len(batch) * (3 * axes + self.size * (7 + 3 * MULTIPLY_ADD * (axes + len(self.bias))))


class _Comparison(IntegratedGradients):
    """Each similarity is followed along a straight line in its argument's parts, one part to an axis. The
    mean slope of its curve is then that of the chord, so the integral needs no steps."""

    def __init__(self, model: Kernel, points: Floats) -> None:
        super().__init__(model.embedding, points)
        self._model = model
        self._increments = model.similarity.increments(model.vectors, points)
        self._similarities = model.similarity.curve(self._increments + model.offsets)
        self.scores = model.bias[:, None] + model.coefficients @ self._similarities

    def mean_gradient(self, class_weights: Floats) -> Floats:
        model, similarity = self._model, self._model.similarity
        tangents = model.at_origin * (1 if model.shape == "rbf" else model.degree)
        slopes = np.repeat(tangents, self._increments.shape[1], axis=1)
        steep = np.abs(self._increments) > _MIN_INCREMENT
        np.divide(self._similarities - model.at_origin, self._increments, out=slopes, where=steep)
        weights = model.coefficients.T @ class_weights
        weights *= slopes
        gradient: Floats = similarity.product_factor * (model.vectors.T @ weights)
        gradient -= similarity.norm_factor * self._points * weights.sum(axis=0)
        return gradient

    def extra_evidence(self, winner: int) -> Json:
        scores = self._model.coefficients[winner] * self._similarities[:, 0]
        strongest = np.argsort(-np.abs(scores), kind="stable")[:_NAMED_VECTORS].tolist()
        return {"support_vectors": [self._entry(v, float(scores[v])) for v in strongest if scores[v]]}

    def _entry(self, vector: int, score: float) -> Json:
        model = self._model
        entry: Json = {
            "row": int(model.rows[vector]),
            "label": model.schema.target.classes[model.labels[vector]],
            "similarity": float(self._similarities[vector, 0]),
            "score": score,
        }
        if model.reveal_examples:
            stored = zip(model.one_hot.features, model.stored[vector].tolist(), strict=True)
            entry["values"] = {feature.name: feature.decode(value) for feature, value in stored}
        return entry
