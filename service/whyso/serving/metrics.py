"""What the service counts. However many models, classes and rules there are, the series stay bounded."""

import threading
from bisect import bisect_left
from functools import cached_property

from prometheus_client import generate_latest

from whyso.inference import DecisionRequest
from whyso.monitoring.counts import LONGEST_LABEL, MAX_LABEL_VALUES, OTHER, Counted, Counts
from whyso.serving.counters import Counters, Metric, Series
from whyso.serving.distributions import Binning, Distributions

_BUCKETS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, float("inf"))
_REQUESTS = Metric("whyso_requests", "Requests answered.", ("route", "status"))
_DURATION = Metric(
    "whyso_request_duration_seconds", "Time from headers read to reply ready.", ("route",), _BUCKETS
)
_MODEL = ("model", "version")
_MODEL_METRICS: dict[Counted, Metric] = {
    "class": Metric("whyso_predictions", "Records answered.", (*_MODEL, "class")),
    "rule": Metric("whyso_rule_hits", "Records decided by a rule or leaf.", (*_MODEL, "rule")),
    "missing": Metric("whyso_missing_values", "Nulls received.", (*_MODEL, "feature")),
    "unseen": Metric("whyso_unseen_values", "Unseen categories that were taken.", (*_MODEL, "feature")),
    "shadow": Metric("whyso_shadow_predictions", "Records that a shadow answered.", (*_MODEL, "class")),
    "agreed": Metric("whyso_shadow_agreements", "Those that it answered as was served.", (*_MODEL, "class")),
    "dropped": Metric("whyso_shadow_dropped", "Records that a shadow did not answer.", (*_MODEL, "cause")),
}


class Metrics:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._requests: dict[tuple[str, int], tuple[Series, Series]] = {}
        self._models: dict[tuple[str, int | None, Counted], dict[str, Series]] = {}

    @cached_property
    def counters(self) -> Counters:
        return Counters([_REQUESTS, _DURATION, *_MODEL_METRICS.values()])

    @cached_property
    def _distributions(self) -> Distributions:
        return Distributions(self.counters.folder)

    def exposition(self) -> bytes:
        return self.counters.exposition() + generate_latest(self._distributions)

    def binning(self, request: DecisionRequest) -> Binning:
        return self._distributions.observer(request)

    def count_request(self, route: str, status: int, seconds: float) -> None:
        with self._lock:
            if (route, status) not in self._requests:
                self._requests[route, status] = (
                    self.counters.series(_REQUESTS, route, str(status)),
                    self.counters.series(_DURATION, route),
                )
            requests, duration = self._requests[route, status]
            requests[0] += 1
            duration[bisect_left(_BUCKETS, seconds)] += 1
            duration[-1] += seconds

    def count_answers(self, model: str, version: int | None, counts: Counts) -> None:
        with self._lock:
            for (kind, name), count in counts.items():
                known = self._models.get((model, version, kind))
                series = known.get(name) if known else None
                (series or self._model_series(model, version, kind, name))[0] += count

    def _model_series(self, model: str, version: int | None, kind: Counted, name: str) -> Series:
        metric = _MODEL_METRICS[kind]
        if self.counters.nearly_full:
            return self.counters.series(metric, OTHER, OTHER, OTHER)
        known = self._models.setdefault((model, version, kind), {})
        if len(known) >= MAX_LABEL_VALUES:
            name = OTHER
        if name not in known:
            known[name] = self.counters.series(metric, model, str(version), name[:LONGEST_LABEL])
        return known[name]
