"""Hands answered requests to their shadows. A caller pays only for a place in a bounded queue."""

import atexit
import pickle
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from functools import partial
from typing import Any, NamedTuple

from whyso.errors import WhysoError
from whyso.inference import Decisions
from whyso.inference.pipeline import Records
from whyso.serving.admission import Job
from whyso.serving.logs import log
from whyso.serving.metrics import Metrics
from whyso.serving.shadow_process import Copy, Report, Task
from whyso.store.repository.directory import ModelDirectory
from whyso.store.repository.reference import Reference

_MAX_WAITING_BYTES = 16 * 2**20
_MAX_WAITING_SECONDS = 10
# What a request takes beyond its body.
_REQUEST_BYTES = 2**10
_TASK_BYTES = 2**18
_GATHER_SECONDS = 0.05
_IDLE_SECONDS = 60
_RESTART_SECONDS = 5
_EXIT_SECONDS = 3
_PROGRAM = "import sys; from whyso.serving.shadow_process import main; main(*sys.argv[1:])"


class _Waiting(NamedTuple):
    name: str
    version: int
    copy: Copy
    size: int
    since: float


class _Copying:
    """Notes a request's predictions, and offers it to the shadow once it is sure to be answered."""

    __slots__ = ("_body", "_last", "_predictions", "_read", "_shadow", "_shadows")

    def __init__(
        self, shadows: "Shadows", shadow: tuple[str, int], body: bytes, read: Callable[[bytes], Records]
    ) -> None:
        self._shadows, self._shadow, self._body, self._read = shadows, shadow, body, read
        self._predictions: list[Any] = []

    def observe(self, decisions: Decisions) -> None:
        self._predictions += decisions.answers.labels()
        self._last = decisions

    def commit(self) -> None:
        copy = Copy(self._body, self._read, self._last.options.unseen, self._predictions, self._last.receipt)
        self._shadows.offer(*self._shadow, copy)


class _Process:
    """Starts on first use, and again after a pause if it dies."""

    def __init__(self, arguments: list[str]) -> None:
        self._command = [sys.executable, "-P", "-c", _PROGRAM, *arguments]
        self._running: subprocess.Popen[bytes] | None = None
        self._fault, self._next_start = "", 0.0

    def report(self, task: Task) -> Report:
        if time.monotonic() < self._next_start:
            return Report({}, self._fault)
        try:
            self._running = self._running or subprocess.Popen(
                self._command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
            )
            assert self._running.stdin
            assert self._running.stdout
            pickle.dump(task, self._running.stdin)
            self._running.stdin.flush()
            report: Report = pickle.load(self._running.stdout)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            status = self.close()
            cause = f"cannot be started: {error}" if status is None else f"ended with the status {status}"
            self._fault, self._next_start = f"Its process {cause}.", time.monotonic() + _RESTART_SECONDS
            return Report({}, self._fault)
        return report

    def close(self) -> int | None:
        """Returns the exit status, if it was started."""
        running, self._running = self._running, None
        if running is None:
            return None
        with suppress(OSError), running:
            running.kill()
        return running.wait()


class Shadows:
    """While there are requests, a thread, which under gevent is a greenlet, feeds them to the process."""

    def __init__(self, directory: ModelDirectory, metrics: Metrics, models: str, decision_log: str) -> None:
        self._directory, self._metrics, self._arguments = directory, metrics, [models, decision_log]
        self._lock = threading.Lock()
        self._waiting = deque[_Waiting]()
        self._waiting_bytes = 0
        self._feeder: threading.Thread | None = None
        self._closing = False
        self._faults: dict[tuple[str, int], str | None] = {}

    def follow(
        self, job: Job, shadow: tuple[str, int], body: bytes, read: Callable[[bytes], Records]
    ) -> None:
        """Has the version `shadow` answer the job's records too, which `read` finds in `body`."""
        job.pipeline.observers = [*job.pipeline.observers, _Copying(self, shadow, body, read)]

    def offer(self, name: str, version: int, copy: Copy) -> None:
        size = len(copy.body) + _REQUEST_BYTES
        with self._lock:
            if self._waiting and self._waiting_bytes + size > _MAX_WAITING_BYTES:
                self._metrics.count_answers(name, version, {("dropped", "load"): len(copy.predictions)})
                return
            self._waiting.append(_Waiting(name, version, copy, size, time.monotonic()))
            self._waiting_bytes += size
            if self._feeder is None:
                self._feeder = threading.Thread(target=self._feed, daemon=True)
                self._feeder.start()

    def close(self) -> None:
        """Gives the requests that are still waiting a few seconds."""
        self._closing = True
        if feeder := self._feeder:
            feeder.join(_EXIT_SECONDS)

    def _feed(self) -> None:
        close = atexit.register(partial(self.close))  # Distinct from the next feeder's.
        with closing(_Process(self._arguments)) as process:
            for (name, version), copies in self._batches():
                try:
                    _, stamp = self._directory.locate(Reference(name, version))
                    report = process.report(Task(name, version, stamp, copies))
                except WhysoError as error:
                    report = Report({}, str(error))
                self._record(name, version, copies, report)
        atexit.unregister(close)

    def _batches(self) -> Iterator[tuple[tuple[str, int], list[Copy]]]:
        """The waiting requests by shadow, until none has come for a while."""
        busy_at = time.monotonic()
        while True:
            if self._waiting_bytes < _TASK_BYTES:
                time.sleep(_GATHER_SECONDS)
            with self._lock:
                if not self._waiting and (self._closing or time.monotonic() > busy_at + _IDLE_SECONDS):
                    self._feeder = None
                    return
                taken = self._take()
            for batch in taken.items():
                yield batch
                busy_at = time.monotonic()

    def _take(self) -> dict[tuple[str, int], list[Copy]]:
        taken: dict[tuple[str, int], list[Copy]] = {}
        room, oldest = _TASK_BYTES, time.monotonic() - _MAX_WAITING_SECONDS
        while self._waiting and room > 0:
            name, version, copy, size, since = self._waiting.popleft()
            self._waiting_bytes -= size
            if since < oldest:
                self._metrics.count_answers(name, version, {("dropped", "load"): len(copy.predictions)})
            else:
                taken.setdefault((name, version), []).append(copy)
                room -= size
        return taken

    def _record(self, name: str, version: int, copies: list[Copy], report: Report) -> None:
        counts, fault = report
        if fault and fault != self._faults.get((name, version)):
            log("warning", "shadow", model=name, version=version, message=fault)
        self._faults[name, version] = fault
        accounted = sum(count for (kind, _), count in counts.items() if kind != "agreed")
        if lost := sum(len(copy.predictions) for copy in copies) - accounted:
            counts["dropped", "failed"] = lost
        self._metrics.count_answers(name, version, counts)
