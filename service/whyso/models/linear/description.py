"""A linear model as a table of weights, in the columns' own units."""

import math
from collections.abc import Iterator

from whyso.models.figures import MISSING, FeatureFigures, Figures, category_labels, table_lines
from whyso.models.linear.model import Linear
from whyso.schema import Feature, number_text
from whyso.text import aligned, quoted


def _unit(feature: Feature) -> float:
    """A power of ten that suits the spread of the training values, so that a weight per unit is legible."""
    if not (profile := feature.profile):
        return 1
    low, high = (
        (profile.edges[0], profile.edges[-1]) if len(profile.edges) > 1 else (profile.low, profile.high)
    )
    spread = high - low
    if 1 <= spread < 100 or not 1e-100 < spread < 1e100:
        return 1
    return float(f"1e{math.floor(math.log10(spread / 2))}")


def _by_feature(model: Linear) -> Iterator[FeatureFigures]:
    """Each category's score, or a number's weight per unit; then the score of a null, unless it is 0."""
    for (feature, run), center in zip(model.one_hot.runs(), model.center.tolist(), strict=True):
        *figures, when_missing = model.weights[run].tolist()
        if feature.numeric:
            unit = _unit(feature)
            per = "per unit" if unit == 1 else f"per {number_text(unit)}"
            labels = [f"{per} above {number_text(center)}" if center else per]
            figures = [[weight * unit for weight in figures[0]]]
        else:
            labels = category_labels(feature)
        if any(when_missing):
            labels, figures = [*labels, MISSING], [*figures, when_missing]
        yield FeatureFigures(feature.title, "slope" if feature.numeric else "categories", labels, figures)


def _weights(model: Linear) -> Figures:
    note = (
        "Add each value's contribution to each class's base score.\n"
        f"The probabilities are the softmax of the scores divided by {number_text(model.temperature)}.\n"
        + model.schema.target.decision_rule
    )
    return Figures("Weights", note, "base", model.bias.tolist(), list(_by_feature(model)))


def chart(model: Linear) -> Figures:
    """The weights, and after each slope its contribution at both ends of the training range."""
    weights = _weights(model)
    for own, (feature, run), center in zip(weights.features, model.one_hot.runs(), model.center, strict=True):
        if own.kind == "slope" and feature.profile:
            ends = feature.profile.low, feature.profile.high
            own.labels[1:1] = [f"at {number_text(end)}" for end in ends]
            own.figures[1:1] = [(model.weights[run.start] * (end - center)).tolist() for end in ends]
    return weights


def describe(model: Linear) -> str:
    if (scored := _only_scored_class(model)) is not None:
        return _log_odds(model, scored)
    text = "A linear model. " + _weights(model).text(model.schema.target.classes, "+.4g")
    return f"{text}\n\n{_margins(model)}" if model.margins else text


def _only_scored_class(model: Linear) -> int | None:
    """In a logistic regression of two classes, the one whose score is its log-odds: the other's is 0."""
    if len(model.bias) != 2 or model.temperature != 1 or model.margins:
        return None
    return next(
        (1 - other for other in (0, 1) if not (model.bias[other] or model.weights[:, other].any())), None
    )


def _log_odds(model: Linear, scored: int) -> str:
    def cells(figures: list[float]) -> list[str]:
        return [f"{figures[scored] + 0.0:+.4g}", f"{math.exp(min(figures[scored], 700)):.4g}"]

    target = model.schema.target
    lines = [["", "log-odds", "odds times"], *table_lines(_weights(model), cells)]
    return (
        f"A logistic regression. The base and each value's contribution add up to the log-odds of "
        f"{quoted(target.classes[scored])}.\nIts probability is 1 / (1 + exp(-sum)).\n{target.decision_rule}"
        f"\n\n{aligned(lines, '<>>')}"
    )


def _margins(model: Linear) -> str:
    texts = [f"{margin:.5g}" if margin else "none" for margin in model.margins]
    if len(texts) == 2:
        return f"margin 2/‖w‖: {texts[0]}"
    pairs = zip(model.schema.target.classes, texts, strict=True)
    return "margin 2/‖w‖ against the rest: " + ", ".join(f"{quoted(label)} {text}" for label, text in pairs)
