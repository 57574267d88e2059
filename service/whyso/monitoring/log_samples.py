"""The records of a decision log, as data on which to compare two models."""

import sys
from collections.abc import Iterator, Sequence

from whyso.errors import InvalidRecords, NotFound, listed
from whyso.monitoring.diff import Sample
from whyso.monitoring.log_reader import Decision, LogReader, in_chunks
from whyso.schema.batch import Batch
from whyso.schema.encoder import Column, Encoder
from whyso.schema.features import Feature
from whyso.schema.types import Json, Unseen
from whyso.store.repository.stored_model import StoredModel


def log_samples(reader: LogReader, models: Sequence[StoredModel]) -> Iterator[Sample]:
    for chunk in in_chunks(_relevant(reader, models)):
        by_setting: dict[Unseen, list[Decision]] = {}
        for decision in chunk:
            by_setting.setdefault(decision.unseen, []).append(decision)
        for unseen, decisions in by_setting.items():
            yield _sample(decisions, unseen, models)


def _relevant(reader: LogReader, models: Sequence[StoredModel]) -> Iterator[Decision]:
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


def _sample(decisions: Sequence[Decision], unseen: Unseen, models: Sequence[StoredModel]) -> Sample:
    refusals: dict[int, Json] = {}
    for stored in models:
        try:
            _batch(decisions, stored.model.encoder, unseen)
        except InvalidRecords as error:
            for detail in error.details:
                row = detail["record"]
                refusals.setdefault(row, detail | {"model": stored.label, "record": decisions[row].id})
    taken = [decision for row, decision in enumerate(decisions) if row not in refusals]

    def column(feature: Feature) -> Column:
        return [decision.record[feature.name] for decision in decisions if feature.name in decision.record]

    batches = [_batch(taken, stored.model.encoder, unseen) for stored in models]
    return Sample([decision.id for decision in taken], batches, column, list(refusals.values()))


def _batch(decisions: Sequence[Decision], encoder: Encoder, unseen: Unseen) -> Batch:
    """Columns that a model does not know are passed over, so that the answers can still be compared."""
    needed = [encoder.schema.features[position].name for position in encoder.needed]
    records = [{name: d.record[name] for name in needed if name in d.record} for d in decisions]
    return encoder.records(records, unseen, max_details=sys.maxsize)
