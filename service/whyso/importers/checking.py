"""Verifies an import by comparing the converted model with the original on synthetic rows."""

import numpy as np

from whyso.importers.lineage import unsupported
from whyso.importers.linear import per_class
from whyso.importers.original import Original
from whyso.models.additive.model import softmax
from whyso.models.base import Model
from whyso.models.linear.model import Linear
from whyso.schema import Batch, Floats, Mask

_SHUFFLED_ROWS = 2000
_NULL_SHARE = 0.1
_TOLERANCE = 1e-6


def check(model: Model, original: Original, probes: Floats) -> int:
    """Returns the number of rows compared. Refuses a model that differs on any."""
    rows = np.concatenate([probes, _shuffled_rows(model, original, probes)])
    if differing := int(np.count_nonzero(~_agreeing(model, original, rows))):
        raise unsupported(
            f"this {type(original.estimator).__name__}",
            f"the converted model's answers differ on {differing:,} of {len(rows):,} test records",
        )
    return len(rows)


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
    if isinstance(model, Linear):
        # The same terms, added in another order, can break a tie differently.
        same |= ours.max(axis=1) - ours[np.arange(len(rows)), labels] < _TOLERANCE
    if hasattr(original.model, "predict_proba"):
        theirs = original.call("predict_proba", rows)[:, order]
    else:
        scores = original.call("decision_function", rows).reshape(len(rows), -1)
        theirs = softmax(per_class(scores, order).T).T
    same &= np.isclose(ours, theirs, rtol=0, atol=_TOLERANCE).all(axis=1)
    return same
