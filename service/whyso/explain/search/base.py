"""What sufficient reasons and counterfactuals ask of a tree or a rule list."""

from abc import ABC, abstractmethod
from functools import cached_property
from heapq import heappop, heappush
from itertools import count
from typing import Generic, NamedTuple, TypeVar

from whyso.explain.search.costs import ChangeCosts, Cost, Domain, domains_in
from whyso.rulelang.regions import Budget, Region, Space

# For each record, and each of the two questions.
STEPS = 300_000

State = TypeVar("State")


class Goal(NamedTuple):
    """The class that a record has, and the other classes that would do."""

    current: int
    wanted: frozenset[int]

    @classmethod
    def any_other(cls, current: int, class_count: int) -> "Goal":
        return cls(current, frozenset(range(class_count)) - {current})


class Search(ABC):
    """Every question gets an exact answer, or raises OutOfBudget."""

    space: Space

    @cached_property
    def domains(self) -> dict[int, Domain]:
        return domains_in(self.space)

    @abstractmethod
    def cheapest(self, costs: ChangeCosts, goal: Goal, budget: Budget) -> Region | None:
        """A region whose cheapest record is the cheapest of all that meet the goal, if any does."""


class Prover(Search):
    @abstractmethod
    def reaches(self, region: Region, goal: Goal, budget: Budget) -> bool:
        """Whether any record in a region meets the goal."""


class Queue(Generic[State]):
    """Pops the cheapest state first, and among equals the newest, so that ties are searched depth first."""

    def __init__(self) -> None:
        self._heap: list[tuple[Cost, int, State]] = []
        self._ages = count(0, -1)

    def __bool__(self) -> bool:
        return bool(self._heap)

    def push(self, cost: Cost, state: State) -> None:
        heappush(self._heap, (cost, next(self._ages), state))

    def pop(self) -> State:
        return heappop(self._heap)[2]
