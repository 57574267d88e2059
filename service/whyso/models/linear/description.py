"""A linear model as a table of weights, in the columns' own units."""

from collections.abc import Iterator

from whyso.models.figures import MISSING, FeatureFigures, Figures, category_labels
from whyso.models.linear.model import Linear
from whyso.schema import number_text
from whyso.text import quoted


def _by_feature(model: Linear) -> Iterator[FeatureFigures]:
    """Each category's score, or a number's weight per unit; then the score of a null, unless it is 0."""
    for (feature, run), center in zip(model.one_hot.runs(), model.center.tolist(), strict=True):
        per_unit = f"per unit above {number_text(center)}" if center else "per unit"
        kind, labels = ("slope", [per_unit]) if feature.numeric else ("categories", category_labels(feature))
        *figures, when_missing = model.weights[run].tolist()
        if any(when_missing):
            labels, figures = [*labels, MISSING], [*figures, when_missing]
        yield FeatureFigures(feature.title, kind, labels, figures)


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
    for own, feature, center in zip(weights.features, model.one_hot.features, model.center, strict=True):
        if own.kind == "slope" and feature.profile:
            ends = feature.profile.low, feature.profile.high
            own.labels[1:1] = [f"at {number_text(end)}" for end in ends]
            own.figures[1:1] = [[w * (end - float(center)) for w in own.figures[0]] for end in ends]
    return weights


def describe(model: Linear) -> str:
    text = "A linear model. " + _weights(model).text(model.schema.target.classes, "+.4g")
    return f"{text}\n\n{_margins(model)}" if model.margins else text


def _margins(model: Linear) -> str:
    texts = [f"{margin:.5g}" if margin else "none" for margin in model.margins]
    if len(texts) == 2:
        return f"margin 2/‖w‖: {texts[0]}"
    pairs = zip(model.schema.target.classes, texts, strict=True)
    return "margin 2/‖w‖ against the rest: " + ", ".join(f"{quoted(label)} {text}" for label, text in pairs)
