"""Admission control: requests are refused past a limit, and long ones are decided a slice at a time.

Models count work units. Only this module turns them into seconds.
"""

import math
import threading
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

from whyso.errors import InvalidInput, TooLarge, Unavailable
from whyso.inference import DecisionRequest, Decisions, Observer, Pipeline
from whyso.inference.pipeline import Records
from whyso.schema import Batch
from whyso.serving.threads import WorkQueue

T = TypeVar("T")

# About right for one core of a cloud machine. Slices are also timed, which catches a slower one.
_SECONDS_PER_WORK_UNIT = 3e-9
# A job that is quicker than one slice runs on the event loop. Longer ones take turns on a thread.
_SLICE_SECONDS = 0.01
# As multiples of the limit on one request's seconds.
_BACKLOG = 3
_OVERRUN = 2


class Quota:
    """A shared stock of memory or time, which refuses rather than queues."""

    def __init__(self, total: float, what: str) -> None:
        self._left = total
        self._what = what
        self._lock = threading.Lock()

    def take(self, amount: float) -> None:
        with self._lock:
            if amount > self._left:
                raise Unavailable(f"The server is busy with {self._what}; try again shortly.")
            self._left -= amount

    def release(self, amount: float) -> None:
        with self._lock:
            self._left += amount


class Limits(NamedTuple):
    records: int
    error_details: int
    seconds: float


class Job(NamedTuple):
    """A validated request. Its records, which are large, are kept only by an observer that needs them."""

    pipeline: Pipeline
    inputs: Batch

    def seconds(self) -> float:
        return self.pipeline.work(self.inputs) * _SECONDS_PER_WORK_UNIT


class Scheduler:
    """Runs the pipeline for any protocol. Each of `observers` makes one request's observer."""

    def __init__(
        self, limits: Limits, offload: WorkQueue, observers: Sequence[Callable[[DecisionRequest], Observer]]
    ) -> None:
        self._limits = limits
        self._offload = offload
        self._observers = observers
        self._backlog = Quota(_BACKLOG * limits.seconds, "long requests")

    def check_count(self, count: int) -> None:
        if count > self._limits.records:
            raise TooLarge(f"The request has {count:,} records, and the limit is {self._limits.records:,}.")

    def admit(self, request: DecisionRequest) -> Job:
        """Any thread may call it."""
        ids, count = request.ids, count_of(request.data)
        self.check_count(count)
        if ids is not None and len(ids) != count:
            raise InvalidInput(f"'ids' needs one id per record: it has {len(ids):,} for {count:,}.")
        pipeline = Pipeline(request.stored.model, request.options, ids)
        inputs = pipeline.validate(request.data, count, self._limits.error_details)
        pipeline.observers = [observer(request) for observer in self._observers]
        return Job(pipeline, inputs)

    def run(self, job: Job, render: Callable[[Decisions], T]) -> list[T]:
        """Each slice as `render` writes it, which may be on another thread. All are logged on return."""
        pipeline, inputs = job
        if not len(inputs):
            return []
        seconds = job.seconds()
        if seconds > self._limits.seconds:
            raise self._too_long(job, seconds)
        # How long a search takes cannot be foreseen, so none runs on the event loop.
        if seconds <= _SLICE_SECONDS and not pipeline.options.searches:
            parts = [render(pipeline.decide(inputs))]
        else:
            self._backlog.take(seconds)
            try:
                parts = self._in_slices(job, math.ceil(len(inputs) * _SLICE_SECONDS / seconds), render)
            finally:
                self._backlog.release(seconds)
        pipeline.commit()
        return parts

    def _in_slices(self, job: Job, rows: int, render: Callable[[Decisions], T]) -> list[T]:
        def decide(start: int) -> T:
            return render(job.pipeline.decide(job.inputs.slice(start, start + rows), start))

        parts, spent = [], 0.0
        for start in range(0, len(job.inputs), rows):
            if spent > _OVERRUN * self._limits.seconds:
                raise self._too_long(job, spent * len(job.inputs) / start)
            rendered, seconds = self._offload(partial(_timed, partial(decide, start)))
            parts.append(rendered)
            spent += seconds
        return parts

    def _too_long(self, job: Job, seconds: float) -> TooLarge:
        fitting = math.floor(len(job.inputs) * self._limits.seconds / seconds)
        advice = f"; send at most {fitting:,} such records at a time" if fitting else ""
        limit = f"the limit is {self._limits.seconds:g} s"
        return TooLarge(f"This request would take about {seconds:.3g} s, and {limit}{advice}.")


def count_of(data: Records) -> int:
    return len(data if isinstance(data, list) else next(iter(data.values()), ()))


def _timed(work: Callable[[], T]) -> tuple[T, float]:
    started = time.thread_time()
    return work(), time.thread_time() - started
