"""The one path from a question to its answers, whatever protocol asked."""

import math
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeVar

from whyso.errors import InvalidInput, TooLarge
from whyso.inference.options import Inquiry
from whyso.monitoring.counts import Counts, Key, count_answers
from whyso.monitoring.decision_log import DecisionLog, Entry, records_of_columns
from whyso.schema.batch import Batch
from whyso.serving.admission import Quota
from whyso.serving.jobs import Job, Part, Question
from whyso.serving.threads import WorkQueue
from whyso.store.repository.stored_model import StoredModel

T = TypeVar("T")

# A job that is quicker than one slice runs in place. Longer ones take turns, a slice at a time.
_SLICE_SECONDS = 0.01
_BUDGETS_IN_BACKLOG = 3
_BUDGETS_IF_UNDERESTIMATED = 2


class Limits(NamedTuple):
    records: int
    error_details: int
    seconds: float


class Scorer:
    def __init__(
        self,
        limits: Limits,
        count: Callable[[StoredModel, Counts], None],
        offload: WorkQueue,
        log: DecisionLog | None = None,
    ) -> None:
        self._limits = limits
        self._count = count
        self._offload = offload
        self._log = log
        self._backlog = Quota(_BUDGETS_IN_BACKLOG * limits.seconds, "long requests")

    def check_count(self, count: int) -> None:
        if count > self._limits.records:
            raise TooLarge(f"The request has {count:,} records, and the limit is {self._limits.records:,}.")

    def accept(self, question: Question) -> Job:
        """Validates and encodes. Any thread may call it."""
        stored, data, ids, count = question.stored, question.data, question.ids, len(question)
        self.check_count(count)
        if ids is not None and len(ids) != count:
            raise InvalidInput(f"'ids' needs one id per record: it has {len(ids):,} for {count:,}.")
        if question.inquiry:
            question.inquiry.check(stored.model)
        if isinstance(data, list):
            batch = stored.model.encoder.records(data, question.unseen, self._limits.error_details)
        else:
            batch = stored.model.encoder.columns(data, count, question.unseen, self._limits.error_details)
        entry = _log_entry(self._log, question) if self._log else None
        return Job(stored, batch, question.explain, ids, question.inquiry, entry)

    def score(self, job: Job, render: Callable[[Part], T]) -> list[T]:
        """Each part as `render` words it, which may be on another thread. All are logged on return."""
        if not len(job.batch):
            return []
        seconds = job.seconds()
        # How long a search takes cannot be foreseen, so none runs in place.
        if seconds <= min(_SLICE_SECONDS, self._limits.seconds) and not job.inquiry:
            rendered, counts = _answer(job, 0, job.batch, render)
            parts = [rendered]
        else:
            parts, counts = self._in_turns(job, seconds, render)
        if job.log_entry:
            job.log_entry.write()
        self._count(job.stored, counts)
        return parts

    def _in_turns(self, job: Job, seconds: float, render: Callable[[Part], T]) -> tuple[list[T], Counts]:
        if seconds > self._limits.seconds:
            raise self._too_long(job, seconds)
        self._backlog.take(seconds)
        try:
            return self._in_slices(job, math.ceil(len(job.batch) * _SLICE_SECONDS / seconds), render)
        finally:
            self._backlog.give_back(seconds)

    def _in_slices(self, job: Job, rows: int, render: Callable[[Part], T]) -> tuple[list[T], Counts]:
        parts, totals, spent = [], Counter[Key](), 0.0
        for start in range(0, len(job.batch), rows):
            if spent > _BUDGETS_IF_UNDERESTIMATED * self._limits.seconds:
                raise self._too_long(job, spent * len(job.batch) / start)
            work = partial(_answer, job, start, job.batch.slice(start, start + rows), render)
            (rendered, counts), seconds = self._offload(partial(_timed, work))
            parts.append(rendered)
            totals.update(counts)
            spent += seconds
        return parts, totals

    def _too_long(self, job: Job, seconds: float) -> TooLarge:
        fitting = math.floor(len(job.batch) * self._limits.seconds / seconds)
        advice = f"; send at most {fitting:,} such records at a time" if fitting else ""
        limit = f"the limit is {self._limits.seconds:g} s"
        return TooLarge(f"This request would take about {seconds:.3g} s, and {limit}{advice}.")


def _log_entry(log: DecisionLog, question: Question) -> Entry:
    data, inquiry = question.data, question.inquiry or Inquiry()
    records = question.as_sent or (data if isinstance(data, list) else records_of_columns(data))
    return log.entry(
        question.stored, records, unseen=question.unseen, explain=question.explain, inquiry=inquiry
    )


def _answer(job: Job, start: int, batch: Batch, render: Callable[[Part], T]) -> tuple[T, Counts]:
    part = Part(job, start, job.stored.model.evaluate(batch))
    if job.log_entry:
        job.log_entry.add(part.results(), start)
    return render(part), count_answers(part.answers)


def _timed(work: Callable[[], T]) -> tuple[T, float]:
    started = time.thread_time()
    return work(), time.thread_time() - started
