"""A learner with its options and seed: everything that decides a model, but for the data."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import msgspec
import numpy as np

from whyso.errors import InvalidInput, shown
from whyso.explain.reason_codes.coders import ready_for_codes
from whyso.models.base import Model
from whyso.store.card import Card
from whyso.tables.datasets.dataset import Dataset
from whyso.training.hiding import fit_on_features
from whyso.training.learners import LEARNERS, Learner, learner_named
from whyso.training.options import Options, parse_options
from whyso.training.screening import screened


@dataclass(frozen=True)
class Recipe:
    learner: Learner
    options: Options
    seed: int = 0

    @classmethod
    def of(cls, algorithm: str, options: Mapping[str, Any] | None = None, seed: int = 0) -> "Recipe":
        learner = learner_named(algorithm)
        return cls(learner, parse_options(learner.module.Options, options or {}, algorithm), seed)

    @property
    def name(self) -> str:
        return self.learner.name

    def fit(self, data: Dataset) -> Model:
        if self.learner.regression != data.schema.target.numeric:
            wanted = "a numeric target" if self.learner.regression else "a target with classes"
            raise InvalidInput(f"{self.name} needs {wanted}.")
        if not self.learner.monotone:
            self._refuse_monotone(data)
        if self.learner.needs_positive and data.class_count == 2:
            data = self._with_positive(data)
        weighted = _balanced(data) if self.options.class_weight == "balanced" else data
        return ready_for_codes(fit_on_features(self._screen_and_learn, weighted), data.rows, data.weights)

    def _screen_and_learn(self, data: Dataset) -> Model:
        return self._learn(screened(self._learn, data, self.seed) if self.learner.screened else data)

    def _learn(self, data: Dataset) -> Model:
        model: Model = self.learner.module.learn(data, self.options, self.seed)
        return model

    def card(self, data: Dataset) -> Card:
        return Card(self.name, msgspec.to_builtins(self.options), self.seed, len(data), data.sha256())

    def _refuse_monotone(self, data: Dataset) -> None:
        if names := [feature.name for feature in data.schema.features if feature.monotone]:
            able = ", ".join(name for name, learner in LEARNERS.items() if learner.monotone)
            raise InvalidInput(
                f"{self.name} cannot honour monotone, which the spec asks of {shown(names[0])}"
                + (f"; these can: {able}." if able else ".")
            )

    def _with_positive(self, data: Dataset) -> Dataset:
        target = data.schema.target
        if target.positive is not None:
            return data
        if (rarer := (data.whole_target or target).positive_index) is None:
            raise InvalidInput(
                f"{self.name} needs a positive class, and neither is the rarer; {target.ask_for_positive}."
            )
        target = replace(target, positive=target.classes[rarer])
        return replace(data, schema=replace(data.schema, target=target))


def _balanced(data: Dataset) -> Dataset:
    """Gives every class the same total weight, and keeps the grand total."""
    if data.schema.target.numeric:
        raise InvalidInput("class_weight=balanced needs a target with classes.")
    counts = np.array(data.schema.target.counts)
    even_share = counts.sum() / np.count_nonzero(counts)
    return data.reweighted(data.weights * even_share / counts[data.labels])
