"""The search for records on which none of some rules hold. It is NP-hard, so it runs on a budget."""

from collections.abc import Iterator, Sequence

from whyso.rulelang.regions import Box, Region


class OutOfBudget(Exception):
    """The search stopped early, so it proved nothing."""


class Budget:
    """Counts steps of about a microsecond, and not time, so that a search ends alike on every machine."""

    def __init__(self, steps: int) -> None:
        self._left = steps

    def spend(self, steps: int) -> None:
        self._left -= steps
        if self._left < 0:
            raise OutOfBudget


def escape(region: Region, boxes: Sequence[Box], budget: Budget) -> Region | None:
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
