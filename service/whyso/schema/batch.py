"""Records after validation, ready for a model."""

from collections import Counter
from dataclasses import dataclass, field

from whyso.schema.features import Schema
from whyso.schema.types import Floats, Json


def warning(code: str, feature: str | None, message: str) -> Json:
    return {"code": code, "feature": feature, "message": message}


@dataclass(slots=True)
class Batch:
    """One row per record and one column per feature. Columns that the model does not need hold zeros.

    `warnings` is keyed by row. `unlisted` keeps, by row and feature, the text of each category that an open
    feature took without having a code for it.
    """

    schema: Schema
    rows: Floats
    warnings: dict[int, list[Json]] = field(default_factory=dict)
    unlisted: dict[tuple[int, int], str] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.rows)

    def observed(self, row: int, feature: int) -> str | int | float | None:
        """A value as the model understood it."""
        if (row, feature) in self.unlisted:
            return self.unlisted[row, feature]
        return self.schema.features[feature].decode(self.rows.item(row, feature))

    def warning_counts(self, code: str) -> Counter[str]:
        """By feature."""
        return Counter(own["feature"] for row in self.warnings.values() for own in row if own["code"] == code)

    def take(self, rows: list[int]) -> "Batch":
        places = {row: place for place, row in enumerate(rows)}
        return Batch(
            self.schema,
            self.rows[rows],
            {places[row]: warnings for row, warnings in self.warnings.items() if row in places},
            {(places[row], column): text for (row, column), text in self.unlisted.items() if row in places},
        )

    def slice(self, start: int, stop: int) -> "Batch":
        rows = range(start, min(stop, len(self)))
        return Batch(
            self.schema,
            self.rows[start:stop],
            {row - start: self.warnings[row] for row in rows if row in self.warnings},
            {(row - start, column): text for (row, column), text in self.unlisted.items() if row in rows},
        )
