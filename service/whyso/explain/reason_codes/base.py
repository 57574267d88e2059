"""A batch's reason codes, and the interface of what finds them."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from whyso.models.base import Answers
from whyso.schema import Batch, Ints, Json

NO_FEATURE = -1


class Codes(ABC):
    """The reason codes of a batch."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def columns(self, padding: str | None) -> NDArray[np.object_]:
        """The codes alone, as [rank, row]."""

    @abstractmethod
    def of_row(self, row: int) -> list[Json]: ...

    def as_json(self) -> list[list[Json]]:
        return list(map(self.of_row, range(len(self))))


@dataclass(frozen=True)
class ReasonCodes(Codes):
    """`features` is [row, rank]: positions in the schema, the strongest first, and then `NO_FEATURE`.

    `known_text` takes a row and a feature whose value in that row is known.
    """

    batch: Batch
    features: Ints
    known_text: Callable[[int, int], str]

    def __len__(self) -> int:
        return len(self.features)

    def columns(self, padding: str | None) -> NDArray[np.object_]:
        codes = [*(feature.reason_code for feature in self.batch.schema.features), padding]
        return np.array(codes, dtype=object)[self.features.T]

    def of_row(self, row: int) -> list[Json]:
        return [
            self._entry(row, position) for position in self.features[row].tolist() if position != NO_FEATURE
        ]

    def _entry(self, row: int, position: int) -> Json:
        feature, value = self.batch.schema.features[position], self.batch.rows.item(row, position)
        if not math.isfinite(value):
            unknown = self.batch.is_unseen(row, position)
            text = f"{feature.title} {'has an unknown value' if unknown else 'is missing'}"
        elif feature.open and value == len(feature.values):
            text = f"{feature.title} has an unlisted value"
        else:
            text = self.known_text(row, position)
        return {"code": feature.reason_code, "feature": feature.name, "text": text}


class Coder(ABC):
    """Prepared once for a model, to which it must not refer, or neither would ever be freed."""

    @abstractmethod
    def codes(self, answers: Answers) -> Codes: ...

    @abstractmethod
    def work(self, batch: Batch, evaluation: float) -> float:
        """The work units of a batch's codes, given those of its evaluation."""
