"""The log loss near a model, as a quadratic. Searching in it takes no pass over the rows."""

from collections.abc import Iterable
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from whyso.schema import Floats


class Quadratic(NamedTuple):
    """loss(c) = c·hessian·c / 2 - pull·c. The last coefficient is the intercept's, until `centered`."""

    hessian: Floats
    pull: Floats

    @classmethod
    def around(cls, log_odds: Floats, design: Any, aims: Floats, weights: Floats) -> "Quadratic":
        """`design` is sparse and one-hot, and `log_odds` are the model's for its rows."""
        if not weights.all():
            kept = np.flatnonzero(weights)
            log_odds, design, aims, weights = log_odds[kept], design[kept], aims[kept], weights[kept]
        fitted = expit(log_odds)
        curvature = weights * np.maximum(fitted * (1 - fitted), 1e-9)
        response = curvature * log_odds + weights * (aims - fitted)
        weighted = design.copy()
        weighted.data = curvature.repeat(np.diff(design.indptr))
        hessian = np.empty((design.shape[1] + 1,) * 2)
        hessian[:-1, :-1] = (design.T.tocsr() @ weighted).toarray()
        hessian[-1] = hessian[:, -1] = np.append(hessian.diagonal()[:-1], curvature.sum())
        return cls(hessian, np.append(response @ design, response.sum()))

    @classmethod
    def total(cls, parts: Iterable["Quadratic"]) -> "Quadratic":
        return cls(*(reduce(np.add, own) for own in zip(*parts, strict=True)))

    def without(self, part: "Quadratic") -> "Quadratic":
        return Quadratic(self.hessian - part.hessian, self.pull - part.pull)

    def centered(self) -> "Quadratic":
        """The loss of the other coefficients, with the intercept at its best."""
        means = self.hessian[-1, :-1] / max(self.hessian[-1, -1], 1e-300)
        hessian = self.hessian[:-1, :-1] - np.outer(means, self.hessian[-1, :-1])
        return Quadratic(hessian, self.pull[:-1] - means * self.pull[-1])

    def log_odds(self, design: Any, coefficients: Floats) -> Floats:
        """Of the design's rows, with the best intercept for these coefficients."""
        intercept = (self.pull[-1] - self.hessian[-1, :-1] @ coefficients) / max(self.hessian[-1, -1], 1e-300)
        return np.asarray(design @ coefficients + intercept)


def log_loss(log_odds: Floats, aims: Floats, weights: Floats) -> float:
    return float(weights @ (np.logaddexp(0, log_odds) - aims * log_odds))
