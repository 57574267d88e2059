"""What is kept of a table's inputs: how they stand to the training table's, and a sample of them."""

from collections.abc import Callable

import numpy as np

from whyso.errors import InvalidInput
from whyso.models.base import Model
from whyso.models.policy.model import Policy
from whyso.monitoring.drift import Drift
from whyso.schema import Column, Feature, Floats
from whyso.store.card import Card

_SAMPLE_ROWS = 2000


class Inputs:
    """`sample` holds encoded rows, drawn evenly from the whole table."""

    def __init__(self, model: Model) -> None:
        self.drift = Drift(model.schema)
        self.sample = np.empty((0, len(model.schema.features)))
        self._model = model
        self._count = 0
        self._rng = np.random.default_rng(0)
        self._draws = np.empty(0)

    def add(self, rows: Floats, column_of: Callable[[Feature], Column]) -> None:
        self._count += len(rows)
        self.drift.add(lambda feature: _if_readable(column_of, feature))
        draws = self._rng.random(len(rows))
        new = draws.argsort()[:_SAMPLE_ROWS]
        draws, rows = np.concatenate([self._draws, draws[new]]), np.vstack([self.sample, rows[new]])
        lowest = draws.argsort()[:_SAMPLE_ROWS]
        self._draws, self.sample = draws[lowest], rows[lowest]

    def are_training_rows(self, card: Card) -> bool | None:
        """Whether these are all the training rows and no others, in any order. None if it cannot be told.

        They are if they are as many, and fill each histogram as training did. The card's checksum would miss
        a table that was sorted since, or has lost a column.
        """
        if card.rows is None:  # A policy has its model's histograms.
            return self.drift.is_nil() if isinstance(self._model, Policy) else None
        return self._count == card.rows and self.drift.is_nil()


def _if_readable(column_of: Callable[[Feature], Column], feature: Feature) -> Column:
    """A column that the model does not read may hold anything."""
    try:
        return column_of(feature)
    except InvalidInput:
        return []
