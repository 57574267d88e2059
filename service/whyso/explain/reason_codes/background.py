"""How much risk a feature's conditions add, measured on records drawn from the training histograms."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from whyso.models.conditions import Condition, all_hold
from whyso.rulelang.axes import MISSING, Axis, members
from whyso.rulelang.regions import Space
from whyso.schema import OTHER, Floats

_ROWS = 512
_DECIMALS = 9


class AddedRisk(NamedTuple):
    """What a feature's conditions add `alone`, and the `mean` of that and what they add to all the others."""

    alone: float
    mean: float


class Background:
    """Made-up records, always the same ones. Their features are independent of each other."""

    def __init__(self, space: Space) -> None:
        self._space = space
        self._rows = np.zeros((_ROWS, len(space.schema.features)), order="F")
        # NumPy never changes the numbers that its legacy generator draws.
        rng = np.random.RandomState(0)
        for position, axis in space.axes.items():
            self._rows[:, position] = _quantiles(axis, (rng.permutation(_ROWS) + 0.5) / _ROWS)

    def risks_added(
        self, reason: Sequence[Condition], risks: Callable[[Floats], Floats]
    ) -> dict[int, AddedRisk]:
        columns = {
            position: self._meeting([c for c in reason if c.feature == position], position)
            for position in dict.fromkeys(condition.feature for condition in reason)
        }

        def risk(held: Iterable[int]) -> float:
            rows = self._rows.copy(order="F")
            for position in held:
                rows[:, position] = columns[position]
            return float(risks(rows).mean())

        usual, whole = risk(()), risk(columns)
        added = {}
        for position in columns:
            alone, last = risk([position]) - usual, whole - risk(columns.keys() - {position})
            added[position] = AddedRisk(round(alone, _DECIMALS), round((alone + last) / 2, _DECIMALS))
        return added

    def _meeting(self, conditions: list[Condition], position: int) -> Floats:
        """The feature's column, with each value that fails the conditions replaced by one that meets them."""
        column, meets = self._rows[:, position], all_hold(conditions, self._rows)
        if meets.any():
            return np.where(meets, column, np.resize(column[meets], _ROWS))
        if self._space.schema.features[position].categorical and not self._space.box(conditions)[position]:
            return np.full(_ROWS, OTHER)
        return np.full(_ROWS, self._space.axes[position].typical(self._space.box(conditions)[position]))


def _quantiles(axis: Axis, shares: Floats) -> Floats:
    """Without a histogram, all the cells that the conditions tell apart are equally likely."""
    profile = axis.feature.profile
    if profile is None or not any(profile.counts):
        typical = np.array([axis.typical(1 << cell) for cell in members(axis.known or MISSING)])
        return typical[(shares * len(typical)).astype(np.intp)]
    counts = np.array([*profile.counts, profile.missing], dtype=np.float64)
    tops = counts.cumsum() / counts.sum()
    bins = tops.searchsorted(shares)
    values = bins.astype(np.float64)
    if axis.feature.numeric:
        values = np.interp(shares, [0, *tops[:-1]], [profile.low, *profile.edges, profile.high])
        values = values if profile.decimals else np.ceil(values)
    return np.where(bins == len(profile.counts), np.nan, values)
