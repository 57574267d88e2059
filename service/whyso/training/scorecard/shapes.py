"""Which way a numeric feature's points may run."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.optimize import isotonic_regression

from whyso.schema import Floats
from whyso.schema.features import Monotone

# The evidence, as a chi-squared, that it takes to turn or to run against the bad rates.
_CLEAR = 6.0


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
    usual = 1 if _lead(rates, totals, 1) >= 0 else -1
    if _misfit(effects, weights, usual) <= _CLEAR:
        return usual * rising
    signs = np.where(np.diff(effects).round(9) * usual < 0, -usual, usual) * rising
    # The least clear stretch joins its neighbours, until all that are left are clear.
    while len(ends := [0, *np.flatnonzero(np.diff(signs)) + 1, len(signs)]) > 2:
        lead, start, stop = min(
            (_lead(effects[start : stop + 1], weights[start : stop + 1], signs[start]), start, stop)
            for start, stop in pairwise(ends)
        )
        if lead > _CLEAR:
            return signs
        signs[start:stop] *= -1
    return (-usual if _lead(effects, weights, -usual) > _CLEAR else usual) * rising


def _lead(values: Floats, weights: Floats, direction: float) -> float:
    """How much better the values fit this direction than the other."""
    return round(_misfit(values, weights, -direction) - _misfit(values, weights, direction), 9)


def _misfit(values: Floats, weights: Floats, direction: float) -> float:
    """The squared error of the nearest values that run one way."""
    fitted = isotonic_regression(values, weights=weights, increasing=direction > 0).x
    return float(weights @ (values - fitted) ** 2)
