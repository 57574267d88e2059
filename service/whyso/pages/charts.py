"""A model's figures as tables with bars and curves."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from whyso.models.figures import FeatureFigures, Figures
from whyso.pages.filters import figure, percent

_MAX_CHARTS = 60
_MAX_LINES = 24
_CURVE_STEPS = [step / 5 for step in range(-20, 21)]  # in standard deviations


class Cell(NamedTuple):
    """`bar` is its start and length, in percent of the cell."""

    text: str
    bar: tuple[float, float] | None = None


class Chart(NamedTuple):
    """A line of cells per label, and a cell per class. `curves` are SVG points, in a box of 100 by 100."""

    feature: str
    lines: list[tuple[str, list[Cell]]]
    left_out: int = 0
    curves: Sequence[str] = ()
    axis: Sequence[str] = ()


def charts(figures: Figures) -> list[Chart]:
    """The base, then the features. Signed figures share a scale, and the strongest come first."""
    if not figures.signed:
        base = Chart("Before any evidence", [(figures.base_label, _shares(figures.base))])
        return [base, *map(_likelihood_chart, figures.features[:_MAX_CHARTS])]
    features = sorted(figures.features, key=lambda own: (own.importance or 0, _strongest(own)), reverse=True)[
        :_MAX_CHARTS
    ]
    scale = max(map(_strongest, features), default=0)
    base = Chart("Starting scores", [(figures.base_label, _scores(figures.base, 0))])
    return [base, *(_score_chart(feature, scale) for feature in features)]


def _likelihood_chart(column: FeatureFigures) -> Chart:
    if column.kind == "normal":
        return _bell_chart(column)
    return _chart(column, list(map(_shares, column.figures[:_MAX_LINES])))


def _score_chart(column: FeatureFigures, scale: float) -> Chart:
    # A weight per unit is in its column's own unit, so no common scale could hold its bar.
    scales = [0 if column.kind == "slope" else scale] + [scale] * (_MAX_LINES - 1)
    return _chart(column, list(map(_scores, column.figures, scales)))


def _chart(column: FeatureFigures, cells: list[list[Cell]]) -> Chart:
    lines = list(zip(column.labels, cells, strict=False))
    return Chart(column.feature + column.importance_text, lines, len(column.labels) - len(lines))


def _shares(shares: list[float]) -> list[Cell]:
    return [Cell(percent(share), (0, 100 * share)) for share in shares]


def _scores(scores: list[float], scale: float) -> list[Cell]:
    """Bars grow either way from the middle, and `scale` fills half the cell. With 0 there are none."""
    if not scale:
        return [Cell(figure(score, "+.3g")) for score in scores]
    form = "+.3f" if scale > 0.1 else "+.3g"
    return [
        Cell(figure(score, form), (50 + 50 * min(score, 0) / scale, 50 * abs(score) / scale))
        for score in scores
    ]


def _strongest(column: FeatureFigures) -> float:
    lines = column.figures[1:] if column.kind == "slope" else column.figures
    return max((abs(score) for line in lines for score in line), default=0)


def _bell_chart(column: FeatureFigures) -> Chart:
    bells = list(zip(*column.figures, strict=True))
    low = min(mean - 3 * deviation for mean, deviation in bells)
    high = max(mean + 3 * deviation for mean, deviation in bells)
    narrowest = min(deviation for _, deviation in bells)

    def curve(mean: float, deviation: float) -> Iterator[str]:
        for step in _CURVE_STEPS:
            across = (mean + step * deviation - low) / (high - low or 1)
            height = narrowest / deviation * math.exp(-step * step / 2)
            yield f"{100 * across:.1f},{100 - 96 * height:.1f}"

    table = _chart(column, [[Cell(figure(number)) for number in line] for line in column.figures])
    axis = [figure(number) for number in (low, low / 2 + high / 2, high)]
    return table._replace(curves=[" ".join(curve(*bell)) for bell in bells], axis=axis)
