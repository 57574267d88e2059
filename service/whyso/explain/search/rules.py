"""Finds records that an ordered rule list answers otherwise: in a wanted rule, and out of those before it."""

from collections.abc import Iterator

from whyso.explain.search.base import Goal, Prover, Queue
from whyso.explain.search.costs import ChangeCosts
from whyso.models.rules.model import RuleList
from whyso.rulelang import regions
from whyso.rulelang.regions import Box, Budget, Region, Space, meets


class RuleSearch(Prover):
    def __init__(self, model: RuleList) -> None:
        self.space = Space.of_rules(model)
        self._rules = [(self.space.box(rule.conditions), rule.label) for rule in model.rules]

    def reaches(self, region: Region, goal: Goal, budget: Budget) -> bool:
        ways_in = self._ways_in(region, goal, budget)
        return any(regions.uncovered_part(part, blockers, budget) is not None for part, blockers in ways_in)

    def cheapest(self, costs: ChangeCosts, goal: Goal, budget: Budget) -> Region | None:
        queue: Queue[tuple[Region, list[Box]]] = Queue()
        for region, blockers in reversed(list(self._ways_in(costs.reach, goal, budget))):
            queue.push(costs.cost(region), (region, blockers))
        while queue:
            region, blockers = queue.pop()
            obstacles, landing = regions.obstacles_in(region, blockers, budget), costs.landing(region)
            # An obstacle with one way round is taken at once: that raises the cost without branching.
            obstacle = next((box for box in obstacles if len(box) <= 1 or meets(landing, box)), None)
            if obstacle is None:
                return region
            for part in regions.parts_outside(region, obstacle):
                budget.spend(8 + len(part) // 4)
                queue.push(costs.cost(part), (part, obstacles))
        return None

    def _ways_in(self, region: Region, goal: Goal, budget: Budget) -> Iterator[tuple[Region, list[Box]]]:
        """The region's part in each wanted rule, with the unwanted rules that come first."""
        budget.spend(len(self._rules))
        blockers: list[Box] = []
        for box, label in self._rules:
            if not meets(region, box):
                continue
            part = region | {position: region[position] & cells for position, cells in box.items()}
            budget.spend(2 + (len(part) + len(blockers)) // 16)
            if label in goal.wanted:
                yield part, list(blockers)
            else:
                blockers.append(box)
            if part == region:
                return
