"""An ensemble cannot be read, so it is shown by what it does: each feature's importance and effect."""

import math

import numpy as np

from whyso.models.ensemble.forest import row_blocks
from whyso.models.ensemble.model import Ensemble
from whyso.models.ensemble.routing import Routing
from whyso.models.figures import MISSING, FeatureFigures, Figures, category_labels
from whyso.schema import Floats, number_text
from whyso.text import counted

_MAX_FEATURES = 60
_MAX_CATEGORIES = 23
_LANDMARKS = 9
# The effects of a large forest stop at the most important features, so that they take a second or two.
_MAX_CELLS = 2e8


def describe(model: Ensemble) -> str:
    figures = effects(model)
    text, left_out = (
        figures.text(model.schema.target.classes, "+.3f"),
        len(model.features) - len(figures.features),
    )
    return f"{text}\nand {counted(left_out, 'less important feature')}" if left_out else text


def _note(model: Ensemble) -> str:
    joined, unit = ("average", "probabilities") if model.link == "identity" else ("sum", "scores")
    trees, levels = counted(model.forest.tree_count, "tree"), counted(len(model.forest.levels), "level")
    softmax = (
        f"The probabilities are the softmax of the scores divided by {number_text(model.temperature)}.\n"
    )
    return (
        f"The {joined} of {trees} of up to {levels}. No person can read it whole.\n"
        "Each answer comes with exact contributions, and whyso distill learns a readable imitation.\n"
        f"{softmax if model.temperature != 1 else ''}"
        "A feature's importance is its share of the variance that the trees' splits explain.\n"
        f"Below it is what the average {unit} gain when that value alone is known.\n"
        f"Values act together, so these gains do not add up to a record's {unit}."
    )


def effects(model: Ensemble) -> Figures:
    shares, features, cells = importances(model), list[FeatureFigures](), 0
    for place in np.argsort(-shares, kind="stable")[:_MAX_FEATURES].tolist():
        feature = model.one_hot.features[place]
        if feature.numeric:
            tried = landmarks(model, place)
            labels = list(map(number_text, tried))
        else:
            labels = category_labels(feature)[:_MAX_CATEGORIES]
            tried = list(map(float, range(len(labels))))
        omitted = max(feature.code_count - _MAX_CATEGORIES, 0)
        if not feature.required:
            labels, tried = [*labels, MISSING], [*tried, np.nan]
        cells += len(tried) * (len(model.tests) + model.values.size)
        if features and cells > _MAX_CELLS:
            break
        gains = (_expected_scores(model, place, tried) - model.base).tolist()
        kind = "numbers" if feature.numeric else "categories"
        features.append(FeatureFigures(feature.title, kind, labels, gains, omitted, shares.item(place)))
    return Figures("Importance and effects", _note(model), "average", model.base.tolist(), features)


def importances(model: Ensemble) -> Floats:
    """[feature]: a split explains the variance between its two sides, weighted by the rows that reach it."""
    forest = model.forest
    reach = forest.downward(np.multiply, forest.shares.copy()).clip(1e-300)
    means = forest.upward(np.add, forest.node_values * reach) / reach
    gaps = np.square(means[:, forest.first_children] - means[:, forest.first_children + 1]).sum(axis=0)
    explained = gaps * reach[forest.splits] * forest.left_shares * (1 - forest.left_shares)
    totals = np.bincount(model.column_places[forest.columns], explained, len(model.features))
    shares: Floats = totals / (totals.sum() or 1)
    return shares


def landmarks(model: Ensemble, place: int) -> list[float]:
    """Numbers across a feature's range: the deciles of its data, or round ones near its thresholds."""
    feature, forest, largest = model.one_hot.features[place], model.forest, model.largest_number
    profile, (low, high) = feature.profile, feature.bounds
    numbers = [profile.low, *profile.edges[:_LANDMARKS], profile.high] if profile else []
    if len(numbers) < _LANDMARKS // 2:  # A column that is mostly one value has hardly any deciles.
        cuts = model.thresholds[forest.tests[forest.splits[model.column_places[forest.columns] == place]]]
        near = _around(cuts[np.abs(cuts) < largest])
        if profile:
            near = [round(own, profile.decimals) for own in near if profile.low < own < profile.high]
        numbers += near
    return sorted(set((np.clip(numbers, max(low, -largest), min(high, largest)) + 0.0).tolist()))


def _around(cuts: Floats) -> list[float]:
    """Their quantiles and a number beyond each end, rounded to about a hundredth of their range."""
    if not len(cuts):
        return [0.0]
    inner = np.quantile(cuts, np.linspace(0, 1, _LANDMARKS), method="nearest").tolist()
    step = max((inner[-1] - inner[0] or abs(inner[0]) or 1) / 10, 1e-300)
    digits = 1 - math.floor(math.log10(step))
    return [round(number, digits) for number in (inner[0] - step, *inner, inner[-1] + step)]


def _expected_scores(model: Ensemble, place: int, tried: list[float]) -> Floats:
    """[value, class]: splits on the feature follow the value, and the others their training shares."""
    forest, scores = model.forest, np.empty((len(tried), len(model.bias)))
    own = np.flatnonzero(model.column_places[forest.columns] == place)
    values = np.zeros((len(model.features), len(tried)))
    values[place] = tried
    for block in row_blocks(len(tried), len(forest.tests) + forest.values.size):
        right = Routing(model.router, values[:, block]).at(forest.tests[forest.splits[own]])
        weights = np.tile(forest.shares, (len(right), 1))
        weights[:, forest.first_children[own]], weights[:, forest.first_children[own] + 1] = ~right, right
        sums = forest.upward(np.add, forest.downward(np.multiply, weights)[:, None] * forest.node_values)
        scores[block] = model.scores_of(sums[:, :, : forest.tree_count].swapaxes(1, 2))
    return scores
