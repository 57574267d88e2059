"""The one path from a validated batch to its answers, whatever protocol asked."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from whyso.errors import TooLarge
from whyso.families.base import Answers
from whyso.runtime.allowance import Allowance
from whyso.runtime.offload import Offload, in_place
from whyso.runtime.results import results_of
from whyso.runtime.stored import StoredModel
from whyso.runtime.tally import Tally, tally
from whyso.schema.batch import Batch
from whyso.schema.types import Json

T = TypeVar("T")

# A job that is quicker than one slice runs in place. Longer ones take turns, a slice at a time.
_SLICE_SECONDS = 0.01
_BUDGETS_IN_BACKLOG = 3


@dataclass(slots=True)
class Job:
    """What a caller asks of a model."""

    model: StoredModel
    batch: Batch
    explain: bool = False
    ids: Sequence[str | int] | None = None

    def seconds(self) -> float:
        """Roughly how long it takes to decide and to word the answers."""
        family = self.model.family
        numbers = len(family.schema.target.classes) + 10
        if self.explain:
            numbers *= len(family.encoder.needed) + 1
        return family.cost(self.batch) + len(self.batch) * numbers * 2e-7


@dataclass(slots=True)
class Part:
    """The answers for a job's rows from `start` on."""

    job: Job
    start: int
    answers: Answers

    def results(self) -> list[Json]:
        results = results_of(self.answers, explain=self.job.explain)
        if self.job.ids is None:
            return results
        return [{"id": self.job.ids[row], **result} for row, result in enumerate(results, self.start)]


class Scorer:
    def __init__(
        self, budget: float, count: Callable[[StoredModel, Tally], None], offload: Offload = in_place
    ) -> None:
        self._budget = budget
        self._count = count
        self._offload = offload
        self._backlog = Allowance(_BUDGETS_IN_BACKLOG * budget, "long requests")

    def score(self, job: Job, render: Callable[[Part], T]) -> list[T]:
        """Each part as `render` words it, in order. `render` may run on another thread."""
        if not len(job.batch):
            return []
        seconds = job.seconds()
        if seconds > self._budget:
            fitting = math.floor(len(job.batch) * self._budget / seconds)
            raise TooLarge(
                f"This request would take about {seconds:.3g} s, and the limit is {self._budget:g} s; "
                f"send at most {fitting:,} such records at a time."
            )
        if seconds <= _SLICE_SECONDS:
            rendered, counts = _answer(job, 0, job.batch, render)
            self._count(job.model, counts)
            return [rendered]
        self._backlog.take(seconds)
        try:
            return self._in_slices(job, math.ceil(len(job.batch) * _SLICE_SECONDS / seconds), render)
        finally:
            self._backlog.give_back(seconds)

    def _in_slices(self, job: Job, rows: int, render: Callable[[Part], T]) -> list[T]:
        parts = []
        totals: Tally = {}
        for start in range(0, len(job.batch), rows):
            batch = job.batch.slice(start, start + rows)
            rendered, counts = self._offload(partial(_answer, job, start, batch, render))
            parts.append(rendered)
            totals |= {key: totals.get(key, 0) + count for key, count in counts.items()}
        self._count(job.model, totals)
        return parts


def _answer(job: Job, start: int, batch: Batch, render: Callable[[Part], T]) -> tuple[T, Tally]:
    answers = job.model.family.decide(batch)
    return render(Part(job, start, answers)), tally(answers)
