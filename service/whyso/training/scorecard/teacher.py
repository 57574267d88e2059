"""The teacher: a smooth additive model over the fine bins, which the card is fitted to in place of the
noisy labels.

A number's effect is a trend and a random walk around it, and each category has its own. The variances of
these components are estimated from the data (MacKay's evidence updates), so weak features fade away.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve, lapack
from scipy.special import ndtri

from whyso.schema import Floats, Ints
from whyso.training.columns import mean_and_deviation
from whyso.training.scorecard.quadratic import Quadratic, log_loss
from whyso.training.scorecard.sample import Sample

_NEWTON_STEPS = 12
_HALVINGS = 20
_SETTLED = 2.0
# How often the variances are updated: at each Newton step, and when they start from scratch.
_UPDATES, _FIRST_UPDATES = 2, 3
_TREND, _WALK, _CATEGORY, _NULL = range(4)
# By type of component, in squared log-odds.
_FIRST_VARIANCES = np.array([0.05, 0.02, 0.05, 0.2])
# Each variance is drawn to that of the other features, as if by this many more degrees of freedom.
_POOLING = np.array([0.3, 1.0, 0.5, 1.0])
# The degrees of freedom of each component's Student-t prior. Heavy tails let a walk jump at a sharp edge.
_TAILS = 3.0
_MAX_SPREAD = 2.0
_MIN_VARIANCE, _MAX_VARIANCE, _MAX_FACTOR = 1e-5, 10.0, 100.0


class Variances(NamedTuple):
    """A component's variance is that of its feature's components of the same type, times its own factor."""

    shared: Floats  # [feature, type]
    own: Floats  # [feature, component]


class Teacher(NamedTuple):
    log_odds: Floats
    variances: Variances

    def tempered(self, sample: Sample) -> Floats:
        """Its log-odds, drawn towards the base rate if they are sharper than a few bins can be.

        Near a very sure model only the rows on its boundary have any weight, and they favour no bin.
        """
        _, spread = mean_and_deviation(self.log_odds, sample.weights)
        return sample.base_log_odds + (self.log_odds - sample.base_log_odds) / max(spread / _MAX_SPREAD, 1)


class Smoother:
    """Fits the teacher to a quadratic loss."""

    def __init__(self, sample: Sample) -> None:
        self._sample = sample
        self._pairs = sample.free[:, :, None] & sample.free[:, None, :]
        owners, first, second = self._pairs.nonzero()
        self._cells = sample.columns[owners, first], sample.columns[owners, second]
        self._components, self._types = _components(sample)
        self._padding = np.eye(sample.width) * np.where(sample.free, _MIN_VARIANCE, 1)[:, None]
        self.first_variances = Variances(
            np.tile(_FIRST_VARIANCES, (len(self._types), 1)), np.ones(self._types.shape)
        )

    def fit(self, loss: Quadratic, variances: Variances, updates: int) -> tuple[Floats, Variances]:
        """The coefficients and the variances, after so many updates of the latter."""
        for _ in range(updates):
            variances = self._updated(loss, variances)
        return self._solve(loss, self._precisions(variances))[0], variances

    def from_scratch(self, loss: Quadratic) -> Floats:
        return self.fit(loss, self.first_variances, _FIRST_UPDATES)[0]

    def penalty(self, coefficients: Floats, variances: Variances) -> float:
        effects = self._sample.by_slot(coefficients)
        return float(np.einsum("fi,fij,fj", effects, self._precisions(variances), effects)) / 2

    def _by_component(self, shared: Floats) -> Floats:
        return np.take_along_axis(shared, self._types, axis=1)

    def _precisions(self, variances: Variances) -> Floats:
        scaled = self._components * (self._by_component(variances.shared) * variances.own)[:, :, None]
        # By way of its factor, the inverse stays positive definite however nearly two fine bins are tied.
        whiteners = np.linalg.inv(np.linalg.cholesky(scaled.mT @ self._components + self._padding))
        return np.asarray(whiteners.mT @ whiteners)

    def _solve(self, loss: Quadratic, precisions: Floats) -> tuple[Floats, Floats]:
        system = loss.hessian.copy()
        system[self._cells] += precisions[self._pairs]
        system[np.diag_indices_from(system)] *= 1 + 1e-9  # Equal columns would cancel to below 0.
        factor = cho_factor(system.T, overwrite_a=True, check_finite=False)
        return cho_solve(factor, loss.pull, check_finite=False), factor[0]

    def _evidence(self, loss: Quadratic, variances: Variances) -> tuple[Floats, Floats]:
        """[feature, component]: its squared size, and how far the data rather than the prior determine it."""
        precisions, components = self._precisions(variances), self._components
        coefficients, factor = self._solve(loss, precisions)
        inverse, posterior = lapack.dpotri(factor, overwrite_c=True)[0], np.zeros(precisions.shape)
        posterior[self._pairs] = inverse[np.minimum(*self._cells), np.maximum(*self._cells)]
        prior, whitened = self._by_component(variances.shared) * variances.own, components @ precisions
        sizes = prior * np.einsum("fci,fi->fc", whitened, self._sample.by_slot(coefficients))
        freedom = prior * (whitened * (components - whitened @ posterior)).sum(axis=2)
        return sizes**2, freedom.clip(0)

    def _updated(self, loss: Quadratic, variances: Variances) -> Variances:
        squares, freedom = self._evidence(loss, variances)
        members = self._types[:, :, None] == np.arange(len(_FIRST_VARIANCES))
        sums, counts = (np.einsum("fc,fct->ft", own, members) for own in (squares / variances.own, freedom))
        # A geometric mean, so that a few strong features do not lend their variance to the idle ones.
        present = counts > 1e-9
        logs = np.log((sums + 1e-9) / (counts + 1e-9)) * present
        pooled = np.exp((logs.sum(axis=0) + np.log(_FIRST_VARIANCES)) / (present.sum(axis=0) + 1))
        shared = ((sums + _POOLING * pooled) / (counts + _POOLING)).clip(max=_MAX_VARIANCE)
        own = (squares / self._by_component(shared) + _TAILS) / (freedom + _TAILS)
        return Variances(shared, own.clip(max=_MAX_FACTOR))


def fit_teacher(sample: Sample, smoother: Smoother) -> Teacher:
    """Newton's method, with steps halved until they help: whole ones overshoot on a rare class."""
    design, aims, weights = sample.design, sample.aims, sample.weights
    variances, coefficients = smoother.first_variances, np.zeros(design.shape[1])
    log_odds = np.full(len(aims), sample.base_log_odds)
    for step in range(_NEWTON_STEPS):
        loss = Quadratic.around(log_odds, design, aims, weights)
        trial, variances = smoother.fit(loss.centered(), variances, min(step, _UPDATES))
        trial_log_odds = loss.log_odds(design, trial)
        before = log_loss(log_odds, aims, weights) + smoother.penalty(coefficients, variances)
        for _ in range(_HALVINGS):
            after = log_loss(trial_log_odds, aims, weights) + smoother.penalty(trial, variances)
            if after <= before:
                break
            trial, trial_log_odds = (trial + coefficients) / 2, (trial_log_odds + log_odds) / 2
        coefficients, log_odds = trial, trial_log_odds
        if step > 1 and before - after < _SETTLED:
            break
    return Teacher(log_odds, variances)


