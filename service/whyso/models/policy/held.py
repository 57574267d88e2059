"""The models in a policy: which they are, what is read of their answers, and how records reach them."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np

from whyso.models.audit import require
from whyso.models.base import Answers, Model
from whyso.models.policy.rule import category_text
from whyso.schema import Batch, Encoder, Feature, Floats, Json, Schema
from whyso.schema.encoder import MAX_DETAILS
from whyso.schema.validation import Validator, usual_range

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]*")
_SHA256 = re.compile(r"[0-9a-f]{64}")


@dataclass(frozen=True, eq=False)
class HeldModel:
    """A copy of one version. `sha256` is that of the file that it was copied from."""

    name: str
    version: int
    sha256: str
    model: Model

    def __post_init__(self) -> None:
        named = _NAME.fullmatch(self.name) and 0 <= self.version < 10**18 and _SHA256.fullmatch(self.sha256)
        require(named, "a held model's name, version or checksum is malformed")

    @property
    def label(self) -> str:
        return f"{self.name}@{self.version}"


@dataclass(frozen=True)
class Reading:
    """A derived feature that holds a model's probability of the class `label`, or without one its score."""

    feature: int
    model: int
    label: int | None = None

    def values(self, answers: Answers) -> Floats:
        if self.label is None:
            return np.array(answers.total_points(), dtype=np.float64)
        assert answers.probabilities is not None
        return answers.probabilities[:, self.label]


class Feed:
    """Gives a model its own batch from a policy's, where columns and categories are numbered otherwise.

    A category that the policy takes and the model never saw reaches it as `other`.
    """

    def __init__(self, schema: Schema, model: Model) -> None:
        self._model = model
        inputs = {feature.name: position for position, feature in enumerate(schema.inputs)}
        require(all(own.name in inputs for own in model.encoder.features), "it lacks a column of its model")
        self.sources = tuple(inputs[feature.name] for feature in model.encoder.features)
        self._positions = dict(zip(self.sources, model.encoder.needed, strict=True))
        self._from, self._to = (np.array(own, dtype=np.intp) for own in (self.sources, model.encoder.needed))
        self._by_name = {schema.features[source].name: source for source in self.sources}
        self.derived = {model.schema.features[position].name for position in model.encoder.computed}
        if isinstance(model.encoder, PolicyEncoder):
            self.derived.update(*(feed.derived for feed in model.encoder.deriving))
        # For the columns that the two see differently: the values as the model takes them without a remark.
        self._plain: dict[int, Callable[[Floats], Floats]] = {}
        for source, own in zip(self.sources, model.encoder.features, strict=True):
            given = schema.features[source]
            require(_fits(given, own), "it takes values that its model refuses")
            if own.numeric and own.profile != given.profile:
                self._plain[source] = partial(_within, *usual_range(own, model.largest_number))
            elif (own.values, own.open) != (given.values, given.open):
                codes = [*map(own.vocabulary.find, given.values), None]
                self._plain[source] = partial(_recoded, np.array(codes, dtype=np.float64))

    def answers(self, inputs: Batch) -> Answers:
        model, rows = self._model, self._rows(inputs.rows)
        batch = self._converted(inputs, rows) if self._plain else Batch(model.schema, rows)
        if inputs.unlisted or inputs.warnings:
            self._pass_on_remarks(inputs, batch)
        return model.evaluate(model.derive(batch))

    def work(self, inputs: Batch) -> float:
        return self._model.work(Batch(self._model.schema, self._rows(inputs.rows)))

    def reasons_work(self, inputs: Batch) -> float:
        """The part of `work` that answers alone do not need."""
        batch = Batch(self._model.schema, self._rows(inputs.rows))
        return self._model.work(batch) - self._model.bare_work(batch)

    def check_derived(self, inputs: Floats) -> dict[int, list[Json]]:
        """Holds the model's own derived features to their bounds, and returns the warnings by row."""
        return self._model.encoder.finish(self._rows(inputs), self._validator()).warnings

    def _rows(self, inputs: Floats) -> Floats:
        """The columns that the model does not need hold zeros."""
        rows = np.zeros((len(self._model.schema.features), len(inputs)))
        rows[self._to] = inputs.T.take(self._from, axis=0)
        return rows.T

    def _validator(self) -> Validator:
        return Validator(self._model.schema, "other", self._model.largest_number, MAX_DETAILS)

    def _converted(self, inputs: Batch, rows: Floats) -> Batch:
        validator = self._validator()
        for source, plain in self._plain.items():
            position, column = self._positions[source], inputs.rows[:, source]
            rows[:, position] = converted = plain(column)
            numeric = inputs.schema.features[source].numeric
            for row in (np.isnan(converted) > np.isnan(column)).nonzero()[0].tolist():
                value = column.item(row) if numeric else category_text(inputs, row, source)
                rows[row, position] = validator.encode(row, position, value)
        return validator.finish(rows)

    def _pass_on_remarks(self, inputs: Batch, batch: Batch) -> None:
        """But for those on converted values, of which the model has made its own."""
        for (row, source), text in inputs.unlisted.items():
            if self._unchanged(inputs, row, source):
                batch.unlisted[row, self._positions[source]] = text
        for row, warnings in inputs.warnings.items():
            for warning in warnings:
                name = warning["feature"]
                if name in self.derived or self._unchanged(inputs, row, self._by_name.get(name, -1)):
                    batch.warnings.setdefault(row, []).append(dict(warning))

    def _unchanged(self, inputs: Batch, row: int, source: int) -> bool:
        return source in self._positions and (source not in self._plain or np.isnan(inputs.rows[row, source]))


class PolicyEncoder(Encoder):
    """Also refuses a record whose derived features one of the models would refuse."""

    def __init__(self, schema: Schema, used: Iterable[int], largest: float, feeds: Iterable[Feed]) -> None:
        super().__init__(schema, used, largest)
        lets = [schema.features[position] for position in self.computed]
        if not any(own.required or own.bounds_text for own in lets):
            self._derived = []  # No model reads a LET, so without a spec it has nothing to keep to.
        self.deriving = [feed for feed in feeds if feed.derived]

    def for_made_up_records(self) -> Encoder:
        return Encoder(self.schema, self.needed, self._largest).for_made_up_records()

    def finish(self, rows: Floats, validator: Validator) -> Batch:
        batch = super().finish(rows, validator)
        for feed in self.deriving:
            for row, warnings in feed.check_derived(rows).items():
                given = batch.warnings.setdefault(row, [])
                given += [warning for warning in warnings if warning not in given]
        return batch


def _fits(given: Feature, own: Feature) -> bool:
    within = own.bounds[0] <= given.bounds[0] and given.bounds[1] <= own.bounds[1]
    sentinels = all(value in given.sentinels for value in own.sentinels.values)
    return given.kind == own.kind and given.required >= own.required and within and sentinels


def _within(low: float, high: float, column: Floats) -> Floats:
    return np.where((low <= column) & (column <= high), column, np.nan)


def _recoded(codes: Floats, column: Floats) -> Floats:
    """The last code is NaN, and stands for nulls too."""
    return codes[np.fmin(column, len(codes) - 1).astype(np.intp)]
