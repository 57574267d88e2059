"""The parts that a worker's requests share."""

from functools import partial

from whyso.api.http.auth import Guard
from whyso.api.settings import Settings
from whyso.monitoring.counts import Counting
from whyso.monitoring.decision_log import DecisionLog
from whyso.serving.admission import Limits, Quota, Scheduler
from whyso.serving.cache import ModelCache
from whyso.serving.metrics import Metrics
from whyso.serving.readiness import Readiness
from whyso.serving.reports import Reports
from whyso.serving.shadows import Shadows
from whyso.serving.threads import WorkQueue
from whyso.store.repository.catalog import Catalog
from whyso.store.repository.location import open_directory

_FULL_BODIES_AT_ONCE = 8


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.guard = Guard(settings)
        # Parsing and verifying take many times their input's memory, so each does one thing at a time.
        self.computing = WorkQueue(1)
        self.verifying = WorkQueue(1)
        self.searching = WorkQueue(1)
        self.storage = WorkQueue(4)
        self.body_bytes = Quota(_FULL_BODIES_AT_ONCE * settings.max_body_bytes, "large requests")
        self.metrics = Metrics()
        self.directory = open_directory(settings.models, serving=True)
        self.catalog = Catalog(self.directory)
        self.cache = ModelCache(self.directory, settings.cache_models, settings.cache_bytes, self.storage)
        self.decision_log = DecisionLog(settings.decision_log) if settings.decision_log else None
        self.reports = Reports(settings.decision_log, settings.models, self.storage)
        # The log commits first, so that a decision which it cannot keep is not counted.
        log = [self.decision_log.observer] if self.decision_log else []
        limits = Limits(settings.max_records, settings.max_error_details, settings.max_work_seconds)
        counting = partial(Counting, self.metrics.count_answers)
        self.scheduler = Scheduler(limits, self.computing, [*log, counting, self.metrics.binning])
        self.shadows = Shadows(self.directory, self.metrics, settings.models, settings.decision_log)
        self.readiness = Readiness(self.directory, self.cache, settings.required_models())
