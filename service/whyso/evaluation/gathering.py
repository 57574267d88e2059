"""Gathers a model's answers, chunk by chunk, beside the true labels, weights and groups."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from whyso.errors import InvalidInput, TooLarge, listed, shown
from whyso.evaluation.scored_rows import Grouping, ScoredRows
from whyso.evaluation.scores import for_all_classes
from whyso.models.base import Answers, Model
from whyso.models.policy.model import Policy, PolicyAnswers
from whyso.schema import Coded, Column, Feature, Floats, Ints, Mask, Target, Vocabulary, spellings
from whyso.schema.vocabulary import folded
from whyso.tables.limits import MAX_CLASSES, MAX_WEIGHT


def labels_of(model: Model) -> Target:
    """What a model is judged against: its own target, or for a policy that of its data or its model."""
    return (model.true_labels if isinstance(model, Policy) else None) or model.schema.target


class PlainAnswers(NamedTuple):
    """Answers without their evidence, as a log keeps them."""

    predictions: NDArray[Any]
    probabilities: Floats | None


class Gatherer:
    """`label` says how to read the column of true labels, and `groups` how to read each column of `by`.

    `positive` lets a model be judged on labels that are none of its answers, if it names one of them.
    """

    def __init__(
        self, model: Model, target: str, by: Sequence[str] = (), positive: str | None = None
    ) -> None:
        self.target = labels = labels_of(model)
        self._answers, self._positive = model.schema.target.classes, positive
        # A policy that answers in its model's labels is judged on its answers, as any classifier is.
        self._judged_by_model = not set(self._answers) <= set(labels.classes)
        self._known = labels.classes if self._judged_by_model else self._answers
        self.label = Feature(target, "nominal", self._known) if self._known else Feature(target, "numeric")
        self.groups = {name: _grouping_feature(model, name) for name in by}
        self._labels = _Values(self.label)
        self._group_values = {name: _Values(feature) for name, feature in self.groups.items()}
        self._parts: list[tuple[NDArray[Any] | None, ...]] = []

    def __bool__(self) -> bool:
        return bool(self._parts)

    def add(
        self,
        answers: Answers | PlainAnswers,
        labels: Column,
        weights: Floats | None = None,
        groups: Mapping[str, Column] | None = None,
    ) -> Mask:
        """Returns the rows that it keeps: those with a label and some weight."""
        kept = is_known(labels) if weights is None else is_known(labels) & (weights > 0)
        if not kept.any():
            return kept
        truth = self._labels.codes(labels, kept) if self._answers else np.asarray(labels)[kept]
        columns = answers.predictions, self._probabilities(answers), weights
        codes = (self._group_values[name].codes(column, kept) for name, column in (groups or {}).items())
        self._parts.append((truth, *(None if own is None else own[kept] for own in columns), *codes))
        return kept

    def _probabilities(self, answers: Answers | PlainAnswers) -> Floats | None:
        if self._judged_by_model and isinstance(answers, PolicyAnswers):
            return answers.label_probabilities()
        return answers.probabilities

    def rows(self, notify: Callable[[str], None]) -> ScoredRows:
        whole: list[Any] = [
            None if parts[0] is None else np.concatenate(parts) for parts in zip(*self._parts, strict=True)
        ]
        truth, predictions, probabilities, weights, *codes = whole
        groups = tuple(
            Grouping(name, values.texts, own)
            for (name, values), own in zip(self._group_values.items(), codes, strict=True)
        )
        classes = self._classes(notify) if self._answers else ()
        if classes:
            truth = np.array([classes.index(text) for text in self._labels.texts])[truth]
        if classes[: len(self._known)] != self._known:
            probabilities = None
        elif probabilities is not None:
            probabilities = for_all_classes(probabilities, len(classes))
        return ScoredRows(classes, self._answers, truth, predictions, probabilities, weights, groups)

    def _classes(self, notify: Callable[[str], None]) -> tuple[str, ...]:
        found = self._labels.texts
        unseen = [text for text in found if text not in self._known]
        if len(unseen) < len(found):
            if unseen:
                notify(f"Labels that the model never saw count as mistakes: {listed(unseen)}.")
            return (*self._known, *unseen)
        if self._positive is None or Vocabulary(found).find_written(self._positive) is None:
            raise InvalidInput(
                f"The labels in {shown(self.label.name)} are {listed(found, most=5)}, "
                f"but the model's classes are {listed(self._known, most=5)}."
            )
        return tuple(sorted(found))


def is_known(column: Column) -> Mask:
    return column.codes >= 0 if isinstance(column, Coded) else ~np.isnan(column)


def check_weights(weights: Floats, place: Callable[[int], str]) -> Floats:
    if (bad := ~((weights >= 0) & (weights <= MAX_WEIGHT))).any():
        raise InvalidInput(f"The weight on {place(int(bad.argmax()))} must be a number, 0 to {MAX_WEIGHT:g}.")
    return weights


def _grouping_feature(model: Model, name: str) -> Feature:
    """The model's own input where it has one, so that sentinels and spellings mean the same in groups."""
    inputs = [feature for feature in model.schema.inputs if feature.kind in ("numeric", "nominal")]
    place = Vocabulary([feature.name for feature in inputs]).find(name)
    return Feature(name, "nominal") if place is None else inputs[place]


class _Values:
    """Numbers a column's distinct values as they turn up. As in training, case alone makes no new one."""

    def __init__(self, feature: Feature) -> None:
        self._feature = feature
        self._codes: dict[int | str, int] = {}
        self.texts: list[str] = []

    def codes(self, column: Column, kept: Mask) -> Ints:
        """-1 stands for null."""
        if not isinstance(column, Coded):
            codes, numbers = pd.factorize(np.asarray(column))
            column = Coded(codes, numbers.tolist())
        own = column.codes[kept]
        recoded = np.full(len(column.values) + 1, -1)
        for code in pd.unique(own[own >= 0]).tolist():
            recoded[code] = self._code(column.values[code])
        return recoded.take(own)

    def _code(self, value: object) -> int:
        feature = self._feature
        if value in feature.sentinels:
            return -1
        known = feature.vocabulary.find(value)
        text = next(iter(spellings(value)), str(value)) if known is None else feature.values[known]
        code = self._codes.setdefault(folded(text) if known is None else known, len(self.texts))
        if code == MAX_CLASSES:
            raise TooLarge(
                f"The column {shown(feature.name)} has over {MAX_CLASSES:,} values, which is the limit for "
                "labels and groups; put them in bands."
            )
        if code == len(self.texts):
            self.texts.append(text)
        return code
