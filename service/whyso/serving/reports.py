"""Runs `whyso monitor` in a process of its own, which has the libraries and the memory that it takes."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext, suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import orjson

from whyso.errors import Unavailable
from whyso.monitoring.log_files import LogFiles
from whyso.monitoring.reports import empty_report
from whyso.schema import Json
from whyso.serving.host import shared_folder
from whyso.serving.threads import WorkQueue

_MAX_SECONDS = 600
_REPORTS_KEPT = 32
# While decisions keep coming, a report is good for this long, or for some times as long as it took.
_FRESH_SECONDS = 10
_FRESH_RUNS = 5


class _Sizes(NamedTuple):
    decisions: dict[Path, int]
    shadows: dict[Path, int]
    outcomes: dict[Path, int]


class _Kept(NamedTuple):
    report: Json
    sizes: _Sizes
    fresh_until: float


class Reports:
    def __init__(self, log: str, models: str, reading: WorkQueue) -> None:
        self._log, self._models, self._reading = Path(log).absolute(), models, reading
        self._kept: dict[tuple[str, datetime | None], _Kept] = {}
        self._running = threading.Lock()

    def get(self, name: str, since: datetime | None) -> Json:
        """New outcomes always make a new report. Callers who wait for one share it."""
        sizes = self._reading(self._sizes)
        if not sizes.decisions:
            return empty_report(name, since)
        if (report := self._fresh(name, since, sizes)) is not None:
            return report
        with self._running:
            if (report := self._fresh(name, since, sizes)) is None:
                started = time.monotonic()
                report = self._run(name, since)
                lasts = max(_FRESH_SECONDS, _FRESH_RUNS * (time.monotonic() - started))
                self._kept[name, since] = _Kept(report, sizes, time.monotonic() + lasts)
                if len(self._kept) > _REPORTS_KEPT:
                    del self._kept[next(iter(self._kept))]
        return report

    def _fresh(self, name: str, since: datetime | None, sizes: _Sizes) -> Json | None:
        if (kept := self._kept.get((name, since))) is None or kept.sizes.outcomes != sizes.outcomes:
            return None
        return kept.report if kept.sizes == sizes or time.monotonic() < kept.fresh_until else None

    def _sizes(self) -> _Sizes:
        files = LogFiles(self._log)
        return _Sizes(*map(_sizes_of, (files.decisions, files.shadows, files.outcomes)))

    def _run(self, name: str, since: datetime | None) -> Json:
        flags = ["--json", f"--models={self._models}", *([f"--since={since.isoformat()}"] if since else [])]
        command = [sys.executable, "-P", "-m", "whyso", "monitor", *flags, "--", name, str(self._log)]
        try:
            # The folder is removed here, since a process that is killed would leave records in it.
            with _one_worker_at_a_time(), tempfile.TemporaryDirectory() as scratch:
                # gevent waits for the process without blocking, but only on the main thread.
                done = subprocess.run(
                    command,
                    stdin=subprocess.DEVNULL,
                    capture_output=True,
                    env=os.environ | {"TMPDIR": scratch},
                    timeout=_MAX_SECONDS,
                )
        except subprocess.TimeoutExpired:
            raise Unavailable(f"whyso monitor took over {_MAX_SECONDS} s; ask for less with since.") from None
        except OSError as error:
            raise Unavailable(f"whyso monitor cannot be started: {error.strerror}.") from None
        if done.returncode:
            last = done.stderr.decode(errors="replace").strip().rpartition("\n")[2].removeprefix("Error: ")
            raise Unavailable(f"whyso monitor failed. {last or f'Its exit status was {done.returncode}.'}")
        report: Json = orjson.loads(done.stdout)
        for warning in report["warnings"]:
            warning.pop("examples", None)  # Callers' ids are only for admins.
        return report


def _one_worker_at_a_time() -> AbstractContextManager[object]:
    """Keeps a server to one report's memory. The lock waits by sleeping, which lets other requests run."""
    from filelock import FileLock  # It would slow every worker's start.

    folder = shared_folder(os.getppid())
    return FileLock(folder / "monitor.lock") if folder.is_dir() else nullcontext()


def _sizes_of(files: Iterable[Path]) -> dict[Path, int]:
    sizes = {}
    for file in files:
        with suppress(FileNotFoundError):
            sizes[file] = file.stat().st_size
    return sizes
