"""A scikit-learn linear classifier, with its scalers, imputers and encoders folded into the weights."""

import numpy as np
from scipy import sparse

from whyso.importers.lineage import unsupported
from whyso.importers.original import Original
from whyso.models.linear.model import Linear
from whyso.schema import Floats, Ints

# Large enough that any offset rounds away, and a power of two so that division is exact.
_STEP = 2.0**100
_PROBES = 200


def per_class(decisions: Floats, order: Ints) -> Floats:
    """With two classes scikit-learn scores only the second, against zero for the first."""
    if decisions.shape[1] == 1:
        decisions = np.column_stack([np.zeros(len(decisions)), decisions])
    return decisions[:, order]


class LinearImporter:
    def __init__(self, original: Original) -> None:
        estimator, order = original.estimator, original.class_order
        if any(feature.min is not None for feature in original.schema.features):
            remedy = "compute it before the model, and in the spec as a derived feature"
            raise unsupported(
                f"a FunctionTransformer's logarithm before a {type(estimator).__name__}", remedy
            )
        coefficients = estimator.coef_.toarray() if sparse.issparse(estimator.coef_) else estimator.coef_
        self._original = original
        self._coefficients = per_class(coefficients.T.astype(np.float64), order)
        intercepts = np.full((1, len(coefficients)), estimator.intercept_, dtype=np.float64)
        self._bias = per_class(intercepts, order)[0]
        count = len(original.schema.features)
        self._center, self._spread = np.zeros(count), np.ones(count)
        self._weights = np.concatenate([self._weights_of(position) for position in range(count)])

    def model(self) -> Linear:
        positions = tuple(range(len(self._center)))
        return Linear(self._original.schema, positions, self._bias, self._center, self._weights)

    def probes(self) -> Floats:
        """Numbers around their centres, from near enough that no probability saturates to far out."""
        rng = np.random.default_rng(0)
        scale = np.logspace(-4, 1, _PROBES)[:, None] * self._spread
        rows = self._center + rng.normal(size=scale.shape) * scale
        for position, feature in enumerate(self._original.schema.features):
            if not feature.numeric:
                rows[:, position] = self._original.baseline_rows(1)[0, position]
        return rows

    def _weights_of(self, position: int) -> Floats:
        """Returns a feature's rows of weights. A number's contribution at its centre goes into the bias."""
        original = self._original
        feature, own = original.schema.features[position], np.flatnonzero(original.sources == position)
        coefficients = self._coefficients[own]

        def inputs(*values: float) -> Floats:
            return original.inputs_of(position, np.array(values, dtype=np.float64), own)

        if feature.numeric:
            at_zero, far_out = inputs(0, _STEP)
            slopes = (far_out - at_zero) / _STEP
            if slope := slopes.max():
                self._center[position] = float(f"{-at_zero[slopes.argmax()] / slope:.10g}") + 0.0
                self._spread[position] = 1 / slope
            baseline = inputs(self._center[position])
            self._bias += baseline[0] @ coefficients
            known = slopes[None]
        else:
            known, baseline = inputs(*range(feature.code_count)), np.zeros((1, len(own)))
        null = baseline if feature.required else inputs(np.nan)
        weights: Floats = np.concatenate([known, null - baseline]) @ coefficients
        return weights
