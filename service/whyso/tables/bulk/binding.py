"""A table's columns as a model's inputs. The model's schema types them; nothing is guessed anew."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from whyso.errors import InvalidInput, InvalidRecords, apply_to_all, shown
from whyso.inference import DecisionOptions, Pipeline
from whyso.models.base import Model
from whyso.schema import Batch, Coded, Feature, Unseen
from whyso.schema.batch import unseen_notices
from whyso.tables.columns.categories import encode_categories
from whyso.tables.columns.dates import Dates
from whyso.tables.columns.numbers import Numbers
from whyso.tables.read_options import ReadOptions
from whyso.tables.readers.formats import open_table
from whyso.tables.table import Chunk, Table

_WARNINGS = {
    "out_of_range": "Some numbers are far outside the training range",
    "missing": "Some values that the model reads are missing",
}


class Binding:
    """Validates one table's chunks for one model, and counts the warnings."""

    def __init__(self, table: Table, pipeline: Pipeline, reading: ReadOptions) -> None:
        self.table, self.pipeline, self._reading = table, pipeline, reading
        needed = pipeline.model.encoder.features
        names = table.names.require_all([feature.name for feature in needed], "for the model to read")
        self._features = dict(zip(names, needed, strict=True))
        for name, count in Counter(names).items():
            if count > 1:
                raise InvalidInput(f"The column {shown(name)} fits {count} features; spell each as they do.")
        numeric = (feature for feature in pipeline.model.schema.inputs if feature.numeric)
        self.numeric_inputs = {own: f for f in numeric if (own := table.names.find(f.name))}
        sentinels = {name: feature.sentinels for name, feature in self.numeric_inputs.items()}
        self.numbers = Numbers(sentinels, table.separator, reading, self.numeric_inputs)
        self._dates = Dates(reading)
        self._warnings = {code: Counter[str]() for code in _WARNINGS}
        self._unseen = Counter[str]()

    def batch(self, chunk: Chunk) -> Batch:
        parsed = apply_to_all(lambda name: self.column(chunk, self._features[name], name), self._features)
        columns = {self._features[name].name: column for name, column in parsed.items()}
        for name, column in columns.items():
            if gaps := np.count_nonzero(column.codes < 0 if isinstance(column, Coded) else np.isnan(column)):
                self._warnings["missing"][name] += int(gaps)
        try:
            batch = self.pipeline.validate(columns, len(chunk))
        except InvalidRecords as refusal:
            firsts: dict[str, str] = {}
            for problem in sorted(refusal.details, key=lambda problem: problem["record"]):
                firsts.setdefault(
                    problem["feature"], f"On {chunk.place(problem['record'])}, {problem['message']}"
                )
            raise InvalidInput("\n".join(firsts.values())) from None
        for code, counts in self._warnings.items():
            counts += batch.warning_counts(code)
        self._unseen += batch.warning_counts("unseen_category")
        return batch

    def report(self) -> None:
        for notice in unseen_notices(self._unseen, self.pipeline.model.schema, self.pipeline.options.unseen):
            self._reading.notify(notice)
        for code, counts in self._warnings.items():
            if counts:
                places = ", ".join(f"{count:,} in {shown(name)}" for name, count in counts.items())
                self._reading.notify(f"{_WARNINGS[code]}: {places}.")

    def column(self, chunk: Chunk, feature: Feature, name: str) -> NDArray[Any] | Coded:
        if feature.is_date:
            return self._dates.parse(chunk, name, feature.sentinels)
        if feature.numeric:
            return self.numbers.parse(chunk, name)
        return encode_categories(
            chunk.columns[name], feature.vocabulary, self._reading.missing, feature.sentinels
        )


@contextmanager
def open_for(pipeline: Pipeline, source: str, reading: ReadOptions) -> Iterator[Binding]:
    """Opens a table for a model to read, and reports the warnings at the end."""
    with open_table(source, pipeline.model.schema.known_columns, reading) as table:
        binding = Binding(table, pipeline, reading)
        yield binding
    binding.report()


def read_batches(model: Model, source: str, reading: ReadOptions, unseen: Unseen) -> Iterator[Batch]:
    with open_for(Pipeline(model, DecisionOptions(unseen)), source, reading) as binding:
        yield from map(binding.batch, binding.table.chunks)
