"""Counters that add up across workers: each maps a file of its own, and a scrape sums all the files.

prometheus-client's multiprocess mode has one global folder, set before import, and crashes on a full disk.
A file holds an array of doubles, then one JSON line for each series, in the order of their values.
"""

import json
import mmap
import os
import shutil
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector

from whyso.serving.host import remove_abandoned_folders, shared_folder
from whyso.serving.logs import log

_VALUE_BYTES = 2**17
_FILE_BYTES = 2**21
_MAX_KEY_BYTES = 2**16

# A counter's value, or a histogram's count in each bucket and then its sum.
Series: TypeAlias = "memoryview[float]"


class Metric(NamedTuple):
    """A histogram if it has buckets, and otherwise a counter."""

    name: str
    help: str
    labels: tuple[str, ...]
    buckets: tuple[float, ...] = ()


class Counters(Collector):
    """Belongs to one process, so create it after any fork. The caller serializes writes."""

    def __init__(self, metrics: Iterable[Metric]) -> None:
        self._metrics = {metric.name: metric for metric in metrics}
        self._series: dict[tuple[str, ...], Series] = {}
        self.folder: Path | None = None
        try:
            self.folder = self._find_folder()
            self._file = _map_new_file(self.folder)
        except OSError as error:
            log("warning", "metrics_off", message=f"This worker cannot keep metrics: {error.strerror}.")
            self._file = mmap.mmap(-1, _FILE_BYTES)
        self._unused = memoryview(self._file)[:_VALUE_BYTES].cast("d")
        self._file.seek(_VALUE_BYTES)

    @property
    def nearly_full(self) -> bool:
        """Whether the remaining space should be reserved for metrics with few series."""
        return self._unused.nbytes < _VALUE_BYTES // 2 or self._file.tell() > _FILE_BYTES * 3 // 4

    def series(self, metric: Metric, *labels: str) -> Series:
        key, size = (metric.name, *labels), len(metric.buckets) + 1
        if key not in self._series:
            self._file.write(f"{json.dumps(key)}\n".encode())
            self._series[key], self._unused = self._unused[:size], self._unused[size:]
        return self._series[key]

    def exposition(self) -> bytes:
        return generate_latest(self)

    def collect(self) -> Iterator[CounterMetricFamily | HistogramMetricFamily]:
        for (name, summary, label_names, buckets), totals in self._totals().items():
            if buckets:
                histogram = HistogramMetricFamily(name, summary, labels=label_names)
                bounds = [str(float(bound)).replace("inf", "+Inf") for bound in buckets]
                for labels, values in totals.items():
                    cumulative = list(zip(bounds, values[:-1].cumsum(), strict=True))
                    histogram.add_metric(labels, cumulative, values[-1])
                yield histogram
            else:
                counter = CounterMetricFamily(name, summary, labels=label_names)
                for labels, values in totals.items():
                    counter.add_metric(labels, values[0])
                yield counter

    def _totals(self) -> dict[Metric, dict[tuple[str, ...], NDArray[np.float64]]]:
        totals: dict[Metric, dict[tuple[str, ...], NDArray[np.float64]]] = {}
        for path in self.folder.glob("*.counters") if self.folder else ():
            (content, keys), offset = _read(path), 0
            for name, *labels in keys:
                metric = self._metrics[name]
                values = np.frombuffer(content, np.float64, len(metric.buckets) + 1, offset)
                offset += values.nbytes
                known = totals.setdefault(metric, {})
                known[tuple(labels)] = values + known.get(tuple(labels), 0)
        return totals

    def _find_folder(self) -> Path:
        if os.environ.get("SERVER_SOFTWARE", "").startswith("gunicorn"):
            remove_abandoned_folders()
            folder = shared_folder(os.getppid())
            folder.mkdir(mode=0o700, exist_ok=True)
            if folder.lstat().st_uid != os.geteuid():
                raise PermissionError(0, f"{folder} belongs to another user")
        else:
            folder = Path(tempfile.mkdtemp(prefix="whyso-"))
            weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        return folder


def _map_new_file(folder: Path) -> mmap.mmap:
    with tempfile.NamedTemporaryFile(suffix=".counters", dir=folder, delete=False) as file:
        # Allocate now: touching a mapped page that a full disk cannot back kills the process.
        file.write(bytes(_FILE_BYTES))
        file.flush()
        return mmap.mmap(file.fileno(), _FILE_BYTES)


def _read(path: Path) -> tuple[bytes, list[list[str]]]:
    with path.open("rb") as file:
        values, keys = file.read(_VALUE_BYTES), []
        # Stops at the unused space, or at a line that the file's owner is still writing.
        while (line := file.readline(_MAX_KEY_BYTES)).endswith(b"\n") and b"\0" not in line:
            keys.append(json.loads(line))
    return values, keys
