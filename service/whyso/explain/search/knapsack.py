"""The fewest features, and then the least distance, whose gains add up to a need: a multiple-choice knapsack.

The features with the largest gains show how few will do. Each set of that many is then searched by branch and
bound, where the bound lets a feature stop between two of its options.
"""

import math
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from itertools import accumulate
from typing import TypeAlias

from whyso.explain.search.menus import Menu, Option
from whyso.rulelang.regions import Budget, OutOfBudget

# By feature.
Choice: TypeAlias = dict[int, Option]
# By feature, the first and last options that are still open.
_Ranges: TypeAlias = dict[int, tuple[int, int]]

_SAME_DISTANCE = 1e-9
_STEPS_PER_RANGE = 20


def cheapest_choice(menus: Mapping[int, Menu], need: float, budget: Budget) -> tuple[Choice | None, bool]:
    """The best choice found, and whether it is proved the best. It always has the fewest features."""
    knapsack = _Knapsack(menus, need, budget)
    try:
        knapsack.search()
    except OutOfBudget:
        return knapsack.mildest(), False
    return knapsack.mildest(), True


class _Knapsack:
    def __init__(self, menus: Mapping[int, Menu], need: float, budget: Budget) -> None:
        self._menus, self._need, self._budget = menus, need, budget
        largest = {at: menu[len(menu) - 1].gain for at, menu in menus.items() if len(menu)}
        self._features = sorted((at for at in largest if largest[at] > 0), key=lambda at: -largest[at])
        self._totals = [0.0, *accumulate(largest[at] for at in self._features)]
        self._count = max(bisect_left(self._totals, need), 1)
        self._best: dict[int, int] = {}
        self._distance = math.inf
        if self._count <= len(self._features):
            self._offer({at: len(menus[at]) - 1 for at in self._features[: self._count]})

    def search(self) -> None:
        for features in self._sets():
            pending = [{at: (0, len(self._menus[at]) - 1) for at in features}]
            while pending:
                self._budget.spend(_STEPS_PER_RANGE * len(features))
                pending += self._branches(pending.pop())

    def mildest(self) -> Choice | None:
        """The best choice, with the least that will do among equally distant options, such as categories."""
        choice = {at: self._menus[at][place] for at, place in self._best.items()}
        for at, place in self._best.items():
            short = self._need - sum(option.gain for other, option in choice.items() if other != at)
            choice[at] = self._menus[at][self._menus[at].first_gaining(short, 0, place)]
        return choice or None

    def _sets(self) -> Iterator[tuple[int, ...]]:
        """The sets of the fewest features that can gain enough, and might be nearer than the best so far."""
        features, totals = self._features, self._totals
        nearest = [self._menus[at][0].distance for at in features]
        floors = [*accumulate(reversed(nearest), min)][::-1]
        pending: list[tuple[tuple[int, ...], int, float, float]] = [((), 0, 0.0, 0.0)]
        while pending:
            chosen, start, gain, distance = pending.pop()
            self._budget.spend(1)
            if not (left := self._count - len(chosen)):
                yield chosen
            elif (
                start + left <= len(features)
                and gain + totals[start + left] - totals[start] >= self._need
                and distance + left * floors[start] < self._distance - _SAME_DISTANCE
            ):
                more = totals[start + 1] - totals[start]
                pending.append((chosen, start + 1, gain, distance))
                pending.append(
                    ((*chosen, features[start]), start + 1, gain + more, distance + nearest[start])
                )

    def _branches(self, ranges: _Ranges) -> list[_Ranges]:
        """Tries the ranges' relaxed optimum, rounded up, and splits the range where rounding cost most."""
        menus = self._menus
        most = {at: menus[at][last].gain for at, (_, last) in ranges.items()}
        if (spare := sum(most.values()) - self._need) < 0:
            return []
        ranges = {at: (menus[at].first_gaining(most[at] - spare, *own), own[1]) for at, own in ranges.items()}
        least = {at: menus[at][first] for at, (first, _) in ranges.items()}
        short = self._need - sum(option.gain for option in least.values())
        places, bounds = {}, {}
        for price, at in sorted((menus[at].price(*own), at) for at, own in ranges.items()):
            extra = min(max(short, 0), most[at] - least[at].gain)
            short -= extra
            places[at] = menus[at].first_gaining(least[at].gain + extra, *ranges[at])
            bounds[at] = least[at].distance + price * extra
        self._offer(places)
        if sum(bounds.values()) >= self._distance - _SAME_DISTANCE:
            return []
        at = max(places, key=lambda at: menus[at][places[at]].distance - bounds[at])
        first, last = ranges[at]
        return [ranges | {at: (places[at], last)}, ranges | {at: (first, places[at] - 1)}]

    def _offer(self, places: dict[int, int]) -> None:
        if (
            distance := sum(self._menus[at][place].distance for at, place in places.items())
        ) < self._distance:
            self._best, self._distance = places, distance
