"""One rule: its conditions, its class and its training statistics."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from whyso.models.conditions import Condition, rule_text
from whyso.schema import Batch, Json, Schema
from whyso.text import quoted

DEFAULT_ID = "default"


@dataclass(frozen=True)
class Rule:
    """The statistics are None for a rule that was written without data; `votes` is for voting lists."""

    id: str
    conditions: tuple[Condition, ...]
    label: int
    coverage: float | None = None
    accuracy: float | None = None
    decided: int | None = None
    probabilities: tuple[float, ...] | None = None
    votes: tuple[float, ...] | None = None

    def holds(self, values: Sequence[float]) -> bool:
        for condition in self.conditions:  # noqa: SIM110 - twice as fast as all(), on the request path
            if not condition.holds(values[condition.feature]):
                return False
        return True

    def blocking_nulls(self, values: Sequence[float]) -> list[int]:
        """The features whose missing values alone keep this rule from holding."""
        nulls = []
        for condition in self.conditions:
            if not condition.holds(value := values[condition.feature]):
                if not math.isnan(value):
                    return []
                nulls.append(condition.feature)
        return nulls

    def text(self, schema: Schema, *, source: bool = False) -> str:
        label = quoted(schema.target.classes[self.label])
        if not self.conditions:
            return f"ELSE {label}"
        return rule_text(self.id, self.conditions, label, schema, source=source)

    def evidence(self, batch: Batch, row: int) -> Json:
        return {
            "id": self.id,
            "label": batch.schema.target.classes[self.label],
            "default": not self.conditions,
            "conditions": [condition.evidence(batch, row) for condition in self.conditions],
            "coverage": self.coverage,
            "accuracy": self.accuracy,
            "decided": self.decided,
        }
