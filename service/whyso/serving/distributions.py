"""Each version's inputs and positive probabilities as histograms, summed over the workers.

They are too many to keep in `Counters` for good. Each worker maps a file for each version, and a scrape
takes the versions that answered most recently. A file holds an array of doubles, then a line of JSON.
"""

import mmap
import os
import time
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from weakref import WeakKeyDictionary

import msgspec
import numpy as np
from gevent import monkey
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector

from whyso.inference import DecisionRequest, Decisions
from whyso.monitoring.bins import Bin, Bins
from whyso.monitoring.counts import LONGEST_LABEL
from whyso.schema import Floats
from whyso.store.repository.stored_model import StoredModel

MAX_EXPOSED_BINS = 5_000

_BOUNDS = [step / 20 for step in range(1, 20)]
_BUCKETS = [*map(str, _BOUNDS), "+Inf"]
# After the features' bins come the probability's buckets, its sum, and the time of the last answer.
_FIRST_BUCKET, _SUM, _LAST_USE = -len(_BUCKETS) - 2, -2, -1


class _Layout(NamedTuple):
    model: str
    version: str
    positive: str | None
    bins: list[Bin]


class _Tally:
    """One worker's counts for one version."""

    def __init__(self, stored: StoredModel, folder: Path | None) -> None:
        target = stored.model.schema.target
        self.bins = Bins(stored.model)
        # Of two classes that are equally common, either will do.
        tied = len(target.classes) == 2 and target.positive_index is None
        self.positive = 1 if tied else target.positive_index
        label = None if self.positive is None else target.classes[self.positive][:LONGEST_LABEL]
        layout = _Layout(stored.name, str(stored.version), label, self.bins.bins)
        size = 8 * (len(layout.bins) - _FIRST_BUCKET)
        memory = mmap.mmap(-1, size)
        if folder:
            with suppress(OSError):  # A full disk costs these metrics, and no answer.
                memory = _mapped(folder / f"{stored.label}-{stored.sha256}.{os.getpid()}.bins", size, layout)
        self.values = memoryview(memory).cast("d")
        # Nothing yields under it, so it need not be gevent's slower kind.
        self.lock = monkey.get_original("_thread", "allocate_lock")()


class Binning:
    """Adds a request's values to the histograms once it is sure to be answered."""

    __slots__ = ("_counts", "_places", "_sum", "_tally")

    def __init__(self, tally: _Tally) -> None:
        self._tally, self._sum = tally, 0.0
        self._places: list[int] = []
        self._counts: Floats | None = None

    def observe(self, decisions: Decisions) -> None:
        """One record, the commonest request, is spared NumPy's fixed costs."""
        tally, inputs, shares = self._tally, decisions.inputs, decisions.answers.probabilities
        if len(inputs.rows) == 1:
            self._places += tally.bins.of_record(inputs)
            if shares is not None and tally.positive is not None:
                share = shares.item(0, tally.positive)
                self._places.append(_FIRST_BUCKET + bisect_left(_BOUNDS, share))
                self._sum += share
            return
        if self._counts is None:
            self._counts = np.zeros(len(tally.values))
        self._counts[:_FIRST_BUCKET] += tally.bins.counts(inputs)
        if shares is not None and tally.positive is not None:
            buckets = np.searchsorted(_BOUNDS, shares[:, tally.positive])
            self._counts[_FIRST_BUCKET:_SUM] += np.bincount(buckets, minlength=len(_BUCKETS))
            self._sum += shares[:, tally.positive].sum()

    def commit(self) -> None:
        values = self._tally.values
        with self._tally.lock:
            for place in self._places:
                values[place] += 1.0
            if self._counts is not None:
                np.asarray(values)[:] += self._counts
            values[_SUM] += self._sum
            values[_LAST_USE] = time.time()


class Distributions(Collector):
    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._tallies = WeakKeyDictionary[StoredModel, _Tally]()

    def observer(self, request: DecisionRequest) -> Binning:
        stored, tallies = request.stored, self._tallies
        return Binning(tallies.get(stored) or tallies.setdefault(stored, _Tally(stored, self._folder)))

    def collect(self) -> Iterator[Metric]:
        names = ["model", "version", "feature", "bin"]
        counts = CounterMetricFamily("whyso_feature_values", "Values received, by bin.", labels=names)
        shares = GaugeMetricFamily("whyso_feature_training_share", "A bin's share in training.", labels=names)
        probability = HistogramMetricFamily(
            "whyso_positive_probability", "The positive class's probability.", labels=[*names[:2], "class"]
        )
        for (model, version, positive, bins), values in self._latest():
            for (feature, label, share), count in zip(bins, values.tolist(), strict=False):
                counts.add_metric([model, version, feature, label], count)
                shares.add_metric([model, version, feature, label], share)
            if positive is not None and values[_FIRST_BUCKET:_SUM].any():
                cumulative = list(zip(_BUCKETS, values[_FIRST_BUCKET:_SUM].cumsum(), strict=True))
                probability.add_metric([model, version, positive], cumulative, values[_SUM])
        return (family for family in (counts, shares, probability) if family.samples)

    def _latest(self) -> Iterator[tuple[_Layout, Floats]]:
        """The totals of the versions that answered last, as many as fit."""
        files: dict[bytes, list[Floats]] = {}
        for path in self._folder.glob("*.bins") if self._folder else ():
            values, _, text = path.read_bytes().rpartition(b"\n")
            if values:
                files.setdefault(text, []).append(np.frombuffer(values))
        room, exposed = MAX_EXPOSED_BINS, set()
        for text in sorted(files, key=lambda text: -max(values[_LAST_USE] for values in files[text])):
            with suppress(msgspec.DecodeError):  # The file is still being written.
                layout = msgspec.json.decode(text, type=_Layout)
                room -= len(layout.bins) + len(_BUCKETS)
                if room < 0:
                    return
                # A version whose file was replaced has two layouts.
                if layout[:2] not in exposed:
                    exposed.add(layout[:2])
                    yield layout, np.sum(files[text], axis=0)


def _mapped(path: Path, size: int, layout: _Layout) -> mmap.mmap:
    """A version that was evicted and loaded again carries on in its file."""
    content = bytes(size) + b"\n" + msgspec.json.encode(layout)
    with path.open("a+b") as file:
        # Written now: touching a mapped page that a full disk cannot back kills the process.
        file.write(content[file.tell() :])
        file.flush()
        return mmap.mmap(file.fileno(), size)
