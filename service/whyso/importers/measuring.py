"""Gives an imported model what only data can: histograms, class counts, averages and scores."""

from dataclasses import replace

import numpy as np

from whyso.errors import InvalidInput, shown
from whyso.evaluation.holdout import score_table
from whyso.models.base import Model
from whyso.schema import Floats, NotGiven, Schema
from whyso.store.card import Scores
from whyso.tables.bulk.binding import read_batches
from whyso.tables.datasets.profiles import with_profiles
from whyso.tables.read_options import ReadOptions
from whyso.tables.readers.formats import open_table


def with_spaces(model: Model, source: str, reading: ReadOptions) -> Model:
    """LightGBM writes an underscore for each space in a column's name. The table has the true names."""
    schema = model.schema
    with open_table(source, schema.known_columns, reading) as table:
        names = list(table.names)
    true = {name.replace(" ", "_"): name for name in names if name.replace(" ", "_") not in names}
    features = (replace(own, name=true.get(own.name, own.name)) for own in schema.features)
    return _under(model, replace(schema, features=tuple(features)))


def rows_of(model: Model, source: str, reading: ReadOptions) -> Floats:
    """Encoded, with the derived features."""
    parts = [model.derive(batch).rows for batch in read_batches(model, source, reading, NotGiven.MISSING)]
    if not sum(map(len, parts)):
        raise InvalidInput(f"{source} has no rows to measure the model on.")
    rows = np.concatenate(parts)
    counts = {
        feature.name: np.count_nonzero(rows[:, position] == len(feature.values))
        for position, feature in zip(model.encoder.needed, model.encoder.features, strict=True)
        if feature.open
    }
    if places := ", ".join(f"{count:,} in {shown(name)}" for name, count in counts.items() if count):
        reading.notify(
            f"Warning: the model does not list some categories, and takes them all alike: {places}."
        )
    return rows


def profiled(model: Model, rows: Floats) -> Model:
    """Only what the model reads has a histogram. There, a category that it does not list counts as null."""
    schema, read = model.schema, {*model.encoder.needed, *model.encoder.computed}
    counts = np.array([len(own.values) if own.categorical else np.inf for own in schema.features])
    measured = with_profiles(schema, np.where(rows < counts, rows, np.nan)).features
    features = (measured[at] if at in read else own for at, own in enumerate(schema.features))
    return _under(model, replace(schema, features=tuple(features)))


def scores_on(model: Model, source: str, reading: ReadOptions) -> Scores:
    return score_table(model, source, reading, NotGiven.MISSING).rows.scores()


def with_counts(model: Model, scores: Scores) -> Model:
    """A tree keeps the counts of its own training, by which it breaks ties."""
    target = model.schema.target
    if any(target.counts) or target.numeric:
        return model
    counts = tuple(
        float(scores.classes[label].rows if label in scores.classes else 0) for label in target.classes
    )
    return _under(model, replace(model.schema, target=replace(target, counts=counts)))


def _under(model: Model, schema: Schema) -> Model:
    return replace(model, schema=schema)  # type: ignore[type-var]
