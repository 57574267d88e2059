"""The parts that a worker's requests share."""

from whyso.api.auth import Guard
from whyso.api.lanes import Lane
from whyso.api.metrics import Metrics
from whyso.api.readiness import Readiness
from whyso.api.settings import Settings
from whyso.runtime.allowance import Allowance
from whyso.runtime.catalog import Catalog
from whyso.runtime.decision_log import DecisionLog
from whyso.runtime.registry import Registry
from whyso.runtime.scoring import Limits, Scorer
from whyso.store.directory import ModelDirectory

_FULL_BODIES_AT_ONCE = 8


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.guard = Guard(settings)
        # Parsing and verifying take many times their input's memory, so each does one thing at a time.
        self.computing = Lane(1)
        self.verifying = Lane(1)
        self.storage = Lane(4)
        self.body_bytes = Allowance(_FULL_BODIES_AT_ONCE * settings.max_body_bytes, "large requests")
        self.metrics = Metrics()
        self.directory = ModelDirectory.at(settings.models)
        self.catalog = Catalog(self.directory)
        self.registry = Registry(self.directory, settings.cache_models, settings.cache_bytes, self.storage)
        self.scorer = Scorer(
            Limits(settings.max_records, settings.max_error_details, settings.max_work_seconds),
            self.metrics.count_answers,
            self.computing,
            DecisionLog(settings.decision_log) if settings.decision_log else None,
        )
        self.readiness = Readiness(self.registry, settings.required_models())
