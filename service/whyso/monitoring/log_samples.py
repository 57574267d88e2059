"""The records of a decision log, as data on which to compare two models."""

import sys
from collections.abc import Iterator, Sequence

from whyso.errors import InvalidRecords, NotFound, listed
from whyso.inference import DecisionOptions, Pipeline
from whyso.monitoring.diff import Sample
from whyso.monitoring.log_reader import LoggedDecision, LogReader, in_chunks
from whyso.schema import Batch, Column, Feature, Json, Unseen
from whyso.store.repository.stored_model import StoredModel


def log_samples(reader: LogReader, models: Sequence[StoredModel]) -> Iterator[Sample]:
    for chunk in in_chunks(_relevant(reader, models)):
        by_setting: dict[Unseen, list[LoggedDecision]] = {}
        for decision in chunk:
            by_setting.setdefault(decision.unseen, []).append(decision)
        for unseen, decisions in by_setting.items():
            yield _sample(decisions, unseen, models)


def _relevant(reader: LogReader, models: Sequence[StoredModel]) -> Iterator[LoggedDecision]:
    """The decisions of either model, in any version; or all, where the log is of one other model."""
    names, checksums = {stored.name for stored in models}, {stored.sha256 for stored in models}
    others, found = set(), False
    for decision in reader:
        if decision.model in names or decision.sha256 in checksums:
            found = True
            yield decision
        else:
            others.add(decision.model)
    if not found:
        if len(others) != 1:
            held = f"only of {listed(sorted(others))}" if others else "nor of any other"
            raise NotFound(f"The log has no decisions of {listed(sorted(names))}, {held}.")
        yield from reader


def _sample(decisions: Sequence[LoggedDecision], unseen: Unseen, models: Sequence[StoredModel]) -> Sample:
    refusals: dict[int, Json] = {}
    pipelines = [Pipeline(stored.model, DecisionOptions(unseen)) for stored in models]
    for stored, pipeline in zip(models, pipelines, strict=True):
        try:
            _validated(decisions, pipeline)
        except InvalidRecords as error:
            for detail in error.details:
                row = detail["record"]
                refusals.setdefault(row, detail | {"model": stored.label, "record": decisions[row].id})
    taken = [decision for row, decision in enumerate(decisions) if row not in refusals]

    def column(feature: Feature) -> Column:
        return [decision.record[feature.name] for decision in decisions if feature.name in decision.record]

    again = [pipeline.decide(_validated(taken, pipeline)) for pipeline in pipelines]
    return Sample([decision.id for decision in taken], again, column, list(refusals.values()))


def _validated(decisions: Sequence[LoggedDecision], pipeline: Pipeline) -> Batch:
    """Columns that a model does not know are ignored, so that the answers can still be compared."""
    needed = [feature.name for feature in pipeline.model.encoder.features]
    records = [{name: d.record[name] for name in needed if name in d.record} for d in decisions]
    return pipeline.validate(records, max_details=sys.maxsize)
