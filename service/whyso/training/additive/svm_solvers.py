"""The SVM's quadratic program, solved for each class against the rest by LIBLINEAR or LIBSVM."""

import threading
import warnings
from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC, LinearSVC

from whyso.errors import InvalidInput, TooLarge, shown
from whyso.models.kernel.model import MAX_COORDINATES, MAX_GAMMA, Shape, Similarity
from whyso.schema import Floats, Ints, Mask
from whyso.training.additive.calibration import Split
from whyso.training.additive.design import ABSENT, DesignMatrix

MAX_KERNEL_ROWS = 50_000
# Up to here the Gram matrix is computed once, for every class, fold and C.
MAX_GRAM_ROWS = 5_000
_HARD_MARGIN = 1e12
# LIBSVM keeps kernel values in single precision.
_LARGEST_SIMILARITY = 1e30
# LIBLINEAR penalises the bias as the weight of a constant column; a large constant makes that penalty small.
_BIAS_COLUMN = 10.0
# LIBLINEAR's dual solver draws from one generator for the whole process.
_DUAL_SOLVER = threading.Lock()


class Solver(ABC):
    def __init__(self, design: DesignMatrix, slack: int, width: int) -> None:
        self._data, self._slack, self._width = design.data, slack, width

    @abstractmethod
    def _fit_binary(self, rows: Ints, positive: Mask, C: float) -> tuple[Floats, float]:
        """The weights and the bias that put the `positive` rows above 0."""

    @abstractmethod
    def _scores(self, rows: Ints, weights: Floats) -> Floats: ...

    def solve(self, rows: Ints, C: float) -> tuple[Floats, Floats]:
        """Weights, as [one-hot column or training row, class], and biases."""
        labels, class_count = self._data.labels[rows], self._data.class_count
        present = np.unique(labels)
        weights, bias = np.zeros((self._width, class_count)), np.full(class_count, ABSENT)
        bias[present] = 0
        for label in present if len(present) > 2 else present[1:]:
            weights[:, label], bias[label] = self._fit_binary(rows, labels == label, C)
        if len(present) == 2:
            weights[:, present[0]], bias[present[0]] = -weights[:, present[1]], -bias[present[1]]
        return weights, bias

    def held_scores(self, C: float, split: Split) -> Floats:
        weights, bias = self.solve(split.fitted, C)
        return self._scores(split.held, weights) + bias


class LinearSolver(Solver):
    def __init__(self, design: DesignMatrix, slack: int) -> None:
        super().__init__(design, slack, design.embedding.one_hot.count)
        self._points = design.sparse_points()

    def _fit_binary(self, rows: Ints, positive: Mask, C: float) -> tuple[Floats, float]:
        problem = self._points[rows], positive, self._data.weights[rows]
        svm = LinearSVC(C=C, intercept_scaling=_BIAS_COLUMN, random_state=0)
        if self._slack == 2:
            svm.set_params(dual=False).fit(*problem)
        else:
            with _DUAL_SOLVER, warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                svm.set_params(loss="hinge", dual=True, intercept_scaling=1, max_iter=5_000).fit(*problem)
        return svm.coef_[0], svm.intercept_[0]

    def _scores(self, rows: Ints, weights: Floats) -> Floats:
        return np.asarray(self._points[rows] @ weights)


class KernelSolver(Solver):
    """Without a `gamma`, it takes one over the points' total variance."""

    def __init__(
        self, design: DesignMatrix, slack: int, shape: Shape, gamma: float | None, degree: int
    ) -> None:
        super().__init__(design, slack, len(design.data))
        _check_size(design, slack)
        self._points = points = np.ascontiguousarray(design.embedding.points(design.values).T)
        squared_lengths = np.einsum("ij,ij->i", points, points)
        variance = np.average(squared_lengths, weights=design.data.weights)
        gamma = gamma or float(f"{1 / max(variance, 1 / MAX_GAMMA):.3g}")
        if shape == "poly" and (gamma * squared_lengths.max() + 1) ** degree > _LARGEST_SIMILARITY:
            raise InvalidInput("The polynomial grows too large on this table; lower gamma or degree.")
        self.similarity = Similarity(shape, gamma, degree)
        precomputed = len(points) <= MAX_GRAM_ROWS
        self._gram = self.similarity.between(points, points.T) if precomputed else None

    def _fit_binary(self, rows: Ints, positive: Mask, C: float) -> tuple[Floats, float]:
        shape, gamma, degree = self.similarity
        row_weights: Any = self._data.weights[rows]
        svm = SVC(C=C, kernel=shape, gamma=gamma, degree=degree, coef0=1, max_iter=1_000 * len(rows) + 10**5)
        if self._gram is None:
            inputs = self._points[rows]
        else:
            svm.set_params(kernel="precomputed")
            inputs = self._gram[np.ix_(rows, rows)]
        if self._slack == 2:
            # Squared slack equals a hard margin with a ridge on the Gram matrix's diagonal.
            inputs[np.diag_indices(len(rows))] += 1 / (2 * C * row_weights)
            svm, row_weights = svm.set_params(C=_HARD_MARGIN), None
        svm.fit(inputs, positive, row_weights)
        weights = np.zeros(self._width)
        weights[rows[svm.support_]] = svm.dual_coef_[0]
        return weights, svm.intercept_[0]

    def _scores(self, rows: Ints, weights: Floats) -> Floats:
        if self._gram is not None:
            return self._gram[rows] @ weights
        support = weights.any(axis=1)
        vectors, blocks = self._points[support], np.array_split(rows, len(rows) // 128 + 1)
        similarities = (self.similarity.between(vectors, self._points[block].T).T for block in blocks)
        return np.vstack([similarity @ weights[support] for similarity in similarities])


def _check_size(design: DesignMatrix, slack: int) -> None:
    rows, embedding = len(design.data), design.embedding
    if rows > (most := MAX_KERNEL_ROWS if slack == 1 else MAX_GRAM_ROWS):
        raise TooLarge(
            f"The table has {rows:,} distinct rows, and a kernel with slack={slack} takes {most:,}; "
            "use kernel=linear, or mlp."
        )
    if (cells := rows * len(embedding.axes)) > MAX_COORDINATES:
        widest = embedding.one_hot.features[np.bincount(embedding.owners).argmax()].name
        raise TooLarge(
            f"Rows times numbers and categories come to {cells:,}, and a kernel takes {MAX_COORDINATES:,}; "
            f"leave out columns such as {shown(widest)}, or use kernel=linear."
        )
