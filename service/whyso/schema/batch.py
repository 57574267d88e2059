"""Records after validation, ready for a model."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from whyso.errors import shown
from whyso.schema.features import Schema
from whyso.schema.types import Floats, Json, Unseen


def warning(code: str, feature: str | None, message: str) -> Json:
    return {"code": code, "feature": feature, "message": message}


@dataclass(slots=True)
class Batch:
    """One row per record and one column per feature. Columns that the model does not need hold zeros.

    `warnings` is keyed by row. `unlisted` keeps, by row and feature, the text of each category that was
    taken without a code of its own: by an open feature, or as `OTHER`.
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

    def is_unseen(self, row: int, feature: int) -> bool:
        """Whether the record has a category here that training never saw, whatever it counts as."""
        warned = ((own["code"], own["feature"]) for own in self.warnings.get(row, ()))
        return ("unseen_category", self.schema.features[feature].name) in warned

    def unknown_count(self) -> int:
        """How many values are null or unseen. One complete record is spared NumPy's fixed costs."""
        if len(self.rows) == 1 and math.isfinite(sum(self.rows.tolist()[0])):
            return 0
        return self.rows.size - int(np.count_nonzero(np.isfinite(self.rows)))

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


def unseen_notices(counts: Counter[str], schema: Schema, asked: Unseen) -> Iterator[str]:
    """What became of the unseen categories, given their counts by feature."""
    for choice, meaning in ("missing", "missing"), ("other", "none of the known ones"):
        own = [name for name in counts if schema.features[schema.positions[name]].on_unseen(asked) == choice]
        if places := ", ".join(f"{counts[name]:,} in {shown(name)}" for name in own):
            yield f"Categories not seen in training count as {meaning}: {places}."
