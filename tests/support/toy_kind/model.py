from dataclasses import dataclass

import numpy as np

from whyso.models.audit import require, require_array, require_probabilities
from whyso.models.base import Answers, Model
from whyso.models.conditions import Condition, condition_text
from whyso.schema import Schema


@dataclass(frozen=True, eq=False)
class Cutoff(Model):
    """`values` has the probabilities for any other value, and then for a number above the cut."""

    schema: Schema
    feature: int
    cut: float
    values: np.ndarray

    name = "cutoff"
    size = 2

    def __post_init__(self):
        require(self.schema.target.classes, "it needs classes")
        self.condition.audit(self.schema)
        require_array("values", self.values, np.float64, 2, len(self.schema.target.classes))
        require_probabilities("values", self.values)

    @property
    def condition(self):
        return Condition(self.feature, ">", (self.cut,))

    @property
    def used(self):
        return (self.feature,)

    def work(self, batch):
        return 3 * len(batch)

    def evaluate(self, batch):
        above = self.condition.mask(batch.rows)
        probabilities = self.values[above.astype(int)]
        predictions, tied = self.schema.target.choose(probabilities)
        return CutoffAnswers(batch, predictions, probabilities, tied, self.condition, above)


@dataclass(eq=False)
class CutoffAnswers(Answers):
    condition: Condition
    above: np.ndarray

    def reasons(self):
        text = condition_text(self.condition, self.batch.schema)
        return [text if above else f"not {text}" for above in self.above]

    def explanation(self, row):
        classes, above = self.batch.schema.target.classes, bool(self.above[row])
        return {
            "kind": "rule",
            "label": classes[self.predictions[row]],
            "default": not above,
            "conditions": [self.condition.evidence(self.batch, row)] * above,
            "probabilities": dict(zip(classes, self.probabilities[row].tolist(), strict=True)),
        }
