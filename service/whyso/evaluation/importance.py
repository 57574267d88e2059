"""How much a model's answers depend on each input."""

import numpy as np

from whyso.models.base import Answers, Model
from whyso.schema import Batch, Floats

# A slow model is tried on fewer rows, so that all the shuffles take a few seconds.
_MAX_WORK = 5e9
_MIN_ROWS = 50
_PERCENTILES = 500
_DRAWS_PER_PERCENTILE = 4


def importances(model: Model, rows: Floats) -> dict[str, float]:
    """Each input's share of how far the answers move when the inputs are shuffled, one at a time.

    The `rows` are encoded, and in random order. It needs no labels: it measures the model, not its fit.
    """
    work = model.bare_work(Batch(model.schema, rows)) * len(model.used_inputs)
    rows = np.array(rows[: max(int(len(rows) * _MAX_WORK / (work + 1)), _MIN_ROWS)], order="F")
    usual, moves = _outputs(model.answer(rows)), np.zeros(len(model.schema.inputs))
    for position in model.used_inputs:
        column = rows[:, position].copy()
        rows[:, position] = np.roll(column, 1)
        moves[position] = np.abs(_outputs(model.answer(rows)) - usual).mean()
        rows[:, position] = column
    shares = (moves / (moves.sum() or 1)).tolist()
    return {feature.name: share for feature, share in zip(model.schema.inputs, shares, strict=True)}


def percentiles(model: Model, rows: Floats) -> Floats:
    """Of each input that the model reads: enough for `drawn_rows`, and no record can be read from them."""
    ranks = ((np.arange(_PERCENTILES) + 0.5) * len(rows) / _PERCENTILES).astype(np.intp)
    return np.array([np.sort(rows[:, position])[ranks] for position in model.used_inputs])


def drawn_rows(model: Model, percentiles: Floats) -> Floats:
    """Made-up rows, always the same ones, whose inputs are independent of each other."""
    rng = np.random.default_rng(0)
    rows = np.zeros((_PERCENTILES * _DRAWS_PER_PERCENTILE, len(model.schema.features)), order="F")
    for position, values in zip(model.used_inputs, percentiles, strict=True):
        rows[:, position] = rng.permutation(values.repeat(_DRAWS_PER_PERCENTILE))
    return rows


def _outputs(answers: Answers) -> Floats:
    """The probabilities, or without them the answer itself."""
    if answers.probabilities is not None:
        return answers.probabilities
    classes = answers.batch.schema.target.classes
    outputs: Floats = np.eye(len(classes))[answers.predictions] if classes else answers.predictions
    return outputs
