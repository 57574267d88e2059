"""Which changes to a record may be proposed, and how large each is."""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple, TypeAlias

from whyso.rulelang.axes import Axis, Cells, NumericAxis, members
from whyso.rulelang.regions import Region, Space

# How many features change, then the sum of their distances. Tuples compare in just that order.
Cost: TypeAlias = tuple[int, float]
# New encoded values by feature.
Changes: TypeAlias = dict[int, float]


class Move(NamedTuple):
    distance: float
    value: float


class Domain:
    """The values that a feature may be changed to: any category, and never a null."""

    def __init__(self, axis: Axis) -> None:
        self.axis = axis
        self.cells = axis.known

    def cells_from(self, value: float) -> Cells:
        """The other cells that a value may be changed into. From a null, nothing is up or down."""
        change, own = self.axis.feature.change, 1 << self.axis.cell(value)
        if change is None:
            return self.cells & ~own
        if math.isnan(value):
            return 0
        return self.cells & (own - 1 if change == "down" else ~(2 * own - 1))

    def nearest(self, value: float, cells: Cells) -> Move:
        """The least change that takes a value into some of the allowed cells, which it is not in."""
        target = self.axis.typical(cells)
        return Move(self.distance(value, target), target)

    def distance(self, value: float, target: float) -> float:
        return 1.0


class NumericDomain(Domain):
    """Numbers within the training range and the bounds, at the column's precision, and never a sentinel."""

    def __init__(self, axis: NumericAxis) -> None:
        self.axis = axis
        profile = axis.feature.profile
        spans = {cell: _allowed_span(axis, cell) for cell in members(axis.known)}
        self._spans = {cell: (least, most) for cell, (least, most) in spans.items() if least <= most}
        self.cells = sum(1 << cell for cell in self._spans)
        ends = (profile.low, profile.high) if profile else axis.cuts
        low, high = min(ends, default=0), max(ends, default=0)
        # Halves, since the difference of two finite numbers can overflow.
        self._half_range = high / 2 - low / 2 or abs(high) / 2 or 0.5
        self._median = axis.typical_number

    def nearest(self, value: float, cells: Cells) -> Move:
        origin = self._median if math.isnan(value) else value
        below = cells & (1 << self.axis.cell(origin)) - 1
        above = cells ^ below
        neighbours = [side.bit_length() - 1 for side in (below, above & -above) if side]
        targets = [min(max(origin, self._spans[cell][0]), self._spans[cell][1]) for cell in neighbours]
        target = min(targets, key=lambda target: abs(target - origin))
        return Move(self.distance(value, target), target)

    def distance(self, value: float, target: float) -> float:
        return 1.0 if math.isnan(value) else abs(target / 2 - value / 2) / self._half_range


def _allowed_span(axis: NumericAxis, cell: int) -> tuple[float, float]:
    profile = axis.feature.profile
    if profile is None:
        return axis.shortest_span(cell)
    least, most = axis.span(cell)
    return axis.rounded(max(least, profile.low), min(most, profile.high), profile.decimals)


def domains_in(space: Space) -> dict[int, Domain]:
    axes = space.axes.items()
    return {at: NumericDomain(axis) if isinstance(axis, NumericAxis) else Domain(axis) for at, axis in axes}


class ChangeCosts:
    """What it takes to move one record, from its `own` cells, into a region within its `reach`."""

    def __init__(self, domains: dict[int, Domain], values: Sequence[float], fixed: Collection[int]) -> None:
        self._domains = domains
        self._values = values
        self.own = {position: 1 << domain.axis.cell(values[position]) for position, domain in domains.items()}
        self._moves: dict[tuple[int, Cells], Move] = {}
        self.reach = {
            position: own if position in fixed else own | domains[position].cells_from(values[position])
            for position, own in self.own.items()
        }

    def cost(self, region: Region) -> Cost:
        moves = self._moves_into(region)
        return len(moves), sum(move.distance for move in moves.values())

    def changes(self, region: Region) -> Changes:
        return {position: move.value for position, move in self._moves_into(region).items()}

    def landing(self, region: Region) -> Region:
        """The cells of the cheapest record in a region."""
        cells = {at: 1 << self._domains[at].axis.cell(value) for at, value in self.changes(region).items()}
        return self.own | cells

    def _moves_into(self, region: Region) -> dict[int, Move]:
        outside = (position for position, own in self.own.items() if not region[position] & own)
        return {position: self.move(position, region[position]) for position in outside}

    def move(self, position: int, cells: Cells) -> Move:
        if (position, cells) not in self._moves:
            self._moves[position, cells] = self._domains[position].nearest(self._values[position], cells)
        return self._moves[position, cells]
