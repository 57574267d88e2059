"""Scores the rows of a labelled table."""

from functools import partial
from typing import NamedTuple

from whyso.errors import InvalidInput, shown
from whyso.evaluation.gathering import Gatherer, check_weights, is_known, labels_of
from whyso.evaluation.inputs import Inputs
from whyso.evaluation.scored_rows import ScoredRows
from whyso.execution.progress import tracked
from whyso.inference import DecisionOptions, Pipeline
from whyso.models.base import Model
from whyso.schema import Column, Feature, Unseen
from whyso.tables.bulk.binding import Binding, open_for
from whyso.tables.read_options import ReadOptions
from whyso.tables.table import Chunk


class ScoredTable(NamedTuple):
    rows: ScoredRows
    inputs: Inputs


def score_table(
    model: Model,
    source: str,
    reading: ReadOptions,
    unseen: Unseen,
    target: str | None = None,
    *,
    weight: str | None = None,
    by: tuple[str, ...] = (),
    positive: str | None = None,
) -> ScoredTable:
    """`target` is the column of true labels, if it is not named as in training."""
    if (target := target or labels_of(model).name) is None:
        raise InvalidInput("This model does not know the column of true labels; name it with --target.")
    inputs, left_out = Inputs(model), 0
    with open_for(Pipeline(model, DecisionOptions(unseen)), source, reading) as binding:
        names = binding.table.names
        target = names.require(target, "with the true labels")
        weight = weight and names.require(weight, "for --weight")
        for name in by:
            names.require(name, "for --by")
        gatherer = Gatherer(model, target, by, positive)
        for whole in tracked(binding.table.chunks, "Scoring chunks of rows"):
            chunk = _counted_rows(binding, whole, gatherer.label, weight)
            left_out += len(whole) - len(chunk)
            if len(chunk):
                _gather(binding, chunk, weight, gatherer, inputs)
    if not gatherer:
        weighing = " and a weight above 0" if weight else ""
        raise InvalidInput(f"There are no rows with a label in {shown(target)}{weighing} to score on.")
    if left_out:
        reading.notify(
            f"Rows without a label{' or with weight 0' * bool(weight)} are left out: {left_out:,}."
        )
    return ScoredTable(gatherer.rows(reading.notify), inputs)


def _counted_rows(binding: Binding, chunk: Chunk, label: Feature, weight: str | None) -> Chunk:
    """The other rows are dropped before the model could refuse them."""
    chunk = chunk.only(is_known(column_if_present(binding, chunk, label)))
    if weight and len(chunk):
        return chunk.only(check_weights(binding.numbers.parse(chunk, weight), chunk.place) > 0)
    return chunk


def _gather(binding: Binding, chunk: Chunk, weight: str | None, gatherer: Gatherer, inputs: Inputs) -> None:
    column_of = partial(column_if_present, binding, chunk)
    decisions = binding.pipeline.decide(binding.batch(chunk))
    weights = binding.numbers.parse(chunk, weight) if weight else None
    groups = {name: column_of(feature) for name, feature in gatherer.groups.items()}
    gatherer.add(decisions.answers, column_of(gatherer.label), weights, groups)
    inputs.add(decisions.inputs.rows, column_of)


def column_if_present(binding: Binding, chunk: Chunk, feature: Feature) -> Column:
    name = binding.table.names.find(feature.name)
    return [] if name is None else binding.column(chunk, feature, name)
