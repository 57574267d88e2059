"""What every kind of model provides."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from whyso.schema import Batch, Encoder, Floats, Ints, Json, Mask, Schema, warning

# Below this many rows, plain Python beats the fixed cost of NumPy calls.
SMALL_BATCH = 24

# A work unit is one number passing through one NumPy operation. Other operations count as this many units.
PYTHON_STEP = 100
MULTIPLY_ADD = 1 / 50  # within a matrix product

MAX_REASON_CODES = 4
# As tables, tensors and exports name them.
REASON_CODE_COLUMNS = tuple(f"reason_code_{rank + 1}" for rank in range(MAX_REASON_CODES))


@dataclass(eq=False)
class Answers(ABC):
    """One evaluation of a batch. It keeps what it computed, and writes reasons and evidence only when asked.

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
        """The id of the rule or leaf that weighed most for each row, in kinds that have them."""
        return None

    def endpoints(self) -> Ints | None:
        """Each row's leaf or rule, in kinds where that alone fixes a complete row's answer and reason."""
        return None

    def total_points(self) -> list[int] | None:
        """Each row's `score`, in kinds that add up whole points."""
        return None

    def warnings(self) -> Iterator[tuple[int, Json]]:
        for row in self.tied.nonzero()[0].tolist():
            yield row, warning("tie", None, "Classes tie; the commoner in training wins, then the first.")

    def labels(self) -> list[Any]:
        classes = self.batch.schema.target.classes
        predictions: list[Any] = self.predictions.tolist()
        return [classes[position] for position in predictions] if classes else predictions


class Derivation(NamedTuple):
    """Computes a derived feature's column from the `sources`: inputs, or features derived before it."""

    feature: int
    sources: tuple[int, ...]
    compute: Callable[[Batch], Floats]


class Model(ABC):
    """A fitted model: a dataclass with `frozen=True, eq=False`, whose first field is `schema`.

    `__post_init__` must refuse any fields with which `evaluate` could fail, since model files are untrusted.
    """

    schema: Schema

    name: ClassVar[str]  # its key in the registry
    # Kinds that do arithmetic on inputs lower this, so that a huge number is refused before it overflows.
    largest_number: ClassVar[float] = sys.float_info.max
    reads_dates: ClassVar[bool] = False  # other than through an expression
    has_score: ClassVar[bool] = False  # whether its answers have `total_points`

    @property
    @abstractmethod
    def used(self) -> tuple[int, ...]:
        """The sorted positions of the features that `evaluate` reads."""

    @property
    @abstractmethod
    def size(self) -> int:
        """Leaves, rules, stored rows or weights."""

    @abstractmethod
    def evaluate(self, batch: Batch) -> Answers: ...

    @abstractmethod
    def work(self, batch: Batch) -> float:
        """Roughly how many work units it takes to derive and evaluate the batch."""

    def bare_work(self, batch: Batch) -> float:
        """The same without reasons, in kinds where those cost far more than the answers."""
        return self.work(batch)

    @property
    def table_bytes(self) -> int:
        """The memory of lookup tables that can be far larger than the model's file."""
        return 0

    @cached_property
    def derivations(self) -> tuple[Derivation, ...]:
        """One for each derived feature of the schema, in order. A kind adds any that have no expression."""
        return tuple(map(self._by_expression, self.schema.formulas))

    def _by_expression(self, position: int) -> Derivation:
        formula = self.schema.formulas[position]
        return Derivation(position, formula.sources, lambda batch: formula(batch.rows))

    def derived_evidence(self, answers: Answers, row: int) -> list[Json]:
        """An explanation's `derived`."""
        return [
            {"name": own.name, "expression": own.expression, "value": answers.batch.observed(row, position)}
            for position, own in enumerate(self.schema.features)
            if own.derived
        ]

    @cached_property
    def used_inputs(self) -> tuple[int, ...]:
        """The sorted positions of the inputs that can change an answer, directly or by a derived feature."""
        read = {*self.used, *(source for derivation in self.derivations for source in derivation.sources)}
        return tuple(sorted(position for position in read if position < len(self.schema.inputs)))

    @cached_property
    def has_reason_codes(self) -> bool:
        return self.has_score or any(feature.code for feature in self.schema.features)

    @cached_property
    def encoder(self) -> Encoder:
        return Encoder(self.schema, self.used_inputs, self.largest_number)

    def derive(self, inputs: Batch) -> Batch:
        """The same records with their derived features filled in."""
        if not self.derivations:
            return inputs
        batch = Batch(inputs.schema, inputs.rows.copy(order="F"), inputs.warnings, inputs.unlisted)
        for derivation in self.derivations:
            batch.rows[:, derivation.feature] = derivation.compute(batch)
        return batch

    def answer(self, rows: Floats) -> Answers:
        """Derives and evaluates rows that are already encoded."""
        return self.evaluate(self.derive(Batch(self.schema, np.asarray(rows, dtype=np.float64))))

    def predict(self, rows: Floats) -> NDArray[Any]:
        return self.answer(rows).predictions
