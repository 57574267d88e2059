"""A linear model as a scorecard, in the columns' own units."""

from collections.abc import Iterator

from whyso.models.additive.figures import MISSING, ColumnFigures, category_labels, figures_text
from whyso.models.linear.model import Linear
from whyso.schema.numbers import number_text
from whyso.text import quoted


def weights(model: Linear) -> Iterator[ColumnFigures]:
    """Each category's score, or a number's weight per unit; then the score of a null, unless it is 0."""
    for (feature, run), center in zip(model.one_hot.runs(), model.center.tolist(), strict=True):
        per_unit = f"per unit above {number_text(center)}" if center else "per unit"
        kind, labels = ("slope", [per_unit]) if feature.numeric else ("categories", category_labels(feature))
        *figures, when_missing = model.weights[run].tolist()
        if any(when_missing):
            labels, figures = [*labels, MISSING], [*figures, when_missing]
        yield ColumnFigures(feature.name, kind, labels, figures)


def describe(model: Linear) -> str:
    table = figures_text(model.schema.target, "base", model.bias.tolist(), weights(model), "+.4g")
    lines = [
        "A linear model. Add each value's score to each class's base; the largest total wins.",
        "",
        table,
    ]
    return "\n".join([*lines, "", _margins(model)] if model.margins else lines)


def _margins(model: Linear) -> str:
    texts = [f"{margin:.5g}" if margin else "none" for margin in model.margins]
    if len(texts) == 2:
        return f"margin 2/‖w‖: {texts[0]}"
    pairs = zip(model.schema.target.classes, texts, strict=True)
    return "margin 2/‖w‖ against the rest: " + ", ".join(f"{quoted(label)} {text}" for label, text in pairs)
