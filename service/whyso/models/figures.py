"""A figure per class for each value of a feature: the data behind a model's table and its charts."""

from collections.abc import Callable, Iterator, Sequence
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
    importance: float | None = None  # its share of the model's, in kinds that have one

    @property
    def importance_text(self) -> str:
        """To follow the feature's name."""
        return "" if self.importance is None else f" (importance {self.importance:.1%})"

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
        lines = table_lines(self, lambda figures: [format(figure + 0.0, form) for figure in figures])
        return f"{self.note}\n\n{aligned([['', *map(quoted, classes)], *lines], '<' + '>' * len(classes))}"


def table_lines(figures: Figures, cells: Callable[[list[float]], list[str]]) -> Iterator[list[str]]:
    """The base, then each feature's name and labels. `cells` writes one label's figures."""
    base = cells(figures.base)
    blank = [""] * len(base)
    yield [figures.base_label, *base]
    for feature in figures.features:
        yield [quoted(feature.feature) + feature.importance_text, *blank]
        for label, own in zip(feature.labels[:_MAX_LINES], feature.figures, strict=False):
            yield [f"  {label}", *cells(own)]
        if more := len(feature.labels[_MAX_LINES:]) + feature.omitted:
            yield [f"  and {more:,} more", *blank]
