"""The proof of an import: the converted model and the original answer the same made-up rows."""

import numpy as np

from whyso.importers.lineage import unsupported
from whyso.importers.linear import per_class
from whyso.importers.original import Original
from whyso.models.additive.model import softmax
from whyso.models.base import Model
from whyso.models.linear.model import Linear
from whyso.schema.batch import Batch
from whyso.schema.types import Floats, Mask

_MIXED_ROWS = 2000
_NULL_SHARE = 0.1
_TOLERANCE = 1e-6


def check(model: Model, original: Original, probes: Floats) -> int:
    """Refuses a model that answers differently; otherwise says on how many rows the two agree."""
    rows = np.concatenate([probes, _mixed(model, original, probes)])
    if differing := int(np.count_nonzero(~_agreeing(model, original, rows))):
        raise unsupported(
            f"this {type(original.estimator).__name__}",
            f"the converted model's answers differ on {differing:,} of {len(rows):,} test records",
        )
    return len(rows)


def _mixed(model: Model, original: Original, probes: Floats) -> Floats:
    """The probes' numbers in new company, with every category, and nulls where the original takes them."""
    rng, features = np.random.default_rng(0), model.schema.features
    count = _MIXED_ROWS + 2 * max(feature.code_count for feature in features)
    rows = np.empty((count, len(features)))
    for position, feature in enumerate(features):
        values = np.arange(feature.code_count) if feature.code_count else np.unique(probes[:, position])
        rows[:, position] = rng.permutation(np.resize(rng.permutation(values), count))
        if not original.schema.features[position].required:
            rows[rng.random(count) < _NULL_SHARE, position] = np.nan
    return rows


def _agreeing(model: Model, original: Original, rows: Floats) -> Mask:
    answers, expected = model.evaluate(Batch(model.schema, rows)), original.ask("predict", rows)
    if answers.probabilities is None:
        return np.asarray(np.isclose(answers.predictions, expected, rtol=_TOLERANCE, atol=0))
    order, mine = original.class_order, answers.probabilities
    labels = np.argsort(order)[np.searchsorted(original.estimator.classes_, expected)]
    same: Mask = answers.predictions == labels
    if isinstance(model, Linear):
        # The same terms, added in another order, can tip a tie.
        same |= mine.max(axis=1) - mine[np.arange(len(rows)), labels] < _TOLERANCE
    if hasattr(original.model, "predict_proba"):
        theirs = original.ask("predict_proba", rows)[:, order]
    else:
        theirs = softmax(per_class(original.ask("decision_function", rows).reshape(len(rows), -1), order).T).T
    same &= np.isclose(mine, theirs, rtol=0, atol=_TOLERANCE).all(axis=1)
    return same
