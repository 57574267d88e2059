"""Which way a numeric feature's points may run."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import isotonic_regression

from whyso.schema import Floats
from whyso.schema.features import Monotone

# How much better a shape must fit, as a chi-squared, to run against the bad rates or to turn once.
_CLEAR = 8.0
_CLEARLY_WAVY = 3 * _CLEAR


class Curve(NamedTuple):
    """Per fine bin: the teacher's effect and its weight, then the share of good rows and its weight."""

    effects: Floats
    curvatures: Floats
    rates: Floats
    totals: Floats


def directions(monotone: Monotone | None, curve: Curve) -> Floats:
    """For each cut: 1 if points may only rise there, and -1 if they may only fall.

    Unless `monotone` says, they follow the bad rates, or else what the teacher clearly shows.
    """
    effects, weights, rates, totals = curve
    rising = np.ones(len(effects) - 1)
    if monotone:
        return -rising if monotone == "increasing" else rising
    usual = 1 if round(_misfit(rates, totals, 1) - _misfit(rates, totals, -1), 9) <= 0 else -1
    shapes = [(_misfit(effects, weights, usual), usual * rising)]
    if shapes[0][0] > _CLEAR:
        shapes.append((_misfit(effects, weights, -usual) + _CLEAR, -usual * rising))
    # A turn must clearly beat both directions, or it would come free with a reversal.
    if len(shapes) > 1 and shapes[1][0] > 2 * _CLEAR:
        for first in (1, -1):
            turn = int((first * effects).argmax())
            misfit = _misfit(effects[: turn + 1], weights[: turn + 1], first)
            misfit += _misfit(effects[turn:], weights[turn:], -first)
            signs = np.where(np.arange(len(rising)) < turn, first, -first) * rising
            shapes.append((misfit + _CLEAR, signs))
        shapes.append((_CLEARLY_WAVY, np.where(np.diff(effects) < 0, -rising, rising)))
    return min(shapes, key=lambda shape: shape[0])[1]


def _misfit(values: Floats, weights: Floats, direction: int) -> float:
    """The squared error of the nearest values that run one way."""
    fitted = isotonic_regression(values, weights=weights, increasing=direction > 0).x
    return float(weights @ (values - fitted) ** 2)
