"""Verifies an import by comparing the converted model with the original on synthetic rows."""

import numpy as np

from whyso.importers.lineage import unsupported
from whyso.importers.linear import per_class
from whyso.importers.original import Original
from whyso.models.additive.model import AdditiveModel, softmax
from whyso.models.base import Model
from whyso.models.ensemble.model import Ensemble
from whyso.schema import Batch, Floats, Mask

_SHUFFLED_ROWS = 2000
_NULL_SHARE = 0.1
_TOLERANCE = 1e-6
_ENSEMBLE_TOLERANCE = 1e-5  # XGBoost adds up its trees in float32.


def checked(candidates: list[Model], original: Original, probes: Floats, name: str) -> tuple[Model, int]:
    """Returns the first that differs from the original on no row, and the number of rows compared."""
    rows = np.concatenate([probes, _shuffled_rows(candidates[0], original, probes)])
    differing = [int(np.count_nonzero(~_agreeing(model, original, rows))) for model in candidates]
    if min(differing):
        problem = f"the converted model's answers differ on {min(differing):,} of {len(rows):,} test records"
        raise unsupported(f"this {name}", problem)
    return candidates[differing.index(0)], len(rows)


def _shuffled_rows(model: Model, original: Original, probes: Floats) -> Floats:
    """Recombines the probes' numbers with every category, and with nulls where those are accepted."""
    rng, features = np.random.default_rng(0), model.schema.features
    count = _SHUFFLED_ROWS + 2 * max(feature.code_count for feature in features)
    rows = np.empty((count, len(features)))
    for position, feature in enumerate(features):
        values = np.arange(feature.code_count) if feature.code_count else np.unique(probes[:, position])
        rows[:, position] = rng.permutation(np.resize(rng.permutation(values), count))
        if not original.schema.features[position].required:
            rows[rng.random(count) < _NULL_SHARE, position] = np.nan
    return rows


def _agreeing(model: Model, original: Original, rows: Floats) -> Mask:
    answers, expected = model.evaluate(Batch(model.schema, rows)), original.call("predict", rows)
    if answers.probabilities is None:
        return np.asarray(np.isclose(answers.predictions, expected, rtol=_TOLERANCE, atol=0))
    order, ours = original.class_order, answers.probabilities
    labels = np.argsort(order)[np.searchsorted(original.estimator.classes_, expected)]
    same: Mask = answers.predictions == labels
    tolerance, threshold = (
        _ENSEMBLE_TOLERANCE if isinstance(model, Ensemble) else _TOLERANCE,
        model.schema.target.threshold,
    )
    if isinstance(model, AdditiveModel):
        # The same terms, added in another order, can break a tie differently.
        if threshold is None:
            same |= ours.max(axis=1) - ours[np.arange(len(rows)), labels] < tolerance
        else:
            same |= np.abs(ours[:, model.schema.target.positive_index] - threshold) < tolerance
    if hasattr(original.model, "predict_proba"):
        theirs = original.call("predict_proba", rows)[:, order]
    else:
        scores = original.call("decision_function", rows).reshape(len(rows), -1)
        theirs = softmax(per_class(scores, order).T).T
    same &= np.isclose(ours, theirs, rtol=0, atol=tolerance).all(axis=1)
    return same
