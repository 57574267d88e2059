"""Penalised logistic regression by L-BFGS, with bounds that keep weights on one side of 0."""

from typing import Any

import numpy as np
from scipy.optimize import Bounds, minimize

from whyso.schema import Floats, Ints

_MAX_ITERATIONS = 1000


class LogisticSolver:
    """Coefficients are [column, output], with the bias as the last column.

    Two classes have one output, the log-odds of class 1. More have one each. A column's sign is 1 or -1 if
    its weights must have it, or else 0.
    """

    def __init__(self, points: Any, labels: Ints, class_count: int, signs: Floats) -> None:
        self._points, self._labels = points, labels
        self._shape = points.shape[1] + 1, 1 if class_count == 2 else class_count
        signs = np.append(signs, 0).repeat(self._shape[1])
        self._bounds = Bounds(np.where(signs > 0, 0, -np.inf), np.where(signs < 0, 0, np.inf))

    def solve(self, weights: Floats, C: float, start: Floats | None, tolerance: float) -> Floats:
        """Minimises the weighted log loss and the sum of squared weights over 2C."""
        kept, total = np.flatnonzero(weights), weights.sum()
        points, labels, shares = self._points[kept], self._labels[kept], weights[kept] / total
        transposed, penalty = points.T, 1 / (C * total)
        # Measured from its mean and in units of its curvature, a rare category converges as fast as the rest.
        means = transposed @ shares
        variances = (transposed.power(2) @ shares - means**2).clip(0)
        units = np.append((variances + 8 * penalty) ** -0.5, 1)[:, None]

        def objective(scaled: Floats) -> tuple[float, Floats]:
            coefficients = scaled.reshape(self._shape) * units
            own = coefficients[:-1]
            losses, errors = _losses_and_errors(points @ own + (coefficients[-1] - means @ own), labels)
            errors *= shares[:, None]
            bias_slope = errors.sum(axis=0)
            slopes = np.vstack(
                [transposed @ errors - np.outer(means, bias_slope) + penalty * own, bias_slope]
            )
            return shares @ losses + penalty * (own**2).sum() / 2, (slopes * units).ravel()

        first = np.zeros(self._shape) if start is None else start.copy()
        first[-1] += means @ first[:-1]
        settings = {"maxiter": _MAX_ITERATIONS, "gtol": tolerance, "ftol": 1e-14}
        bounds = self._bounds if np.isfinite([self._bounds.lb, self._bounds.ub]).any() else None
        found = minimize(
            objective, (first / units).ravel(), method="L-BFGS-B", jac=True, bounds=bounds, options=settings
        )
        best: Floats = found.x.reshape(self._shape) * units
        best[-1] -= means @ best[:-1]
        return best

    def loss(self, coefficients: Floats, weights: Floats) -> float:
        kept = np.flatnonzero(weights)
        scores = self._points[kept] @ coefficients[:-1] + coefficients[-1]
        return float(weights[kept] @ _losses_and_errors(scores, self._labels[kept])[0])


def _losses_and_errors(scores: Floats, labels: Ints) -> tuple[Floats, Floats]:
    """Each row's log loss, and its derivative by each score."""
    if scores.shape[1] == 1:
        totals = np.maximum(scores, 0) + np.log1p(np.exp(-np.abs(scores)))
        return totals[:, 0] - labels * scores[:, 0], np.exp(scores - totals) - labels[:, None]
    rows, scores = np.arange(len(labels)), scores - scores.max(axis=1, keepdims=True)
    errors = np.exp(scores)
    totals = errors.sum(axis=1)
    errors /= totals[:, None]
    errors[rows, labels] -= 1
    return np.log(totals) - scores[rows, labels], errors
