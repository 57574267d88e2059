"""A model's scores on a labelled table."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from whyso.errors import InvalidInput, listed, shown
from whyso.evaluation.scores import class_scores, number_scores
from whyso.execution.progress import tracked
from whyso.inference import DecisionOptions, Pipeline
from whyso.models.base import Model
from whyso.schema import Floats, Unseen, Vocabulary
from whyso.store.card import Scores
from whyso.tables.bulk.binding import open_for
from whyso.tables.columns.categories import encode_categories
from whyso.tables.limits import check_classes
from whyso.tables.read_options import ReadOptions
from whyso.tables.table import Cells


def evaluate(model: Model, source: str, reading: ReadOptions, unseen: Unseen, target: str | None) -> Scores:
    """`target` is the column of true labels, if it is not named as in training."""
    if (target := target or model.schema.target.name) is None:
        raise InvalidInput("This model does not know the column of true labels; name it with --target.")
    numeric, labels = model.schema.target.numeric, _Labels(model.schema.target.classes, target, reading)
    parts: list[tuple[Floats, NDArray[Any], Floats | None]] = []
    unlabelled = 0
    with open_for(Pipeline(model, DecisionOptions(unseen)), source, reading) as binding:
        name = binding.table.names.require(target, "with the true labels")
        for chunk in tracked(binding.table.chunks, "Scoring chunks of rows"):
            truth = binding.numbers.parse(chunk, name) if numeric else labels.places(chunk.columns[name])
            labelled = ~np.isnan(truth)
            unlabelled += int((~labelled).sum())
            if labelled.any():
                answers = binding.pipeline.decide(binding.batch(chunk.only(labelled))).answers
                parts.append((truth[labelled], answers.predictions, answers.probabilities))
    if not parts:
        raise InvalidInput(f"There are no rows with a label in {shown(name)} to score on.")
    if unlabelled:
        reading.notify(f"Rows without a label are left out: {unlabelled:,}.")
    truths, predictions, probabilities = zip(*parts, strict=True)
    truth, predicted = np.concatenate(truths), np.concatenate(predictions)
    if numeric:
        return number_scores(truth, predicted)
    shares = None if probabilities[0] is None else np.concatenate(probabilities)
    return class_scores(labels.all_classes(truth), truth.astype(np.int64), predicted, shares)


class _Labels:
    """Numbers the true labels: the model's classes first, then any that it never saw."""

    def __init__(self, classes: tuple[str, ...], target: str, reading: ReadOptions) -> None:
        self._classes, self._target, self._reading = classes, target, reading
        self._vocabulary = Vocabulary(classes)
        self._unseen: dict[str, int] = {}

    def places(self, cells: Cells) -> Floats:
        column = encode_categories(cells, self._vocabulary, self._reading.missing)
        places = np.full(len(column.values) + 1, np.nan)
        for code in np.unique(column.codes[column.codes >= 0]).tolist():
            places[code] = self._place(column.values[code])
        return places.take(column.codes)

    def _place(self, label: object) -> int:
        if (place := self._vocabulary.find(label)) is not None:
            return place
        count = len(self._classes) + len(self._unseen)
        check_classes(self._target, count)
        return self._unseen.setdefault(str(label), count)

    def all_classes(self, truth: Floats) -> list[str]:
        unseen = list(self._unseen)
        if truth.min() >= len(self._classes):
            raise InvalidInput(
                f"The labels in {shown(self._target)} are {listed(unseen, most=5)}, "
                f"but the model's classes are {listed(self._classes, most=5)}."
            )
        if unseen:
            self._reading.notify(f"Labels that the model never saw count as mistakes: {listed(unseen)}.")
        return [*self._classes, *unseen]
