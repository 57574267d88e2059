"""What the SQL and PMML exports share: the columns that they add, and what they say of their inputs."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from whyso.errors import InvalidInput, shown
from whyso.models.base import Model
from whyso.models.policy.model import Policy
from whyso.models.rules.model import RuleList
from whyso.models.tree.model import Tree
from whyso.schema import Schema
from whyso.text import quoted


class Outputs(NamedTuple):
    prediction: str
    decided_by: str
    probabilities: list[str]
    votes: list[str]

    @classmethod
    def of(cls, model: Tree | RuleList, prefix: str) -> "Outputs":
        classes = model.schema.target.classes
        measured = isinstance(model, Tree) or model.has_probabilities
        voting = isinstance(model, RuleList) and model.voting
        outputs = cls(
            f"{prefix}prediction",
            f"{prefix}decided_by",
            [f"{prefix}p_{label}" for label in classes if measured],
            [f"{prefix}votes_{label}" for label in classes if voting],
        )
        refuse_clashes(outputs.names, model.schema)
        return outputs

    @property
    def names(self) -> list[str]:
        return [self.prediction, self.decided_by, *self.probabilities, *self.votes]


def refuse_clashes(added: Iterable[str], schema: Schema) -> None:
    taken, earlier = {name.lower() for name in schema.known_columns}, set[str]()
    for name in added:
        if name.lower() in taken or name in earlier:
            raise InvalidInput(f"The export adds {shown(name)}, and a column has that name; use --prefix.")
        earlier.add(name)


def input_notes(model: Model) -> list[str]:
    """Where an export is less careful with its inputs than whyso is."""
    features = model.encoder.features
    notes = []
    if any(feature.categorical for feature in features):
        notes.append("Categories match by exact text; whyso also forgives case and outer spaces.")
    if any(feature.categorical and not feature.open for feature in features):
        others = ", ".join(quoted(feature.name) for feature in features if feature.unseen == "other")
        exception = f"; in {others}, as none of the known ones" if others else ""
        notes.append(f"A category that the model does not know counts as missing{exception}.")
    if any(feature.sentinels.words for feature in features):
        notes.append("A text that stands for a missing value matches only as the spec spells it.")
    if required := [quoted(feature.name) for feature in features if feature.required]:
        notes.append(f"whyso refuses a null in {', '.join(required)}; here it counts as missing.")
    if model.has_reason_codes and not (model.has_score or isinstance(model, Policy)):
        notes.append("The model's reason codes are left out; only a scorecard's can be exported.")
    return notes


def refuse_characters(pattern: str, texts: Iterable[str], language: str) -> None:
    for text in texts:
        if found := re.search(pattern, text):
            raise InvalidInput(f"{language} cannot hold the character {shown(found[0])} of {shown(text)}.")
