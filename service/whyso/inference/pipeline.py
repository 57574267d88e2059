"""The one way from records to results: validate, derive, evaluate, explain."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, TypeAlias

from whyso.explain.counterfactuals import search_work
from whyso.explain.reason_codes.coders import coder_of
from whyso.inference.decisions import Decisions
from whyso.inference.options import DecisionOptions
from whyso.models.base import Model
from whyso.schema import Batch, Column
from whyso.schema.encoder import MAX_DETAILS
from whyso.store.repository.stored_model import StoredModel

# A list of records, or a column per input.
Records: TypeAlias = list[Any] | Mapping[str, Column]

_WORK_PER_RESULT_VALUE = 70
_VALUES_IN_REASON_CODES = 60


class DecisionRequest(NamedTuple):
    """What a caller asked of a stored model. `as_sent` has the records' own JSON, where `data` is columns."""

    stored: StoredModel
    data: Records
    options: DecisionOptions
    ids: Sequence[str | int] | None = None
    as_sent: Sequence[bytes] | None = None


class Observer(Protocol):
    """Follows one request, as the decision log and the metrics do."""

    def observe(self, decisions: Decisions) -> None:
        """Called for each slice in order, on any thread. The log gives the decisions their receipt."""

    def commit(self) -> None:
        """Called once all slices are decided. If it raises, the caller gets no answer."""


@dataclass(slots=True)
class Pipeline:
    """`run` takes all the steps. Callers with large batches validate once and decide slice by slice."""

    model: Model
    options: DecisionOptions
    ids: Sequence[str | int] | None = None
    observers: Sequence[Observer] = ()

    def __post_init__(self) -> None:
        self.options.check(self.model)

    def run(self, data: Records, count: int | None = None) -> Decisions:
        decisions = self.decide(self.validate(data, count))
        self.commit()
        return decisions

    def validate(self, data: Records, count: int | None = None, max_details: int = MAX_DETAILS) -> Batch:
        """Columns need their `count` of rows, since a model may read none of them."""
        if isinstance(data, list):
            return self.model.encoder.records(data, self.options.unseen, max_details)
        assert count is not None
        return self.model.encoder.columns(data, count, self.options.unseen, max_details)

    def decide(self, inputs: Batch, start: int = 0) -> Decisions:
        answers = self.model.evaluate(self.model.derive(inputs))
        decisions = Decisions(self.model, self.options, inputs, answers, start, self.ids)
        for observer in self.observers:
            observer.observe(decisions)
        return decisions

    def commit(self) -> None:
        for observer in self.observers:
            observer.commit()

    def work(self, inputs: Batch) -> float:
        """The work units of deciding these rows and building their results."""
        model, options = self.model, self.options
        values = len(model.schema.target.classes) + 10
        if options.explain:
            values *= len(model.encoder.needed) + 1
        searching = options.searches and options.searches * search_work(model, inputs)
        work = model.work(inputs)
        if model.has_reason_codes:
            work += coder_of(model).work(inputs, work)
            values += _VALUES_IN_REASON_CODES
        return work + len(inputs) * values * _WORK_PER_RESULT_VALUE + searching
