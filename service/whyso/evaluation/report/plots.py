"""The ROC, gains and calibration curves, as points in a square of 100 by 100."""

from typing import NamedTuple

import numpy as np

from whyso.evaluation.validation import Validation
from whyso.pages.filters import visible
from whyso.schema import Floats

_MAX_POINTS = 300
# Where a calibration plot's axes may end: each has round quarters.
_AXIS_ENDS = [end * 10.0**power for power in range(-6, 0) for end in (1, 2, 4, 6, 8)] + [1.0]


class Plot(NamedTuple):
    """Both axes have the same five `ticks`. The diagonal stands for what `note` says."""

    title: str
    across: str
    up: str
    note: str
    points: list[tuple[float, float]]
    ticks: list[str]
    dotted: bool = False


def plots(validation: Validation) -> list[Plot]:
    if not (ranking := validation.ranking) or not ranking.has_both:
        return []
    name, rate = visible(validation.positive or ""), ranking.base_rate
    false_alarms, recalls = ranking.roc.false_positive_rates, ranking.roc.recalls
    flagged = rate * recalls + (1 - rate) * false_alarms
    predicted, observed = np.array([(own.predicted, own.observed) for own in validation.deciles]).T
    end = next((end for end in _AXIS_ENDS if end >= max(predicted.max(), observed.max())), 1.0)
    return [
        Plot(
            "ROC",
            "False positive rate",
            "True positive rate",
            "The diagonal is chance.",
            _curve(false_alarms, recalls),
            _ticks(1),
        ),
        Plot(
            "Gains",
            "Rows, riskiest first",
            "Positives captured",
            f"How soon the rows of {name} are found.",
            _curve(flagged, recalls),
            _ticks(1),
        ),
        Plot(
            "Calibration",
            "Predicted risk",
            "Observed rate",
            "By decile. True risks lie on the diagonal.",
            _points(predicted / end, observed / end),
            _ticks(end),
            dotted=True,
        ),
    ]


def _curve(across: Floats, up: Floats) -> list[tuple[float, float]]:
    """Keeps the corners on both sides of each even step along a curve that only rises."""
    beyond = np.searchsorted(across + up, np.linspace(0, 2, _MAX_POINTS // 2))
    kept = np.union1d(beyond - 1, beyond).clip(0, len(up) - 1)
    return _points(across[kept], up[kept])


def _points(across: Floats, up: Floats) -> list[tuple[float, float]]:
    return list(zip((100 * across).round(1).tolist(), (100 - 100 * up).round(1).tolist(), strict=True))


def _ticks(end: float) -> list[str]:
    return [f"{25 * quarter * end:g}%" for quarter in range(5)]
