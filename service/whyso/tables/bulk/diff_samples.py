"""The rows of a table, as data on which to compare two models."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from whyso.inference import DecisionOptions, Pipeline
from whyso.monitoring.diff import Sample
from whyso.schema import Column, Feature, Unseen
from whyso.store.repository.stored_model import StoredModel
from whyso.tables.bulk.binding import Binding
from whyso.tables.read_options import ReadOptions
from whyso.tables.readers.formats import open_table
from whyso.tables.table import Chunk


def table_samples(
    source: str, models: Sequence[StoredModel], reading: ReadOptions, unseen: Unseen
) -> Iterator[Sample]:
    wanted = {name for stored in models for name in stored.model.schema.known_columns}
    with open_table(source, wanted, reading) as table:
        bindings = [
            Binding(table, Pipeline(stored.model, DecisionOptions(unseen)), _labelled(stored, reading))
            for stored in models
        ]
        for chunk in table.chunks:
            places = list(map(chunk.place, range(len(chunk))))
            decisions = [binding.pipeline.decide(binding.batch(chunk)) for binding in bindings]
            yield Sample(places, decisions, partial(_column, bindings[0], chunk))
    for binding in bindings:
        binding.report()


def _labelled(stored: StoredModel, reading: ReadOptions) -> ReadOptions:
    return replace(reading, notify=lambda message: reading.notify(f"{stored.label}: {message}"))


def _column(binding: Binding, chunk: Chunk, feature: Feature) -> Column:
    name = binding.table.names.find(feature.name)
    return [] if name is None else binding.column(chunk, feature, name)
