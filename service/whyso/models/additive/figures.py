"""A figure per class for each value of a column: the data behind the tables and charts of adding models."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from whyso.schema.features import Feature
from whyso.schema.target import Target
from whyso.text import aligned, quoted

MISSING = "(missing)"
_MAX_LINES = 64


class ColumnFigures(NamedTuple):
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


def figures_text(
    target: Target, base_name: str, base: Sequence[float], columns: Iterable[ColumnFigures], form: str
) -> str:
    def line(title: str, figures: Sequence[float]) -> list[str]:
        return [title, *(format(figure + 0.0, form) for figure in figures)]

    blank = [""] * len(base)
    lines = [["", *map(quoted, target.classes)], line(base_name, base)]
    for column in columns:
        lines.append([quoted(column.feature), *blank])
        lines += map(line, (f"  {label}" for label in column.labels[:_MAX_LINES]), column.figures)
        if more := len(column.labels[_MAX_LINES:]) + column.omitted:
            lines.append([f"  and {more:,} more", *blank])
    return aligned(lines, "<" + ">" * len(base))
