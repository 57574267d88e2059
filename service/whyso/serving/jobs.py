"""A request for answers: as it was asked, once it is validated, and as it is answered part by part."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import orjson

from whyso.inference.options import Inquiry
from whyso.inference.results import results_of, shared_result_texts
from whyso.models.base import Answers
from whyso.monitoring.decision_log import Entry
from whyso.schema.batch import Batch
from whyso.schema.encoder import Column
from whyso.schema.types import Json, Unseen
from whyso.store.repository.stored_model import StoredModel

_SECONDS_PER_NUMBER = 2e-7


@dataclass(slots=True)
class Question:
    """`data` is a list of records, or a column per feature. The log prefers the records `as_sent`."""

    stored: StoredModel
    data: list[Any] | Mapping[str, Column]
    unseen: Unseen = "error"
    explain: bool = False
    ids: Sequence[str | int] | None = None
    inquiry: Inquiry | None = None
    as_sent: Sequence[Any] | None = None

    def __len__(self) -> int:
        return len(self.data if isinstance(self.data, list) else next(iter(self.data.values()), ()))


@dataclass(slots=True)
class Job:
    """It keeps no records, which are large, unless they are to be logged."""

    stored: StoredModel
    batch: Batch
    explain: bool
    ids: Sequence[str | int] | None
    inquiry: Inquiry | None
    log_entry: Entry | None

    def seconds(self) -> float:
        """Roughly how long it takes to decide and to word the answers."""
        model = self.stored.model
        numbers = len(model.schema.target.classes) + 10
        if self.explain:
            numbers *= len(model.encoder.needed) + 1
        searching = self.inquiry.cost(model, self.batch) if self.inquiry else 0.0
        return model.cost(self.batch) + len(self.batch) * numbers * _SECONDS_PER_NUMBER + searching


@dataclass(slots=True)
class Part:
    """The answers for a job's rows from `start` on. They are worded only if someone asks for the results."""

    job: Job
    start: int
    answers: Answers
    _results: list[Json] | None = None

    def results(self) -> list[Json]:
        if self._results is None:
            self._results = self._worded()
        return self._results

    def results_text(self) -> bytes:
        """The items of a JSON list."""
        job = self.job
        alike = not (job.explain or job.ids or job.inquiry or job.log_entry)
        texts = shared_result_texts(job.stored.model, self.answers) if alike else None
        return b",".join(texts) if texts else orjson.dumps(self.results())[1:-1]

    def _worded(self) -> list[Json]:
        job = self.job
        results = results_of(self.answers, explain=job.explain)
        if job.inquiry:
            job.inquiry.extend(job.stored.model, self.answers, results)
        if job.ids is None:
            return results
        return [{"id": job.ids[row], **result} for row, result in enumerate(results, self.start)]
