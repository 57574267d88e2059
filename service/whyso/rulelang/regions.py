"""Sets of records that are boxes: for each feature, a set of its cells.

space = Space.of_rules(model)
bodies = [space.box(rule.conditions) for rule in model.rules]
region = within(space.everything(nulls=False), bodies[3])     # None if the rule can never hold
region = escape(region, bodies[:3], Budget(100_000))          # None if earlier rules take all of it
witness = space.record(region)
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count
from typing import TypeAlias

from whyso.models.conditions import Condition
from whyso.models.rules.model import RuleList
from whyso.rulelang.axes import MISSING, Axis, CategoricalAxis, Cells, NumericAxis
from whyso.schema import Feature, Json, Schema

# A box names only the features that it restricts. A region names all of its space's, and is never empty.
Box: TypeAlias = Mapping[int, Cells]
Region: TypeAlias = dict[int, Cells]


class Space:
    """The records that some conditions tell apart. Only those conditions and their opposites make boxes."""

    def __init__(self, schema: Schema, conditions: Iterable[Condition]) -> None:
        cuts: dict[int, list[float]] = {}
        for condition in conditions:
            cuts.setdefault(condition.feature, []).extend(condition.values)
        self.schema = schema
        self.axes = {position: _axis(schema.features[position], cuts[position]) for position in sorted(cuts)}

    @classmethod
    def of_rules(cls, model: RuleList) -> "Space":
        return cls(model.schema, (condition for rule in model.rules for condition in rule.conditions))

    def everything(self, *, nulls: bool) -> Region:
        """All complete records; with `nulls`, all that a model accepts."""
        return {
            position: axis.known | (MISSING if (nulls and not axis.feature.required) or not axis.known else 0)
            for position, axis in self.axes.items()
        }

    def box(self, conditions: Iterable[Condition]) -> Box:
        """Where all the conditions hold."""
        box: dict[int, Cells] = {}
        for condition in conditions:
            position = condition.feature
            box[position] = box.get(position, -1) & self.axes[position].holding(condition)
        return box

    def record(self, region: Region) -> Json:
        """An ordinary record in a region, with the features that the conditions test."""
        typical = ((axis.feature, axis.typical(region[position])) for position, axis in self.axes.items())
        return {feature.name: written(feature, value) for feature, value in typical}


def bits_for(model: RuleList) -> int:
    """About how large the regions of a list's rules are: each value that it names costs a bit per cell."""
    conditions = [condition for rule in model.rules for condition in rule.conditions]
    named = {(condition.feature, value) for condition in conditions for value in condition.values}
    cells = 2 * len(named) + sum(len(model.schema.features[position].values) + 64 for position in model.used)
    return cells * sum(len(condition.values) or 1 for condition in conditions)


def within(region: Region, box: Box) -> Region | None:
    """The part of a region that lies in a box, if any does."""
    narrowed = {position: region[position] & cells for position, cells in box.items()}
    return region | narrowed if all(narrowed.values()) else None


def meets(region: Region, box: Box) -> bool:
    return all(region[position] & cells for position, cells in box.items())


def written(feature: Feature, encoded: float) -> str | int | float | None:
    """A value as a record would carry it. An open feature's unlisted categories go by the name `other`."""
    if feature.open and encoded == len(feature.values):
        names = ("other" if number == 1 else f"other {number}" for number in count(1))
        return next(
            name for name in names if feature.vocabulary.find(name) is None and name not in feature.sentinels
        )
    return feature.decode(encoded)


def _axis(feature: Feature, cuts: list[float]) -> Axis:
    return NumericAxis(feature, cuts) if feature.numeric else CategoricalAxis(feature)


class OutOfBudget(Exception):
    """The search stopped early, so it proved nothing."""


class Budget:
    """Counts steps, not time, so that a search ends alike on every machine."""

    def __init__(self, steps: int) -> None:
        self._left = steps

    def spend(self, steps: int) -> None:
        self._left -= steps
        if self._left < 0:
            raise OutOfBudget


def uncovered_part(region: Region, boxes: Sequence[Box], budget: Budget) -> Region | None:
    """A part of the region that meets none of the boxes, or None if they cover it. May raise OutOfBudget."""
    pending = [(region, boxes)]
    while pending:
        region, boxes = pending.pop()
        obstacles = obstacles_in(region, boxes, budget)
        if not obstacles:
            return region
        tightest, *others = obstacles
        budget.spend(len(tightest) * len(region) // 16)
        pending += reversed([(part, others) for part in parts_outside(region, tightest)])
    return None


def obstacles_in(region: Region, boxes: Sequence[Box], budget: Budget) -> list[Box]:
    """The boxes that meet a region, less the sides that it cannot cross; those with fewest sides first."""
    budget.spend(len(boxes) + 1)
    obstacles: list[Box] = []
    for box in boxes:
        sides = {}
        for position, cells in box.items():
            shared = region[position] & cells
            if not shared:
                break
            if shared != region[position]:
                sides[position] = cells
        else:
            obstacles.append(sides)
    return sorted(obstacles, key=len)


def parts_outside(region: Region, obstacle: Box) -> Iterator[Region]:
    """Disjoint regions that make up all of a region outside one of its obstacles."""
    inside = dict(region)
    for position, cells in obstacle.items():
        yield inside | {position: inside[position] & ~cells}
        inside[position] &= cells
