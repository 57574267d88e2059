"""What the service counts. However many models, classes and rules there are, the series stay bounded."""

import threading
from bisect import bisect_left
from functools import cached_property

from whyso.monitoring.counts import Counted, Counts
from whyso.serving.counters import Counters, Series
from whyso.store.repository.stored_model import StoredModel

OTHER = "(other)"
MAX_LABEL_VALUES = 200

_LONGEST_LABEL = 100
_BUCKETS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, float("inf"))
_MODEL_METRICS: dict[Counted, tuple[str, str, str]] = {
    "class": ("whyso_predictions", "class", "Records answered."),
    "rule": ("whyso_rule_hits", "rule", "Records decided by a rule or leaf."),
    "missing": ("whyso_missing_values", "feature", "Nulls received."),
    "unseen": ("whyso_unseen_values", "feature", "Unseen categories taken as missing."),
}


class Metrics:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._requests: dict[tuple[str, int], tuple[Series, Series, list[Series]]] = {}
        self._models: dict[tuple[str, int | None, Counted], dict[str, Series]] = {}

    @cached_property
    def counters(self) -> Counters:
        return Counters()

    def count_request(self, route: str, status: int, seconds: float) -> None:
        with self._lock:
            if (route, status) not in self._requests:
                self._requests[route, status] = self._request_series(route, status)
            requests, total_seconds, buckets = self._requests[route, status]
            requests.add(1)
            total_seconds.add(seconds)
            buckets[bisect_left(_BUCKETS, seconds)].add(1)

    def count_answers(self, model: StoredModel, counts: Counts) -> None:
        with self._lock:
            for (kind, name), count in counts.items():
                known = self._models.get((model.name, model.version, kind))
                series = known.get(name) if known else None
                (series or self._model_series(model, kind, name)).add(count)

    def _request_series(self, route: str, status: int) -> tuple[Series, Series, list[Series]]:
        def timing(sample: str, **labels: str) -> Series:
            metric, summary = "whyso_request_duration_seconds", "Time from headers read to reply ready."
            return self.counters.series("histogram", metric, sample, {"route": route, **labels}, summary)

        labels = {"route": route, "status": str(status)}
        requests = self.counters.series("counter", "whyso_requests", "_total", labels, "Requests answered.")
        return requests, timing("_sum"), [timing("_bucket", le=str(bound)) for bound in _BUCKETS]

    def _model_series(self, model: StoredModel, kind: Counted, name: str) -> Series:
        if self.counters.crowded:
            return self._series(kind, OTHER, OTHER, OTHER)
        known = self._models.setdefault((model.name, model.version, kind), {})
        if len(known) >= MAX_LABEL_VALUES:
            name = OTHER
        if name not in known:
            known[name] = self._series(kind, model.name, str(model.version), name[:_LONGEST_LABEL])
        return known[name]

    def _series(self, kind: Counted, model: str, version: str, name: str) -> Series:
        metric, label, summary = _MODEL_METRICS[kind]
        labels = {"model": model, "version": version, label: name}
        return self.counters.series("counter", metric, "_total", labels, summary)
