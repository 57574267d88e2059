"""A figure per class for each value of a feature: the data behind a model's table and its charts."""

from collections.abc import Sequence
from typing import NamedTuple

from whyso.schema import Feature
from whyso.text import aligned, quoted

MISSING = "(missing)"
_MAX_LINES = 64


class FeatureFigures(NamedTuple):
    """`figures` is [label][class]. `kind` says what the labels are:

    categories, bins, numbers (chosen values), normal (mean and deviation) or slope (a weight per unit).
    """

    feature: str
    kind: str
    labels: list[str]
    figures: list[list[float]]
    omitted: int = 0  # further labels, for which no figures were worked out

    def reach(self) -> float:
        """The most by which the choice of a label moves one class's figure."""
        return max((max(own) - min(own) for own in zip(*self.figures, strict=True)), default=0.0)


def category_labels(feature: Feature) -> list[str]:
    return [*map(quoted, feature.values), *["(unlisted)"] * feature.open]


class Figures(NamedTuple):
    """A model's figures, which `note` says how to read. They are probabilities unless `signed`."""

    title: str
    note: str
    base_label: str
    base: list[float]
    features: list[FeatureFigures]
    signed: bool = True

    def text(self, classes: Sequence[str], form: str) -> str:
        def line(title: str, figures: Sequence[float]) -> list[str]:
            return [title, *(format(figure + 0.0, form) for figure in figures)]

        blank = [""] * len(classes)
        lines = [["", *map(quoted, classes)], line(self.base_label, self.base)]
        for feature in self.features:
            lines.append([quoted(feature.feature), *blank])
            lines += map(line, (f"  {label}" for label in feature.labels[:_MAX_LINES]), feature.figures)
            if more := len(feature.labels[_MAX_LINES:]) + feature.omitted:
                lines.append([f"  and {more:,} more", *blank])
        return f"{self.note}\n\n{aligned(lines, '<' + '>' * len(classes))}"
