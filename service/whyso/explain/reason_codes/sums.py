"""Reason codes of a sum: the contributions that lie furthest from their training averages, towards risk.

This is a method that the commentary to the US Regulation B accepts.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from whyso.explain.reason_codes.base import NO_FEATURE, Coder, ReasonCodes
from whyso.models.additive.model import LARGEST_NUMBER, AdditiveAnswers, AdditiveModel, Contributions
from whyso.models.base import MAX_REASON_CODES, Answers
from whyso.models.ensemble.model import Ensemble
from whyso.models.scorecard.model import Points, Scorecard
from whyso.schema import Batch, Feature, Floats, Mask, number_text

# Estimated contributions, and those of an ensemble, are slow to compute, so they are averaged over a sample.
_ESTIMATED_ROWS = 2_000
_ENSEMBLE_WORK = 5e9
# With fewer rows than this, the average that an ensemble's trees recorded is the better one.
_MIN_SAMPLE = 500
# Risks are rounded, so that no code depends on the last digits, which differ from batch to batch.
_STEPS_PER_UNIT = 1e9


class SumCoder(Coder):
    def __init__(self, model: AdditiveModel) -> None:
        features = model.one_hot.features
        # A scorecard's margins are measured from its averages already.
        baselines = [0.0] * len(features) if isinstance(model, Scorecard) else stored_baselines(model)
        self._baselines = np.array(baselines, dtype=np.float64)[:, None]
        self._safest = _safest_known(model)[:, None]
        self._places = {position: place for place, position in enumerate(model.features)}

    def codes(self, answers: Answers) -> ReasonCodes:
        assert isinstance(answers, AdditiveAnswers)
        model, batch = answers.model, answers.batch
        features = np.full((len(batch), MAX_REASON_CODES), NO_FEATURE)
        improvable = np.empty((len(model.features), len(batch)), dtype=bool)
        for block in model.blocks(len(batch)):
            risks = _risks(model, answers.contributions(block))
            improvable[:, block] = np.rint((risks - self._safest) * _STEPS_PER_UNIT) > 0
            spared = np.rint((self._baselines - risks) * _STEPS_PER_UNIT)
            ranked = spared.argsort(axis=0, kind="stable")[:MAX_REASON_CODES]
            adverse = spared[ranked, np.arange(ranked.shape[1])] < 0
            features[block, : len(ranked)] = np.where(adverse, model.one_hot.positions[ranked], NO_FEATURE).T
        return ReasonCodes(batch, features, partial(self._text, model, batch, improvable))

    def _text(self, model: AdditiveModel, batch: Batch, improvable: Mask, row: int, position: int) -> str:
        feature, place = batch.schema.features[position], self._places[position]
        # Where nulls score well, even the best value is below the average, and is not "too low".
        if feature.reason and improvable[place, row]:
            return feature.reason
        value = batch.rows.item(row, position)
        line = None
        if isinstance(model, Scorecard):
            line = model.bin_texts[place][model.characteristics[place].locate(value)]
            if line != "any other":
                return f"{feature.title}: {line}"
        shown = number_text(value) if feature.numeric else feature.values[int(value)]
        return f"{feature.title}: {line} ({shown})" if line else f"{feature.title}: {shown}"

    def work(self, batch: Batch, evaluation: float) -> float:
        return evaluation + 30 * len(batch) * len(self._places)


def stored_baselines(model: AdditiveModel) -> list[float | None]:
    stored = [feature.profile.baseline if feature.profile else None for feature in model.one_hot.features]
    # Shapley values are measured from the average that the trees recorded in training.
    return [own or 0.0 for own in stored] if isinstance(model, Ensemble) else stored


def with_baselines(model: AdditiveModel, rows: Floats, weights: Floats) -> AdditiveModel:
    """The same model, with each feature's average over the training rows in its profile."""
    stride = 1 if model.exact else len(rows) // _ESTIMATED_ROWS + 1
    if isinstance(model, Ensemble):
        stride = int(model.work(Batch(model.schema, rows)) // _ENSEMBLE_WORK) + 1
        if stride > 1 and len(rows) < stride * _MIN_SAMPLE:
            return model
    rows, weights = rows[::stride], weights[::stride]
    totals, counted = np.zeros((2, len(model.features)))
    for block in model.blocks(len(rows)):
        risks = _risks(model, model.contributions(model.one_hot.values(rows[block])))
        # A zero count in naive Bayes rules a class out, and has no place in an average.
        finite = np.abs(risks) < LARGEST_NUMBER
        totals += np.where(finite, risks, 0) @ weights[block]
        counted += finite @ weights[block]
    features = list(model.schema.features)
    for position, total, weight in zip(model.features, totals.tolist(), counted.tolist(), strict=True):
        if profile := features[position].profile:
            baseline = total / weight if weight else 0.0
            features[position] = replace(features[position], profile=replace(profile, baseline=baseline))
    return replace(model, schema=replace(model.schema, features=tuple(features)))


def _risks(model: AdditiveModel, contributions: Contributions) -> Floats:
    """[feature, row]: what each value adds to the positive class's log-odds, averaged over its rivals."""
    if isinstance(contributions, Points):
        return contributions.below_average / model.temperature
    positive = model.schema.target.positive_index
    classes, count = contributions.scores.shape
    rivals = (np.full(count, rival) for rival in range(classes) if rival != positive)
    with np.errstate(invalid="ignore"):  # Two classes that are both ruled out have no difference.
        margins = np.array([contributions.margins(np.full(count, positive), rival) for rival in rivals])
    margins[np.isnan(margins)] = 0
    risks: Floats = (margins / model.temperature).clip(-LARGEST_NUMBER, LARGEST_NUMBER).mean(axis=0)
    return risks


def _safest_known(model: AdditiveModel) -> Floats:
    """The least risk among each feature's categories, or at the two ends of its numbers."""
    tried = [_extremes(feature) if feature.reason else [np.nan] for feature in model.one_hot.features]
    width = max(map(len, tried), default=1)
    values = np.array([np.resize(own, width) for own in tried]).reshape(len(tried), width)
    safest: Floats = _risks(model, model.contributions(values)).min(axis=1)
    # In an ensemble that depends on the other values. But above 0, some other value would always do better.
    return safest.clip(0) if isinstance(model, Ensemble) else safest


def _extremes(feature: Feature) -> list[float]:
    if not feature.numeric:
        return [float(code) for code in range(len(feature.values))] or [np.nan]
    return [feature.profile.low, feature.profile.high] if feature.profile else [-np.inf, np.inf]