def _components(sample: Sample) -> tuple[Floats, Ints]:
    """[feature, component, slot]: the shapes that effects are sums of, relative to the commonest slot.

    Also each component's type. The first is a trend, and the last is null's.
    """
    places, width = np.arange(len(sample.prebins)), sample.width
    components, types = np.zeros((len(places), width, width)), np.empty((len(places), width), dtype=np.int64)
    for place, prebins in enumerate(sample.prebins):
        count, numeric = prebins.count, prebins.feature.numeric
        shares, shapes = sample.sizes[1, place, :count], np.eye(count)
        shares = shares / shares.sum()
        if numeric:
            ranks = ndtri((shares.cumsum() - shares / 2).clip(1e-3, 1 - 1e-3))
            shapes = np.vstack(
                [ranks, np.triu(np.ones((count, count)))[1:] * np.diff(ranks).clip(0)[:, None] ** 0.5]
            )
        # Known values are centred, so that a null's effect is its distance from their average.
        components[place, :count, :count] = shapes - (shapes @ shares)[:, None]
        types[place] = _WALK if numeric else _CATEGORY
        types[place, 0] = _TREND if numeric else _CATEGORY
    components[:, -1, -1], types[:, -1] = 1, _NULL
    components -= components[places, :, sample.commonest][:, :, None]
    return components * sample.free[:, None], types
