"""The process in which a worker's shadows answer, so that their time, memory and faults are not the worker's.

It reads pickled tasks from standard input, until that ends, and writes a report of each to standard output.
"""

import math
import os
import pickle
import signal
import sys
import time
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from whyso.errors import InvalidModel, InvalidRecords, WhysoError
from whyso.inference import DecisionOptions, Decisions, Pipeline
from whyso.inference.decisions import Receipt
from whyso.inference.pipeline import Records
from whyso.monitoring.counts import Counted, Counts
from whyso.monitoring.decision_log import DecisionLog, Served, records_in
from whyso.schema import Batch, Json, Schema, Unseen
from whyso.serving.admission import Job
from whyso.store.repository.location import open_served_copy
from whyso.store.repository.stored_model import StoredModel

# A container's CPU quota takes no account of priority, so the process also rests.
_NICENESS = 10
_CPU_SHARE = 0.25
_SLICE_SECONDS = 0.02
_MAX_TASK_SECONDS = 10


class Copy(NamedTuple):
    """A request that was answered. `read` finds the records in its `body`, and must be picklable."""

    body: bytes
    read: Callable[[bytes], Records]
    unseen: Unseen
    predictions: list[Any]
    receipt: Receipt | None


class Task(NamedTuple):
    name: str
    version: int
    stamp: Hashable
    copies: list[Copy]


class Report(NamedTuple):
    """Records that `counts` has neither as answered nor as dropped were lost to the `fault`."""

    counts: Counts
    fault: str | None = None


class _Case(NamedTuple):
    record: Json
    served: Any
    logged: Served | None


class _Answerer:
    def __init__(self, models: str, log: str) -> None:
        self._models, self._log_folder = models, log
        self._log: DecisionLog | None = None
        # By name: which file it is, and its model or why it does not load.
        self._loaded: dict[str, tuple[Hashable, StoredModel | str]] = {}
        self._rested_at = 0.0

    def report(self, task: Task) -> Report:
        counts = Counter[tuple[Counted, str]]()
        try:
            if self._log_folder and not self._log:
                self._log = DecisionLog(self._log_folder)
            shadow = self._model(task)
            self._rested_at, deadline = time.process_time(), time.monotonic() + _MAX_TASK_SECONDS
            for unseen, cases in _cases(task.copies, shadow.model.schema).items():
                self._answer(shadow, Pipeline(shadow.model, DecisionOptions(unseen)), cases, deadline, counts)
        except WhysoError as error:
            return Report(dict(counts), str(error))
        except Exception as error:  # Its message may quote a record.
            return Report(dict(counts), f"It failed with {type(error).__name__}.")
        return Report(dict(counts))

    def _model(self, task: Task) -> StoredModel:
        name, file = task.name, (task.version, task.stamp)
        if name not in self._loaded or self._loaded[name][0] != file:
            self._loaded.pop(name, None)
            content = open_served_copy(self._models).read(name, task.version)
            try:
                self._loaded[name] = file, StoredModel.from_bytes(content, name, task.version)
            except InvalidModel as error:
                self._loaded[name] = file, f"It cannot be loaded. {error}"
        if isinstance(loaded := self._loaded[name][1], str):
            raise InvalidModel(loaded)
        return loaded

    def _answer(
        self,
        shadow: StoredModel,
        pipeline: Pipeline,
        cases: list[_Case],
        deadline: float,
        counts: Counter[tuple[Counted, str]],
    ) -> None:
        accepted, inputs = _accepted(pipeline, cases)
        if len(accepted) < len(cases):
            counts["dropped", "refused"] += len(cases) - len(accepted)
        self._rest()
        rows = math.ceil(len(inputs) * _SLICE_SECONDS / Job(pipeline, inputs).seconds()) if accepted else 1
        for start in range(0, len(accepted), rows):
            if time.monotonic() > deadline:
                counts["dropped", "load"] += len(accepted) - start
                return
            own, decisions = (
                accepted[start : start + rows],
                pipeline.decide(inputs.slice(start, start + rows)),
            )
            if self._log:
                self._log.append_shadow([case.logged for case in own if case.logged], shadow, decisions)
            counts.update(_counted(own, decisions))
            self._rest()

    def _rest(self) -> None:
        time.sleep((time.process_time() - self._rested_at) * (1 / _CPU_SHARE - 1))
        self._rested_at = time.process_time()


def _cases(copies: list[Copy], schema: Schema) -> dict[Unseen, list[_Case]]:
    """Many requests make one batch. As in `diff`, columns that the shadow does not know are left out."""
    cases: dict[Unseen, list[_Case]] = {}
    known = schema.known_columns
    for body, read, unseen, predictions, receipt in copies:
        for row, record in enumerate(records_in(read(body), range(len(predictions)))):
            if not known.issuperset(record):
                record = {name: value for name, value in record.items() if schema.own_name(name) in known}
            logged = Served(f"{receipt.prefix}{row}", receipt.time) if receipt else None
            cases.setdefault(unseen, []).append(_Case(record, predictions[row], logged))
    return cases


def _accepted(pipeline: Pipeline, cases: list[_Case]) -> tuple[list[_Case], Batch]:
    """Derived values are checked only once all inputs pass, so it may take a second round."""
    while True:
        try:
            return cases, pipeline.validate([case.record for case in cases], max_details=sys.maxsize)
        except InvalidRecords as error:
            if not (refused := {detail["record"] for detail in error.details} - {None}):
                raise
            cases = [case for row, case in enumerate(cases) if row not in refused]


def _counted(cases: list[_Case], decisions: Decisions) -> Iterator[tuple[Counted, str]]:
    numeric = decisions.model.schema.target.numeric
    for case, prediction in zip(cases, decisions.answers.labels(), strict=True):
        label = "" if numeric else prediction
        yield "shadow", label
        if prediction == case.served:
            yield "agreed", label


def main(models: str, log: str) -> None:
    # A signal to the whole process group is the worker's to act on: it hands over what is left, and leaves.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    with suppress(OSError):  # Where memory runs out, Linux then ends this process first.
        Path("/proc/self/oom_score_adj").write_text("1000")
    answerer = _Answerer(models, log)
    with suppress(EOFError):
        task = pickle.load(sys.stdin.buffer)
        os.nice(_NICENESS)  # Only now, or on a busy machine the imports would outlast the first requests.
        while True:
            pickle.dump(answerer.report(task), sys.stdout.buffer)
            sys.stdout.buffer.flush()
            task = pickle.load(sys.stdin.buffer)
