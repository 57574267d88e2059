"""The heights of the chosen steps, by the log loss itself, which the search only approximated."""

from itertools import compress

import numpy as np
from scipy.optimize import lsq_linear
from scipy.special import expit, logit

from whyso.schema import Floats
from whyso.training.scorecard.quadratic import log_loss
from whyso.training.scorecard.selection import Choice
from whyso.training.scorecard.steps import Steps

# The share of its height that a step must keep when it is fitted to the labels.
_MIN_SUPPORT = 0.1
# In log-odds. A smaller step, of 2 points on the usual scale, is not worth a line.
_MIN_HEIGHT = 0.075
_NEWTON_STEPS = 10
_HALVINGS = 20
_SETTLED = 0.05
_RIDGE = 1e-6


def final_heights(steps: Steps, choice: Choice, taught: Floats) -> tuple[list[int], Floats]:
    """The steps that the labels bear out, fitted to the teacher's probabilities.

    A smooth teacher smears a sharp edge over its neighbours, where the labels show no step.
    """
    observed = _fitted(steps, choice.steps, choice.heights, steps.sample.aims)
    kept = steps.unsigned[choice.steps] | (
        (observed > _MIN_SUPPORT * choice.heights) & (choice.heights > _MIN_HEIGHT)
    )
    chosen = list(compress(choice.steps, kept))
    return chosen, _fitted(steps, chosen, choice.heights[kept], taught)


def _fitted(steps: Steps, chosen: list[int], start: Floats, aims: Floats) -> Floats:
    """Logistic regression by Newton's method, in which no signed height falls below 0."""
    weights, columns = (
        steps.sample.weights,
        steps.sample.design @ steps.coefficients[chosen].toarray().T,
    )
    design = np.column_stack([columns - np.average(columns, 0, weights), np.ones(len(aims))])
    lowest = np.append(np.where(steps.unsigned[chosen], -np.inf, 0), -np.inf)
    heights = np.append(start, logit(np.average(aims, weights=weights)))
    for _ in range(_NEWTON_STEPS):
        log_odds = design @ heights
        fitted, before = expit(log_odds), log_loss(log_odds, aims, weights)
        hessian = design.T * (weights * fitted * (1 - fitted)) @ design
        hessian[np.diag_indices_from(hessian)] += _RIDGE * (1 + hessian.diagonal())
        factor, pull = np.linalg.cholesky(hessian), hessian @ heights + (weights * (aims - fitted)) @ design
        trial = lsq_linear(factor.T, np.linalg.solve(factor, pull), (lowest, np.inf), "bvls").x
        for _ in range(_HALVINGS):
            if (after := log_loss(design @ trial, aims, weights)) <= before:
                break
            trial = (trial + heights) / 2
        heights = trial
        if before - after < _SETTLED:
            break
    return np.asarray(np.maximum(heights, lowest)[:-1])
