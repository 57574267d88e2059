"""What every family of models provides."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from whyso.schema.batch import Batch, warning
from whyso.schema.encoder import Encoder
from whyso.schema.features import Schema
from whyso.schema.types import Floats, Ints, Json, Mask

# Below this many rows, plain Python beats the fixed cost of NumPy calls.
SMALL_BATCH = 24


@dataclass(eq=False)
class Answers(ABC):
    """One evaluation of a batch. It keeps what it computed, and words it only when asked.

    `predictions` holds class positions, or numbers where the target is numeric.
    """

    batch: Batch
    predictions: NDArray[Any]
    probabilities: Floats | None
    tied: Mask

    @abstractmethod
    def reasons(self) -> list[str]:
        """One line per row."""

    @abstractmethod
    def explanation(self, row: int) -> Json:
        """The evidence for one row, in objects that the caller may keep or change."""

    def deciders(self) -> list[str] | None:
        """The id of the rule or leaf that weighed most for each row, in families that have them."""
        return None

    def endpoints(self) -> Ints | None:
        """Each row's leaf or rule, in families where that alone fixes a complete row's answer and reason."""
        return None

    def warnings(self) -> Iterator[tuple[int, Json]]:
        for row in self.tied.nonzero()[0].tolist():
            yield row, warning("tie", None, "Classes tie; the commoner in training wins, then the first.")

    def labels(self) -> list[Any]:
        classes = self.batch.schema.target.classes
        predictions: list[Any] = self.predictions.tolist()
        return [classes[position] for position in predictions] if classes else predictions


@dataclass(frozen=True, eq=False)
class Model(ABC):
    """A fitted model. The model file stores its dataclass fields: arrays as tensors, the rest as JSON.

    `__post_init__` must refuse any fields with which `evaluate` could fail, since files come from strangers.
    """

    schema: Schema

    name: ClassVar[str]
    # Families that do arithmetic on inputs lower this, so that a huge number is refused before it overflows.
    largest_number: ClassVar[float] = sys.float_info.max

    @property
    @abstractmethod
    def used(self) -> tuple[int, ...]:
        """The sorted positions of the features that can change an answer."""

    @property
    @abstractmethod
    def size(self) -> int:
        """Leaves, rules, stored rows or weights."""

    @abstractmethod
    def evaluate(self, batch: Batch) -> Answers: ...

    @abstractmethod
    def cost(self, batch: Batch) -> float:
        """Roughly how many seconds `evaluate` takes, for those who slice work or refuse too much of it."""

    @cached_property
    def encoder(self) -> Encoder:
        return Encoder(self.schema, self.used, self.largest_number)

    def predict(self, rows: Floats) -> NDArray[Any]:
        """Predictions for rows that are already encoded."""
        return self.evaluate(Batch(self.schema, np.asarray(rows, dtype=np.float64))).predictions
